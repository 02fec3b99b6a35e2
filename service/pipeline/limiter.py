"""Keeps one actor or tenant from taking the whole server. Each replica counts for itself."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import LRUCache

from ...model.errors import Fault, Reason
from ...model.principal import Principal

WORKERS = 256
# Calls that wait, as for a cold index, hold a worker. One tenant never holds them all.
WORKERS_PER_TENANT = WORKERS // 2
BURST_SECONDS = 5


class Limiter:
    def __init__(self, calls_per_second: float) -> None:
        self._rate = calls_per_second
        self._running: Counter[str] = Counter()
        # For each actor, when their calls so far would have ended at exactly the allowed rate.
        self._paid_until: LRUCache[tuple[str, str], float] = LRUCache(100_000)
        self._lock = threading.Lock()

    @contextmanager
    def admit(self, who: Principal) -> Iterator[None]:
        with self._lock:
            if self._running[who.tenant] >= WORKERS_PER_TENANT:
                raise Fault(
                    Reason.TOO_BUSY, "this tenant has too many calls under way", "try again shortly", 0.1
                )
            if self._rate > 0:
                self._charge((who.tenant, who.actor))
            self._running[who.tenant] += 1
        try:
            yield
        finally:
            with self._lock:
                self._running[who.tenant] -= 1

    def _charge(self, actor: tuple[str, str]) -> None:
        now = time.monotonic()
        paid_until = max(self._paid_until.get(actor, now), now)
        if (wait := paid_until - now - BURST_SECONDS) > 0:
            what = f"this actor is over the limit of {self._rate:g} calls a second"
            raise Fault(Reason.RATE_LIMITED, what, f"try again in {max(wait, 0.01):.2f} s", max(wait, 0.01))
        self._paid_until[actor] = paid_until + 1 / self._rate
