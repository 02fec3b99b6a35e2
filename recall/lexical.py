"""BM25 for passages and for whole sessions, over exactly what the caller may read.

The score is that of `rank_bm25.BM25Plus(delta=0)`, whose IDF stays positive in a store of one memory.
"""

from collections.abc import Sequence

import numpy as np

from sealmem.recall.partition import TF_BITS, Floats, Ints, Mask
from sealmem.recall.selection import Selection

K1 = 1.5
B = 0.75
# A longer query is searched by its rarest terms.
MOST_TERMS = 256


def _saturate(tf: Ints, length: Ints, average: float) -> Floats:
    return tf * (K1 + 1) / (tf + (length * (K1 * B / average) + K1 * (1 - B)))


class Matches:
    """The postings of a query's terms in one partition, by term and then by passage."""

    def __init__(self, selection: Selection, terms: Sequence[str]) -> None:
        self.selection = selection
        self.part = part = selection.part
        lists = [part.postings.get(term, b"") for term in terms]
        packed = np.frombuffer(b"".join(lists), np.int64)
        self.df = np.array([len(postings) // 8 for postings in lists], np.int64)
        self.term = np.arange(len(terms)).repeat(self.df)
        self.passage = packed >> TF_BITS
        self.tf = packed & (2**TF_BITS - 1)
        if not selection.whole:
            self._keep(selection.readable[part.shelf[self.passage]])

    def _keep(self, mask: Mask) -> None:
        self.term, self.passage, self.tf = self.term[mask], self.passage[mask], self.tf[mask]
        self.df = np.bincount(self.term, minlength=len(self.df))

    def restrict(self, terms: Ints) -> None:
        """Keep only these terms, in rising order, and number them anew."""
        self._keep(np.isin(self.term, terms))
        self.term, self.df = terms.searchsorted(self.term), self.df[terms]

    def holds(self, passages: Ints) -> Mask:
        """For each term, which of these passages have it."""
        keys = np.append(self.term << 32 | self.passage, -1)
        sought = (np.arange(len(self.df)) << 32).reshape(-1, *[1] * passages.ndim) | passages
        found: Mask = keys[keys[:-1].searchsorted(sought)] == sought
        return found


class Lexical:
    """One query's scores across the caller's partitions."""

    def __init__(self, selections: Sequence[Selection], terms: Sequence[str]) -> None:
        self.matches = [Matches(selection, terms) for selection in selections]
        self.terms = list(terms)
        self.df: Ints = sum((m.df for m in self.matches), np.zeros(len(terms), np.int64))
        self.passages = sum(selection.passages for selection in selections)
        if len(terms) > MOST_TERMS:
            rarest = np.sort(
                np.where(self.df, self.df, self.passages + 1).argsort(kind="stable")[:MOST_TERMS]
            )
            for matches in self.matches:
                matches.restrict(rarest)
            self.terms, self.df = [terms[n] for n in rarest.tolist()], self.df[rarest]
        self.idf: Floats = np.log((self.passages + 1) / np.maximum(self.df, 1))
        self._average = max(sum(selection.length for selection in selections), 1) / self.passages

    def scores(self, m: Matches) -> Floats:
        """Of every passage in the partition."""
        parts = _saturate(m.tf, m.part.length[m.passage], self._average) * self.idf.repeat(m.df)
        return np.bincount(m.passage, parts, len(m.part.ids)).astype(np.float64, copy=False)

    def session_scores(self) -> list[Floats]:
        """Of every thread of turns, taken as one document, in each partition."""
        live = [
            (m.selection.readable[m.part.thread_shelf] & (m.part.thread_length > 0)).nonzero()[0]
            for m in self.matches
        ]
        sessions = sum(map(len, live))
        scores = [np.zeros(len(m.part.threads)) for m in self.matches]
        if not sessions:
            return scores
        lengths = [m.part.thread_length[threads] for m, threads in zip(self.matches, live, strict=True)]
        average = sum(int(length.sum()) for length in lengths) / sessions
        counts = [self._counts(m)[:, threads] for m, threads in zip(self.matches, live, strict=True)]
        df = sum((tf > 0).sum(axis=1) for tf in counts)
        idf = np.log((sessions + 1) / np.maximum(df, 1))[:, None]
        for out, threads, tf, length in zip(scores, live, counts, lengths, strict=True):
            out[threads] = (_saturate(tf, length, average) * idf).sum(axis=0)
        return scores

    def _counts(self, m: Matches) -> Ints:
        shape = (len(self.terms), len(m.part.threads))
        return np.bincount(m.term * shape[1] + m.part.thread[m.passage], m.tf, shape[0] * shape[1]).reshape(
            shape
        )
