"""Embeds memories in the background, so that no write waits for a model."""

import logging
import math
import threading
import time
from dataclasses import dataclass

import numpy as np

from ...auth.caller import server_caller
from ...model import work
from ...model.errors import Fault
from ...model.memory import Sensitivity
from ...recall.rank.meaning import EmbedderError, Meaning, Model
from ...storage.reader import Reader
from ...storage.store import Store
from .backlog import START, Backlog, pack

log = logging.getLogger("sealmem.embedding")

# Other replicas write too, and a failed embedder must be tried again.
_POLL_SECONDS = 1


class _UntilStopped(work.Work):
    def __init__(self, tenant: str, stopping: threading.Event) -> None:
        super().__init__(tenant)
        self._stopping = stopping

    def seconds_left(self) -> float:
        return 0 if self._stopping.is_set() else math.inf


@dataclass
class _Tenant:
    backlog: Backlog
    # The revision at which it had nothing to embed.
    idle_at: int | None = None
    # When it last had its turn or, after a failure, when it may have the next.
    due: float = 0


class Embedding:
    def __init__(self, store: Store, model: Model, send_private: bool) -> None:
        self.model = model
        self._store = store
        remote_limit = Sensitivity.PRIVATE if send_private else Sensitivity.PERSONAL
        self._highest = remote_limit if model.remote else Sensitivity.SECRET
        self._model_id: bytes | None = None
        self._tenants: dict[str, _Tenant] = {}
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
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                with work.doing(_UntilStopped("", self._stopping)):
                    worked = self._round()
            except Exception as error:
                self._report(error)
                worked = False
            if not worked:
                self._wake.wait(_POLL_SECONDS)

    def _round(self) -> bool:
        """One request for each tenant with work, so that a large import delays no other tenant's notes."""
        worked, model_id = False, self._identify(urgent=False)
        with self._store.job("embedding") as mine:
            revisions = self._store.revisions() if mine else {}
            waiting = [name for name in revisions if self._tenant(name).idle_at != revisions[name]]
            for name in sorted(waiting, key=lambda name: self._tenants[name].due):
                if self._tenants[name].due <= time.monotonic() and not self.model.resting:
                    work.check()
                    with work.doing(_UntilStopped(name, self._stopping)):
                        worked |= self._turn(name, revisions[name], model_id)
        return worked

    def _tenant(self, name: str) -> _Tenant:
        if name not in self._tenants:
            self._tenants[name] = _Tenant(
                Backlog(self._store, server_caller(name, self._highest), self.model)
            )
        return self._tenants[name]

    def _turn(self, name: str, revision: int, model_id: bytes) -> bool:
        """One tenant's trouble must not hold up the others."""
        tenant = self._tenants[name]
        try:
            reader = self._store.reader(server_caller(name, self._highest))
        except Fault:
            # Its damaged key is already reported.
            return False
        try:
            worked = tenant.backlog.step(reader, model_id, revision)
        except Exception as error:
            self._report(error)
            tenant.due = time.monotonic() + _POLL_SECONDS
            return False
        tenant.idle_at, tenant.due = None if worked else revision, time.monotonic()
        return worked

    def _report(self, error: Exception) -> None:
        """The model logs its own failures."""
        if not isinstance(error, EmbedderError) and not self._stopping.is_set():
            log.error("embedding failed: %s", error if isinstance(error, Fault) else type(error).__name__)
