"""The signals that order a search, and their weights."""

from typing import NamedTuple

import numpy as np

from ...model.memory import DAY
from ..index.arrays import Floats, Ints, Mask
from ..index.partition import Partition
from ..index.segment import ASKS, ASSISTANT, DATED, FIRST_PERSON, RETOLD, TURN
from .closeness import Closeness
from .query import Query
from .sums import Scores

# A score is the sum of weight times signal. Signals run from 0 to 1, but `importance` from -0.5.
WEIGHTS = {
    "words": 0.85,  # BM25, as a share of the best
    "all_words": 0.9,  # the query is a few words, and it has them all
    "meaning": 0.9,  # closeness of embeddings, as a share of the best
    "neighbours": 0.8,  # `words` of the two turns on either side
    "neighbours_meaning": 0.35,  # their `meaning`
    "reply": 0.35,  # `words` of a question just before it
    "answered": 0.3,  # `words` of the assistant's answer just after it
    "session": 0.6,  # BM25 of its whole session, as a share of the best
    "opening": 0.2,  # it opens its session, where people give their news
    "note": 2.4,  # a note has no turns around it, so its own match stands in for the six above
    "author": 0.75,  # the query names its author
    "assistant": -0.6,  # people mostly look for what a person said
    "first_person": 0.15,  # the speaker tells of themselves
    "date": 1.2,  # it occurred at or near a date in the query
    "when": 0.3,  # the query asks when, and it names a time
    "latest": 5.5,  # the query asks what holds now, and it is the newest on that subject
    "no_answer": -1.5,  # in Route, it only asks what the prompt asks, or says nothing
    "length": 0.3,  # it says more than a word or two
    "importance": 0.4,
}
_WEIGHTS = np.array(list(WEIGHTS.values()))[:, None]
# Two before, one before, one after, two after. Two before is usually the same speaker.
_NEIGHBOUR_SHARES = np.array([0.38, 0.19, 0.24, 0.19])[:, None]
# Of `note`, for a compiled summary or profile: it must not crowd out the turns and facts that it retells.
_RETOLD_SHARE = 0.15
# Closeness in meaning: enough to be a candidate, and enough to count in full.
RELATED = 0.2
CLOSE = 0.4
_FULL_LENGTH = 40
_LENGTH = np.log1p(np.arange(_FULL_LENGTH + 1)) / np.log1p(_FULL_LENGTH)


class Evidence(NamedTuple):
    """How one partition matches a query: by memory (at its head), and `session` by thread."""

    words: Scores
    best_words: float
    session: Scores
    best_session: float
    meaning: Closeness | None
    best_meaning: float
    # None unless the query asks what holds now.
    latest: Scores | None


def around(part: Partition, heads: Ints) -> Ints:
    """The neighbours of each memory, in the order of their shares. 0 is none."""
    before, after = part.before[heads], part.after[heads]
    return np.array((part.before[before], before, after, part.after[after]), np.int64)


def nearness(occurred: Ints, spans: list[tuple[int, int]]) -> Floats:
    """1 within a span. It fades more slowly afterwards, since people tell of things after the event."""
    starts, ends = np.array(spans).T[:, :, None]
    days = np.maximum((starts - occurred) / DAY, (occurred - ends) / (4 * DAY)).min(axis=0)
    near: Floats = np.where(days <= 0, 1, 0.9 / (1 + days * days))
    return near


def signals(
    part: Partition, heads: Ints, query: Query, evidence: Evidence, coverage: Floats, no_answer: Mask | None
) -> Floats:
    """What each signal adds to each memory's score: one row for each of WEIGHTS."""
    neighbours = around(part, heads)
    words = evidence.words.of(heads) / evidence.best_words
    beside = evidence.words.of(neighbours) / evidence.best_words
    traits, beside_traits = part.traits[heads], part.traits[neighbours[1:3]]
    turn = traits & TURN > 0
    named = [code for term in query.terms for code in part.catalog.authors.get(term, ())]
    speakers = np.zeros(len(part.catalog.speakers), np.bool_)
    speakers[named] = True
    close = np.zeros((5, 1))
    if evidence.meaning:
        close = evidence.meaning.of(np.vstack((heads, neighbours))) / evidence.best_meaning
    meaning = close[0]
    values = {
        "words": words,
        "all_words": np.square(np.square(coverage)),
        "meaning": meaning,
        "neighbours": (beside * _NEIGHBOUR_SHARES).sum(axis=0),
        "neighbours_meaning": (close[1:] * _NEIGHBOUR_SHARES).sum(axis=0),
        "reply": beside[1] * (beside_traits[0] & ASKS > 0),
        "answered": beside[2] * (beside_traits[1] & ASSISTANT > 0),
        "session": evidence.session.of(part.thread[heads]) / evidence.best_session,
        "opening": turn & (neighbours[1] == 0),
        "note": np.maximum(words, meaning) * np.where(traits & RETOLD, _RETOLD_SHARE, ~turn),
        "author": speakers[part.speaker[heads]] if named else 0,
        "assistant": 0 if query.asks_assistant else (traits & ASSISTANT > 0) * (0.6 + 0.4 * words),
        "first_person": traits & (FIRST_PERSON | TURN) != TURN,
        "date": nearness(part.occurred[heads], query.spans) if query.spans else 0,
        "when": traits & DATED > 0 if query.asks_when else 0,
        # It makes up for the words that the newest lacks, which count for more in a note.
        "latest": 0
        if evidence.latest is None
        else evidence.latest.of(heads) * (1 - 0.8 * words) * np.where(turn, 0.7, 1),
        "no_answer": 0 if no_answer is None else no_answer,
        "length": _LENGTH.take(part.length[heads], mode="clip"),
        "importance": part.importance[heads] / 1e6 - 0.5,
    }
    table = np.empty((len(WEIGHTS), len(heads)))
    for row, name in enumerate(WEIGHTS):
        table[row] = values[name]
    table *= _WEIGHTS
    return table
