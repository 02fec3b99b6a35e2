"""The partitions in memory: loaded on first use, caught up before each, and evicted under a cap."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import Protocol

from ...auth.caller import Caller
from ...model import work
from ...model.filter import Filter
from ...model.memory import now
from . import changing, loading
from .loading import Feed
from .partition import Partition
from .selection import Selection

# A tenant and one of its audiences.
Key = tuple[str, bytes]
# A partition that takes over half of the cap stays for this long after its last use.
_LARGE_KEPT_SECONDS = 600


class Reader(Protocol):
    caller: Caller
    # Widest first.
    audiences: list[bytes]


class _Entry:
    def __init__(self, era: int) -> None:
        self.era = era
        self.part = Partition()
        # Held to make the next partition. A search takes the latest one, and holds nothing.
        self.changing = threading.Lock()
        self.bytes = 0
        self.used_at = 0.0


class Indexes:
    def __init__(self, feed: Callable[[str, bytes], Feed], cap_bytes: int) -> None:
        self.feed = feed
        self.bytes = 0
        self._cap = cap_bytes
        # The least recently used comes first.
        self._entries: OrderedDict[Key, _Entry] = OrderedDict()
        self._unmerged: set[Key] = set()
        self._large: set[Key] = set()
        self._lock = threading.Lock()

    def select(
        self, reader: Reader, filter: Filter, listing: bool = False, model: bytes | None = None
    ) -> list[Selection]:
        """The caller's partitions, with every change that was committed before this call."""
        who, at = reader.caller.principal, now()
        parts = (self.current((who.tenant, one), who.era, who.revision, model) for one in reader.audiences)
        return [Selection(part, reader.caller, filter, at, listing) for part in parts]

    def current(
        self, key: Key, era: int, revision: int, model: bytes | None = None, used: bool = True
    ) -> Partition:
        """One that is not `used` by a caller is the first to be evicted."""
        entry = self._entry(key, era, used)
        part = entry.part
        if (part.vector_revision if model else part.revision) >= revision:
            return part
        # The next call needs it too, and one with a short deadline could never finish a large load.
        with entry.changing, work.regardless() if used else nullcontext():
            part, feed = entry.part, self.feed(*key)
            try:
                part = loading.caught_up(part, feed, revision) if part.revision < revision else part
            except BaseException:
                # Part of a catch-up may have been added, and the next would add it again.
                entry.part = entry.part if entry.part.is_latest else Partition()
                raise
            entry.part = part
            if model and part.vector_revision < revision:
                entry.part = part = loading.with_vectors(part, feed, model)
            self._account(key, entry)
        return part

    def loaded(self, key: Key) -> Partition | None:
        return entry.part if (entry := self._entries.get(key)) else None

    def all_loaded(self) -> dict[Key, Partition]:
        with self._lock:
            return {key: entry.part for key, entry in self._entries.items()}

    def drop(self, tenant: str, audiences: Iterable[bytes] | None = None) -> None:
        with self._lock:
            every = (key[1] for key in self._entries if key[0] == tenant)
            for audience in list(every if audiences is None else audiences):
                self._evict((tenant, audience))

    def merge(self) -> None:
        """Join small blocks. Searches go on meanwhile, and so does catching up."""
        while self._unmerged:
            entry = self._entries.get(key := self._unmerged.pop())
            while entry and (blocks := changing.mergeable(part := entry.part)):
                joined = changing.merged(part, blocks)
                with entry.changing:
                    if blocks[0] in (known := entry.part.blocks) and blocks[-1] in known:
                        first = known.index(blocks[0])
                        entry.part = replace(
                            entry.part, blocks=(*known[:first], joined, *known[first + len(blocks) :])
                        )
                        self._account(key, entry)

    def _entry(self, key: Key, era: int, used: bool) -> _Entry:
        with self._lock:
            if (entry := self._entries.get(key)) is None or entry.era != era:
                self._evict(key)
                entry = self._entries[key] = _Entry(era)
                self._entries.move_to_end(key, last=used)
            if used:
                entry.used_at = time.monotonic()
                self._entries.move_to_end(key)
            return entry

    def _account(self, key: Key, entry: _Entry) -> None:
        size = entry.part.bytes
        with self._lock:
            if self._entries.get(key) is entry:
                self.bytes, entry.bytes = self.bytes + size - entry.bytes, size
                (self._large.add if 2 * size > self._cap else self._large.discard)(key)
                if len(entry.part.blocks) > 1:
                    self._unmerged.add(key)
            if self.bytes > self._cap:
                self._make_room()

    def _make_room(self) -> None:
        """The large partition that was last used stays, and the others then share a quarter of the cap.

        Otherwise a tenant near or over the cap would be loaded again after each search by any other.
        """
        recent, large = time.monotonic() - _LARGE_KEPT_SECONDS, None
        if self._large:
            large = max(self._large, key=lambda key: self._entries[key].used_at)
            large = large if self._entries[large].used_at > recent else None
        room = max(self._cap, self._entries[large].bytes + self._cap // 4 if large else 0)
        while self.bytes > room:
            self._evict(next(key for key in self._entries if key != large))

    def _evict(self, key: Key) -> None:
        self._large.discard(key)
        if entry := self._entries.pop(key, None):
            self.bytes -= entry.bytes
