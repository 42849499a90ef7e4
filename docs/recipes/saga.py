"""A request passes through its steps, each exactly once, whichever workers die."""

from collections.abc import Callable, Sequence

import redis
from redis.client import Pipeline

from checked import checked

QUEUE = "saga:queue"

# Queues a step's writes for a request. It may be called again, so an effect outside Tally needs an idempotency key.
Step = Callable[[Pipeline, str], object]


def start(db: redis.Redis, request: str) -> None:
    state = f"saga:state:{request}"

    def create(pipe: Pipeline) -> None:
        if not pipe.exists(state):
            pipe.multi()
            pipe.hset(state, "done", "0")
            pipe.sadd(QUEUE, f"0:{request}")

    checked(db, [state], create)


def work(db: redis.Redis, steps: Sequence[Step]) -> bool:
    """Takes on one queued command. False if this node knows of none."""
    # The command stays in the queue until the transaction that carries it out.
    command: str | None = db.execute_command("SRANDMEMBER", QUEUE)
    if command is None:
        return False
    number, request = command.split(":", 1)
    state, done = f"saga:state:{request}", int(number) + 1

    def advance(pipe: Pipeline) -> None:
        if pipe.hget(state, "done") != number:
            return
        pipe.multi()
        steps[done - 1](pipe, request)
        pipe.hset(state, "done", str(done))
        pipe.srem(QUEUE, command)
        if done < len(steps):
            pipe.sadd(QUEUE, f"{done}:{request}")

    checked(db, [state], advance)
    return True
