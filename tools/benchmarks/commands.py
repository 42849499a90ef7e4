"""The Redis commands, one by one, on data that fits the cache."""

from collections.abc import Iterator
from functools import partial

from .load import Load, fill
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


def measure(template: str, server: Server) -> Sample:
    fills = [command for placeholder, command in DATA.items() if placeholder in template]
    for command in fills:
        fill(server, command, KEYS)
    require(server.call("DBSIZE") == len(fills) * server.run.scaled(KEYS), "the keys to work on did not arrive")
    for placeholder, name in NAMES.items():
        template = template.replace(placeholder, name)
    return server.measure(lambda: Load(template, 300_000, KEYS, pipeline=16).send(server))


def scenarios() -> Iterator[Scenario]:
    for line in COMMANDS.strip().splitlines():
        for template in line.split(" | "):
            yield versus(f"command-{template.split()[0].lower()}", f"-P 16 {template}", partial(measure, template), 0.7)
