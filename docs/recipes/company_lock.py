"""A company and its employees change together, under a lease with a fencing token."""

from collections.abc import Iterable, Mapping

import redis
from redis.client import Pipeline

from checked import checked

# Each locked company's token, which is higher than that of any earlier holder.
Lease = dict[str, int]


def acquire(db: redis.Redis, companies: Iterable[str], lease_ms: int) -> Lease | None:
    """Locks all the companies or none, so that nobody holds one while waiting for another."""
    locks = {company: f"lock:{company}" for company in companies}

    def take(pipe: Pipeline) -> Lease | None:
        if pipe.execute_command("EXISTS", *locks.values()):
            return None
        lease = {company: int(pipe.execute_command("GET", f"fence:{company}") or 0) + 1 for company in locks}
        pipe.multi()
        for company, token in lease.items():
            pipe.set(f"fence:{company}", token)
            pipe.set(locks[company], token, px=lease_ms)
        return lease

    return checked(db, locks.values(), take)


def write(db: redis.Redis, lease: Lease, changes: Mapping[str, Mapping[str, str]]) -> bool:
    """Sets fields of several hashes at once. False, with nothing changed, if the lease has ended."""
    locks = [f"lock:{company}" for company in lease]

    def change(pipe: Pipeline) -> bool:
        if pipe.execute_command("MGET", *locks) != [str(token) for token in lease.values()]:
            return False
        pipe.multi()
        for key, fields in changes.items():
            for field, value in fields.items():
                pipe.hset(key, field, value)
        return True

    return checked(db, locks, change)


def release(db: redis.Redis, lease: Lease) -> None:
    for company, token in lease.items():
        db.execute_command("DELIFEQ", f"lock:{company}", token)
