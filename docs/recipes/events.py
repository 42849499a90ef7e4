"""An event that is delivered twice, even to different nodes, is applied once."""

import redis


def withdraw(db: redis.Redis, event_id: str, account: str, cents: int) -> int:
    """The balance right after this withdrawal. Acknowledge the event once this has returned."""
    return int(db.execute_command("ONCE", f"withdrawal:{event_id}", "DECRBY", f"balance:{account}", cents))
