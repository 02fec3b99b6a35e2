"""A search: gather candidates from each partition, score them, and merge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..index.partition import ASKS, CHATTER, TURN, Floats, Ints, Mask
from ..index.selection import Selection
from . import latest, ranking, widening
from .coverage import by_chance, coverage, shares
from .lexical import Lexical, Matches
from .query import Query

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
    best_session = max(float(scores.max()) for scores in sessions) or 1
    best_closeness = max(source.best_closeness for source in sources)
    evidence = [
        ranking.Evidence(s.words, best_words, scores / best_session, s.meaning(best_closeness), new)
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
        self.words = self._by_memory(self._by_passage)
        # A memory is in this pool once for each term that it matches.
        heads = part.head.take(matches.passage) if part.split else matches.passage
        words = self.words.take(heads)
        self.best_words, self.expired = float(words.max(initial=0)), 0
        if not selection.keeps_all_readable:
            heads, self.expired = selection.choose(heads)
            words = self.words.take(heads)
        self._pools = [(heads, words)]
        self._closeness: Floats | None = None
        self.best_closeness = 0.0
        if query.meaning and part.vectors is not None:
            self._close_by_passage = (
                query.meaning.closeness(part.vectors, len(part.ids)) * selection.readable[part.category]
            )
            self._closeness = self._by_memory(self._close_by_passage)
            self.best_closeness = float(self._closeness.max())
            heads, _ = selection.choose((self._closeness >= ranking.RELATED).nonzero()[0])
            self._pools.append((heads, self._closeness[heads]))
        if query.spans:
            within = np.zeros(len(part.ids), np.bool_)
            for start, end in query.spans:
                within |= (part.occurred >= start) & (part.occurred < end)
            heads, _ = selection.choose(np.flatnonzero(within & (part.head == np.arange(len(within)))))
            # Among those that match no word, the latest come first.
            self._pools.append((heads, self.words[heads] + part.occurred[heads] * 1e-20))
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

    def _by_memory(self, by_passage: Floats) -> Floats:
        """A memory scores as its best passage."""
        if not self._part.split:
            return by_passage
        scores, later = by_passage.copy(), self._part.later
        np.maximum.at(scores, self._part.head.take(later), by_passage.take(later))
        scores[later] = 0
        return scores

    def meaning(self, best: float) -> Floats | None:
        # The best counts in full only if it is close indeed.
        return None if self._closeness is None else self._closeness / max(best, ranking.CLOSE)

    def next(self, seeds: int, count: int, evidence: ranking.Evidence, explain: bool) -> list[Found]:
        """The best `count` among the top `seeds` and their neighbours, less those scored before."""
        if self.exhausted:
            return []
        part = self._part
        self.exhausted = all(len(heads) <= seeds for heads, _ in self._pools)
        heads = self._seeds(seeds)
        heads = np.sort(np.concatenate((heads, ranking.around(part, heads).ravel())))
        scored, _ = self._selection.choose(heads[np.append(True, heads[1:] != heads[:-1])])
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
        passages = [self._best_passage(head) for head in heads.tolist()] if part.split else heads.tolist()
        covers = [0.0] * len(best)
        if self._worth is not None:
            covers = coverage(
                self._lexical, self._matches, self._query, heads, np.array(passages, np.int64), self._worth
            ).tolist()
        return [
            Found(
                scores.item(n),
                part.occurred.item(head),
                part.position.item(head),
                part.ids[head],
                passage - head,
                {k: v for k, v in zip(ranking.WEIGHTS, table[:, n].tolist(), strict=True) if v}
                if explain
                else {},
                covered,
                0.0
                if self._closeness is None
                else self._closeness.item(head) / by_chance(self._lexical.passages),
            )
            for n, head, passage, covered in zip(best.tolist(), heads.tolist(), passages, covers, strict=True)
        ]

    def _best_passage(self, head: int) -> int:
        scores = self._by_passage if self.words[head] or self._closeness is None else self._close_by_passage
        return head + int(scores[self._part.passages(head)].argmax())

    def _own_coverage(self, heads: Ints) -> Floats:
        m, idf = self._matches, self._lexical.idf
        if not self._query.keywords:
            return np.zeros(len(heads))
        if self._part.split:
            covered = self._by_memory(m.total(idf))[heads]
        else:
            covered = sum(m.holds(heads) * idf[:, None], np.zeros(len(heads)))
        return covered / (float(idf.sum()) or 1)
