"""The WATCH loop that several recipes share."""

import contextlib
from collections.abc import Callable, Collection
from typing import TypeVar

import redis
from redis.client import Pipeline

Result = TypeVar("Result")


def checked(db: redis.Redis, keys: Collection[str], decide: Callable[[Pipeline], Result]) -> Result:
    """Repeats `decide`, which reads the keys and may queue writes after `multi()`, until what it read was current."""
    while True:
        with db.pipeline() as pipe, contextlib.suppress(redis.WatchError):
            pipe.watch(*keys)
            result = decide(pipe)
            # Also with nothing queued: a "no" may rest on a stale read too.
            pipe.execute()
            return result
