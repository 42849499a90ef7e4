"""The password, TLS for clients, and the cluster secret."""

import os
import socket
import ssl
import stat
import subprocess
from pathlib import Path

import pytest
import redis

from harness import settle, wait_for_links, wait_until
from wire import GREETING, Relay, connect, last_words, read_to_end, request

PASSWORD = "correct horse battery"
SECRET = "the secret of the first cluster"
SECURED = {"TALLY_PASSWORD": PASSWORD, "TALLY_CLUSTER_SECRET": SECRET}
SECURED_GREETING = GREETING[:-1] + b"\x01"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """A certificate for 127.0.0.1 and its key."""
    folder = tmp_path_factory.mktemp("pem")
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", "cert", "-keyout", "key"], cwd=folder, check=True, capture_output=True)
    return str(folder / "cert"), str(folder / "key")


def tls_node(lab, pem, *args, **options):
    return lab.node("--tls-cert", pem[0], "--tls-key", pem[1], *args, ssl=True, ssl_ca_certs=pem[0], **options)


def test_nothing_runs_without_the_password(lab):
    node = lab.node(env=SECURED)
    replies = last_words(node, b"SET k v\r\nAUTH wrong\r\nSET k v\r\nQUIT\r\n").split(b"\r\n")
    assert [reply.split()[0] for reply in replies[:4]] == [b"-NOAUTH", b"-WRONGPASS", b"-NOAUTH", b"+OK"]
    assert b"unauthenticated multibulk length" in last_words(node, b"*11\r\n")
    assert b"unauthenticated bulk length" in last_words(node, b"*2\r\n$4\r\nAUTH\r\n$20000\r\n")
    assert node.client(protocol=3).dbsize() == 0


def test_a_large_request_may_follow_auth_in_one_packet(lab):
    node = lab.node(env=SECURED)
    data = request("AUTH", PASSWORD) + request("SADD", "k", *range(100)) + request("QUIT")
    assert last_words(node, data) == b"+OK\r\n:100\r\n+OK\r\n"


def test_connections_that_do_not_prove_themselves_are_dropped(lab, pem):
    node = lab.node("--handshake-timeout", 2, env=SECURED)
    encrypted = tls_node(lab, pem, "--handshake-timeout", 2)
    known = node.call("CLIENT", "ID"), encrypted.call("CLIENT", "ID")
    with connect(node) as client, connect(node, node.peer_port) as peer, connect(encrypted) as no_handshake:
        peer.sendall(SECURED_GREETING)
        assert [read_to_end(sock) for sock in (client, peer, no_handshake)] == [b"", SECURED_GREETING, b""]
    assert (node.call("CLIENT", "ID"), encrypted.call("CLIENT", "ID")) == known


def test_secrets_from_files_stay_out_of_logs_status_and_data(lab):
    (lab.path / "password").write_text(PASSWORD + "\n")
    (lab.path / "secret").write_bytes(SECRET.encode() + b"\r\n")
    a = lab.node("--password-file=password", "--cluster-secret-file=secret", "--log-level=debug", password=PASSWORD)
    wait_for_links(a, lab.node(env=SECURED, join=[a]))
    shown = [a.log(), a.status(), a.call("INFO", "everything"), a.call("CONFIG", "GET", "*"), a.call("CLIENT", "LIST")]
    shown += [Path(f"/proc/{a.pid}/cmdline").read_text(), *(path.read_bytes()[: 1 << 20] for path in a.dir.iterdir())]
    assert PASSWORD not in str(shown)
    assert SECRET not in str(shown)
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [a.dir, *a.dir.iterdir()])


def test_an_empty_or_missing_password_file_never_means_no_password(lab):
    (lab.path / "empty").write_text("\n")
    assert "empty is empty" in lab.cli("serve", "--password-file", "empty", status=1).stderr
    assert "cannot read absent: No such file" in lab.cli("serve", "--password-file", "absent", status=1).stderr


def test_a_password_without_a_secret_keeps_the_node_alone(lab):
    a, b = lab.cluster(2)
    a.stop()
    a.env = {"TALLY_PASSWORD": PASSWORD}
    a.client_options["password"] = PASSWORD
    a.start()
    with pytest.raises(ConnectionRefusedError):
        connect(a, a.peer_port)
    wait_until(lambda: "this node has a password and no cluster secret" in a.log())
    assert a.reachable() == {a.name}
    assert "needs a cluster secret" in lab.cli("serve", "--join", b.address, env=a.env, status=2).stderr


def test_a_web_page_runs_no_command(node):
    node.call("SET", "/k", "v")
    for start in (b"POST / HTTP/1.1", b"DEL /k HTTP/1.1"):
        assert last_words(node, start + b"\r\nHost: localhost\r\n\r\nFLUSHALL\r\n") == b""
    assert node.call("GET", "/k") == "v"
    assert node.log().count("HTTP request") == 1


