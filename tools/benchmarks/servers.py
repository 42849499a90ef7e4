"""Tally and Valkey at equal durability, behind one interface."""

import contextlib
import functools
import json
import re
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import redis

from local_servers import HOST, find_program, listening, wait_until

from .scenario import BenchError, Run, Sample, Scenario

PATIENCE = 1800


@functools.cache
def valkey_program(name: str) -> str:
    program = find_program(name)
    version = subprocess.check_output([program, "--version"], text=True) if program else ""
    major = re.search(r"(\d+)\.\d+\.\d+", version)
    if program is None or major is None or int(major[1]) < 9:
        raise BenchError(
            f"needs {name} 9 or later. Put it on the PATH, or install micromamba, mamba or conda: "
            "tools/bench then takes the valkey-server package from conda-forge."
        )
    return program


class Server(ABC):
    def __init__(self, run: Run, *args: object) -> None:
        self.run = run
        self.args = args
        self.port = run.ports.take()
        self.address = f"{HOST}:{self.port}"
        self.dir = run.path / str(self.port)
        self.dir.mkdir()
        self.start()

    @abstractmethod
    def command(self) -> list[object]: ...

    @abstractmethod
    def follower(self) -> Self:
        """Starts an empty server that copies this one, and returns once it has."""

    @abstractmethod
    def wait_for_disks(self, followers: int) -> None: ...

    def start(self) -> None:
        self.process = self.run.spawn(*self.command(), *self.args)
        self.process.wait_for(lambda: listening(self.port), "the server to listen", PATIENCE)
        self.connection = self.connect()
        self.process.wait_for(self.ready, "the server to load its data", PATIENCE)

    def connect(self) -> Any:
        connection = redis.Connection(host=HOST, port=self.port, protocol=2, socket_timeout=PATIENCE)
        self.run.callback(connection.disconnect)
        return connection

    def ready(self) -> bool:
        with contextlib.suppress(redis.BusyLoadingError):
            return bool(self.call("DBSIZE") >= 0)
        return False

    def call(self, *words: object) -> Any:
        return self.call_all([words])[0]

    def call_all(self, commands: Iterable[Sequence[object]]) -> list[Any]:
        commands = list(commands)
        self.connection.send_packed_command(self.connection.pack_commands(commands))
        return [self.connection.read_response() for _ in commands]

    def with_followers(self, count: int) -> list[Self]:
        return [self, *(self.follower() for _ in range(count))]

    def measure(self, work: Callable[[], Sample]) -> Sample:
        """The sample, with the peak of this server's anonymous memory during `work`."""
        sizes = [0]
        with repeating(lambda: sizes.append(self.process.memory()), 0.05):
            sample = work()
        sample.peak_memory = max(*sizes, self.process.memory())
        return sample


@contextlib.contextmanager
def repeating(action: Callable[[], object], seconds: float) -> Iterator[None]:
    """Repeats `action` in the background, and raises what it raised."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            action()

    with ThreadPoolExecutor() as pool:
        repeats = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeats.result()


class Tally(Server):
    def command(self) -> list[object]:
        return [self.run.binary, "serve", "--dir", self.dir, "--port", self.port]

    def status(self) -> Any:
        return json.loads(self.call("TALLY", "STATUS"))

    def wait_for_links(self, members: int) -> None:
        wait_until(lambda: sum(member["reachable"] for member in self.status()["members"]) >= members, what="links")

    def follower(self) -> Self:
        ours = self.status()
        other = type(self)(self.run, "--join", self.address)
        other.wait_for_links(len(ours["members"]) + 1)

        def copied() -> bool:
            theirs = other.status()
            return bool(theirs["digest"] == ours["digest"] and not theirs["catching_up"])

        other.process.wait_for(copied, "the first sync", PATIENCE)
        return other

    def wait_for_disks(self, followers: int) -> None:
        self.call_all([("SET", "marker", 1), ("WAIT", followers, 0)])


class Valkey(Server):
    def command(self) -> list[object]:
        # Without rewriting is its fastest durable setting.
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", 0, "--save", ""]
        place = ["--bind", HOST, "--port", self.port, "--dir", self.dir]
        return [valkey_program("valkey-server"), *place, *durable, "--repl-diskless-sync-delay", 0]

    def follower(self) -> Self:
        self.call("CONFIG", "SET", "client-output-buffer-limit", "replica 0 0 0")
        other = type(self)(self.run, "--replicaof", HOST, self.port)
        other.process.wait_for(lambda: other.shows("master_link_status:up"), "the first sync", PATIENCE)
        return other

    def shows(self, line: str) -> bool:
        return line.encode() in self.call("INFO", "replication", "persistence")

    def wait_for_disks(self, followers: int) -> None:
        self.call_all([("SET", "marker", 1), ("WAITAOF", 1, followers, 0)])


def versus(name: str, about: str, measure: Callable[[Server], Sample], target: float | None, **more: Any) -> Scenario:
    """The same measurement on a fresh Tally and a fresh Valkey."""
    return Scenario(name, about, lambda run: measure(Tally(run)), lambda run: measure(Valkey(run)), target, **more)
