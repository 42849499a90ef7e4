"""A change flags its company, and a background job recomputes the flagged totals."""

import uuid
from collections.abc import Callable, Iterable

import redis
from redis.client import Pipeline

from checked import checked

STALE = "stale:payrolls"
JOB = "job:payrolls"
Total = Callable[[Iterable[int]], int]


def set_salary(db: redis.Redis, company: str, employee: str, salary: int) -> None:
    """Always available. An add beats a remove that has not seen it, so no job can clear this flag too early."""
    with db.pipeline() as pipe:
        pipe.hset(f"salaries:{company}", employee, str(salary))
        pipe.sadd(STALE, company)
        pipe.execute()


def switch(db: redis.Redis, on: bool) -> None:
    db.hset(JOB, "switch", "on" if on else "off")


def run_job(db: redis.Redis, now: float, total: Total = sum, lease_ms: int = 60_000) -> bool:
    """Call it on a timer at every site. False if it is switched off, or is running elsewhere."""
    runner = uuid.uuid4().hex
    if not db.set(f"{JOB}:runner", runner, nx=True, px=lease_ms):
        return False
    try:
        # That turn has brought this node every acknowledged write, the switch and the flags included.
        if db.hget(JOB, "switch") == "off":
            return False
        for company in db.sscan_iter(STALE):
            recompute(db, company, total)
        db.hset(JOB, "last_run", str(now))
        return True
    finally:
        db.execute_command("DELIFEQ", f"{JOB}:runner", runner)


def recompute(db: redis.Redis, company: str, total: Total) -> None:
    salaries = f"salaries:{company}"

    def store(pipe: Pipeline) -> None:
        payroll = total(map(int, pipe.execute_command("HVALS", salaries)))
        pipe.multi()
        pipe.set(f"payroll:{company}", payroll)
        pipe.srem(STALE, company)

    checked(db, [salaries], store)
