"""Real `tally serve` processes for tests. The fixtures are in conftest.py."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from local_servers import (
    HOST,
    HTTP_OFFSET,
    PEER_OFFSET,
    ROOT,
    Ports,
    Process,
    environment,
    find_program,
    listening,
    wait_until,
)

__all__ = ["BINARY", "ROOT", "Cluster", "Lab", "Node", "find_program", "settle", "wait_for_links", "wait_until"]

BINARY = Path(os.environ.get("TALLY_BINARY", ROOT / "build" / "tally")).resolve()
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


class Server:
    """Something that speaks the Redis protocol on a port."""

    def __init__(self, lab, port, host=HOST, **client_options):
        self.lab = lab
        self.host = host
        self.port = port
        self.address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self.client_options = client_options
        self._caller = None

    def client(self, **options):
        """A redis-py client: RESP2, text replies, and no silent resending, unless `options` say otherwise."""
        defaults = {"protocol": 2, "decode_responses": True, "retry": Retry(NoBackoff(), 0), "socket_timeout": 60}
        client = redis.Redis(self.host, self.port, **(defaults | self.client_options | options))
        self.lab.clients.append(client)
        return client

    def call(self, *words):
        """The reply as the server sent it, without redis-py's conversions. An error reply raises."""
        if self._caller is None:
            self._caller = self.client()
            self._caller.response_callbacks.clear()
        return self._caller.execute_command(*words)

    def bulk(self, template, numbers):
        """Sends `template % number` for a range of numbers, quickly. Replies must be one line each, and no errors."""
        line = template.encode() + b"\r\n"
        with socket.create_connection((self.host, self.port), timeout=60) as peer:
            for at in range(0, len(numbers), 5000):
                part = numbers[at : at + 5000]
                peer.sendall(b"".join(line % number for number in part))
                missing = len(part)
                while missing:
                    replies = peer.recv(1 << 20)
                    assert replies and b"-" not in replies, replies[:200]
                    missing -= replies.count(b"\n")


class Node(Server):
    """One node. `args`, `env` and `dir` may be changed between a stop and a start."""

    def __init__(self, lab, name, args, *, env=None, join=(), dir=None, port=None, faults=True, wrapper=(), **options):
        self.env = dict(env or {})
        options.setdefault("password", self.env.get("TALLY_PASSWORD"))
        super().__init__(lab, port or lab.port(), **options)
        self.name = name
        self.http_port = self.port + HTTP_OFFSET
        self.peer_port = self.port + PEER_OFFSET
        self.url = f"http://{self.address.rpartition(':')[0]}:{self.http_port}"
        file_name = f"{name.replace('/', '_')}-{self.port}"
        self.dir = Path(dir or lab.path / file_name)
        self.log_path = lab.path / f"{file_name}.log"
        self.wrapper = list(wrapper)
        self.args = [*args, *(["--allow-faults", "--allow-flush"] if faults else [])]
        for other in join:
            self.args += ["--join", getattr(other, "address", other)]
        self.process = None

    def __repr__(self):
        return f"<{self.name} at {self.address}>"

    @property
    def pid(self):
        return self.process.pid

    def start(self, wait=True):
        assert not self.running(), f"{self} is running"
        bind = [] if self.host == HOST else ["--bind", self.host]
        serve = [BINARY, "serve", "--name", self.name, "--dir", self.dir, "--port", self.port, *bind, *self.args]
        self.process = self.lab.spawn(*self.wrapper, *serve, env=self.env, log_path=self.log_path)
        self._caller = None
        if wait:
            self.process.wait_for(self.answers, f"{self} to answer")
        return self

    def answers(self):
        if not listening(self.port, self.host):
            return False
        try:
            return self.call("PING") == "PONG"
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False

    def running(self):
        return self.process is not None and self.process.running()

    def stop(self):
        """SIGTERM, which must give a clean exit."""
        assert self.process.stop() == 0, self.log()

    def kill(self):
        self.process.kill()

    def restart(self, kill=False):
        (self.kill if kill else self.stop)()
        return self.start()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def log(self):
        """Everything that the node has printed, over all its starts."""
        return self.process.log()

    def memory(self):
        """Anonymous resident bytes."""
        return self.process.memory()

    def status(self):
        return json.loads(self.call("TALLY", "STATUS"))

    def member(self, other):
        """This node's view of another, or None."""
        return next((member for member in self.status()["members"] if member["name"] == other.name), None)

    def reachable(self):
        return {member["name"] for member in self.status()["members"] if member["reachable"]}

    def digest(self):
        return self.call("TALLY", "DIGEST")

    def cut(self, *others):
        self.call("TALLY", "CUT", *(other.name for other in others))

    def heal(self):
        self.call("TALLY", "HEAL")

    def cli(self, *args, **options):
        """Runs a client command of the `tally` program against this node."""
        options["env"] = self.env | options.get("env", {})
        return self.lab.cli(args[0], "--node", self.address, *args[1:], **options)


