"""One tenant's memories that lack vectors, worked through one request to the embedder at a time."""

import logging
from typing import NamedTuple

from ...auth.caller import Caller
from ...model.memory import Memory
from ...recall.index.arrays import Vectors
from ...recall.rank.meaning import Model, Rejected
from ...recall.text import analysis
from ...storage.reader import Reader
from ...storage.store import Store

log = logging.getLogger("sealmem.embedding")

# A memory's revision and id, which is the order in which memories are embedded.
Cursor = tuple[int, str]
START: Cursor = (0, "")
# A well model fails now and then, so one refusal does not condemn a text.
_TRIES = 3


def pack(values: Vectors) -> bytes:
    return values.astype("<i2").tobytes()


class _Slice(NamedTuple):
    """The passages of one memory that go into a request."""

    memory: Memory
    cursor: Cursor
    # The packed vectors of the passages before these.
    before: list[bytes]
    texts: list[str]
    is_last: bool


class Backlog:
    """It keeps no text between requests, so a memory that is forgotten or made secret is sent no further."""

    def __init__(self, store: Store, caller: Caller, model: Model) -> None:
        self._store = store
        self._caller = caller
        self._model = model
        # Everything up to here has been dealt with.
        self.cursor = START
        # The memory that the last request did not finish, and its vectors so far.
        self._begun: dict[Cursor, list[bytes]] = {}
        self._batch = model.batch
        self._refusals = 0

    def step(self, model_id: bytes, revision: int) -> bool:
        """False if nothing was left to do up to the tenant's `revision`."""
        slices = self._next(self._store.reader(self._caller), model_id)
        if not slices:
            self.cursor, self._begun = max(self.cursor, (revision + 1, "")), {}
            return False
        if (rows := self._embed(slices)) is not None:
            self._keep(slices, rows, model_id)
        return True

    def _next(self, reader: Reader, model_id: bytes) -> list[_Slice]:
        """Memories are read one by one, since any of them may be large."""
        slices: list[_Slice] = []
        after, room = self.cursor, self._batch
        while room:
            memories, cursor = reader.without_vectors(model_id, after, 1)
            if cursor == after:
                break
            for memory in memories:
                before = self._begun.get(cursor, [])
                rest = analysis.passages(memory.text)[len(before) :]
                slices.append(_Slice(memory, cursor, before, rest[:room], len(rest) <= room))
                room -= len(slices[-1].texts)
            after = cursor
        return slices

    def _embed(self, slices: list[_Slice]) -> list[bytes] | None:
        """None to try again. A refused batch is halved until the text at fault is alone."""
        texts = [text.strip() or "." for one in slices for text in one.texts]
        try:
            rows = [pack(row) for row in self._model.embed(texts)]
        except Rejected as error:
            self._batch = max(len(texts) // 2, 1)
            self._refusals += len(texts) == 1
            if self._refusals < _TRIES:
                log.info(
                    "the embedder refused a batch of %d, and gets one of %d: %s",
                    len(texts),
                    self._batch,
                    error,
                )
                return None
            log.warning("only its words find a passage of memory %s: %s", slices[0].memory.id, error)
            # Zeros are close to nothing.
            rows = [pack(0 * self._model.probes()[0])]
        self._batch, self._refusals = min(2 * self._batch, self._model.batch), 0
        return rows

    def _keep(self, slices: list[_Slice], rows: list[bytes], model_id: bytes) -> None:
        new = iter(rows)
        made = [(one, one.before + [next(new) for _ in one.texts]) for one in slices]
        finished = [(one, some) for one, some in made if one.is_last]
        # A memory that was refused whole is stored without vectors, so the next start tries it again.
        if usable := [(one.memory, some) for one, some in finished if any(map(any, some))]:
            with self._store.writer(self._caller) as writer:
                for memory, some in usable:
                    writer.add_vectors(memory, model_id, len(some), b"".join(some))
        self.cursor = finished[-1][0].cursor if finished else self.cursor
        self._begun = {one.cursor: some for one, some in made if not one.is_last}
