"""Noticing that the database may have gone back in time, as after a failover to a lagging standby.

Revisions cannot tell: another replica may already have written past the last one that this one saw. So
each call reads the database's origin along with its token, and whenever that changes a new era begins.
Nothing that was cached in one era may be trusted in another.
"""

import threading
from collections.abc import Callable


class Eras:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._latest = "", 0
        self._lock = threading.Lock()

    @property
    def current(self) -> int:
        return self._latest[1]

    def of(self, origin: str) -> int:
        """A number is never given out again once another origin has been seen."""
        if (latest := self._latest)[0] != origin:
            with self._lock:
                if self._latest[0] != origin:
                    self._on_change()
                    self._latest = origin, self.current + 1
                latest = self._latest
        return latest[1]
