"""What the HTTP port refuses: strangers, foreign pages, malformed requests, and requests past a limit."""

import base64
import re
import socket
import ssl

import pytest

from test_security import PASSWORD, SECURED, pem, tls_node  # noqa: F401
from web import Web, like_path
from wire import connect, last_words, read_to_end

pytestmark = pytest.mark.sanitized

LIKE = like_path("post:1", "alice")
HOST = b"Host: localhost\r\n"
BEARER = f"Bearer {PASSWORD}"
BASIC = "Basic " + base64.b64encode(f"anyone:{PASSWORD}".encode()).decode()


@pytest.fixture(scope="module")
def node(module_lab):
    """No test here may leave anything on it."""
    node = module_lab.node()
    yield node
    assert node.call("DBSIZE") == 0


def statuses(answers):
    return [int(status) for status in re.findall(rb"HTTP/1\.1 (\d+) ", answers)]


def test_all_but_the_probes_need_the_password_on_every_request(lab):
    a, b = lab.cluster(2, env=SECURED)
    web = Web(a)
    for path in ("/", "/assets/page.js", "/metrics", "/openapi.json", "/v1/status?node=n2", "/v1/events", "/nowhere"):
        refusal = web.get(path)
        assert "missing" in refusal.problem(401)
        assert refusal.headers["WWW-Authenticate"].startswith("Basic")
    assert [web.get("/healthz").status, web.get("/readyz").status] == [200, 200]
    for accepted in (BEARER, BASIC):
        assert web.get("/v1/status?node=n2", authorization=accepted, host="tally.example").json["name"] == b.name
        assert "missing" in web.put(LIKE).problem(401)
        for wrong in (accepted[:-1] + "A", "Basic !", "Bearer", PASSWORD):
            assert "wrong" in web.put(LIKE, authorization=wrong).problem(401)
    assert "Origin" in web.put(LIKE, authorization=BASIC, origin="https://other.example").problem(403)
    assert web.get(LIKE, authorization=BEARER, origin="https://other.example").status == 200
    assert a.call("DBSIZE") == 0


def test_tls_covers_the_http_port(lab, pem):  # noqa: F811
    node = tls_node(lab, pem)
    web = Web(node, ssl.create_default_context(cafile=pem[0]))
    assert web.put(LIKE, origin=f"https://{node.host}:{node.http_port}").json["liked"]
    assert statuses(last_words(node, b"GET /healthz HTTP/1.1\r\n" + HOST + b"\r\n", node.http_port)) == []


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "127.0.0.1.other.example"},
        {"host": "other.example", "origin": "http://other.example", "sec_fetch_site": "same-origin"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"origin": "null", "authorization": "Bearer anything"},
        {"sec_fetch_site": "cross-site", "sec_fetch_dest": "script"},
        {"sec_fetch_site": "same-site", "sec_fetch_dest": "iframe"},
    ],
)
def test_a_foreign_page_can_neither_read_nor_write(node, headers):
    web = Web(node)
    for method, path in (("PUT", LIKE), ("GET", LIKE), ("GET", "/"), ("OPTIONS", LIKE)):
        refusal = web.send(method, path, **headers)
        assert re.search("Host|Origin", refusal.problem(403))
        assert "Access-Control-Allow-Origin" not in refusal.headers


