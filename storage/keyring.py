"""The key hierarchy: the master key wraps each tenant's key, which wraps its data keys.

A tenant has one data key for its shared memories, one for each actor and one for each session.
"""

import threading
from functools import lru_cache

from cachetools import LRUCache

from sealmem.model.memory import Owner, now
from sealmem.storage.database import Queries, Transaction
from sealmem.storage.sealing import Key, Unsealable

_CACHED_KEYS = 1024


class Keyring:
    """One tenant's keys."""

    def __init__(self, tenant: str, root: Key) -> None:
        self.tenant = tenant
        self.root = root
        self._cache: LRUCache[bytes, Key] = LRUCache(_CACHED_KEYS)
        self._lock = threading.Lock()
        self.name_of = lru_cache(_CACHED_KEYS)(self._name_of)

    def _name_of(self, owner: Owner) -> bytes:
        """What the database calls a holder or an audience."""
        return self.root.digest("owner", *owner)

    def by_id(self, db: Queries, id: bytes) -> Key:
        with self._lock:
            key = self._cache.get(id)
        if key is None:
            rows = db.execute("SELECT holder, wrapped FROM keys WHERE id = ?", (id,))
            if not rows:
                raise Unsealable
            [(holder, wrapped)] = rows
            key = self.root.unwrap(wrapped, id, holder)
            with self._lock:
                self._cache[id] = key
        return key

    def find(self, db: Queries, holder: Owner) -> Key | None:
        """The key that seals for this holder.

        Unwrapped anew each time: that proves that the row is this holder's, and not yet erased.
        """
        name = self.name_of(holder)
        rows = db.execute(
            "SELECT id, wrapped FROM keys WHERE holder = ? ORDER BY created_at DESC LIMIT 1", (name,)
        )
        return self.root.unwrap(rows[0][1], rows[0][0], name) if rows else None

    def create(self, tx: Transaction, holder: Owner) -> Key:
        key, name = Key.random(), self.name_of(holder)
        row = (key.id, self.tenant, name, self.root.wrap(key, key.id, name), now())
        tx.execute("INSERT INTO keys VALUES (?, ?, ?, ?, ?)", row)
        return key

    def forget_cached(self) -> None:
        with self._lock:
            self._cache.clear()
        self.name_of.cache_clear()
