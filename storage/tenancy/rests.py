"""An actor whose long transaction kept another tenant waiting rests before their next one.

A transaction cannot be interrupted, so this is what bounds the share of time for which one can block others.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import LRUCache

from ...model import work
from ...model.principal import Principal

# A transaction this short earns no rest. Each further second earns ten, up to the most for one transaction.
FREE_SECONDS = 0.05
_FACTOR = 10
_MOST_SECONDS = 5
_LOOK_SECONDS = 0.05


class Rests:
    def __init__(self) -> None:
        self._until: LRUCache[tuple[str, str], float] = LRUCache(10_000)
        self._lock = threading.Lock()

    @contextmanager
    def around(self, who: Principal) -> Iterator[None]:
        """Enter it before taking any turn, so that nobody waits for an actor who rests."""
        actor, current = (who.tenant, who.actor), work.current()
        with self._lock:
            until = self._until.get(actor, 0)
        while (left := until - time.monotonic()) > 0:
            work.check()
            time.sleep(min(left, _LOOK_SECONDS))
        current.kept_waiting = 0
        try:
            yield
        finally:
            if (earned := min(_FACTOR * (current.kept_waiting - FREE_SECONDS), _MOST_SECONDS)) > 0:
                with self._lock:
                    self._until[actor] = max(self._until.get(actor, 0), time.monotonic()) + earned
