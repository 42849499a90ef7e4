"""Products as whole documents that refer to categories, which each process caches. Nothing here takes a turn."""

import json
from typing import Any

import redis

Document = dict[str, Any]
KEYSPACE = "__keyspace@0__:"


class Catalogue:
    """Use one for each thread."""

    def __init__(self, db: redis.Redis) -> None:
        self.db = db
        self.cached: dict[str, Document | None] = {}
        self.changes = db.pubsub()
        self.changes.psubscribe(f"{KEYSPACE}category:*")

    def save(self, key: str, document: Document) -> None:
        """One string, so that of two concurrent saves one wins whole. VERSIONS shows the other."""
        self.db.set(key, json.dumps(document))
        self.cached.pop(key, None)

    def product(self, key: str) -> Document | None:
        """With its category in place of the reference, or None there if that has been deleted."""
        product = self.load(key)
        return product and product | {"category": self.category(product["category"])}

    def category(self, key: str) -> Document | None:
        while message := self.changes.get_message():
            if changed := message["type"] == "pmessage" and message["channel"].removeprefix(KEYSPACE):
                self.cached.pop(changed, None)
            else:
                # A new subscription, a flush or a gap: changes may have gone unannounced.
                self.cached.clear()
        if key not in self.cached:
            self.cached[key] = self.load(key)
        return self.cached[key]

    def load(self, key: str) -> Document | None:
        document: Document | None = json.loads(self.db.execute_command("GET", key) or "null")
        return document
