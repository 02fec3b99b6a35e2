"""BM25 for passages and for whole sessions, over exactly what the caller may read.

The score is that of `rank_bm25.BM25Plus(delta=0)`, whose IDF stays positive in a store of one memory.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ..index.arrays import Floats, Ints, Mask
from ..index.partition import Matched, Partition
from ..index.selection import Selection
from .sums import Cells, Scores

# For a term, the others that count as it does.
Others = Mapping[str, Sequence[str]]

K1 = 1.5
B = 0.75
# A longer query is searched by its rarest terms.
MOST_TERMS = 256
# What a match counts for when the word itself is in no memory, and a guess stands in for it.
_GUESSED = 0.8


def _saturate(tf: Floats, length: Ints, average: float) -> Floats:
    damping = length * (K1 * B / average)
    damping += K1 * (1 - B)
    damping += tf
    saturated: Floats = np.divide(tf, damping, out=damping)
    return saturated


def _with_others(part: Partition, terms: Sequence[str], others: Others) -> Matched:
    """The postings of a term and its others are those of one. A passage keeps its highest frequency."""
    groups = [[term, *others.get(term, ())] for term in terms]
    passages, frequencies, counts = part.match([term for group in groups for term in group])
    term = np.arange(len(terms)).repeat(list(map(len, groups))).repeat(counts)
    packed = np.sort(term << 40 | passages << 8 | frequencies.astype(np.int64))
    packed = packed[np.diff(packed >> 8, append=-1) != 0]
    counts = np.bincount(packed >> 40, minlength=len(terms)).tolist()
    return Matched(packed >> 8 & 0xFFFFFFFF, (packed & 0xFF).astype(np.float64), counts)


class Matches:
    """The postings of a query's terms in one partition, by term and then by passage."""

    def __init__(self, selection: Selection, terms: Sequence[str], others: Others) -> None:
        self.selection = selection
        self.part = part = selection.part
        self.passage, self.tf, counts = _with_others(part, terms, others) if others else part.match(terms)
        self.df = np.array(counts, np.int64)
        if not selection.whole:
            readable = selection.readable.take(part.category.take(self.passage)).nonzero()[0]
            self.passage, self.tf = self.passage.take(readable), self.tf.take(readable)
            self.df = np.diff(readable.searchsorted(self.df.cumsum()), prepend=0)

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.passage, self.part.size)

    def holds(self, passages: Ints) -> Mask:
        """For each term, which of these passages have it."""
        held = np.zeros((len(self.df), *passages.shape), np.bool_)
        for term, (start, end) in enumerate(pairwise(accumulate(self.df.tolist(), initial=0))):
            if end > start:
                own = self.passage[start:end]
                held[term] = own.take(own.searchsorted(passages), mode="clip") == passages
        return held

    def total(self, weights: Floats) -> Scores:
        """For each passage, the weights of the terms that it has."""
        return self.cells.sums(weights.repeat(self.df))

    def by_thread(self) -> tuple[Ints, Ints, Floats]:
        """Each term and thread of turns that has it, by term, with how often it occurs there."""
        terms, threads = len(self.df), len(self.part.threads.length)
        cells = (np.arange(terms) * threads).repeat(self.df)
        cells += self.part.thread.take(self.passage)
        cells, counts = Cells(cells, terms * threads).sums(self.tf).nonzero()
        term = np.arange(terms).repeat(np.diff(cells.searchsorted(np.arange(terms + 1) * threads)))
        thread = cells - term * threads
        turns = self.part.threads.length.take(thread) > 0
        return (term, thread, counts) if turns.all() else (term[turns], thread[turns], counts[turns])


class Lexical:
    """One query's scores across the caller's partitions."""

    def __init__(
        self,
        selections: Sequence[Selection],
        terms: Sequence[str],
        others: Others | None = None,
        guessed: Collection[str] = (),
    ) -> None:
        self.others = others or {}
        self.passages = sum(selection.passages for selection in selections)
        self._average = max(sum(selection.length for selection in selections), 1) / self.passages
        self._match(selections, terms)
        if len(terms) > MOST_TERMS:
            rarest = np.where(self.df, self.df, self.passages + 1).argsort(kind="stable")[:MOST_TERMS]
            self._match(selections, [terms[n] for n in sorted(rarest.tolist())])
        self.idf: Floats = np.log((self.passages + 1) / np.maximum(self.df, 1))
        self.trust: Floats = np.array([_GUESSED if term in guessed else 1 for term in self.terms])

    def _match(self, selections: Sequence[Selection], terms: Sequence[str]) -> None:
        self.terms = terms
        self.matches = [Matches(selection, terms, self.others) for selection in selections]
        self.df: Ints = sum((m.df for m in self.matches[1:]), self.matches[0].df)

    def scores(self, m: Matches) -> Scores:
        """By passage."""
        parts = _saturate(m.tf, m.part.length.take(m.passage), self._average)
        parts *= (self.idf * self.trust * (K1 + 1)).repeat(m.df)
        return m.cells.sums(parts)

    def session_scores(self) -> list[Scores]:
        """By thread of turns, each taken as one document, in each partition."""
        sessions, length = sum(m.selection.readable @ m.part.sessions for m in self.matches).tolist()  # type: ignore[union-attr]
        found = [m.by_thread() for m in self.matches]
        df = sum(np.bincount(term, minlength=len(self.terms)) for term, _, _ in found)
        idf, average = np.log((sessions + 1) / np.maximum(df, 1)), max(length, 1) / max(sessions, 1)
        return [
            Cells(thread, len(lengths)).sums(_saturate(tf, lengths.take(thread), average) * idf.take(term))
            for (term, thread, tf), lengths in zip(
                found, (m.part.threads.length for m in self.matches), strict=True
            )
        ]
