"""The key hierarchy: the master key wraps each tenant's key, which wraps its data keys.

A tenant has one data key for its shared memories, one for each actor and one for each session.
"""

import threading
from functools import lru_cache

from cachetools import FIFOCache

from sealmem.model.memory import Owner, now
from sealmem.storage.database import Queries, Transaction
from sealmem.storage.sealing import Key, Unsealable

_CACHED_NAMES = 256


class KeyCache:
    """Unwrapped data keys, for all tenants together."""

    def __init__(self, size: int = 20_000) -> None:
        self.keys: FIFOCache[tuple[str, bytes], Key] = FIFOCache(size)
        self.lock = threading.Lock()


class Keyring:
    """One tenant's keys."""

    def __init__(self, tenant: str, root: Key, cache: KeyCache) -> None:
        self.tenant = tenant
        self.root = root
        self._cache = cache
        self.name_of = lru_cache(_CACHED_NAMES)(self._name_of)

    def _name_of(self, owner: Owner) -> bytes:
        """What the database calls a holder or an audience."""
        return self.root.digest("owner", *owner)

    def by_id(self, db: Queries, id: bytes) -> Key:
        with self._cache.lock:
            key = self._cache.keys.get((self.tenant, id))
        if key is None:
            rows = db.execute("SELECT holder, wrapped FROM keys WHERE id = ?", (id,))
            if not rows:
                raise Unsealable
            [(holder, wrapped)] = rows
            key = self.root.unwrap(wrapped, id, holder)
            with self._cache.lock:
                self._cache.keys[self.tenant, id] = key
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
        with self._cache.lock:
            for name in [name for name in self._cache.keys if name[0] == self.tenant]:
                del self._cache.keys[name]
        self.name_of.cache_clear()
