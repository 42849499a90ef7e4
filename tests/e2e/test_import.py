"""`tally import` of likes, as people and programs save them."""

import json
import random
import re

import pytest

BY_NAME = ("--post", "post", "--user", "user", "--time", "at")
BY_NUMBER = ("--post", 1, "--user", 2, "--time", 3)
LIKES = {("1", "alice", 1_700_000_000_000), ("1", "Zoë; B", 1_700_000_060_000), ("2", "alice", 1_700_000_120_000)}
PLAIN = "post,user,at\n1,alice,1700000000\n1,Zoë; B,1700000060\n2,alice,1700000120\n"
SEMICOLONS = 'post;user;at\n1;alice;1700000000\n1;"Zoë; B";1700000060\n2;alice;1700000120\n'
JSON_LINES = "".join(json.dumps({"Post": int(post), "user": user, "at": at}) + "\n" for post, user, at in LIKES)
FORMS = {
    "plain": PLAIN,
    "semicolons": SEMICOLONS,
    "tabs": PLAIN.replace(",", "\t"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no final newline": PLAIN.rstrip(),
    "byte-order mark": "\ufeff" + PLAIN,
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', PLAIN),
    "padded": PLAIN.replace(",", " , "),
    "header case": PLAIN.replace("post,user,at", "POST,User,At"),
    "blank rows": "\n" + PLAIN.replace("\n", "\n\n,,\n"),
    "title": "Likes of week 46, by post\n\n" + PLAIN,
    "padded title": "Likes;;\n" + SEMICOLONS,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "repeated header": PLAIN + "post,user,at\n",
    "json lines": JSON_LINES,
    "json lines from windows": "\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n"),
}


@pytest.fixture(scope="module")
def shared_node(module_lab):
    return module_lab.node()


@pytest.fixture
def node(shared_node):
    shared_node.call("FLUSHALL")
    return shared_node


def load(node, text, *args, status=0):
    done = node.cli("import", "-", *args, input=text.encode(errors="surrogateescape"), text=False, status=status)
    return done.stdout.decode(), done.stderr.decode()


def likes_on(node):
    pages = {post: node.call("LIKES", post, "COUNT", 1_000_000)[1] for post in node.call("KEYS", "*")}
    return {(post, *like) for post, page in pages.items() for like in zip(page[::2], page[1::2], strict=True)}


