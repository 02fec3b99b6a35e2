"""The key hierarchy: the master key wraps each tenant's key, which wraps its data keys.

A tenant has one data key for its shared memories, one for each actor and one for each session.
"""

import threading
from functools import lru_cache

from cachetools import FIFOCache

from ...model.memory import Owner, now
from ..engine.database import Queries, Transaction
from .master import Masters
from .sealing import Key, Unsealable, key_id

_CACHED_NAMES = 256


class KeyCache:
    """Unwrapped data keys, for all tenants together."""

    def __init__(self, size: int = 20_000) -> None:
        self.keys: FIFOCache[tuple[str, bytes], Key] = FIFOCache(size)
        self.lock = threading.Lock()

    def clear(self) -> None:
        with self.lock:
            self.keys.clear()


def load_root(db: Queries, masters: Masters, tenant: str) -> Key:
    for (wrapped,) in db.execute("SELECT wrapped FROM tenants WHERE name = ?", (tenant,)):
        return masters.unwrap(wrapped, "tenant", tenant)
    raise Unsealable


class Keyring:
    """One tenant's keys."""

    def __init__(self, tenant: str, root: Key, cache: KeyCache, masters: Masters) -> None:
        self.tenant = tenant
        self.root = root
        self._previous = root
        self._masters = masters
        self._reloading = threading.Lock()
        self._cache = cache
        self._times_forgotten = 0
        self.name_of = lru_cache(_CACHED_NAMES)(self._name_of)

    def root_for(self, db: Queries, envelope: bytes) -> Key:
        """The tenant's key for opening this, which a rotation on any replica may just have replaced."""
        if (id := key_id(envelope)) == self.root.id:
            return self.root
        # One at a time, so that an older reading never overwrites a newer.
        with self._reloading:
            if (stored := load_root(db, self._masters, self.tenant)).id != self.root.id:
                self._previous, self.root = self.root, stored
            # The envelope itself may have been read just before the rotation.
            return self._previous if id == self._previous.id else self.root

    def forget_previous(self) -> None:
        with self._reloading:
            self._previous = self.root

    def _name_of(self, owner: Owner) -> bytes:
        """The keyed digest by which the database names a key's owner or an audience."""
        return self.root.digest("owner", *owner)

    def by_id(self, db: Queries, id: bytes, keep: bool = True) -> Key:
        """Without `keep`, it is not added to the cache."""
        with self._cache.lock:
            key, times_forgotten = self._cache.keys.get((self.tenant, id)), self._times_forgotten
        if key is None:
            rows = db.execute("SELECT holder, wrapped, created_at FROM keys WHERE id = ?", (id,))
            if not rows:
                raise Unsealable
            [(holder, wrapped, created_at)] = rows
            key = self.root_for(db, wrapped).unwrap(wrapped, id, holder, created_at)
            with self._cache.lock:
                # Otherwise an erasure may have destroyed it since it was read.
                if keep and times_forgotten == self._times_forgotten:
                    self._cache.keys[self.tenant, id] = key
        return key

    def create(self, tx: Transaction, owner: Owner) -> Key:
        return self._add(tx, self.name_of(owner), Key.random(), now())

    def create_spare(self, tx: Transaction, owner: Owner) -> Key:
        """It is dated before all others, so it never takes the place of the owner's real key."""
        return self._add(tx, self.name_of(owner), Key.random(), 0)

    def renew(self, tx: Transaction, name: bytes, since: int) -> Key | None:
        """The owner's newest key, which is first replaced if it was made before `since`."""
        key, created_at = self.newest(tx, name)
        return self._add(tx, name, key.successor(), max(now(), since)) if key and created_at < since else key

    def newest(self, db: Queries, name: bytes) -> tuple[Key | None, int]:
        """Unwrapped anew each time: that proves that the row is this owner's, and not yet erased."""
        sql = "SELECT id, wrapped, created_at FROM keys WHERE holder = ? ORDER BY created_at DESC LIMIT 1"
        for id, wrapped, created_at in db.execute(sql, (name,)):
            key = self.root_for(db, wrapped).unwrap(wrapped, id, name, created_at)
            with self._cache.lock:
                # The same key from the cache has its subkey for digests derived already.
                return self._cache.keys.get((self.tenant, id), key), created_at
        return None, 0

    def _add(self, tx: Transaction, name: bytes, key: Key, created_at: int) -> Key:
        row = (key.id, self.tenant, name, self.root.wrap(key, key.id, name, created_at), created_at)
        tx.execute("INSERT INTO keys VALUES (?, ?, ?, ?, ?)", row)
        return key

    def forget_cached(self) -> None:
        with self._cache.lock:
            self._times_forgotten += 1
            for name in [name for name in self._cache.keys if name[0] == self.tenant]:
                del self._cache.keys[name]
        self.name_of.cache_clear()
