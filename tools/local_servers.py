"""Starts and stops server processes on this machine, for the tests and the benchmarks."""

import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tally"
HOST = "127.0.0.1"
HTTP_OFFSET = 1000
PEER_OFFSET = 10000
# With both offsets these stay below 32768, where the kernel starts to hand out ports to clients.
CLIENT_PORTS = range(20000, 21000)


def wait_until(condition: Callable[[], T], timeout: float = 20, what: str = "") -> T:
    """Returns the first true result of `condition`, or raises TimeoutError."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.02)
    return result


def find_program(*names: str) -> str | None:
    """The first of `names` that tools/setup has installed or that is on the PATH."""
    path = os.pathsep.join([str(CACHE / "conda" / "bin"), os.environ["PATH"], "/usr/sbin"])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def listening(port: int, host: str = HOST) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


class Ports(contextlib.ExitStack):
    """Reserves ports against other runs on this machine, until it is closed."""

    def take(self, count: int = 1) -> int:
        """The first of `count` consecutive free ports, whose HTTP and peer ports are free too."""
        for first in random.SystemRandom().sample(CLIENT_PORTS[:-count], 200):
            with contextlib.suppress(OSError), contextlib.ExitStack() as claims:
                for port in range(first, first + count):
                    # An abstract socket is a lock that needs no file and dies with its process.
                    claims.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0tally-port-{port}")
                    for offset in (0, HTTP_OFFSET, PEER_OFFSET):
                        socket.create_server((HOST, port + offset)).close()
                self.enter_context(claims.pop_all())
                return first
        raise OSError(f"no free port in {CLIENT_PORTS}")


class Process:
    """A background program in its own process group, with both outputs appended to `log_path`."""

    def __init__(self, command: Sequence[object], log_path: Path, env: Mapping[str, str] | None = None) -> None:
        self.log_path = log_path
        with log_path.open("ab") as log:
            self.popen = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=log_path.parent,
                env=env,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def running(self) -> bool:
        return self.popen.poll() is None

    def wait_for(self, condition: Callable[[], T], what: str, timeout: float = 60) -> T:
        """Like wait_until, but fails at once, with the log, if the program ends."""

        def check() -> T:
            ended = not self.running()
            result = condition()
            if ended and not result:
                raise ChildProcessError(f"exit status {self.popen.returncode} before {what}:\n{self.log()}")
            return result

        return wait_until(check, timeout, what)

    def send_signal(self, number: int) -> None:
        if self.running():
            os.killpg(self.pid, number)

    def stop(self, number: int = signal.SIGTERM, timeout: float = 60) -> int:
        """Sends the signal and returns the exit status."""
        self.send_signal(number)
        self.send_signal(signal.SIGCONT)
        return self.popen.wait(timeout)

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def memory(self, field: str = "RssAnon") -> int:
        """Bytes, by a field name of /proc/PID/status."""
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field + ":"))


def environment(**variables: str) -> dict[str, str]:
    """This process's environment without the user's own Tally settings."""
    return {name: value for name, value in os.environ.items() if not name.startswith("TALLY_")} | variables
