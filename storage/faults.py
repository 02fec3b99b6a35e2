"""Damage is counted and logged wherever it is met."""

import logging
import threading
from collections import defaultdict

log = logging.getLogger("sealmem.storage")


class Faults:
    """The damaged things that this process has met, by tenant."""

    def __init__(self) -> None:
        self._seen: defaultdict[str, set[str]] = defaultdict(set)
        self._lock = threading.Lock()

    def record(self, tenant: str, what: str) -> None:
        with self._lock:
            new = what not in self._seen[tenant]
            self._seen[tenant].add(what)
        if new:
            log.error("integrity check failed in tenant %r: %r", tenant, what)

    def has(self, tenant: str, what: str) -> bool:
        return what in self._seen.get(tenant, ())

    def count(self, tenant: str) -> int:
        return len(self._seen.get(tenant, ()))

    def total(self) -> int:
        with self._lock:
            return sum(map(len, self._seen.values()))