def test_own_pages_tunnels_and_links_to_the_dashboard_are_welcome(node):
    web = Web(node)
    for host in ("localhost:9999", "LOCALHOST", "[::1]:80", "127.0.0.1"):
        assert web.get(LIKE, host=host, origin=f"http://{host}").status == 200
    page = web.get("/", sec_fetch_site="cross-site", sec_fetch_dest="document")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/v1/documents/a/b", None, 404, "%2F"),
        ("GET", "/assets/..%2Fwire.cpp", None, 404, "no file"),
        ("POST", LIKE, None, 405, "PUT, DELETE, GET"),
        ("PUT", "/v1/posts/p/likes/100%", None, 400, "%25"),
        ("PUT", "/v1/posts/p/likes/%-1", None, 400, "not an escape"),
        ("PUT", "/v1/posts//likes/u", None, 400, "{post} is empty"),
        ("DELETE", LIKE + "?forever=yes", None, 400, "true or false"),
        ("GET", "/v1/top?count=0", None, 400, "count must be"),
        ("GET", "/v1/top?count=99999999999999999999", None, 400, "count must be"),
        ("GET", "/v1/top?count=1&count=2", None, 400, "twice"),
        ("GET", "/v1/users/u/likes?before=x", None, 400, "cursor"),
        ("PUT", "/v1/documents/d", b'{"a":\n}', 400, "line 2"),
        ("PUT", "/v1/documents/d", b"", 400, "not JSON"),
        ("PUT", "/v1/documents/d", b"{} {}", 400, "not JSON"),
        ("PUT", "/v1/documents/d", b"{}\0junk", 400, "zero byte"),
        ("PUT", "/v1/documents/d", b'"\xff"', 400, "UTF-8"),
        pytest.param("PUT", "/v1/documents/d", b"[" * 500_000, 400, "not JSON", id="deep"),
        pytest.param("PUT", LIKE, bytes(100_000), 413, "limit", id="large"),
        pytest.param("PUT", LIKE, [bytes(50_000)] * 2, 413, "limit", id="chunked"),
    ],
)
def test_a_bad_request_is_told_its_cause(node, method, path, body, status, cause):
    web = Web(node)
    assert cause in web.send(method, path, body).problem(status)
    assert web.get("/healthz").status == 200


@pytest.mark.parametrize(
    ("head", "status"),
    [
        (b"PING\r\n", 400),
        (b"GET / HTTP/1.1\r\n", 400),
        (b"GET / HTTP/1.1\r\n" + HOST + HOST, 400),
        (b"GET http://other.example/ HTTP/1.1\r\nConnection: close\r\n" + HOST, 403),
        (b"GET / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n" + HOST, 400),
        (b"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nContent-Length: 5\r\n" + HOST, 400),
        (b"GET / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n" + HOST, 400),
        (b"PUT /nowhere HTTP/1.1\r\nContent-Length: 60\r\n" + HOST, 404),
        (b"PUT /v1/documents/d HTTP/1.1\r\nContent-Length: 67108865\r\nExpect: 100-continue\r\n" + HOST, 413),
        pytest.param(b"GET /" + b"a" * 600_000 + b" HTTP/1.1\r\n", 414, id="long-url"),
        pytest.param(b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 100_000, 431, id="repeated-header"),
        pytest.param(b"GET / HTTP/1.1\r\n" + b"".join(b"A%d: b\r\n" % n for n in range(200)), 431, id="many-headers"),
    ],
)
def test_nothing_runs_after_a_request_whose_end_is_in_doubt(node, head, status):
    following = f"PUT {LIKE} HTTP/1.1\r\n".encode() + HOST + b"\r\n"
    assert statuses(last_words(node, head + b"\r\n" + following, node.http_port)) == [status]


def test_requests_may_arrive_in_any_pieces(lab):
    node = lab.node()
    with connect(node, node.http_port) as sock:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        head = (
            b"PUT /v1/documents/d HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n" + HOST + b"\r\n"
        )
        for piece in (head, b"2\r\n[1\r\n1;x=y\r\n]\r\n0\r\nIf-Match: *\r\n\r\n"):
            for byte in piece:
                sock.sendall(bytes([byte]))
                node.call("PING")
            assert statuses(sock.recv(1000)) == [100 if piece == head else 201]
        sock.sendall(b"".join(b"PUT /v1/posts/p/likes/%d HTTP/1.1\r\n%b\r\n" % (user, HOST) for user in range(1000)))
        sock.sendall(b"\r\nGET /v1/documents/d HTTP/1.0\r\n\r\n")
        answers = read_to_end(sock)
    assert [int(count) for count in re.findall(rb'"count":(\d+)', answers)] == list(range(1, 1001))
    assert answers.endswith(b"\r\n\r\n[1]")


def test_idle_and_surplus_clients_are_turned_away(lab):
    node = lab.node("--handshake-timeout", 1, "--max-clients", 3)
    with connect(node, node.http_port) as silent, connect(node, node.http_port) as unfinished:
        unfinished.sendall(b"GET / HTTP/1.1\r\nHo")
        assert "--max-clients" in Web(node).get("/healthz").problem(503)
        assert read_to_end(silent) == read_to_end(unfinished) == b""
    assert Web(node).get("/healthz").status == 200
