"""The partitions in memory: loaded on first use, caught up before each, and evicted under a cap."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

import numpy as np

from ...auth.caller import Caller
from ...model import work
from ...model.filter import Filter
from ...model.memory import Memory, now
from .partition import Partition
from .selection import Selection

_FEWEST_REMOVED_TO_RELOAD = 64


class Feed(Protocol):
    """One audience's memories. Revisions rise in commit order within a tenant."""

    def removed_since(self, revision: int) -> list[str] | None:
        """None if the record no longer goes back that far."""

    def changed_since(self, revision: int) -> Iterable[list[Memory]]: ...

    def vectors_since(self, revision: int, model: bytes) -> Iterable[tuple[str, int, bytes]]:
        """Each memory's id, its number of passages, and their vectors as little-endian int16."""


class Reader(Protocol):
    caller: Caller
    # Widest first.
    audiences: list[bytes]


class _Entry:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.bytes = self.era = 0
        self.reset()

    def reset(self) -> None:
        self.part = Partition()
        self.revision = self.vector_revision = -1

    def catch_up(self, feed: Feed, revision: int, model: bytes | None) -> None:
        if self.revision < revision:
            removed = feed.removed_since(self.revision) if self.revision >= 0 else []
            self.part.remove(removed or ())
            if removed is None or self.part.removed > max(len(self.part.ids) // 2, _FEWEST_REMOVED_TO_RELOAD):
                self.reset()
            for memories in feed.changed_since(self.revision):
                self.part.add(memories)
            self.revision = revision
        if model and self.vector_revision < revision:
            for id, passages, packed in feed.vectors_since(self.vector_revision, model):
                self.part.add_vectors(
                    id, np.frombuffer(packed, "<i2").reshape(passages, -1).astype(np.float32)
                )
            self.vector_revision = revision


class Indexes:
    def __init__(self, feed: Callable[[str, bytes], Feed], cap_bytes: int) -> None:
        """`feed` gives that of a tenant's audience."""
        self._feed = feed
        self._cap = cap_bytes
        self._entries: OrderedDict[tuple[str, bytes], _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self.bytes = 0

    @contextmanager
    def select(
        self, reader: Reader, filter: Filter, listing: bool = False, model: bytes | None = None
    ) -> Iterator[list[Selection]]:
        """The caller's partitions, with every change that was committed before this call."""
        who = reader.caller.principal
        with ExitStack() as held:
            # Narrowest first, so that nobody waits for their own while holding what all share.
            parts = [
                held.enter_context(self._current((who.tenant, audience), who.era, who.revision, model))
                for audience in reversed(reader.audiences)
            ]
            yield [Selection(part, reader.caller, filter, now(), listing) for part in reversed(parts)]

    def drop(self, tenant: str, audiences: Iterable[bytes] | None = None) -> None:
        with self._lock:
            keys = (
                [k for k in self._entries if k[0] == tenant]
                if audiences is None
                else [(tenant, a) for a in audiences]
            )
            for key in keys:
                if entry := self._entries.pop(key, None):
                    self.bytes -= entry.bytes

    @contextmanager
    def _current(
        self, key: tuple[str, bytes], era: int, revision: int, model: bytes | None
    ) -> Iterator[Partition]:
        """It stays locked from catching up until the search ends, so that nothing resets it in between."""
        with self._lock:
            entry = self._entries.get(key) or self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
        with entry.lock:
            if entry.era != era:
                entry.reset()
                entry.era = era
            try:
                # The next call needs it too, and one with a short deadline could never finish a large load.
                with work.regardless():
                    entry.catch_up(self._feed(*key), revision, model)
            except BaseException:
                if entry.revision < 0:
                    # A first load takes no removals, so half of one would keep what is forgotten next.
                    entry.reset()
                raise
            self._account(key, entry)
            yield entry.part

    def _account(self, key: tuple[str, bytes], entry: _Entry) -> None:
        size = entry.part.bytes
        with self._lock:
            if self._entries.get(key) is entry:
                self.bytes += size - entry.bytes
                entry.bytes = size
            # A call keeps its own partitions, even if they alone are over the cap.
            while self.bytes > self._cap and len(self._entries) > 3:
                self.bytes -= self._entries.popitem(last=False)[1].bytes
