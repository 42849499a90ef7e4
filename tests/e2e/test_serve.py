"""Starting, configuring and stopping a node."""

import os
import signal
import socket

import pytest
import redis

from harness import BINARY, Server, settle, wait_for_links


def serve(lab, *args, env=None):
    """Starts a node with no options but these."""
    process = lab.spawn(BINARY, "serve", *args, env=env)
    process.wait_for(lambda: "is ready" in process.log(), "the ready line")
    return process


def refusal(lab, *args, status, **options):
    return lab.cli("serve", *args, status=status, timeout=20, **options).stderr


@pytest.mark.sanitized
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_node_cleanly_with_clients_connected(node, number):
    node.call("SADD", "k", "x")
    node.client().pubsub().subscribe("news")
    assert node.process.stop(number) == 0
    assert node.log().count("is ready") == 1
    assert node.start().call("SMEMBERS", "k") == ["x"]


@pytest.mark.parametrize(("offset", "option"), [(0, "--port"), (10000, "--peer-port"), (1000, "--http-port")])
def test_a_port_in_use_is_named_and_no_directory_is_made(lab, offset, option):
    port = lab.port()
    with socket.create_server(("127.0.0.1", port + offset)):
        message = refusal(lab, "--port", port, status=1)
    assert f"127.0.0.1:{port + offset}: Address already in use. Choose another {option}" in message
    assert not (lab.path / "tally-data").exists()


def test_a_directory_in_use_is_refused_and_its_node_goes_on(lab, node):
    message = refusal(lab, "--port", lab.port(), "--dir", node.dir, status=1)
    assert str(node.dir) in message
    assert "another tally process is using it" in message
    assert node.call("SADD", "k", "x") == 1


def test_an_unwritable_directory_is_named(lab):
    locked = lab.path / "locked"
    locked.mkdir(0o500)
    # Root may write anywhere until it gives that power up.
    powerless = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    process = lab.spawn(*powerless, BINARY, "serve", "--port", lab.port(), "--dir", locked / "data")
    assert process.popen.wait(20) == 1
    assert str(locked / "data") in process.log()
    assert "Permission denied" in process.log()


def test_a_newer_format_is_refused_untouched(lab, node):
    node.stop()
    marker = node.dir / "FORMAT"
    marker.write_text(marker.read_text().replace("1", "99"))
    before = {path: path.read_bytes() for path in node.dir.iterdir()}
    assert "newer" in refusal(lab, "--port", node.port, "--dir", node.dir, status=1)
    assert {path: path.read_bytes() for path in node.dir.iterdir()} == before


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--bind", "0.0.0.0"], "needs a password"),
        (["--bind", "127.0.0.1:7000"], "--port"),
        (["--port", "0"], "from 1 to 65535"),
        (["--port", "70000"], "--port must be"),
        (["--port", "60000"], "set --peer-port"),
        (["--peer-port", "7379"], "must differ"),
        (["--cache", "lots"], "--cache must be a size"),
        (["--cache", "256"], "give a unit"),
        (["--join", "n2:seven"], "--join 'n2:seven' is not an address"),
        (["--name", "a\x1b[2J"], "--name must be"),
        (["--tls-key", "key.pem"], "go together"),
        (["--log-level", "loud"], "--log-level must be"),
        (["--password", "hunter2"], "--password"),
    ],
)
def test_a_wrong_option_is_named(lab, args, cause):
    assert cause in refusal(lab, *args, status=2)


def test_arguments_beat_variables_which_beat_the_file(lab):
    port = lab.port()
    config = lab.path / "tally.conf"
    config.write_text(f"# A node\nport = {port}\nname = from-file\ndir = from-file\nallow-flush = true\ncache = 8M\n")
    env = {"TALLY_NAME": "from-variable", "TALLY_DIR": "from-variable", "TALLY_ALLOW_FAULTS": "1"}
    process = serve(lab, "--config", config, "--dir", "from-argument", env=env)
    assert "ready as from-variable:" in process.log()
    assert [path.name for path in lab.path.glob("from-*")] == ["from-argument"]
    assert Server(lab, port).call("FLUSHALL") == "OK"
    assert Server(lab, port).call("TALLY", "HEAL") == "OK"


@pytest.mark.parametrize(
    ("line", "cause"), [("prot = 1", "prot"), ("port = many", "port"), ("allow-flush = maybe", "allow-flush")]
)
def test_a_wrong_line_in_the_file_is_named(lab, line, cause):
    (lab.path / "tally.conf").write_text(f"cache = 8M\n{line}\n")
    assert cause in refusal(lab, "--config", "tally.conf", status=2)


def test_a_missing_file_is_an_error(lab):
    assert "absent.conf" in refusal(lab, "--config", "absent.conf", status=2)


def test_flushes_and_faults_are_off_by_default(lab):
    node = lab.node(faults=False, env={"TALLY_ALLOW_FLUSH": "false"})
    with pytest.raises(redis.ResponseError, match="--allow-flush"):
        node.call("FLUSHALL")
    with pytest.raises(redis.ResponseError, match="--allow-faults"):
        node.call("TALLY", "SKEW", 1)


def test_the_log_level_filters_lines(lab):
    quiet, chatty = lab.node("--log-level", "error"), lab.node("--log-level", "debug")
    for node in (quiet, chatty):
        node.call("QUIT")
        node.stop()
    assert quiet.log() == ""
    assert "debug: the client at 127.0.0.1:" in chatty.log()


def test_a_node_joins_by_dns_name_one_that_is_not_up_yet(lab):
    late = lab.node(start=False)
    early = lab.node(join=[f"localhost:{late.port}"])
    early.call("SADD", "k", "x")
    early.process.wait_for(lambda: f"to localhost:{late.peer_port}: Connection refused" in early.log(), "a failed dial")
    settle(early, late.start())
    assert late.call("SMEMBERS", "k") == ["x"]


def test_a_node_joins_through_an_unusual_peer_port(lab):
    peer_port = lab.port()
    first = lab.node("--peer-port", peer_port)
    wait_for_links(first, lab.node(join=[f"{first.address}@{peer_port}"]))


def test_a_cluster_runs_on_ipv6(lab):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    a, b = lab.cluster(2, host="::1")
    a.call("SADD", "k", "x")
    settle(a, b)
    assert b.call("SMEMBERS", "k") == ["x"]
    assert b.member(a)["address"] == f"[::1]:{a.port}"
