"""A quota of distinct requests in each window of time. A repeated request uses none of it."""

import redis


def allow(db: redis.Redis, user: str, request_id: str, limit: int, window_s: int, now: float, exact: bool) -> bool:
    """Unless it is `exact`, each node decides alone: n nodes admit at most n * limit, and only while they are apart."""
    admitted = f"quota:{user}:{int(now // window_s)}"
    with db.client() as connection:
        while True:
            connection.execute_command("WATCH", admitted)
            is_repeat = connection.execute_command("SISMEMBER", admitted, request_id)
            if is_repeat or connection.execute_command("SCARD", admitted) >= limit:
                # Within a window the set only grows, so a stale copy cannot make either answer wrong.
                connection.execute_command("UNWATCH")
                return bool(is_repeat)
            connection.execute_command("MULTI")
            connection.execute_command("SADD", admitted, request_id)
            connection.execute_command("EXPIRE", admitted, 2 * window_s)
            if connection.execute_command("STRICT" if exact else "LOCAL", "EXEC"):
                return True