@pytest.mark.sanitized
def test_clients_use_tls_and_plain_ones_get_nothing(lab, pem):
    node = tls_node(lab, pem, env=SECURED)
    value = os.urandom(5 << 20)
    assert node.client(decode_responses=False).pipeline().set("k", value).get("k").execute() == [True, value]
    assert b"PONG" not in last_words(node, request("AUTH", PASSWORD) + b"PING\r\n")
    with pytest.raises(redis.ConnectionError, match="CERTIFICATE_VERIFY_FAILED"):
        node.client(ssl_ca_certs=None).ping()
    assert "TLS failed" in node.log()


def test_a_wrong_certificate_or_key_is_named(lab, pem):
    assert "--tls-cert absent: No such" in lab.cli("serve", "--tls-cert=absent", "--tls-key", pem[1], status=1).stderr
    assert "--tls-key" in lab.cli("serve", "--tls-cert", pem[0], "--tls-key", pem[0], status=1).stderr


@pytest.mark.parametrize("env", [{}, SECURED], ids=["plain", "secured"])
def test_a_capture_of_a_link_shows_keys_and_members_only_without_a_secret(lab, env):
    a, b = lab.node(env=env, start=False), lab.node(env=env, start=False)
    with Relay(a.peer_port) as to_a, Relay(b.peer_port) as to_b:
        a.args += ["--advertise", f"{a.address}@{to_a.port}"]
        b.args += ["--advertise", f"{b.address}@{to_b.port}", "--join", f"{a.address}@{to_a.port}"]
        a.start().call("SADD", "early-key", "bobby-jones")
        wait_for_links(a, b.start())
        b.call("SADD", "pushed-name", "carol-smith")
        settle(a, b)
        capture = to_a.captured() + to_b.captured()
        assert len(capture) >= a.status()["peer_bytes_sent"] / 2 > 0
    words = [b"early-key", b"bobby-jones", b"pushed-name", b"carol-smith"]
    assert [word for word in words if word in capture] == ([] if env else words)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("secret", "ours", "theirs"),
    [
        ("the secret of another cluster", "its cluster secret is not this node's", "its cluster secret is not this"),
        ("", "it has no cluster secret and this node has one", "it has a cluster secret and this node has none"),
    ],
    ids=["another secret", "no secret"],
)
def test_another_cluster_at_a_dead_members_address_gets_nothing(lab, secret, ours, theirs):
    a, b = lab.cluster(2, "--log-level=debug", env={"TALLY_CLUSTER_SECRET": SECRET})
    a.call("SADD", "ours", "x")
    b.kill()
    stranger = lab.node(
        name=b.name, port=b.port, dir=lab.path / "other", join=[a], env={"TALLY_CLUSTER_SECRET": secret}
    )
    stranger.call("SADD", "theirs", "y")
    dialled, accepted = f"no peer link to 127.0.0.1:{b.peer_port}: {ours}", f"no peer link from 127.0.0.1: {ours}"
    wait_until(lambda: a.log().count(dialled) >= 2 and a.log().count(accepted) >= 2)
    assert a.log().count("warning: " + dialled) == a.log().count("warning: " + accepted) == 1
    assert theirs in stranger.log()
    assert (a.call("KEYS", "*"), stranger.call("KEYS", "*")) == (["ours"], ["theirs"])
    assert stranger.status()["peer_bytes_received"] == 0
    assert a.reachable() == {a.name}


def test_a_certificate_does_not_stand_in_for_the_secret(lab, pem):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*pem)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        lab.node(env=SECURED, join=[f"127.0.0.1:1@{listener.getsockname()[1]}"])
        with listener.accept()[0] as sock:
            sock.sendall(sock.recv(len(GREETING)))
            with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
                context.wrap_socket(sock, server_side=True)


def test_a_tls_client_without_the_secret_gets_no_link(lab):
    node = lab.node(env=SECURED)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with connect(node, node.peer_port) as sock:
        sock.sendall(SECURED_GREETING)
        assert sock.recv(len(GREETING)) == SECURED_GREETING
        with pytest.raises(ssl.SSLError, match="ALERT"):
            context.wrap_socket(sock)
    assert node.status()["peer_bytes_sent"] == 0


def test_plain_bytes_cannot_be_slipped_in_before_tls(lab):
    node = lab.node(env=SECURED)
    assert last_words(node, SECURED_GREETING + b"\x01\0\0\0\0", node.peer_port) == SECURED_GREETING
    assert "data before the TLS handshake" in node.log()