@pytest.mark.parametrize("columns", [BY_NAME, BY_NUMBER], ids=["by name", "by number"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_likes(node, form, columns):
    assert load(node, FORMS[form], *columns)[0] == "3 rows read: 3 new, 0 unchanged, 0 refused.\n"
    assert likes_on(node) == LIKES


def test_numbered_columns_need_no_header(node):
    load(node, PLAIN.partition("\n")[2], *BY_NUMBER)
    assert likes_on(node) == LIKES
    load(node, "cats,tom\ndogs,rex\n", "--post", 1, "--user", 2)
    load(node, "birds,user\n", "--post", 1, "--user", 2, "--no-header")
    load(node, "topic,fan\nfish,nemo\n", "--post", 1, "--user", 2, "--header", "--prefix", "p:")
    assert set(node.call("KEYS", "*")) == {"1", "2", "cats", "dogs", "birds", "p:fish"}


@pytest.mark.parametrize(
    ("text", "millis"),
    [
        ("1700000000", 1_700_000_000_000),
        ("1700000000.25", 1_700_000_000_250),
        ("1700000000123", 1_700_000_000_123),
        ("2023-11-14T22:13:20Z", 1_700_000_000_000),
        ("2023-11-14 22:13:20", 1_700_000_000_000),
        ("2023-11-14T22:13:20.123456+00:00", 1_700_000_000_123),
        ("2023-11-15T03:43:20+05:30", 1_700_000_000_000),
        ("2023-11-14 17:13:20-05", 1_700_000_000_000),
        ("20231114T221320Z", 1_700_000_000_000),
        ("2023-11-14T22:13", 1_699_999_980_000),
        ("2023-11-14", 1_699_920_000_000),
        ("14 Nov 2023 10:13:20 PM", 1_700_000_000_000),
    ],
)
def test_times(node, text, millis):
    load(node, f"post,user,at\n1,alice,{text}\n", *BY_NAME)
    assert likes_on(node) == {("1", "alice", millis)}


@pytest.mark.sanitized
def test_bad_rows_are_named_and_spoil_no_others(node):
    node.call("SET", "text", "x")
    bad = {
        "1,x,01/02/2024": "ambiguous",
        "1,x,01-02-03": "ambiguous",
        "1,x,20240102": "ambiguous",
        "1,x,45244.925": "spreadsheet",
        "1,x,2023-02-30": "cannot be read",
        "1,x,2023-11-14 22:13 EST": "cannot be read",
        "1,x,1.7E+09": "cannot be read",
        "1,x,1700000000000000": "out of range",
        "1,x,": "time is empty",
        "1,,5": "user is empty",
        "1": "too few",
        "1,Doe, John,5": "header has 3",
        '1,"unclosed,5': "not closed",
        "1,caf\udce9,5": "not UTF-8",
        f"1,{'x' * 70_000},5": "64 KiB",
        f"1,{'x' * 5_000_000},5": "longer than 4 MiB",
        "text,x,5": "WRONGTYPE",
    }
    rows = "".join(f"{row}\ngood,user {number},5\n" for number, row in enumerate(bad))
    summary, errors = load(
        node, f'post,user,at\ngood,"two\nlines",5\ngood,5\'10",5\n{rows}', *BY_NAME, "--json", status=1
    )

    reasons = dict(re.findall(r"^tally: line (\d+): (.*)", errors, re.MULTILINE))
    assert len(reasons) == len(bad)
    for number, cause in enumerate(bad.values()):
        assert cause in reasons[str(5 + 2 * number)]
    assert json.loads(summary) == {"read": 2 * len(bad) + 2, "new": len(bad) + 2, "unchanged": 0, "refused": len(bad)}
    assert set(node.call("SMEMBERS", "good")) == {"two\nlines", "5'10\"", *(f"user {n}" for n in range(len(bad)))}
    assert node.call("DBSIZE") == 2


def test_bad_json_rows_are_named(node):
    rows = ['{"post": 1, "user": "a"}', "{oops", '{"post": 1}', '{"post": 1.5, "user": "b"}', "[" * 100_000, "7"]
    _, errors = load(node, "\n".join([*rows, '{"post": 1, "user": 2}']), "--post", "post", "--user", "user", status=1)
    assert re.findall(r"line (\d+):", errors) == ["2", "3", "4", "5", "6"]
    assert set(node.call("SMEMBERS", "1")) == {"a", "2"}


@pytest.mark.parametrize(
    ("text", "args", "status", "cause"),
    [
        (PLAIN, ("--post", "id", "--user", "user"), 1, "no column 'id'. Line 1 has: post, user, at"),
        (PLAIN, ("--post", 1, "--user", 4), 1, "no column 4"),
        ("post,user,user\n1,a,b\n", BY_NAME[:4], 1, "two columns are named 'user'"),
        ("\udcff\udcfep\0", BY_NAME, 1, "UTF-16"),
        ('[{"post": 1}]', BY_NAME, 1, "one JSON array"),
        (PLAIN, (), 2, "--post and --user"),
        (JSON_LINES, (), 2, "--post and --user"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_whole(node, text, args, status, cause):
    assert cause in load(node, text, *args, status=status)[1]
    assert node.call("DBSIZE") == 0


@pytest.mark.parametrize("columns", [BY_NAME, BY_NAME[:4]], ids=["with times", "without times"])
def test_importing_again_changes_nothing_and_undoes_no_unlike(node, columns):
    load(node, PLAIN, *columns)
    node.call("UNLIKE", "1", "alice")
    node.call("UNLIKE.FOREVER", "2", "alice")
    digest = node.digest()
    assert load(node, PLAIN, *columns)[0] == "3 rows read: 0 new, 3 unchanged, 0 refused.\n"
    assert node.digest() == digest
    load(node, "post,user,at\n1,alice,2200-01-01\n2,alice,2200-01-01\n", *BY_NAME)
    assert node.call("LIKED", "alice")[1] == ["1", 7_258_118_400_000]


def test_a_large_import_reaches_every_node_and_survives_their_death(lab, cluster):
    rng = random.Random(2)
    rows = [(rng.randrange(5000), rng.randrange(600)) for _ in range(100_000)]
    file = lab.path / "likes.csv"
    file.write_text("post,user\r\n" + "".join(f"{post},{user}\r\n" for post, user in rows))
    counts = json.loads(cluster[0].cli("import", file, "--post", "post", "--user", "user", "--json").stdout)
    assert (counts["read"], counts["new"]) == (len(rows), len(set(rows)))
    cluster[0].cli("converge")
    for node in cluster:
        node.kill()
    for node in cluster:
        top = node.start().call("LIKES.TOP", 10_000)
        assert (len(top) // 2, sum(top[1::2])) == (len({post for post, _ in rows}), len(set(rows)))
