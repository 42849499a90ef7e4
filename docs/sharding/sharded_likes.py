"""Likes over several clusters. A post lives in the cluster that nutcracker.yml picks for its key."""

import heapq
import re
import zlib
from collections.abc import Sequence
from typing import Any

import redis


class ShardedLikes:
    def __init__(self, shards: Sequence[redis.Redis]) -> None:
        """One client a cluster, in the order of the shards' names, each with decode_responses=True."""
        self.shards = shards

    def shard(self, post: str) -> redis.Redis:
        tag = re.match(r"[^{]*\{([^}]+)\}", post)
        return self.shards[zlib.crc32((tag[1] if tag else post).encode()) % len(self.shards)]

    def like(self, post: str, user: str) -> bool:
        return bool(self.shard(post).execute_command("LIKE", post, user))

    def unlike(self, post: str, user: str) -> bool:
        return bool(self.shard(post).execute_command("UNLIKE", post, user))

    def top(self, count: int) -> list[tuple[str, int]]:
        """Exact, because all the likes of a post are in one shard."""
        return highest(count, [shard.execute_command("LIKES.TOP", count) for shard in self.shards])

    def liked_lately(self, user: str, count: int) -> list[tuple[str, int]]:
        """Posts and Unix milliseconds, newest first."""
        return highest(count, [shard.execute_command("LIKED", user, "COUNT", count)[1] for shard in self.shards])

    def erase(self, user: str) -> None:
        for shard in self.shards:
            shard.execute_command("LIKES.ERASE", user)


def highest(count: int, replies: list[list[Any]]) -> list[tuple[str, int]]:
    pairs = (pair for reply in replies for pair in zip(reply[::2], map(int, reply[1::2]), strict=True))
    return heapq.nlargest(count, pairs, key=lambda pair: pair[1])
