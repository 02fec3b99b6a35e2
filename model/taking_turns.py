"""Sharing something scarce, such as the database's writer or a model, between tenants."""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager

from . import work
from .errors import Fault, Reason

_LOOK_SECONDS = 0.1


class Turns:
    """A semaphore whose waiting tenants are served in rotation, however many calls each has waiting."""

    def __init__(self, what: str, slots: int = 1, most_each: int | None = None) -> None:
        """`most_each` keeps some slots free of any one tenant."""
        self._what = what
        self._free = slots
        self._most_each = most_each or slots
        self._held: Counter[str] = Counter()
        # In the order in which the tenants get their next turn.
        self._waiting: dict[str, deque[threading.Event]] = {}
        self._lock = threading.Lock()

    @property
    def wanted(self) -> bool:
        """Whether anybody waits."""
        return bool(self._waiting)

    @contextmanager
    def take(self, seconds: float = float("inf")) -> Iterator[None]:
        """Wait for a slot for the current work's tenant, until its caller goes or `seconds` have passed."""
        current = work.current()
        tenant = current.tenant
        with work.holding():
            self._wait(tenant, time.monotonic() + seconds)
            began = time.monotonic()
            try:
                yield
            finally:
                with self._lock:
                    # The server's own jobs have no tenant.
                    if any(name not in (tenant, "") for name in self._waiting):
                        current.kept_waiting = max(current.kept_waiting, time.monotonic() - began)
                    self._release(tenant)

    def _wait(self, tenant: str, end: float) -> None:
        with self._lock:
            if self._free and self._held[tenant] < self._most_each:
                self._free -= 1
                self._held[tenant] += 1
                return
            self._waiting.setdefault(tenant, deque()).append(granted := threading.Event())
        try:
            while not granted.wait(min(_LOOK_SECONDS, max(end - time.monotonic(), 0))):
                work.check()
                if time.monotonic() >= end:
                    raise Fault(Reason.TOO_BUSY, f"{self._what} is busy", "try again shortly", 0.5)
        except BaseException:
            with self._lock:
                if granted.is_set():
                    self._release(tenant)
                else:
                    self._waiting[tenant].remove(granted)
                    if not self._waiting[tenant]:
                        del self._waiting[tenant]
            raise

    def _release(self, tenant: str) -> None:
        self._held[tenant] -= 1
        if not self._held[tenant]:
            del self._held[tenant]
        if tenant in self._waiting:
            self._waiting[tenant] = self._waiting.pop(tenant)
        following = next((name for name in self._waiting if self._held[name] < self._most_each), None)
        if following is None:
            self._free += 1
            return
        queue = self._waiting.pop(following)
        self._held[following] += 1
        queue.popleft().set()
        if queue:
            self._waiting[following] = queue
