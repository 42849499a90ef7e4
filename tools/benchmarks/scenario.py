"""What a benchmark is: one figure, measured on Tally and perhaps on something to compare it with."""

import contextlib
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from local_servers import Ports, Process, environment


class BenchError(Exception):
    """A run that must not count."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise BenchError(complaint)


@dataclass
class Sample:
    value: float
    p99_ms: float | None = None
    peak_memory: int | None = None
    notes: dict[str, float] = field(default_factory=dict)


class Run(contextlib.ExitStack):
    """One side of one measurement, with its own directory, ports and processes."""

    def __init__(self, binary: Path, scale: float, seed: int, parent: Path | None) -> None:
        super().__init__()
        self.binary = binary
        self.scale = scale
        self.random = random.Random(seed)
        self.path = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tally-bench-", dir=parent)))
        self.ports = self.enter_context(Ports())
        self.started = 0

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def seed(self) -> int:
        return self.random.randrange(1, 2**31)

    def spawn(self, *command: object) -> Process:
        self.started += 1
        process = Process(command, self.path / f"process-{self.started}.log", environment())
        self.callback(process.kill)
        return process


Measure = Callable[[Run], Sample]


@dataclass
class Scenario:
    name: str
    about: str
    tally: Measure
    rival: Measure | None = None
    #: With a rival, the least ratio that passes. Without one, the greatest value.
    target: float | None = None
    unit: str = "ops/s"
    rival_name: str = "Valkey"

    def ratio(self, ours: Sample, theirs: Sample) -> float:
        """Above 1 where Tally is better: rates are better high, everything else low."""
        return ours.value / theirs.value if self.unit.endswith("/s") else theirs.value / ours.value
