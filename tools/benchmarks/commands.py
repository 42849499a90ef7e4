"""The Redis commands, one by one, on data that fits the cache."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .load import Load, fill, numbered
from .scenario import Sample, Scenario, require
from .servers import Server, versus

KEYS = 50_000
NAMES = {
    "{string}": "string:__rand_1st__",
    "{string2}": "string:__rand_2nd__",
    "{set}": "set:__rand_1st__",
    "{set2}": "set:__rand_2nd__",
    "{hash}": "hash:__rand_1st__",
    "{new}": "new:__rand_1st__",
}
DATA = {
    "{string": "SET string:__rand_int__ 1000",
    "{set": "SADD set:__rand_int__ a b c d e f g h i j",
    "{hash": "HSET hash:__rand_int__ a 1 b 2 c 3 d 4 e 5 f 6 g 7 h 8 i 9 j 10",
}
# A command that uses up its data goes with one that puts it back.
COMMANDS = """
PING | ECHO hello | DBSIZE | MULTI ; INCR {string} ; SADD {set} k ; EXEC | PUBLISH channel hello
SETEX {string} 1000 v | SETNX {new} v ; DEL {new} | GETSET {string} v | GETDEL {string} ; SET {string} v
GETEX {string} EX 1000 | MGET {string} {string2} | MSET {string} v {string2} v | MSETNX {new} v ; DEL {new}
APPEND {string} v | STRLEN {string} | GETRANGE {string} 1 2 | SETRANGE {string} 1 v | DECRBY {string} 3
INCRBYFLOAT {string} 0.5 | DELIFEQ {string} 1000 ; SET {string} 1000
SCARD {set} | SISMEMBER {set} a | SMISMEMBER {set} a z | SMEMBERS {set} | SSCAN {set} 0 | SRANDMEMBER {set}
SREM {set} a ; SADD {set} a | SPOP {set} ; SADD {set} __rand_int__ | SMOVE {set} {new} a ; SMOVE {new} {set} a
SUNION {set} {set2} | SINTER {set} {set2} | SINTERCARD 2 {set} {set2} | SDIFF {set} {set2}
SUNIONSTORE {new} {set} {set2} | SINTERSTORE {new} {set} {set2} | SDIFFSTORE {new} {set} none
HGET {hash} a | HMGET {hash} a b | HGETALL {hash} | HEXISTS {hash} a | HLEN {hash} | HSTRLEN {hash} a | HKEYS {hash}
HVALS {hash} | HSCAN {hash} 0 | HRANDFIELD {hash} | HINCRBY {hash} a 1 | HINCRBYFLOAT {hash} a 0.5
HDEL {hash} a ; HSET {hash} a 1 | HSETNX {hash} __rand_int__ v
DEL {string} ; SET {string} v | EXISTS {string} | TYPE {string} | SCAN 0 MATCH {string} | RANDOMKEY ; TYPE {string}
RENAME {string} {new} ; RENAME {new} {string} | COPY {string} {new} REPLACE | EXPIRE {string} 1000 | TTL {string}
PERSIST {string} ; EXPIRE {string} 1000
"""

# Freshly written data is still in Tally's write buffer. These read it after a clean restart, which empties that.
AFTER_RESTART = "GET {string} | SISMEMBER {set} a | SMEMBERS {set} | SINTER {set} {set2} | HGETALL {hash}"

# Name: what fills the server, over how many numbers, and the requests to time.
LARGE_SETS = ("SADD large __rand_int__ ; SADD other 1__rand_int__ ; SADD other __rand_int__", 1000)
LARGE_HASH = ("HSET large __rand_int__ value", 1000)
LARGE_VALUES = ("SET large:__rand_int__ __data__", 200)
LARGE_VALUE_BYTES = 100_000
ON_LARGE_DATA = {
    "get-100k": (LARGE_VALUES, "GET large:__rand_int__", 20_000),
    "set-100k": (LARGE_VALUES, "SET large:__rand_int__ __data__", 5000),
    "append-100k": (LARGE_VALUES, "APPEND large:__rand_int__ v", 5000),
    "smembers-1k": (LARGE_SETS, "SMEMBERS large", 5000),
    "srandmember-1k": (LARGE_SETS, "SRANDMEMBER large", 300_000),
    "spop-1k": (LARGE_SETS, "SPOP large ; SADD large __rand_1st__:__rand_2nd__", 300_000),
    "sscan-1k": (LARGE_SETS, "SSCAN large 0 COUNT 100", 30_000),
    "sinter-1k": (LARGE_SETS, "SINTER large other", 5000),
    "sunion-1k": (LARGE_SETS, "SUNION large other", 2000),
    "sdiff-1k": (LARGE_SETS, "SDIFF other large", 2000),
    "hgetall-1k": (LARGE_HASH, "HGETALL large", 5000),
}


def measure_large(data: tuple[str, int], load: Load, server: Server) -> Sample:
    """The sizes are part of the question, so only the number of requests follows the scale."""
    commands, size = data
    for command in commands.split(" ; "):
        value = server.run.random.randbytes(LARGE_VALUE_BYTES)
        requests = (numbered(command, number).split() for number in range(size))
        server.call_all([value if word == "__data__" else word for word in words] for words in requests)
    return server.measure(lambda: replace(load, choices=round(size / server.run.scale)).send(server))


def measure(template: str, server: Server, restarts: bool = False) -> Sample:
    fills = [command for placeholder, command in DATA.items() if placeholder in template]
    for command in fills:
        fill(server, command, KEYS)
    if restarts:
        require(server.process.stop() == 0, "the server did not stop cleanly")
        server.start()
    require(server.call("DBSIZE") == len(fills) * server.run.scaled(KEYS), "the keys to work on did not arrive")
    for placeholder, name in NAMES.items():
        template = template.replace(placeholder, name)
    return server.measure(lambda: Load(template, 300_000, KEYS, pipeline=16).send(server))


def scenarios() -> Iterator[Scenario]:
    for line in COMMANDS.strip().splitlines():
        for template in line.split(" | "):
            yield versus(f"command-{template.split()[0].lower()}", f"-P 16 {template}", partial(measure, template), 0.7)
    for template in AFTER_RESTART.split(" | "):
        name, about = f"command-{template.split()[0].lower()}-restarted", f"-P 16 {template}, after a restart"
        yield versus(name, about, partial(measure, template, restarts=True), 0.7)
    for name, (data, command, requests) in ON_LARGE_DATA.items():
        load = Load(command, requests, pipeline=16, clients=10, value_bytes=LARGE_VALUE_BYTES)
        yield versus(f"command-{name}", f"-P 16 {command}", partial(measure_large, data, load), 0.7)
