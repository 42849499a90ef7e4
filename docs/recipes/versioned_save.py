"""No save goes over an edit that its editor has not seen."""

import json
from dataclasses import dataclass
from typing import Any

import redis


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    version: int = 0
    stored: str | None = None


class Conflict(Exception):
    """Someone saved first. Merge the edit into `current`, and save that."""

    def __init__(self, current: Record) -> None:
        super().__init__(f"the record is at version {current.version}")
        self.current = current


def load(db: redis.Redis, key: str) -> Record:
    """This node's copy. If it is stale, the save says so."""
    return parse(db.get(key))


def save(db: redis.Redis, key: str, loaded: Record, fields: dict[str, Any]) -> Record:
    text = json.dumps({"version": loaded.version + 1, "fields": fields})
    condition = ["NX"] if loaded.stored is None else ["IFEQ", loaded.stored]
    # GET returns what the condition was tested against, so the loser needs no second round trip.
    found = db.execute_command("SET", key, text, *condition, "GET", get=True)
    if found != loaded.stored:
        raise Conflict(parse(found))
    return parse(text)


def parse(stored: Any) -> Record:
    return Record({}) if stored is None else Record(**json.loads(stored), stored=stored)
