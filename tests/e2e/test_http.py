"""The HTTP API: likes, documents, events, probes, and requests that are passed to other members."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from web import Web, like_path

LIKE = like_path("post:1", "alice")
DOCUMENT = "/v1/documents/draft"
AWKWARD = 'a/b?c#d%e f+g"\\\r\n\r\ndata: <é>\0'


@pytest.fixture
def web(node):
    return Web(node)


@pytest.mark.sanitized
def test_likes_are_those_of_the_commands(node, web):
    node.call("LIKE", "post:1", "bobby")
    assert web.get(LIKE).json == {"liked": False, "count": 1}
    assert web.put(LIKE).json == web.put(LIKE).json == web.get(LIKE).json == {"liked": True, "count": 2}
    assert sorted(node.call("SMEMBERS", "post:1")) == ["alice", "bobby"]
    assert web.delete(LIKE).json == {"liked": False, "count": 1}
    assert web.put(LIKE).json["liked"]
    assert web.delete(LIKE + "?forever=true").json == web.put(LIKE).json == {"liked": False, "count": 1}


def test_an_answered_like_survives_a_kill(node, web):
    assert all(web.put(like_path("post:1", str(user))).status == 200 for user in range(50))
    assert node.restart(kill=True).call("SCARD", "post:1") == 50


def test_pages_and_top_posts(node, web):
    for number in range(5):
        node.call("LIKE", f"post:{number}", *(f"user:{user}" for user in range(number + 1)))

    def walk(path, entry):
        names, query = [], "?count=2"
        while True:
            page = web.get(path + query).json
            assert len(page[entry + "s"]) <= 2
            names += [each[entry] for each in page[entry + "s"] if each["at"] > 10**12]
            if page["next"] is None:
                return names
            query = f"?count=2&before={page['next']}"

    assert web.get("/v1/posts/post:4/likes?count=1").json["count"] == 5
    assert walk("/v1/posts/post:4/likes", "user") == node.call("LIKES", "post:4")[1][::2]
    assert sorted(walk("/v1/users/user:2/likes", "post")) == ["post:2", "post:3", "post:4"]
    assert web.get("/v1/top?count=2").json == {
        "posts": [{"post": "post:4", "count": 5}, {"post": "post:3", "count": 4}]
    }
    assert web.get("/v1/posts/none/likes").json == {"count": 0, "users": [], "next": None}


@pytest.mark.sanitized
def test_names_may_hold_any_bytes(node, web):
    events = Web(node).events()
    assert web.put(like_path(AWKWARD, AWKWARD)).json["liked"]
    assert node.call("SMEMBERS", AWKWARD) == [AWKWARD]
    assert web.get("/v1/top").json["posts"][0]["post"] == AWKWARD
    assert web.put(like_path(b"\xff", "u")).json["liked"]
    assert web.get("/v1/users/u/likes").json["posts"][0]["post"] == {"base64": "/w=="}
    assert [next(events)["key"], next(events)["key"]] == [AWKWARD, {"base64": "/w=="}]
    longest = b"\xfe" * 65536
    assert web.put(like_path(longest, longest)).json == {"liked": True, "count": 1}
    assert "{user} exceeds" in web.put(like_path("p", longest + b"x")).problem(414)


@pytest.mark.sanitized
def test_a_document_comes_back_byte_for_byte(node, web):
    text = '{"b": 1.50, "a": ["é", 123456789012345678901234567890]}'.encode()
    assert "'draft'" in web.get(DOCUMENT).problem(404)
    created, loaded, head = web.put(DOCUMENT, text), web.get(DOCUMENT), web.send("HEAD", DOCUMENT)
    assert (created.status, loaded.body, loaded.headers["Content-Type"]) == (201, text, "application/json")
    assert (head.body, head.headers["Content-Length"]) == (b"", str(len(text)))
    assert node.call("GET", "draft") == text.decode()
    replaced = web.put(DOCUMENT, iter([b"[1,", b"2]"]))
    assert (replaced.status, web.get(DOCUMENT).json) == (204, [1, 2])
    assert created.headers["ETag"] == loaded.headers["ETag"] != replaced.headers["ETag"]
    assert [web.delete(DOCUMENT).status, web.get(DOCUMENT).status, web.delete(DOCUMENT).status] == [204, 404, 204]


def test_other_values_are_neither_overwritten_nor_served_as_pages(node, web):
    node.call("LIKE", "draft", "alice")
    for method in ("GET", "PUT", "DELETE"):
        assert "WRONGTYPE" in web.send(method, DOCUMENT, b"1").problem(409)
    assert node.call("SCARD", "draft") == 1
    node.call("SET", "post:1", "<script>")
    assert "WRONGTYPE" in web.put(LIKE).problem(409)
    headers = web.get("/v1/documents/post:1").headers
    assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")


@pytest.mark.sanitized
def test_conditions_follow_rfc_9110(web):
    # Method, whether the document exists, If-Match, If-None-Match, status. TAG stands for its ETag,
    # and BARE for that without its quotes.
    for case in [
        ("GET", True, None, "TAG", 304),
        ("GET", True, None, '"a,b", W/TAG', 304),
        ("GET", True, None, "*", 304),
        ("GET", True, None, '"*"', 200),
        ("GET", True, '"old"', "TAG", 412),
        ("GET", False, "TAG", None, 404),
        ("PUT", True, '"old", TAG', None, 204),
        ("PUT", True, "*", '"old"', 204),
        ("PUT", True, '"old"', None, 412),
        ("PUT", True, "W/TAG", None, 412),
        ("PUT", True, None, "*", 412),
        ("PUT", True, "TAG", "W/TAG", 412),
        ("PUT", True, "BARE", None, 204),
        ("PUT", True, "unquoted", None, 412),
        ("PUT", True, None, "BARE", 412),
        ("PUT", True, '"open', None, 400),
        ("PUT", True, "", None, 400),
        ("PUT", False, None, "*", 201),
        ("PUT", False, "*", None, 412),
        ("DELETE", True, "TAG", None, 204),
        ("DELETE", True, '"old"', None, 412),
        ("DELETE", False, "TAG", None, 412),
    ]:
        method, exists, match, none_match, status = case
        tag = web.put(DOCUMENT, b"1").headers["ETag"]
        if not exists:
            web.delete(DOCUMENT)
        before = web.get(DOCUMENT).body
        given = {"if_match": match, "if_none_match": none_match}
        headers = {
            name: text.replace("TAG", tag).replace("BARE", tag.strip('"'))
            for name, text in given.items()
            if text is not None
        }
        answer = web.send(method, DOCUMENT, b"2", **headers)
        assert (answer.status, web.get(DOCUMENT).body != before) == (status, status in (201, 204)), case
        assert status != 304 or answer.headers["ETag"] == tag


def test_of_two_editors_on_different_nodes_one_saves(cluster):
    editors = [Web(node) for node in cluster[:2]]
    together = threading.Barrier(2)

    def save(editor, text, tag):
        together.wait()
        return editor.put(DOCUMENT, text, if_match=tag).status

    editors[0].put(DOCUMENT, b"{}")
    with ThreadPoolExecutor(2) as pool:
        for attempt in range(20):
            cluster.settle()
            (tag,) = {editor.get(DOCUMENT).headers["ETag"] for editor in editors}
            texts = [json.dumps([attempt, number]) for number in (0, 1)]
            statuses = list(pool.map(save, editors, texts, [tag, tag]))
            assert sorted(statuses) == [204, 412]
            cluster.settle()
            assert cluster[2].call("GET", "draft") == texts[statuses.index(204)]


def test_in_a_partition_conditions_are_refused_and_plain_writes_go_on(cluster):
    web = Web(cluster[0])
    cluster.partition(cluster[:2], cluster[2])
    for headers in ({"if_none_match": "*"}, {"idempotency_key": "k"}):
        refusal = web.put(DOCUMENT, b"1", **headers)
        assert "n3" in refusal.problem(503)
        assert refusal.headers["Retry-After"]
    assert [web.get(DOCUMENT).status, web.put(DOCUMENT, b"1").status, web.put(LIKE).status] == [404, 201, 200]


@pytest.mark.sanitized
def test_a_repeat_with_an_idempotency_key_changes_nothing_on_any_node(cluster):
    first, second = Web(cluster[0]), Web(cluster[1])
    assert first.put(LIKE, idempotency_key='"click"').json == {"liked": True, "count": 1}
    first.delete(LIKE)
    assert second.put(LIKE, idempotency_key="click").json == {"liked": True, "count": 1}
    assert not second.get(LIKE).json["liked"]
    assert "another" in second.delete(LIKE, idempotency_key="click").problem(422)

    headers = {"if_match": first.put(DOCUMENT, b"1").headers["ETag"], "idempotency_key": "save"}
    saved = first.put(DOCUMENT, b"2", **headers)
    first.put(DOCUMENT, b"3")
    repeated = second.put(DOCUMENT, b"2", **headers)
    assert (saved.status, repeated.status, repeated.headers["ETag"]) == (204, 204, saved.headers["ETag"])
    assert second.get(DOCUMENT).json == 3


def test_events_tell_of_matching_changes_from_every_node(cluster):
    a, b, _ = cluster
    events = Web(a).events("?pattern=post%3A*")
    a.call("SET", "other", 1)
    a.call("LIKE", "post:1", "alice")
    assert next(events) == {"event": "like", "key": "post:1"}
    b.call("UNLIKE", "post:2", "alice")
    assert next(events) == {"event": "unlike", "key": "post:2"}
    b.call("FLUSHALL")
    assert next(events) == {"event": "flush"}
    assert next(Web(a).events(last_event_id="live")) == {"event": "gap"}


def test_a_slow_reader_is_told_of_the_gap_and_then_goes_on(node):
    events = Web(node).events()
    writes = 4000
    node.bulk(f"SET {'k' * 10_000} %d", range(writes))
    kept = sum(1 for _ in itertools.takewhile(lambda event: event != {"event": "gap"}, events))
    assert 0 < kept < writes / 2
    node.call("SET", "later", 1)
    assert next(events) == {"event": "set", "key": "later"}


def test_a_node_is_not_ready_while_it_catches_up_or_leaves(lab):
    a = lab.node()
    a.bulk("LIKE post:%d alice", range(150_000))
    a.cli("backup", lab.path / "copy")
    a.kill()
    # A restored node has no journal to serve the newcomer from.
    b = lab.node(dir=lab.path / "copy")
    c = lab.node(join=[b])
    web = Web(c)
    refusal = wait_until(lambda: (answer := web.get("/readyz")).status != 200 and answer)
    assert "catching up" in refusal.problem(503)
    assert web.get("/healthz").status == 200
    wait_until(lambda: web.get("/readyz").status == 200)
    assert c.digest() == b.digest()

    c.cut(b)
    assert web.get("/readyz").status == 200
    c.call("TALLY", "LEAVE")
    assert "leaving" in web.get("/readyz").problem(503)
    assert "leaving" in web.put(LIKE).problem(503)


@pytest.mark.sanitized
def test_one_node_passes_requests_to_the_others_also_across_a_cut(cluster):
    a, b, c = cluster
    web = Web(a)
    assert [web.put(f"/v1/cuts/{name}?node=n3").status for name in ("n1", "n2")] == [204, 204]
    long_name = "u" * 20_000
    assert web.put(like_path("post:1", long_name) + "?node=n3").json == {"liked": True, "count": 1}
    assert [web.get(f"/v1/keys/post:1?node={node.name}").json["size"] for node in cluster] == [0, 0, 1]
    assert c.reachable() == {"n3"}

    assert web.delete("/v1/cuts/n2?node=n3").status == 204
    cluster.settle()
    assert [member["cut"] for member in web.get("/v1/status?node=n3").json["members"]] == [True, False, False]
    assert "'n9'" in web.get("/v1/status?node=n9").problem(404)
    assert "'n9'" in web.put("/v1/cuts/n9?node=n2").problem(404)
    assert "another node" in web.put(DOCUMENT + "?node=n2", b"1").problem(422)

    b.pause()
    assert "n2 did not answer: it took too long" in web.get("/v1/status?node=n2").problem(502)
    b.kill()
    assert "n2 did not answer" in web.get("/v1/status?node=n2").problem(502)
    b.start()
    assert web.get("/v1/status?node=n2").json["name"] == "n2"


def test_each_node_decides_whether_it_allows_faults(lab):
    a = lab.node()
    b = lab.node(join=[a], faults=False)
    wait_until(lambda: a.member(b))
    assert "--allow-faults" in Web(a).put("/v1/cuts/n1?node=n2").problem(403)
