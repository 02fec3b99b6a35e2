"""BM25 for passages and for whole sessions, over exactly what the caller may read.

The score is that of `rank_bm25.BM25Plus(delta=0)`, whose IDF stays positive in a store of one memory.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from ..index.partition import TF_BITS, Floats, Ints, Mask, Partition
from ..index.selection import Selection

# For a term, the others that count as it does.
Others = Mapping[str, Sequence[str]]

K1 = 1.5
B = 0.75
# A longer query is searched by its rarest terms.
MOST_TERMS = 256
# What a match counts for when the word itself is in no memory, and a guess stands in for it.
_GUESSED = 0.8


def _saturate(tf: Floats, length: Ints, average: float) -> Floats:
    return tf / (tf + (length * (K1 * B / average) + K1 * (1 - B)))


def _merged(part: Partition, terms: Sequence[str]) -> bytes:
    """The postings of several terms as those of one. A passage keeps its highest frequency."""
    packed = np.sort(np.frombuffer(b"".join(part.postings.get(term, b"") for term in terms), np.int64))
    last: Ints = packed[np.diff(packed >> TF_BITS, append=-1) != 0]
    return last.tobytes()


class Matches:
    """The postings of a query's terms in one partition, by term and then by passage."""

    def __init__(self, selection: Selection, terms: Sequence[str], others: Others) -> None:
        self.selection = selection
        self.part = part = selection.part
        lists = [_merged(part, [t, *others[t]]) if t in others else part.postings.get(t, b"") for t in terms]
        packed = np.frombuffer(b"".join(lists), np.int64)
        self.df = np.array([len(postings) // 8 for postings in lists], np.int64)
        if not selection.whole:
            readable = selection.readable.take(part.category.take(packed >> TF_BITS)).nonzero()[0]
            packed = packed.take(readable)
            self.df = np.diff(readable.searchsorted(self.df.cumsum()), prepend=0)
        self.passage = packed >> TF_BITS
        self.tf = (packed & (2**TF_BITS - 1)).astype(np.float64)

    def holds(self, passages: Ints) -> Mask:
        """For each term, which of these passages have it."""
        held = np.zeros((len(self.df), *passages.shape), np.bool_)
        for term, (start, end) in enumerate(pairwise(accumulate(self.df.tolist(), initial=0))):
            if end > start:
                own = self.passage[start:end]
                held[term] = own.take(own.searchsorted(passages), mode="clip") == passages
        return held

    def total(self, weights: Floats) -> Floats:
        """For every passage, the weights of the terms that it has."""
        return _sums(self.passage, weights.repeat(self.df), len(self.part.ids))

    def by_thread(self) -> Floats:
        """How often each term occurs in each thread."""
        terms, threads = len(self.df), len(self.part.threads)
        cells = self.part.thread.take(self.passage)
        cells += (np.arange(terms) * threads).repeat(self.df)
        return _sums(cells, self.tf, terms * threads).reshape(terms, threads)


def _sums(cells: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(cells, values, size).astype(np.float64, copy=False)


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

    def scores(self, m: Matches) -> Floats:
        """Of every passage in the partition."""
        parts = _saturate(m.tf, m.part.length.take(m.passage), self._average)
        parts *= (self.idf * self.trust * (K1 + 1)).repeat(m.df)
        return _sums(m.passage, parts, len(m.part.ids))

    def session_scores(self) -> list[Floats]:
        """Of every thread of turns, taken as one document, in each partition."""
        lengths = [
            m.part.thread_length * m.selection.readable.take(m.part.thread_category) for m in self.matches
        ]
        if not (sessions := sum(map(np.count_nonzero, lengths))):
            return [np.zeros(len(length)) for length in lengths]
        average = sum(int(length.sum()) for length in lengths) / sessions
        counts = [m.by_thread() * (length > 0) for m, length in zip(self.matches, lengths, strict=True)]
        df = sum(np.array([np.count_nonzero(row) for row in tf]) for tf in counts)
        idf = np.log((sessions + 1) / np.maximum(df, 1))[:, None]
        return [
            # Summed term by term, so that the rounding does not hang on how many threads there are.
            sum(_saturate(tf, length, average) * idf, np.zeros(len(length)))
            for tf, length in zip(counts, lengths, strict=True)
        ]
