"""How much of a prompt a memory covers. Unlike a score, it means the same from one prompt to the next."""

import math

import numpy as np

from ..index.partition import Floats, Ints
from ..text import analysis
from . import ranking
from .lexical import Lexical, Matches
from .query import Query

# In a small store a word can be in every memory and still be telling.
_IMAGINED_PASSAGES = 1000
# From this size on, a word that no memory has is good evidence of another subject.
_LARGE_STORE = 300
# A prompt with more rare words than this is about several things, and needs less of it covered.
_ONE_SUBJECT = 3
_IN_A_NEIGHBOUR = 0.5


def by_chance(passages: int) -> float:
    """The closeness in meaning that an unrelated prompt seldom reaches with any of this many passages."""
    return 0.25 + 0.035 * math.log(min(passages, 3000))


def coverage(lexical: Lexical, matches: Matches, query: Query, heads: Ints, passages: Ints) -> Floats:
    """From 0 to 1 for each memory, by its best passage, its author, its date and the turns around it."""
    part = matches.part
    held = matches.holds(np.vstack((passages, ranking.around(part, heads))))
    covered = np.maximum(held[:, 0], _IN_A_NEIGHBOUR * held[:, 1:].any(axis=1))
    dated = ranking.nearness(part.occurred[heads], query.spans) if query.spans else 0
    rarest = np.log(lexical.passages + _IMAGINED_PASSAGES)
    weights = rarest - np.log(np.maximum(lexical.df, 1))
    for n, term in enumerate(lexical.terms):
        if term in query.date_terms:
            covered[n] = np.maximum(covered[n], dated)
        if term in part.authors:
            covered[n] = np.maximum(covered[n], np.isin(part.speaker[heads], part.authors[term]))
        if analysis.unspaced(term):
            # A word is two characters and their pair. A pair that no memory has mostly spans two words.
            weights[n] *= 0 if len(term) > 1 and not lexical.df[n] else 1 / 3
        elif not lexical.df[n]:
            weights[n] *= 1 + 0.5 * min(lexical.passages / _LARGE_STORE, 1)
    whole = float(weights.sum()) or 1
    whole = min(whole, np.sqrt(whole * _ONE_SUBJECT * rarest))
    share: Floats = np.minimum((covered * weights[:, None]).sum(axis=0) / whole, 1)
    return share
