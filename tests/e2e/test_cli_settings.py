"""The file of `tally serve --config`, as people write it."""

import pytest
import redis

from harness import BINARY, wait_for_links

LINES = ["# A node", "", "dir = my data, kept", "allow-flush = true", "local-keys = [ab]", "local-keys = x y"]
PLAIN = "\n".join(LINES) + "\n"
FORMS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "as in redis.conf": PLAIN.replace(" = ", " ").replace("true", "yes"),
    "colons": PLAIN.replace(" = ", ": "),
    "comments": PLAIN.replace("\n", "  # why\n"),
    "quoted": PLAIN.replace("my data, kept", '"my data, kept" ; why'),
    "other spelling": PLAIN.replace("allow-flush = true", "  ALLOW_FLUSH"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_settings(lab, form):
    config = lab.path / "tally.conf"
    config.write_bytes(FORMS[form].replace("my data", f"{lab.path}/my data").encode())
    node = lab.node(start=False)
    node.process = lab.spawn(BINARY, "serve", "--name", node.name, "--port", node.port, "--config", config)
    node.process.wait_for(node.answers, "the node")
    assert (lab.path / "my data, kept").is_dir()
    assert node.call("FLUSHALL") == "OK"

    other = lab.node(join=[node])
    wait_for_links(node, other)
    other.kill()
    assert [node.call("SETNX", key, 1) for key in ("a", "x y")] == [1, 1]
    with pytest.raises(redis.ResponseError, match="UNREACHABLE"):
        node.call("SETNX", "ab", 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cache = 16M", "cache is set twice"),
        ("dir", "dir has no value"),
        ("dir = # none", "dir has no value"),
        ("dir = 'open", "a quoted value is not closed"),
        ('local-keys = ["a", "b"]', "give each value a line"),
        ("[server]", "there is no option '[server]'"),
        ("max-clients = 2,000", "max-clients must be a whole number"),
    ],
)
def test_a_wrong_line_is_named(lab, line, cause):
    (lab.path / "tally.conf").write_text(f"cache = 8M\n{line}\n")
    done = lab.cli("serve", "--port", lab.port(), "--config", "tally.conf", status=2, timeout=20)
    assert f"tally.conf, line 2: {cause}" in done.stderr
