"""Outside checkers on the API's description, the metrics and the alert rules."""

import re
import subprocess
import sys
from pathlib import Path

from harness import ROOT, find_program, wait_until
from web import Web, like_path

RULES = ROOT / "tools" / "packaging" / "alerts.yml"


def check(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def promtool(*args, **options):
    program = find_program("promtool")
    assert program, "found no promtool: run tools/setup test"
    check(program, *args, **options)


def metrics(node):
    lines = Web(node).get("/metrics").body.decode().splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}


def test_schemathesis_finds_no_mismatch(lab, node):
    # A valid request may fail its condition, or reuse a key. The stream is left out because it never ends.
    (lab.path / "schemathesis.toml").write_text(
        '[checks.positive_data_acceptance]\nexpected-statuses = ["2xx", "304", "404", "409", "412", "422"]\n'
    )
    options = "--checks all --exclude-path /v1/events --max-examples 10 --seed 1 --phases examples,coverage,fuzzing"
    check(
        Path(sys.executable).with_name("schemathesis"),
        "run",
        node.url + "/openapi.json",
        *options.split(),
        cwd=lab.path,
    )


def test_the_description_has_every_route(node):
    source = "".join(path.read_text() for path in (ROOT / "net" / "http").glob("*.cpp"))
    routes = set(re.findall(r'\{"([A-Z]+)", "(/[^"]*)"', source)) - {("GET", "/assets/{file}")}
    paths = Web(node).get("/openapi.json").json["paths"]
    assert routes == {(method.upper(), path) for path in paths for method in paths[path] if method != "parameters"}


def test_metrics_follow_the_cluster_and_suit_the_rules(lab):
    a = lab.node()
    b = lab.node(name='quote"back\\slash', join=[a])
    peer = r'{peer="quote\"back\\slash"}'
    b.call("TALLY", "SKEW", 60_000)
    wait_until(lambda: 55 < metrics(a).get("tally_peer_clock_skew_seconds" + peer, 0) < 65)
    assert metrics(a)["tally_peer_reachable" + peer] == 1

    a.cut(b)
    for user in "xyz":
        Web(a).put(like_path("post:1", user))
    a.call("DEL", "post:1")
    Web(a).get("/nowhere")
    wait_until(lambda: metrics(a)["tally_oldest_tombstone_age_seconds"] > 0)
    seen, status = metrics(a), a.status()
    assert seen['tally_commands_total{command="like"}'] == 3
    assert seen['tally_http_responses_total{code="404"}'] == 1
    assert (seen["tally_peer_reachable" + peer], seen["tally_peer_writes_behind" + peer]) == (0, 4)
    assert seen["tally_peer_sent_bytes_total" + peer] == status["peer_bytes_sent"] > 0
    assert seen["tally_tombstones"] == status["tombstones"] > 0
    assert seen['tally_turn_duration_seconds_bucket{le="+Inf"}'] == seen["tally_turn_duration_seconds_count"] >= 4
    for name in ("sync_duration_seconds_sum", "turn_duration_seconds_sum", "peer_lag_seconds" + peer, "disk_bytes"):
        assert seen["tally_" + name] > 0

    text = Web(a).get("/metrics").body.decode()
    promtool("check", "metrics", input=text)
    assert set(re.findall(r"tally_\w+", RULES.read_text())) <= {name.partition("{")[0] for name in seen}
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    names = re.findall(r"# TYPE (\w+)", text) + re.findall(r"alert: (\w+)", RULES.read_text())
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_rules_fire_when_they_should():
    promtool("check", "rules", RULES)
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))
