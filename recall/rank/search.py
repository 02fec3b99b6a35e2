"""A search: gather candidates from each partition, score them, and merge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..index.arrays import Floats, Ints, Mask, distinct
from ..index.segment import ASKS, CHATTER, TURN
from ..index.selection import Selection
from . import latest, ranking, widening
from .closeness import Closeness
from .coverage import by_chance, coverage, shares
from .lexical import Lexical, Matches
from .query import Query
from .sums import Cells, Scores

# The best this many by words, by meaning and by date are scored in full, with their neighbours.
SEEDS = 128
_COSTLY_POSTINGS = 8000
_ASKED_AGAIN = 0.6


class Found(NamedTuple):
    # In sorting order: recency breaks a tie.
    score: float
    occurred_at: int
    position: int
    id: str
    # Which of the memory's passages matched best.
    passage: int
    signals: dict[str, float]
    # The share of the query that it and the turns around it cover. Only for `judge=True`.
    coverage: float
    # Its closeness in meaning, as a multiple of what chance would give in a store of this size.
    closeness: float


class Results(NamedTuple):
    found: list[Found]
    expired: int
    # The terms that were searched by, with any that stood in for them.
    terms: list[str]
    # What each adds to a coverage. Only for `judge=True`.
    shares: dict[str, float]


def search(
    selections: Sequence[Selection], query: Query, count: int, explain: bool = False, judge: bool = False
) -> Results:
    """The best `count`. A larger `count` gives the same ones first, so pages never overlap."""
    selections = [selection for selection in selections if selection.passages]
    if not selections:
        return Results([], 0, query.terms, {})
    lexical = widening.match(selections, query, cautious=judge)
    worth = shares(lexical, query) if judge else None
    sources = [_Source(lexical, matches, query, worth) for matches in lexical.matches]
    newest = latest.signal(lexical) if query.asks_now else [None] * len(sources)
    sessions = lexical.session_scores()
    best_words = max(source.best_words for source in sources) or 1
    best_session = max(float(scores.by_slot.max()) for scores in sessions) or 1
    # The best counts in full only if it is close indeed.
    best_closeness = max(ranking.CLOSE, *(source.best_closeness for source in sources))
    evidence = [
        ranking.Evidence(s.words, best_words, scores, best_session, s.closeness, best_closeness, new)
        for s, scores, new in zip(sources, sessions, newest, strict=True)
    ]
    found: list[Found] = []
    # A query that was cheap to match can afford more.
    seeds = min(max(SEEDS * _COSTLY_POSTINGS // max(int(lexical.df.sum()), 1), SEEDS), 8 * SEEDS)
    while len(found) < count and not all(source.exhausted for source in sources):
        wanted = count - len(found)
        more = (s.next(seeds, wanted, e, explain) for s, e in zip(sources, evidence, strict=True))
        found += sorted((one for some in more for one in some), reverse=True)[:wanted]
        seeds *= 8
    terms = [*query.terms, *(other for others in lexical.others.values() for other in others)]
    by_term = {} if worth is None else dict(zip(lexical.terms, worth.tolist(), strict=True))
    return Results(found, sum(source.expired for source in sources), terms, by_term)


def _best(heads: Ints, scores: Floats, count: int) -> Ints:
    """The `count` highest, and all that tie with them."""
    return heads if len(heads) <= count else heads[scores >= np.partition(scores, -count)[-count]]


class _Source:
    """One partition's part in a search."""

    def __init__(self, lexical: Lexical, matches: Matches, query: Query, worth: Floats | None) -> None:
        self._worth = worth
        self._lexical = lexical
        self._matches = matches
        self._query = query
        self._part = part = matches.part
        self._selection = selection = matches.selection
        self._by_passage = lexical.scores(matches)
        # A memory is in this pool once for each term that it matches.
        self._heads = heads = part.heads_of(matches.passage)
        self.words = self._by_memory(self._by_passage)
        words = self.words.each()
        self.best_words, self.expired = float(words.max(initial=0)), 0
        if not selection.keeps_all_readable:
            kept, self.expired = selection.choose(heads)
            heads, words = (heads, words) if kept is heads else (kept, self.words.of(kept))
        self._pools = [(heads, words)]
        self.closeness: Closeness | None = None
        self.best_closeness = 0.0
        if query.meaning and part.vectors and part.vectors.dimensions == len(query.meaning.vector):
            self.closeness = near = Closeness(selection, part.vectors, query.meaning)
            self.best_closeness, related = float(near.scores.max(initial=0)), near.scores >= ranking.RELATED
            self._pools.append((near.heads[related], near.scores[related]))
        if query.spans:
            heads, _ = selection.choose(part.occurred_within(query.spans))
            # Among those that match no word, the latest come first.
            self._pools.append((heads, self.words.of(heads) + part.occurred[heads] * 1e-20))
        self._scored: Ints | None = None
        self.exhausted = not any(len(heads) for heads, _ in self._pools)

    def _seeds(self, count: int) -> Ints:
        best = [_best(heads, scores, count) for heads, scores in self._pools]
        traits = self._part.traits
        if self._worth is not None and 2 * np.count_nonzero(traits[best[0]] & ASKS) > count:
            # However often a question was asked, its answer is among Route's candidates.
            heads, words = self._pools[0]
            telling = traits[heads] & ASKS == 0
            best.append(_best(heads[telling], words[telling], count))
        return np.concatenate(best)

    def _no_answer(self, heads: Ints) -> Mask:
        """The turns that say nothing, or that ask something in hardly any words but the query's."""
        traits, needed = self._part.traits[heads], _ASKED_AGAIN * self._part.length[heads]
        again: Mask = (traits & (ASKS | TURN) == ASKS | TURN) & (needed <= len(self._lexical.terms))
        if again.any():
            again[again] = self._matches.holds(heads[again]).sum(axis=0) >= needed[again]
        return again | (traits & CHATTER > 0)

    def _by_memory(self, by_passage: Scores) -> Scores:
        """A memory scores as its best passage."""
        if not self._part.split:
            return by_passage
        return Cells(self._heads, self._part.size).highest(by_passage.each())

    def next(self, seeds: int, count: int, evidence: ranking.Evidence, explain: bool) -> list[Found]:
        """The best `count` among the top `seeds` and their neighbours, less those scored before."""
        if self.exhausted:
            return []
        part = self._part
        self.exhausted = all(len(heads) <= seeds for heads, _ in self._pools)
        heads = distinct(self._seeds(seeds))
        scored, _ = self._selection.choose(
            distinct(np.concatenate((heads, ranking.around(part, heads).ravel())))
        )
        heads = scored if self._scored is None else np.setdiff1d(scored, self._scored, assume_unique=True)
        self._scored = scored
        no_answer = None if self._worth is None else self._no_answer(heads)
        table = ranking.signals(part, heads, self._query, evidence, self._own_coverage(heads), no_answer)
        scores = table.sum(axis=0)
        best = _best(np.arange(len(heads)), scores, count)
        best = best[
            np.lexsort((part.position[heads[best]], part.occurred[heads[best]], scores[best]))[-count:]
        ]
        heads = heads[best]
        passages = heads.copy()
        for number in (part.passages[heads] > 1).nonzero()[0].tolist() if part.split else ():
            passages[number] = self._best_passage(heads.item(number))
        covers = [0.0] * len(best)
        if self._worth is not None:
            covers = coverage(
                self._lexical, self._matches, self._query, heads, passages, self._worth
            ).tolist()
        close = np.zeros(len(best)) if self.closeness is None else self.closeness.of(heads)
        signals = (
            [dict(zip(ranking.WEIGHTS, column, strict=True)) for column in table[:, best].T.tolist()]
            if explain
            else [{}] * len(best)
        )
        fields = (
            scores[best].tolist(),
            part.occurred[heads].tolist(),
            part.position[heads].tolist(),
            part.ids_of(heads, hint=self._worth is not None),
            (passages - heads).tolist(),
            [{name: value for name, value in one.items() if value} for one in signals],
            covers,
            (close / by_chance(self._lexical.passages)).tolist(),
        )
        return list(map(Found._make, zip(*fields, strict=True)))

    def _best_passage(self, head: int) -> int:
        passages = np.arange(head, head + self._part.passages.item(head))
        scores = self._by_passage.of(passages)
        if self.closeness and not scores.any():
            scores = self.closeness.of_passages(passages)
        return head + int(scores.argmax())

    def _own_coverage(self, heads: Ints) -> Floats:
        m, idf = self._matches, self._lexical.idf
        if not self._query.keywords:
            return np.zeros(len(heads))
        if self._part.split:
            covered = self._by_memory(m.total(idf)).of(heads)
        else:
            covered = sum(m.holds(heads) * idf[:, None], np.zeros(len(heads)))
        return covered / (float(idf.sum()) or 1)
