"""Load from valkey-benchmark, and the checks that it arrived."""

import csv
import math
import subprocess
from dataclasses import dataclass

from .scenario import Sample, require
from .servers import Server, valkey_program


def numbered(template: str, number: int) -> str:
    """A name as valkey-benchmark makes it."""
    return template.replace("__rand_int__", f"{number:012}")


def distinct(draws: int, choices: int) -> float:
    """How many different values that many uniform draws give, on average."""
    return choices * (1 - (1 - 1 / choices) ** draws)


def expect(what: str, found: float, expected: float, slack: float = 0) -> None:
    """Allows for chance: six standard deviations of a count."""
    close = abs(found - expected) <= 6 * math.sqrt(expected) + slack
    require(found and close, f"the data did not arrive: {found} {what}, where about {expected:.0f} were sent")


@dataclass(frozen=True)
class Load:
    """`requests` and `choices`, the range of each __rand_int__, are for scale 1."""

    command: str
    requests: int = 5_000_000
    choices: int = 1_000_000
    pipeline: int = 128
    clients: int = 50
    value_bytes: int = 16
    sequential: bool = False

    def __str__(self) -> str:
        size = f" -d {self.value_bytes}" if "__data__" in self.command else ""
        return f"-n {self.requests} -r {self.choices} -c {self.clients} -P {self.pipeline}{size} {self.command}"

    def arguments(self, server: Server, *more: object) -> list[str]:
        run = server.run
        words = [valkey_program("valkey-benchmark"), "-p", server.port, "--csv", "--seed", run.seed(), *more]
        words += ["-n", self.count(server), "-r", run.scaled(self.choices), "-d", self.value_bytes]
        words += ["-c", self.clients, "-P", self.pipeline, *(["--sequential"] if self.sequential else [])]
        return [str(word) for word in (*words, "--", *self.command.split())]

    def count(self, server: Server) -> int:
        """Whole rounds of pipelines, since valkey-benchmark sends no less."""
        at_once = self.clients * self.pipeline
        return math.ceil(server.run.scaled(self.requests) / at_once) * at_once

    def send(self, server: Server) -> Sample:
        """Any error reply fails it."""
        done = subprocess.run(self.arguments(server), capture_output=True, text=True, check=False)
        require(done.returncode == 0, f"valkey-benchmark failed on {self.command}: {done.stderr}{done.stdout}")
        (row,) = csv.DictReader(line for line in done.stdout.splitlines() if line.startswith('"'))
        rate = min(float(row["rps"]), 1000 * self.count(server))  # its clock counts whole milliseconds
        return Sample(rate, float(row["p99_latency_ms"]), notes={"p50 ms": float(row["p50_latency_ms"])})

    def write(self, server: Server) -> Sample:
        """Sends writes to an empty server, and checks what it then holds."""
        sample = server.measure(lambda: self.send(server))
        self.check(server)
        return sample

    def check(self, server: Server) -> None:
        name, key = self.command.split()[:2]
        requests, choices = self.count(server), server.run.scaled(self.choices)
        keys = choices if "__rand_int__" in key else 1
        expect("keys", server.call("DBSIZE"), distinct(requests, keys), slack=1)
        reader = {"SADD": "SCARD", "LIKE": "SCARD", "HSET": "HLEN", "INCR": "GET"}.get(name)
        if reader:
            sampled = min(keys, 20_000)
            counts = server.call_all((reader, numbered(key, number)) for number in range(sampled))
            each = requests / keys
            if name != "INCR":
                each = -choices * math.expm1(-each / choices)
            expect(f"writes in {sampled} keys", sum(int(count or 0) for count in counts), each * sampled)


def fill(server: Server, command: str, keys: int, value_bytes: int = 16) -> None:
    """Runs the command once for each number below `keys`."""
    Load(command, keys, keys, pipeline=16, clients=10, value_bytes=value_bytes, sequential=True).send(server)


SADD = Load("SADD post:__rand_int__ user:__rand_int__")
SET = Load("SET key:__rand_int__ __data__")
LIKE = Load("LIKE post:__rand_int__ user:__rand_int__")
PIPELINES = (16, 128)
