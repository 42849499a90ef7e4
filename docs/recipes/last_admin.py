"""Every company keeps at least one admin."""

import redis
from redis.client import Pipeline

from checked import checked


def promote(db: redis.Redis, company: str, user: str) -> None:
    """Adding cannot break the rule, so it needs no turn."""
    db.sadd(f"admins:{company}", user)


def demote(db: redis.Redis, company: str, user: str) -> bool:
    """False if the user is the last admin, or is none."""
    admins = f"admins:{company}"

    def remove(pipe: Pipeline) -> bool:
        if not pipe.sismember(admins, user) or pipe.scard(admins) == 1:
            return False
        pipe.multi()
        pipe.srem(admins, user)
        return True

    return checked(db, [admins], remove)
