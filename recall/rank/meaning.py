"""Embeddings as the index keeps them, whatever model made them."""

import logging
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..index.partition import Floats, Vectors

log = logging.getLogger("sealmem.recall")

# Vectors are whole numbers of about this length. Their dot products stay below 2**24, so they are
# exact in float32 in any order of summing, and hidden rows cannot move even a score's last bit.
SCALE = 2048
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
    """The model is well, but will never take one of these texts."""


class Embedder(Protocol):
    name: str
    remote: bool

    def embed(self, texts: Sequence[str], urgent: bool) -> Vectors:
        """One row for each text. `urgent`: a caller is waiting."""


class Meaning(NamedTuple):
    """A query's vector."""

    vector: Vectors
    baseline: float

    def closeness(self, vectors: Vectors, size: int) -> Floats:
        """Of `size` passages, from 0 (as unrelated texts are) to 1."""
        cosines = np.zeros(size)
        if vectors.shape[1] == len(self.vector):
            cosines[: len(vectors)] = vectors[:size] @ self.vector
        return np.maximum(cosines / SCALE**2 - self.baseline, 0) / (1 - self.baseline)


class Model:
    """An embedder that is left alone for a while each time it fails."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self.remote = embedder.remote
        self._embedder = embedder
        self._probes: Vectors | None = None
        self._pause = 0.0
        self._resume_at = 0.0

    def embed(self, texts: Sequence[str], urgent: bool = False) -> Vectors:
        if time.monotonic() < self._resume_at:
            raise EmbedderError("it failed a moment ago")
        try:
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
        except Rejected:
            raise
        except EmbedderError as error:
            self._pause = min(2 * self._pause or 1, _LONGEST_PAUSE)
            self._resume_at = time.monotonic() + self._pause
            log.warning("the embedder failed, and rests for %d s: %s", self._pause, error)
            raise
        self._pause = 0
        return np.asarray(np.rint(vectors / lengths * SCALE), np.float32)

    def probes(self, urgent: bool = False) -> Vectors:
        if self._probes is None:
            self._probes = self.embed(_PROBES, urgent)
        return self._probes

    def matches(self, probes: Vectors) -> bool:
        """Whether the model that gave these probe vectors is this one, whatever it was called."""
        ours = self.probes(urgent=True)
        return ours.shape == probes.shape and bool(((ours * probes).sum(axis=1) > 0.99 * SCALE**2).all())

    def meaning(self, query: str) -> Meaning:
        probes = self.probes(urgent=True)
        baseline = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean()) / SCALE**2
        return Meaning(self.embed([query[:_QUERY_CHARACTERS]], urgent=True)[0], min(max(baseline, 0), 0.95))
