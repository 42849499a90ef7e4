"""The same random commands go to Tally and to a real Valkey, and the replies must agree.

TALLY_DIFFERENTIAL_COMMANDS sets how many each protocol gets, and TALLY_DIFFERENTIAL_SEED the seed.
"""

import os

import pytest

from random_commands import FIXED_DEADLINES, RandomCommands
from raw_client import RawClient, encode

COMMANDS = int(os.environ.get("TALLY_DIFFERENTIAL_COMMANDS", "60000"))
SEED = int(os.environ.get("TALLY_DIFFERENTIAL_SEED", "1"))
BATCH = 2000
RESTARTS = 3
UNORDERED = {"SMEMBERS", "SUNION", "SINTER", "SDIFF", "SPOP", "HKEYS", "HVALS", "KEYS"}
RANDOM = {"SRANDMEMBER", "HRANDFIELD", "RANDOMKEY"}
TIME_UNITS = {"TTL": 1, "PTTL": 1000, "EXPIRETIME": 1, "PEXPIRETIME": 1000}


def shape(reply):
    kind, content = reply
    return kind, [shape(item) for item in content] if isinstance(content, list) else content is None


def pairs(items):
    return sorted(zip(items[::2], items[1::2], strict=True))


def without_order(command, reply):
    name, (kind, content) = command[0], reply
    if name in RANDOM:
        return shape(reply)
    if not isinstance(content, list):
        return reply
    if name in ("SSCAN", "HSCAN"):
        paired = name == "HSCAN" and "NOVALUES" not in command
        return kind, content[0], content[1][0], (pairs if paired else sorted)(content[1][1])
    if name == "HGETALL":
        return kind, pairs(content)
    return (kind, sorted(content)) if name in UNORDERED else reply


def close_in_time(command, ours, theirs):
    """The two servers ran the command at slightly different times."""
    unit = TIME_UNITS[command[0]]
    fixed = "EXPIRETIME" in command[0] and theirs // unit // FIXED_DEADLINES == 1
    return min(ours, theirs) >= 0 and not fixed and abs(ours - theirs) <= 30 * unit


class Comparison:
    def __init__(self, exact_errors):
        self.exact_errors = exact_errors
        self.queued = []

    def agree(self, command, ours, theirs):
        if theirs == (b"+", b"QUEUED"):
            self.queued.append(command)
        elif command == ["MULTI"] and theirs[0] == b"+":
            self.queued = []
        if ours == theirs:
            return True
        if ours[0] != theirs[0]:
            return False
        if ours[0] == b"-":
            return not self.exact_errors
        if command[0] == "EXEC" and ours[1] and theirs[1]:
            return all(self.agree(*each) for each in zip(self.queued, ours[1], theirs[1], strict=True))
        if command[0] in TIME_UNITS:
            return close_in_time(command, int(ours[1]), int(theirs[1]))
        return without_order(command, ours) == without_order(command, theirs)

    def check(self, clients, commands):
        requests = b"".join(map(encode, commands))
        ours, theirs = (client.pipeline(requests, len(commands)) for client in clients)
        for index, each in enumerate(zip(commands, ours, theirs, strict=True)):
            if not self.agree(*each):
                history = "\n".join(f"{commands[i]!s:.200} -> {theirs[i]!s:.200}" for i in range(index)[-40:])
                pytest.fail(f"{history}\n\n{each[0]!s:.500}\nTally:  {each[1]!s:.500}\nValkey: {each[2]!s:.500}")


def read_everything(node, valkey):
    keys = sorted(node.client(decode_responses=False).scan_iter(count=100))
    assert keys == sorted(valkey.client(decode_responses=False).keys())
    assert len(keys) > 100
    return [[read, key] for key in keys for read in ("GET", "SMEMBERS", "HGETALL", "PEXPIRETIME")]


@pytest.fixture
def valkey(lab):
    # Small collections then come in one page whatever their members' sizes, as they do from Tally.
    server = lab.valkey("--hash-max-listpack-value", "1000000")
    server.is_current = int(server.client().info().get("valkey_version", "0").split(".")[0]) >= 9
    if server.is_current:
        server.call("CONFIG", "SET", "set-max-listpack-value", "1000000")
    return server


@pytest.mark.timeout(60 + COMMANDS // 1000)
@pytest.mark.parametrize("protocol", [2, pytest.param(3, marks=pytest.mark.sanitized)])
def test_replies_agree_with_valkey_across_restarts_and_with_a_tiny_cache(lab, valkey, protocol):
    node = lab.node("--cache", "1M")
    source = RandomCommands(f"{SEED}/{protocol}", valkey.is_current, neighbourhoods=min(COMMANDS // 150, 3000))
    comparison = Comparison(exact_errors=valkey.is_current)
    for start in range(RESTARTS + 1):
        clients = [RawClient(node, protocol), RawClient(valkey, protocol)]
        for _ in range(COMMANDS // (RESTARTS + 1) // BATCH + 1):
            comparison.check(clients, source.batch(BATCH))
        if start < RESTARTS:
            node.restart(kill=start % 2 == 0)
    comparison.check(clients, read_everything(node, valkey))


CONVERSATION = """
CLIENT GETNAME | CLIENT SETNAME app | CLIENT GETNAME | CLIENT SETNAME é | CLIENT SETINFO lib-name py | CLIENT
CLIENT SETINFO colour red | CLIENT SETNAME | HELLO 4 | HELLO x | HELLO 2 AUTH default | AUTH nobody secret | SELECT x
SCAN x | SCAN 0 COUNT 0 | SCAN 0 TYPE hash | SCAN 0 MATCH | SPOP s | SADD s only | SPOP s | WAIT 0 -1 | WAIT 1 1
SET k v | FLUSHALL now | FLUSHALL ASYNC | DBSIZE | WATCH k | FLUSHDB | MULTI | WAIT 1 0 | EXEC | MULTI | EXEC now | EXEC
SET k v | WATCH k | FLUSHALL | MULTI | EXEC | MULTI | RESET | EXEC | UNSUBSCRIBE | PUNSUBSCRIBE a | SUBSCRIBE a
PSUBSCRIBE b* | SUBSCRIBE a | PING | PING x | GET k | PUBSUB CHANNELS | PUBSUB NUMSUB a b | PUBSUB NUMPAT
UNSUBSCRIBE | PUNSUBSCRIBE | GET k | SUBSCRIBE a | RESET | PUBLISH a b | CONFIG GET nothing | QUIT
"""


@pytest.mark.parametrize("protocol", [2, 3])
def test_connection_commands_agree_with_valkey(node, valkey, protocol):
    comparison = Comparison(exact_errors=valkey.is_current)
    conversation = CONVERSATION.replace("RESET | EXEC", f"RESET | EXEC | HELLO {protocol}")
    clients = [RawClient(node, protocol), RawClient(valkey, protocol)]
    for command in (words.split() for words in conversation.strip().replace("\n", "|").split("|")):
        if "SETINFO" in command and not valkey.is_current:
            continue
        ours, theirs = (client.call(*command) for client in clients)
        if command == ["HELLO", str(protocol)]:
            # The last item lists the modules.
            ours, theirs = (shape((kind, items[:-1])) for kind, items in (ours, theirs))
        assert comparison.agree(command, ours, theirs), (command, ours, theirs)
