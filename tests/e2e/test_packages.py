"""cmake --install, the .deb and the Compose cluster."""

import json
import os
import re
import shutil
import subprocess
import uuid

import pytest

from harness import BINARY, ROOT, find_program, wait_until
from local_servers import environment

NODES = ("n1", "n2", "n3")


def run(*command, check=True, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0 or not check, f"{command}:\n{done.stdout}\n{done.stderr}"
    return done.stdout.strip() if done.returncode == 0 else None


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("tally_*.deb")
    return package


def test_the_deb_runs_the_demo_and_its_service_command(lab, deb):
    run("dpkg-deb", "--extract", deb, lab.path)
    run(lab.path / "usr/bin/tally", "demo", cwd=lab.path, env=environment())

    unit = (lab.path / "usr/lib/systemd/system/tally.service").read_text()
    command = re.search("ExecStart=(.*)", unit)[1].replace(" /", f" {lab.path}/").split()
    node = lab.node(start=False)
    process = lab.spawn(f"{lab.path}{command[0]}", *command[1:], "--dir", node.dir, "--port", node.port)
    process.wait_for(node.answers, "the service")
    assert node.call("LIKE", "post", "alice") == 1
    assert process.stop() == 0


def test_an_outside_project_links_the_installed_types(tmp_path):
    run("cmake", "--install", BINARY.parent, "--prefix", tmp_path / "prefix")
    assert "serve" in run(tmp_path / "prefix/bin/tally", "--help")
    source, build = shutil.copytree(ROOT / "tests/packaging", tmp_path / "source"), tmp_path / "build"
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}")
    run("cmake", "--build", build)
    assert run(build / "add_wins").splitlines() == ["apart: 0", "merged: 1"]


@pytest.fixture
def docker():
    if not find_program("docker") or run("docker", "info", check=False) is None:
        pytest.skip("no Docker engine")


def real_package(name):
    """debootstrap does not know the other names that a package provides."""
    installed = run("dpkg-query", "--show", "--showformat", "${Package} ${Provides}\\n").replace(",", " ")
    return next(names[0] for names in map(str.split, installed.splitlines()) if name in names)


@pytest.fixture
def base_image(docker, deb, tmp_path):
    """This machine's own release, with what the package needs, made without a registry. It is kept for the next run."""
    release = run("sh", "-c", ". /etc/os-release && echo $VERSION_CODENAME")
    needs = [real_package(need.split()[0]) for need in run("dpkg-deb", "--field", deb, "Depends").split(",")]
    image = f"tally-test-base:{release}-{uuid.uuid5(uuid.NAMESPACE_OID, str(needs)).hex[:8]}"
    if not run("docker", "images", "--quiet", image):
        as_root = ["sudo", "--non-interactive"] if os.geteuid() else []
        if run(*as_root, "true", check=False) is None:
            pytest.skip("debootstrap needs root to make the base image")
        areas = "main,universe" if "Ubuntu" in run("cat", "/etc/os-release") else "main"
        options = ["--variant=minbase", f"--components={areas}", f"--include={','.join(needs)}"]
        run(*as_root, find_program("debootstrap"), *options, release, tmp_path / "root")
        run(*as_root, "tar", "--create", "--remove-files", "-f", tmp_path / "root.tar", "-C", tmp_path / "root", ".")
        run("docker", "import", tmp_path / "root.tar", image)
    return image


class Compose:
    def __init__(self, folder, variables):
        self.project = f"tallytest{uuid.uuid4().hex[:8]}"
        self.network = f"{self.project}_default"
        self.program = ["docker", "compose"] if run("docker", "compose", "version", check=False) else ["docker-compose"]
        self.options = {"cwd": folder, "env": environment(**variables)}

    def __call__(self, *args):
        return run(*self.program, "--project-name", self.project, *args, **self.options)

    def container(self, service):
        label = "label=com.docker.compose"
        filters = ("--filter", f"{label}.project={self.project}", "--filter", f"{label}.service={service}")
        return run("docker", "ps", "--all", "--quiet", *filters)

    def inspect(self, service):
        return json.loads(run("docker", "inspect", self.container(service)))[0]

    def address(self, service):
        return self.inspect(service)["NetworkSettings"]["Networks"][self.network]["IPAddress"]

    def tally(self, service, *args, check=True):
        return run("docker", "exec", self.container(service), "tally", *args, check=check)

    def wait_for_likes(self, users, services=NODES):
        def shown():
            return all(self.tally(service, "likes", "post", check=False) == "\n".join(users) for service in services)

        wait_until(shown, 60, f"{users} on {services}")


@pytest.fixture
def compose(base_image, deb, lab):
    folder = lab.path / "context"
    folder.mkdir()
    for path in (ROOT / "Dockerfile", ROOT / "docker-compose.yml", deb):
        shutil.copy(path, folder)
    # Nothing leaves the test's network. The spare container takes up a freed address.
    override = {"networks": {"default": {"internal": True}}}
    override["services"] = {"spare": {"image": base_image, "command": "sleep 300", "stop_signal": "SIGKILL"}}
    (folder / "docker-compose.override.yml").write_text(json.dumps(override))
    ports = {f"{node.upper()}_{kind}": str(lab.port()) for node in NODES for kind in ("PORT", "HTTP_PORT")}
    compose = Compose(folder, {"BASE": base_image, "DEB": deb.name, **ports})
    yield compose
    print(compose("logs", "--tail", 30))
    compose("down", "--volumes", "--rmi", "local")


def test_the_compose_cluster_survives_a_cut_and_a_new_address(compose):
    compose("up", "--detach", *NODES)
    wait_until(lambda: all(compose.inspect(node)["State"]["Health"]["Status"] == "healthy" for node in NODES), 90)
    for node, user in zip(NODES, ("alice", "bobby", "carol"), strict=True):
        compose("exec", "-T", node, "tally", "like", "post", user)
    compose.wait_for_likes(["alice", "bobby", "carol"])

    password = compose("exec", "-T", "n1", "cat", "/secrets/password")
    details = compose.inspect("n1")
    assert len(password) >= 32 and password not in json.dumps(details) + compose("logs")
    assert compose("exec", "-T", "n1", "id", "-u") != "0"
    assert [binding["HostIp"] for (binding,) in details["HostConfig"]["PortBindings"].values()] == ["127.0.0.1"] * 2

    run("docker", "network", "disconnect", compose.network, compose.container("n3"))
    compose.tally("n1", "unlike", "post", "bobby")
    compose.tally("n3", "like", "post", "dave")
    compose.wait_for_likes(["alice", "carol"], ["n1", "n2"])
    compose.wait_for_likes(["alice", "bobby", "carol", "dave"], ["n3"])
    run("docker", "network", "connect", "--alias", "n3", compose.network, compose.container("n3"))
    compose.wait_for_likes(["alice", "carol", "dave"])

    old_address = compose.address("n2")
    compose("rm", "--stop", "--force", "n2")
    compose("up", "--detach", "spare")
    compose.tally("n1", "like", "post", "erin")
    compose("up", "--detach", "n2")
    assert compose.address("n2") != old_address
    wait_until(lambda: compose.tally("n2", "like", "post", "frank", check=False))
    compose.wait_for_likes(["alice", "carol", "dave", "erin", "frank"])
    compose.tally("n1", "converge", "--timeout", 30)
    assert compose("exec", "-T", "n2", "cat", "/secrets/password") == password
