"""Embeds memories in the background, so that no write waits for a model."""

import logging
import threading

import numpy as np

from ...auth.caller import server_caller
from ...common.batches import chunks
from ...model.errors import Fault
from ...model.memory import Memory, Sensitivity
from ...recall.index.partition import Vectors
from ...recall.rank.meaning import EmbedderError, Meaning, Model, Rejected
from ...recall.text import analysis
from ...storage.reader import Reader
from ...storage.store import Store

log = logging.getLogger("sealmem.embedding")

BATCH = 32
# Other replicas write too, and a failed embedder must be tried again.
_POLL_SECONDS = 1
# A cursor is the revision and id of the last memory that was dealt with.
_START = (0, "")


def _pack(values: Vectors) -> bytes:
    return values.astype("<i2").tobytes()


class Embedding:
    def __init__(self, store: Store, model: Model, send_private: bool) -> None:
        self.model = model
        self._store = store
        remote_limit = Sensitivity.PRIVATE if send_private else Sensitivity.PERSONAL
        self._highest = remote_limit if model.remote else Sensitivity.SECRET
        self._model_id: bytes | None = None
        self._cursors: dict[str, tuple[int, str]] = {}
        self._idle_at: dict[str, int] = {}
        self._wake = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="embedding", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self, seconds: float) -> None:
        self._stopping = True
        self.wake()
        self._thread.join(seconds)

    def understand(self, query: str) -> tuple[bytes, Meaning] | None:
        """The model's id and the query's vector, or None if the embedder is failing."""
        try:
            return self._identify(urgent=True), self.model.meaning(query)
        except EmbedderError:
            return None

    def pending(self, reader: Reader) -> int:
        after = self._cursors.get(reader.who.tenant, _START)
        return reader.count_without_vectors(self._model_id or b"", after, self._highest)

    def _identify(self, urgent: bool) -> bytes:
        if self._model_id is None:
            probes = self.model.probes(urgent)

            def matches(known: bytes) -> bool:
                return self.model.matches(
                    np.frombuffer(known, "<i2").reshape(len(probes), -1).astype(np.float32)
                )

            self._model_id = self._store.embedder_id(_pack(probes), matches)
        return self._model_id

    def _run(self) -> None:
        while not self._stopping:
            self._wake.clear()
            if not self._round():
                self._wake.wait(_POLL_SECONDS)

    def _round(self) -> bool:
        """One batch for each tenant with work, so that a large import delays no other tenant's notes."""
        worked = False
        try:
            model = self._identify(urgent=False)
            with self._store.job("embedding") as mine:
                for tenant, revision in self._store.revisions().items() if mine else ():
                    if self._idle_at.get(tenant) != revision and not self._stopping:
                        worked |= self._step(tenant, revision, model)
        except EmbedderError:
            return False
        except Exception as error:
            log.error("embedding failed: %s", error if isinstance(error, Fault) else type(error).__name__)
            return False
        return worked

    def _step(self, tenant: str, revision: int, model: bytes) -> bool:
        caller, after = server_caller(tenant, self._highest), self._cursors.get(tenant, _START)
        try:
            reader = self._store.reader(caller)
        except Fault:
            # Its damaged key is already reported, and must not hold up the other tenants.
            return False
        memories, cursor = reader.without_vectors(model, after, BATCH)
        if cursor == after:
            self._idle_at[tenant], self._cursors[tenant] = revision, max(after, (revision + 1, ""))
            return False
        made = self._embed(memories)
        with self._store.writer(caller) as writer:
            for memory, values in made:
                writer.add_vectors(memory, model, len(values), _pack(values))
        self._cursors[tenant] = cursor
        return True

    def _embed(self, memories: list[Memory]) -> list[tuple[Memory, Vectors]]:
        if not memories:
            return []
        passages = [analysis.passages(memory.text) for memory in memories]
        texts = [passage.strip() or "." for some in passages for passage in some]
        try:
            values = np.vstack([self.model.embed(batch) for batch in chunks(texts, BATCH)])
        except Rejected:
            if len(memories) > 1:
                return [made for memory in memories for made in self._embed([memory])]
            log.warning("the embedder refused memory %s, so only its words find it", memories[0].id)
            return []
        return list(
            zip(memories, np.split(values, np.cumsum([len(some) for some in passages])[:-1]), strict=True)
        )