def wait_for_links(*nodes, timeout=30):
    names = {node.name for node in nodes}
    wait_until(lambda: all(names <= node.reachable() for node in nodes), timeout, f"links between {nodes}")


def settle(*nodes, timeout=30):
    """Waits until the nodes hold the same writes and the same data."""
    seen = {}

    def agree():
        for node in nodes:
            status = node.status()
            seen[node] = (status["digest"], status["writes"], status["catching_up"])
        return len(set(seen.values())) == 1 and not seen[nodes[0]][2]

    try:
        wait_until(agree, timeout)
    except TimeoutError:
        raise TimeoutError(f"no agreement in {timeout} s on (digest, writes, catching_up): {seen}") from None


def at_once(items, action):
    """Calls `action(item)` for each on a thread of its own, and returns the results."""
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(action, items))


@contextlib.contextmanager
def meanwhile(*steps):
    """Repeats each step on a thread of its own until the block ends. What a step raises fails the test."""
    done = threading.Event()

    def repeat(step):
        while not done.is_set():
            step()

    with ThreadPoolExecutor(len(steps)) as pool:
        threads = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            done.set()
        for thread in threads:
            thread.result()


class Cluster(list):
    """A list of nodes. The methods pass over those that are stopped; resume a paused one first."""

    def up(self):
        return [node for node in self if node.running()]

    def settle(self, timeout=30):
        settle(*self.up(), timeout=timeout)

    def wait_for_links(self):
        wait_for_links(*self.up())

    def partition(self, *groups):
        """Cuts every link between the groups, at both ends. A group is a node or a list of nodes."""
        groups = [[group] if isinstance(group, Node) else list(group) for group in groups]
        for group in groups:
            others = [node for other in groups if other is not group for node in other]
            for node in filter(Node.running, group):
                node.cut(*others)

    def heal(self):
        for node in self.up():
            node.heal()
        self.wait_for_links()


class Lab:
    """Owns a test's processes, ports and files."""

    def __init__(self, path):
        self.path = path
        self.ports = Ports()
        self.processes = []
        self.clients = []
        self.nodes = []

    def port(self, count=1):
        """The first of `count` consecutive ports that nodes can use."""
        return self.ports.take(count)

    def spawn(self, *command, env=None, log_path=None):
        """Starts any program in the background."""
        log_path = log_path or self.path / f"process-{len(self.processes)}.log"
        self.processes.append(Process(command, log_path, environment(**(env or {}))))
        return self.processes[-1]

    def node(self, *args, name=None, start=True, **options):
        """Starts a node with extra `serve` arguments. Options that Node does not name go to its clients."""
        node = Node(self, name or f"n{len(self.nodes) + 1}", args, **options)
        self.nodes.append(node)
        return node.start() if start else node

    def cluster(self, size=3, *args, **options):
        """Starts nodes that all join the first, and waits for every link."""
        first = self.node(*args, **options)
        cluster = Cluster([first, *(self.node(*args, join=[first], **options) for _ in range(size - 1))])
        cluster.wait_for_links()
        return cluster

    def valkey(self, *args):
        """Starts a real Valkey, or a Redis where there is none."""
        program = find_program("valkey-server", "redis-server")
        assert program, "found no valkey-server or redis-server: run tools/setup test"
        server = Server(self, self.port())
        process = self.spawn(program, "--bind", HOST, "--port", server.port, "--save", "", *args)
        process.wait_for(lambda: listening(server.port), "Valkey to listen")
        return server

    def cli(self, *args, status=0, env=None, text=True, timeout=120, **options):
        """Runs `tally` to its end. The exit status must be `status`, unless that is None."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("cwd", self.path)
        command = [str(BINARY), *(word if isinstance(word, bytes) else str(word) for word in args)]
        env = environment(**(env or {}))
        done = subprocess.run(command, capture_output=True, text=text, env=env, timeout=timeout, check=False, **options)
        assert not SANITIZER_REPORT.search(str(done.stderr)), done.stderr
        assert status in (None, done.returncode), f"exit status {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done

    def logs(self):
        return {process.log_path.name: process.log() for process in self.processes}

    def close(self):
        """Ends every process, and fails if one crashed or a sanitizer spoke."""
        for client in self.clients:
            client.close()
        for process in self.processes:
            process.kill()
        self.ports.close()
        crashes = (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE)
        for process in self.processes:
            log = process.log()
            assert not SANITIZER_REPORT.search(log), log
            assert process.popen.returncode not in crashes, f"{process.popen.args} crashed:\n{log}"
