"""Seeded Redis commands, valid and invalid, whose replies depend on neither the clock nor the member order."""

import random

# A word in lower case is drawn by the method of that name, and one that ends in "+" or "*" is repeated.
FORMS = """
SADD key member+ | SADD key member+ | SADD key member+ member+
SREM key member+ | SPOP key all_or_none | SMOVE key key member | SCARD key
SISMEMBER key member | SMISMEMBER key member+ | SMEMBERS key | SRANDMEMBER key
SRANDMEMBER key small | SUNION key+ | SINTER key+ | SDIFF key+ | SINTERCARD small key+
SINTERCARD 2 key key LIMIT small | SUNIONSTORE key key+ | SINTERSTORE key key+ | SDIFFSTORE key key+
GET key | SET key value | SET key value set_option* | SET key value set_option* | SETNX key value | GETSET key value
SETEX key seconds value | PSETEX key millis value | GETDEL key | MGET key+ | MSET key_value+
MSETNX key_value+ | APPEND key value | STRLEN key | GETRANGE key small small | SETRANGE key small value
INCR key | DECR key | INCRBY key integer | DECRBY key integer | INCRBYFLOAT key number
HSET key field_value+ | HSET key field_value+ | HSETNX key member value | HMSET key field_value+ | HGET key member
HMGET key member+ | HGETALL key | HDEL key member+ | HEXISTS key member | HLEN key | HSTRLEN key member | HKEYS key
HVALS key | HSCAN key cursor scan_option* | HRANDFIELD key | HRANDFIELD key small | HRANDFIELD key small WITHVALUES
HINCRBY key member integer | HINCRBYFLOAT key member number
DEL key+ | DEL key | UNLINK key+ | EXISTS key+ | TOUCH key | TYPE key | RENAME key key | RENAMENX key key | COPY key key
COPY key key REPLACE | COPY key key DB 0 | PERSIST key | TTL key | PTTL key | EXPIRETIME key | PEXPIRETIME key
EXPIRE key seconds if_deadline* | PEXPIRE key millis if_deadline* | EXPIREAT key unix_seconds if_deadline*
PEXPIREAT key unix_millis if_deadline* | PING | PING value | ECHO value | SELECT 0 | PUBLISH member value | UNWATCH
"""
# Redis 7.0, which Debian 12 has, lacks these or answers them otherwise.
VALKEY_FORMS = "DELIFEQ key value | SET key value IFEQ value set_option* | HSCAN key 0 NOVALUES | SSCAN key 0 NOVALUES"
VALKEY_FORMS += " | GETEX key life* | SSCAN key cursor scan_option* | DBSIZE"
RARE_FORMS = "KEYS own_pattern | RANDOMKEY | EXEC | DISCARD | NOSUCH value+ | CLIENT junk | WAIT 0 small | AUTH value"

