import signal

import pytest

from harness import BINARY, Lab


def pytest_configure():
    # Fixtures then end their processes also when the run is terminated.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (lab := getattr(item, "funcargs", {}).get("lab")):
        report.sections += [(name, log[-4000:]) for name, log in lab.logs().items()]
    return report


def open_lab(path):
    assert BINARY.is_file(), f"{BINARY} is missing: build it, or set TALLY_BINARY"
    lab = Lab(path)
    yield lab
    lab.close()


@pytest.fixture
def lab(tmp_path):
    yield from open_lab(tmp_path)


@pytest.fixture(scope="module")
def module_lab(tmp_path_factory):
    """For processes that the tests of one file share."""
    yield from open_lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def node(lab):
    return lab.node()


@pytest.fixture
def cluster(lab):
    return lab.cluster(3)


@pytest.fixture
def valkey(lab):
    return lab.valkey()
