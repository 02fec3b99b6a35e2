"""Embeds memories in the background, so that no write waits for a model."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ...auth.caller import server_caller
from ...model import work
from ...model.errors import Fault, Reason
from ...model.memory import Sensitivity
from ...recall.rank.meaning import EmbedderError, Meaning, Model
from ...storage.reader import Reader
from ...storage.store import Store
from .backlog import START, Backlog, pack

log = logging.getLogger("sealmem.embedding")

# Other replicas write too, and a failed embedder must be tried again.
_POLL_SECONDS = 1
# How many tenants may each have a request at a remote embedder, so that a slow text delays no other.
_REMOTE_WORKERS = 4


@dataclass
class _Tenant:
    backlog: Backlog
    # The revision at which it had nothing to embed.
    idle_at: int | None = None
    # When it last had its turn or, after a failure, when it may have the next.
    due: float = 0
    turn: Future[None] | None = None


class Embedding:
    def __init__(self, store: Store, model: Model, send_private: bool) -> None:
        self.model = model
        self._store = store
        remote_limit = Sensitivity.PRIVATE if send_private else Sensitivity.PERSONAL
        self._highest = remote_limit if model.remote else Sensitivity.SECRET
        self._model_id: bytes | None = None
        self._tenants: dict[str, _Tenant] = {}
        self._era = store.eras.current
        self._workers = _REMOTE_WORKERS if model.remote else 1
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="embedding", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self, seconds: float) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join(seconds)

    def understand(self, query: str) -> tuple[bytes, Meaning] | None:
        """The model's id and the query's vector, or None if the embedder is failing."""
        try:
            return self._identify(urgent=True), self.model.meaning(query)
        except EmbedderError:
            return None

    def pending(self, reader: Reader) -> int:
        tenant = self._tenants.get(reader.who.tenant)
        after = tenant.backlog.cursor if tenant else START
        return reader.count_without_vectors(self._model_id or b"", after, self._highest)

    def _identify(self, urgent: bool) -> bytes:
        if self._model_id is None:
            probes = self.model.probes(urgent)

            def matches(known: bytes) -> bool:
                return self.model.matches(
                    np.frombuffer(known, "<i2").reshape(len(probes), -1).astype(np.float32)
                )

            self._model_id = self._store.embedder_id(pack(probes), matches)
        return self._model_id

    def _run(self) -> None:
        pool = ThreadPoolExecutor(self._workers, "embedding")
        with work.doing(work.Until("", self._stopping)):
            while not self._stopping.is_set():
                self._wake.clear()
                if self._era != (era := self._store.eras.current):
                    self._era, self._model_id, self._tenants = era, None, {}
                try:
                    model_id = self._identify(urgent=False)
                    with self._store.job("embedding") as mine:
                        if mine:
                            self._work_off(pool, model_id)
                except Exception as error:
                    self._report(error)
                self._wake.wait(_POLL_SECONDS)
        pool.shutdown()

    def _work_off(self, pool: ThreadPoolExecutor, model_id: bytes) -> None:
        """Gives tenants one request each, in rotation, until none has anything to embed."""
        while not self._stopping.is_set() and self._era == self._store.eras.current:
            busy = [name for name, tenant in self._tenants.items() if tenant.turn and not tenant.turn.done()]
            free = 0 if self.model.resting else self._workers - len(busy)
            starting = self._waiting(busy)[:free] if free else []
            for name, revision in starting:
                turn = self._tenants[name].turn = pool.submit(self._turn, name, revision, model_id)
                turn.add_done_callback(lambda _: self.wake())
            if not busy and not starting:
                return
            self._wake.wait(_POLL_SECONDS)
            self._wake.clear()

    def _waiting(self, busy: list[str]) -> list[tuple[str, int]]:
        """The tenants that may have work, and their revisions. The one that has waited longest is first."""
        waiting = [
            (tenant.due, name, revision)
            for name, revision in self._store.revisions().items()
            if name not in busy and (tenant := self._tenant(name)).idle_at != revision
        ]
        return [(name, revision) for due, name, revision in sorted(waiting) if due <= time.monotonic()]

    def _tenant(self, name: str) -> _Tenant:
        if name not in self._tenants:
            self._tenants[name] = _Tenant(
                Backlog(self._store, server_caller(name, self._highest), self.model)
            )
        return self._tenants[name]

    def _turn(self, name: str, revision: int, model_id: bytes) -> None:
        """One tenant's trouble must not hold up the others."""
        tenant = self._tenants[name]
        try:
            with work.doing(work.Until(name, self._stopping)), self._store.skipping_held():
                worked = tenant.backlog.step(model_id, revision)
        except Exception as error:
            self._report(error)
            tenant.due = time.monotonic() + _POLL_SECONDS
        else:
            tenant.idle_at, tenant.due = None if worked else revision, time.monotonic()

    def _report(self, error: Exception) -> None:
        """The model logs its own failures, and storage logs a damaged key."""
        damaged = isinstance(error, Fault) and error.reason is Reason.DAMAGED
        if not (damaged or isinstance(error, EmbedderError) or self._stopping.is_set()):
            log.error("embedding failed: %s", error if isinstance(error, Fault) else type(error).__name__)
