"""Embeddings as the index keeps them, whatever model made them."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from ...common.batches import chunks
from ..index.arrays import Floats, Vectors

log = logging.getLogger("sealmem.recall")

# Vectors are whole numbers of about this length. Their dot products stay below 2**24, so they are
# exact in float32 in any order of summing, and hidden rows cannot move even a score's last bit.
SCALE = 2048
# How long a search waits for its query's vector.
URGENT_SECONDS = 2
_QUERY_CHARACTERS = 2000
_LONGEST_PAUSE = 60.0
# Unrelated to one another. They show what "unrelated" scores under this model, and which model it is.
_PROBES = (
    "The ferry leaves the harbour at dawn.",
    "Add two eggs and whisk until smooth.",
    "Interest rates rose again last quarter.",
    "My cousin plays the oboe in a band.",
    "How do I mount a network drive?",
    "Glaciers carve deep valleys over time.",
)


class EmbedderError(Exception):
    """The model failed. The message holds none of the text that it was given."""


class Rejected(EmbedderError):
    """The model is well, but did not take these texts."""


class Busy(EmbedderError):
    """The model has too much to do, which is no fault of these texts."""


class Embedder(Protocol):
    name: str
    remote: bool

    def embed(self, texts: Sequence[str], urgent: bool) -> Vectors:
        """One row for each text. `urgent`: a caller is waiting."""


class Meaning(NamedTuple):
    """A query's vector."""

    vector: Vectors
    baseline: float

    def closeness(self, products: Floats) -> Floats:
        """From 0 (as unrelated texts are) to 1, for passages whose vectors have these products with it."""
        return np.maximum(products / SCALE**2 - self.baseline, 0) / (1 - self.baseline)


class Model:
    """An embedder that is left alone for a while each time it fails on a probe.

    A failure on a user's text proves nothing, whatever its status: llama.cpp answers 500 to a long one.
    """

    def __init__(self, embedder: Embedder, batch: int = 32) -> None:
        self.name = embedder.name
        self.remote = embedder.remote
        self.batch = batch
        self._embedder = embedder
        self._probes: Vectors | None = None
        self._pause = 0.0
        self._resume_at = 0.0
        self._checking = threading.Lock()

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._resume_at

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Up to `batch` passages, for background work."""
        try:
            return self._vectors(texts, urgent=False)
        except EmbedderError as error:
            self._probe(_PROBES[:1], urgent=False)
            if isinstance(error, Busy):
                log.warning("the embedder put off a batch: %s", error)
                raise
            raise Rejected(str(error)) from None

    def probes(self, urgent: bool = False) -> Vectors:
        if self._probes is None:
            self._probes = np.vstack([self._probe(some, urgent) for some in chunks(_PROBES, self.batch)])
        return self._probes

    def matches(self, probes: Vectors) -> bool:
        """Whether the model that gave these probe vectors is this one, whatever it was called."""
        ours = self.probes(urgent=True)
        return ours.shape == probes.shape and bool(((ours * probes).sum(axis=1) > 0.99 * SCALE**2).all())

    def meaning(self, query: str) -> Meaning:
        probes = self.probes(urgent=True)
        baseline = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean()) / SCALE**2
        try:
            [vector] = self._vectors([query[:_QUERY_CHARACTERS]], urgent=True)
        except EmbedderError as error:
            # The search goes on by words, and does not wait to learn whose fault it was.
            if not self.resting and self._checking.acquire(blocking=False):
                threading.Thread(target=self._check, args=(str(error),), name="probe", daemon=True).start()
            raise
        return Meaning(vector, min(max(baseline, 0), 0.95))

    def _check(self, complaint: str) -> None:
        try:
            with suppress(EmbedderError):
                self._probe(_PROBES[:1], urgent=True)
                log.info("the embedder is well, but did not take a query: %s", complaint)
        finally:
            self._checking.release()

    def _probe(self, texts: Sequence[str], urgent: bool) -> Vectors:
        try:
            return self._vectors(texts, urgent)
        except EmbedderError as error:
            if not self.resting:
                self._pause = min(2 * self._pause or 1, _LONGEST_PAUSE)
                self._resume_at = time.monotonic() + self._pause
                log.warning("the embedder failed, and rests for %d s: %s", self._pause, error)
            raise

    def _vectors(self, texts: Sequence[str], urgent: bool) -> Vectors:
        if self.resting:
            raise Busy("it failed a moment ago")
        vectors = self._embedder.embed(texts, urgent)
        lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
        if (
            vectors.ndim != 2
            or len(vectors) != len(texts)
            or not (np.isfinite(lengths) & (lengths > 0)).all()
        ):
            raise EmbedderError("it returned vectors of the wrong number, or empty ones")
        if self._probes is not None and vectors.shape[1] != self._probes.shape[1]:
            raise EmbedderError("its vectors changed size; restart the server to embed all again")
        self._pause = 0
        return np.asarray(np.rint(vectors / lengths * SCALE), np.float32)
