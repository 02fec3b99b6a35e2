"""Where each tenant's writers wait, holding no connection that another tenant needs."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from weakref import WeakValueDictionary

from cachetools import TTLCache

from ...model.errors import Fault, Reason
from ..engine.commits import Commits
from ..engine.database import Database
from .staging import StagedTransaction

# For a while after a tenant was skipped, background work only glances at it.
_GLANCE_SECONDS = 0.1
_GLANCING_SECONDS = 30


class _Patience(threading.local):
    seconds = math.inf


class Queues:
    def __init__(self, db: Database) -> None:
        self._db = db
        # A tenant's queue lasts only while somebody is in it.
        self._queues: WeakValueDictionary[str, Commits[StagedTransaction]] = WeakValueDictionary()
        self._skipped: TTLCache[str, bool] = TTLCache(10_000, _GLANCING_SECONDS)
        self._patience = _Patience()
        self._lock = threading.Lock()

    @contextmanager
    def skipping_after(self, seconds: float) -> Iterator[None]:
        """On this thread, a transaction raises TOO_BUSY rather than wait longer for its tenant."""
        before, self._patience.seconds = self._patience.seconds, seconds
        try:
            yield
        finally:
            self._patience.seconds = before

    def transaction(self, tenant: str, shared: bool = False) -> AbstractContextManager[StagedTransaction]:
        """A `shared` one may commit with others. It must be short, and change nothing that is cached."""
        with self._lock:
            queue = self._queues.get(tenant) or self._queues.setdefault(tenant, Commits("the tenant"))
        if shared and self._patience.seconds == math.inf:
            return queue.shared(lambda: StagedTransaction(self._db, tenant, shared=True))
        return self._alone(tenant, queue)

    @contextmanager
    def _alone(self, tenant: str, queue: Commits[StagedTransaction]) -> Iterator[StagedTransaction]:
        seconds = self._patience.seconds
        with self._lock:
            if glancing := seconds < math.inf and tenant in self._skipped:
                seconds = _GLANCE_SECONDS
        with ExitStack() as stack:
            try:
                end = time.monotonic() + seconds
                stack.enter_context(queue.alone(seconds))
                left = max(end - time.monotonic(), _GLANCE_SECONDS)
                db = stack.enter_context(StagedTransaction(self._db, tenant, left))
            except Fault as fault:
                if fault.reason is Reason.TOO_BUSY and seconds < math.inf and not glancing:
                    with self._lock:
                        self._skipped[tenant] = True
                raise
            yield db
