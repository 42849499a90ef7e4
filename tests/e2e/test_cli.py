"""The client commands of the `tally` program."""

import json
import os
import pty
import re
import subprocess

import pytest

from harness import BINARY, wait_until

SLY_NAME = "\x1b[2Jeve\nmallory\u202e"


def as_json(done):
    return json.loads(done.stdout)


def on_terminal(*args):
    """What a terminal receives."""
    screen, program_side = pty.openpty()
    subprocess.run([BINARY, *args], stdout=program_side, stderr=program_side, check=True, timeout=60)
    os.close(program_side)
    with open(screen, "rb", buffering=0) as stream:
        return stream.read(65536)


def test_every_command_has_help_with_an_example(lab):
    names = re.findall(r"^  (\w+) {2,}[A-Z]", lab.cli("--help").stdout, re.MULTILINE)
    assert {"serve", "demo", "like", "import", "export", "backup", "top"} <= set(names)
    for name in names:
        assert re.search(rf"Example:\n.*tally {name}\b", lab.cli(name, "--help").stdout)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "Usage"),
        (["lkie"], "no command 'lkie'"),
        (["like", "post"], "USER is required"),
        (["count", "post", "--frob"], "--frob"),
        (["count", "post", "--node", "host:99999"], "port"),
        (["converge", "--timeout", "soon"], "--timeout must be a number"),
        (["recent", "post", "--count", "0"], "--count must be 1 or more"),
        (["cluster", "--nodes", "0"], "--nodes"),
        (["partition", "n1,n2", "n2"], "'n2' is named twice"),
        (["import", "-", "--post", "1"], "both --post and --user"),
    ],
)
def test_wrong_usage_exits_with_2(lab, args, cause):
    done = lab.cli(*args, status=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_a_missing_or_silent_node_is_named(lab, node):
    address = f"127.0.0.1:{lab.port()}"
    assert f"no server at {address}" in lab.cli("count", "post", "--node", address, status=1).stderr
    node.pause()
    assert f"{node.address} gave no answer in 0.1 s" in node.cli("count", "post", "--timeout", 0.1, status=1).stderr


@pytest.mark.sanitized
def test_likes_and_unlikes_show_on_every_node(cluster):
    a, b, c = cluster

    def everywhere():
        a.cli("converge")
        (users,) = {
            tuple(users) for users in as_json(a.cli("likes", "post", "--all-nodes", "--json"))["nodes"].values()
        }
        return list(users)

    for node, user in zip(cluster, ["alice", "bobby", "carol"], strict=True):
        node.cli("like", "post", user)
    assert everywhere() == ["alice", "bobby", "carol"]
    assert c.cli("unlike", "post", "bobby").stdout == "2\n"
    assert everywhere() == ["alice", "carol"]
    assert b.cli("like", "post", "bobby", "greg").stdout == "4\n"
    a.cli("unlike", "post", "greg", "--forever")
    assert everywhere() == ["alice", "bobby", "carol"]
    assert as_json(c.cli("like", "post", "greg", "--json")) == {"post": "post", "changed": 0, "count": 3}
    assert everywhere() == ["alice", "bobby", "carol"]
    assert b.cli("likes", "post").stdout == "alice\nbobby\ncarol\n"
    assert b.cli("count", "post", "--all-nodes").stdout == "n1  n2  n3\n 3   3   3\n"


def test_a_partition_shows_until_it_is_healed(lab, cluster):
    a, _, c = cluster
    a.cli("partition", "n1,n2", "n3")
    lab.cli("like", "post", "zoe", "--node", "n3", env={"TALLY_NODE": a.address})
    assert c.call("SMEMBERS", "post") == ["zoe"]

    assert "n3 differs from n1, n2" in a.cli("converge", "--timeout", 0.2, status=1).stderr
    assert a.cli("likes", "post", "--all-nodes").stdout == "n1  n2  n3\n-   -   zoe\n"
    assert re.search(
        r"^zoe +like .* n3 .* - +- +yes +<- differs$", a.cli("inspect", "post", "--all-nodes").stdout, re.M
    )
    assert re.search(rf"^n3 +{c.address} +no \(cut\)", a.cli("status").stdout, re.M)

    a.cli("heal")
    assert as_json(a.cli("converge", "--json"))["converged"]
    assert a.cli("count", "post").stdout == "1\n"
    assert "differs" not in a.cli("inspect", "post", "--all-nodes").stdout
    assert "The members are n1, n2, n3" in a.cli("partition", "n1", "n9", status=1).stderr


def test_partition_needs_faults_to_be_allowed(lab):
    a, _ = lab.cluster(2, faults=False)
    assert "--allow-faults" in a.cli("partition", "n2", status=1).stderr


def test_members_leave_and_are_forgotten(cluster):
    a, b, c = cluster
    b.cli("like", "post", "bobby")
    b.cli("leave")
    wait_until(lambda: not b.running())
    assert a.cli("likes", "post").stdout == "bobby\n"

    c.kill()
    assert "n3 cannot be asked" in a.cli("converge", "--timeout", 0, status=1).stderr
    assert "n3: no server" in a.cli("count", "post", "--all-nodes", status=1).stderr
    assert "unsent writes stay with it" in a.cli("forget", "n3").stdout
    assert [member["name"] for member in as_json(a.cli("status", "--json"))["members"]] == ["n1"]
    a.cli("converge", "--timeout", 0)


def test_forgetting_a_running_member_warns(lab):
    a, _ = lab.cluster(2)
    assert "n2 seems to be running" in a.cli("forget", "n2").stderr


def test_inspect_shows_times_as_dates(node):
    node.call("LIKES.IMPORT", "post", "alice", 86_400_000)
    assert re.search(r"^alice +like +1970-01-02T00:00:00.000Z +n1 ", node.cli("inspect", "post").stdout, re.M)
    assert node.cli("inspect", "absent").stdout == "no such key\n"


def test_call_passes_arguments_and_replies_unchanged(node):
    for value in ["[1,2]", "-5", "", "two\nlines", "a,b"]:
        assert node.cli("call", "SET", "key", value).stdout == "OK\n"
        assert node.cli("call", "GET", "key").stdout == value + "\n"
    node.cli("call", "--", "SET", "key", "--json")
    node.cli("call", "SET", "bytes", b"\xff")
    assert as_json(node.cli("call", "--json", "MGET", "key", "none", "bytes")) == ["--json", None, {"base64": "/w=="}]
    assert "WRONGTYPE" in node.cli("call", "SADD", "key", "x", status=1).stderr


def test_names_cannot_steer_a_terminal(node):
    node.call("LIKE", "post", SLY_NAME)
    for args in [["likes"], ["recent"], ["inspect"], ["likes", "--json"], ["call", "SMEMBERS"]]:
        shown = on_terminal(*args, "post", "--node", node.address)
        assert b"mallory" in shown
        assert b"\x1b" not in shown
        assert "\u202e".encode() not in shown
    assert as_json(node.cli("likes", "post", "--json"))["users"] == [SLY_NAME]


def test_watch_streams_local_and_gossiped_changes(lab):
    a, b = lab.cluster(2)
    watch = lab.spawn(BINARY, "watch", "post:*", "--node", a.address)
    watch.wait_for(lambda: "watching" in watch.log(), "the subscription")
    a.call("SET", "other", 1)
    a.call("LIKE", "post:1", "alice")
    b.call("UNLIKE", "post:2", "bobby")
    watch.wait_for(lambda: "post:2" in watch.log(), "the gossiped change")
    assert [line.split()[1:] for line in watch.log().splitlines()[1:]] == [["like", "post:1"], ["unlike", "post:2"]]


def test_password_and_tls(lab):
    certificate, key, password = lab.path / "cert.pem", lab.path / "key.pem", lab.path / "password"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=tally -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    password.write_text("sesame\n")
    options = {"ssl": True, "ssl_ca_certs": str(certificate), "env": {"TALLY_PASSWORD": "sesame"}}
    node = lab.node("--tls-cert", certificate, "--tls-key", key, **options)

    def like(*args, address=node.address, status=1):
        return lab.cli("like", "post", "alice", "--node", address, *args, status=status)

    assert "--tls" in like().stderr
    assert "cannot trust" in like("--tls").stderr
    assert "cannot trust" in like("--tls-ca", certificate, address=f"localhost:{node.port}").stderr
    assert "TALLY_PASSWORD" in like("--tls-ca", certificate).stderr
    assert like("--tls-ca", certificate, "--password-file", password, status=0).stdout == "1\n"


def test_a_password_does_no_harm_where_none_is_needed(node):
    assert node.cli("count", "post", env={"TALLY_PASSWORD": "sesame"}).stdout == "0\n"


def test_a_backup_opens_alone_and_never_overwrites(lab, node):
    node.call("LIKE", "post", "alice")
    backup = lab.path / "backups" / "monday"
    node.cli("backup", backup)
    assert "not empty" in node.cli("backup", backup, status=1).stderr
    assert list(backup.parent.iterdir()) == [backup]
    assert lab.node(dir=backup).cli("likes", "post").stdout == "alice\n"


def test_a_failed_backup_leaves_nothing(lab, node):
    node.pause()
    node.cli("backup", lab.path / "backups" / "monday", "--timeout", 0.1, status=1)
    assert list((lab.path / "backups").iterdir()) == []
