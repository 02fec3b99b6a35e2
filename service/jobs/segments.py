"""Merging and storing the search indexes in the background."""

import threading
import time
from collections.abc import Iterable

from ...auth.caller import server_caller
from ...model import work
from ...model.errors import Fault, Reason
from ...model.memory import Sensitivity, now
from ...recall.index import own_turns, storing
from ...recall.index.indexes import Indexes, Key
from ...recall.index.selection import Selection
from ...storage.ops import indexing
from ...storage.store import Store

# An audience is stored once it has been left alone for a while, or has waited too long for that.
QUIET_SECONDS = 3.0
_LONGEST_WAIT_SECONDS = 60


class Segments:
    def __init__(self, store: Store, indexes: Indexes) -> None:
        self._store = store
        self._indexes = indexes
        self._revisions: dict[str, int] | None = None
        # When each audience that may be behind first changed, and when it last did.
        self._waiting: dict[Key, tuple[float, float]] = {}
        self._loaded: dict[Key, int] = {}
        self._storing = threading.Lock()

    def tick(self) -> None:
        self._indexes.merge()
        at = time.monotonic()
        for key in self._changed():
            self._waiting[key] = self._waiting.get(key, (at,))[0], at
        due = [
            key
            for key, (first, last) in self._waiting.items()
            if at >= min(last + QUIET_SECONDS, first + _LONGEST_WAIT_SECONDS)
        ]
        if due:
            with self._store.job("segments") as mine, self._storing:
                for key in due if mine else ():
                    if self._try(key):
                        del self._waiting[key]
                if mine:
                    indexing.delete_keyless_parts(self._store)

    def store_loaded(self, keys: Iterable[Key] | None = None) -> None:
        """At once, and only what is in memory: these audiences or, before a stop, all as they are."""
        while not self._storing.acquire(timeout=0.1):
            work.check()
        try:
            for key in self._indexes.all_loaded() if keys is None else keys:
                if key[1] and (part := self._indexes.loaded(key)) and part.size > storing.SMALLEST:
                    self._try(key, read_turns=keys is not None)
        finally:
            self._storing.release()

    def _changed(self) -> list[Key]:
        before, revisions = self._revisions, self._store.revisions()
        if before is None:
            changed = indexing.large_audiences(self._store, storing.SMALLEST)
        else:
            moved = (tenant for tenant in revisions if revisions[tenant] != before.get(tenant))
            changed = [
                key
                for tenant in moved
                for key in indexing.changed_audiences(self._store, tenant, before.get(tenant, 0))
            ]
        # Neither a load nor a vector changes a row.
        large = {
            key: part
            for key, part in self._indexes.all_loaded().items()
            if key[1] and part.size > storing.SMALLEST
        }
        states = {key: hash((p.findings.serial, p.vector_revision)) for key, p in large.items()}
        changed += [key for key in states if states[key] != self._loaded.get(key)]
        self._revisions, self._loaded = revisions, states
        return changed

    def _try(self, key: Key, read_turns: bool = True) -> bool:
        """False if it should be tried again. One tenant's trouble holds up no other."""
        try:
            feed, part = self._indexes.feed(*key), self._indexes.loaded(key)
            if not ((part and part.size > storing.SMALLEST) or storing.has_gap(feed)):
                return True
            caller = server_caller(key[0], Sensitivity.SECRET)
            who = self._store.present(caller.principal)
            part = self._indexes.current(key, who.era, who.revision, used=False)
            if read_turns:
                turns = own_turns.chosen(Selection(part, caller, own_turns.USER_TURNS, now()))
                own_turns.read(part, turns, self._store.reader(caller).get_many)
            return storing.store(part, feed)
        except Fault as fault:
            if fault.reason not in (Reason.DAMAGED, Reason.TOO_BUSY):
                raise
            return fault.reason is Reason.DAMAGED