# Deadlines that are given as Unix times lie beyond this, and those given from now before it.
FIXED_DEADLINES = 4_000_000_000
LIMIT = 2**63
INTEGERS = [0, 1, -1, 7, 10, -25, 2**31, LIMIT - 1, LIMIT - 2, -LIMIT, -LIMIT + 1, LIMIT // 2]
NO_INTEGERS = ["", "x", "007", "-0", "+1", " 1", "1 ", "1.0", "1e3", LIMIT, -LIMIT - 1, "1\0"]
NUMBERS = ["0.1", "-0.1", "1.50", ".5", "5.", "1e-18", "-1e-20", "3e35", "1e40", "1e4932", "0x10", "inf", "nan"]
NUMBERS += ["1e9999"]
KEYS = ["a", "b", "c", "h", "", "s", "e\0\n"]
MEMBERS = ["a", "b", "c", "ab", "", "1", "2", "a\0b", "\r\n", "[a]", "é", "m" * 600]
PATTERN_PARTS = ["*", "?", "a", "b", "[a-c]", "[^a]", "[c-a]", "[", "]", "\\", "\\[", "-", "^"]


def split(forms):
    return [form.split() for form in forms.replace("\n", "|").split("|") if form.strip()]


def likely_keys(name):
    """Each type has its usual keys, or most commands would meet the wrong type."""
    if name.startswith("H"):
        return KEYS[3:5]
    if name.startswith(("SET", "STRLEN", "GET", "MSET", "MGET", "APPEND", "INCR", "DECR", "DELIFEQ")):
        return KEYS[5:]
    return KEYS[:3] if name.startswith("S") else KEYS


class RandomCommands:
    def __init__(self, seed, for_valkey, neighbourhoods):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.for_valkey = for_valkey
        self.forms = split(FORMS) + (split(VALKEY_FORMS) if for_valkey else [])
        self.rare_forms = split(RARE_FORMS)
        self.neighbourhoods = neighbourhoods
        self.prefix = ""
        self.likely_keys = KEYS

    def batch(self, size):
        """Commands that leave no transaction open. They keep to a few keys for a while, so that they meet."""
        commands = []
        while len(commands) < size:
            if self.chance(0.02):
                self.prefix = f"{self.random.randrange(self.neighbourhoods)}:"
            commands += self.transaction() if self.chance(0.03) else [self.command()]
        return commands

    def transaction(self):
        commands = []
        if self.chance(0.4):
            # Adding a present member again is a write in Tally, which WATCH sees.
            between = [command for command in self.some(self.command, 0) if command[0] not in ("SADD", "SMOVE")]
            commands = [["WATCH", *self.some(self.key)], *between]
        queued = [command for command in self.some(self.command, 0) if command[0] not in ("EXEC", "DISCARD")]
        if self.for_valkey and self.chance(0.05):
            queued.append(self.pick([["MULTI"], ["WATCH", self.key()]]))
        return [*commands, ["MULTI"], *queued, ["DISCARD" if self.chance(0.1) else "EXEC"]]

    def command(self):
        name, *parts = self.pick(self.rare_forms if self.chance(0.002) else self.forms)
        self.likely_keys = likely_keys(name)
        words = [name]
        for part in parts:
            if not part[0].islower():
                words.append(part)
                continue
            draw = getattr(self, part.rstrip("+*"))
            for drawn in self.some(draw, part[-1] == "+") if part[-1] in "+*" else [draw()]:
                words += drawn if isinstance(drawn, list) else [drawn]
        return self.spoil(words) if self.chance(0.06) else words

    def spoil(self, words):
        at = self.random.randrange(len(words)) + 1
        spoiled = self.pick([words[:at], [*words, self.junk()], [*words[:at], self.junk(), *words[at + 1 :]]])
        # The two servers would pop different members.
        return words if spoiled[0] == "SPOP" and len(spoiled) == 2 else spoiled

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, draw, least=1):
        return [draw() for _ in range(self.random.randint(least, 3))]

    def junk(self):
        return self.pick(["junk", "", "nx", "Get", "count", "match", "limit", "persist", "replace", "it's\r\n"])

    def key(self):
        return self.prefix + self.pick(KEYS if self.chance(0.1) else self.likely_keys)

    def member(self):
        return self.pick(MEMBERS)

    def value(self):
        if self.chance(0.02):
            return self.random.randbytes(self.pick([100, 3000, 9000]))
        return self.pick([self.member, self.integer, self.number, self.small])()

    def key_value(self):
        return [self.key(), self.value()]

    def field_value(self):
        return [self.member(), self.value()]

    def small(self):
        return self.pick(NO_INTEGERS) if self.chance(0.05) else self.random.randint(-4, 6)

    def integer(self):
        return self.pick(NO_INTEGERS if self.chance(0.1) else INTEGERS)

    def number(self):
        return self.pick([self.pick(NUMBERS), self.integer(), f"{self.random.uniform(-1000, 1000):.3f}"])

    def all_or_none(self):
        return self.pick([0, 100, -1, "x"])

    def cursor(self):
        return "x" if self.chance(0.05) else 0

    def pattern(self):
        # Valkey lets no pattern but a single star match the empty name.
        return "".join(self.some(lambda: self.pick(PATTERN_PARTS))).replace("**", "*?")

    def own_pattern(self):
        return self.prefix + self.pattern()

    def scan_option(self):
        return self.pick([["MATCH", self.pattern()], ["COUNT", self.small()]])

    def time(self, least, unit):
        if self.chance(0.15):
            return self.pick([0, -1, -LIMIT, "x", "1.5", LIMIT - 2, LIMIT // 1000 + 1])
        return (least + 100 * self.random.randrange(10**7)) * unit + self.random.randrange(unit)

    def seconds(self):
        return self.time(10**6, 1)

    def millis(self):
        return self.time(10**6, 1000)

    def unix_seconds(self):
        return self.pick([self.time(FIXED_DEADLINES, 1), FIXED_DEADLINES, 1000])

    def unix_millis(self):
        return self.pick([self.time(FIXED_DEADLINES, 1000), FIXED_DEADLINES * 1000, 1000])

    def if_deadline(self):
        return self.pick(["NX", "XX", "GT", "lt"])

    def life(self):
        times = {"EX": self.seconds, "px": self.millis, "EXAT": self.unix_seconds, "PXAT": self.unix_millis}
        word = self.pick([*times, "KEEPTTL", "PERSIST"])
        return [word, times[word]()] if word in times else word

    def set_option(self):
        return self.pick(["NX", "XX", "GET", self.life(), self.life()])
