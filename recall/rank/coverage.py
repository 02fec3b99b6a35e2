"""How much of a prompt a memory covers. Unlike a score, it means the same from one prompt to the next."""

import math

import numpy as np

from ..index.arrays import Floats, Ints
from ..index.partition import Partition
from ..index.segment import ASSISTANT
from ..text import analysis, cues
from . import ranking
from .lexical import Lexical, Matches
from .query import Query

# In a small store a word can be in every memory and still be telling.
_IMAGINED_PASSAGES = 1000
# From this size on, a word that no memory has is good evidence of another subject.
_LARGE_STORE = 300
# A prompt with more rare words than this is about several things, and needs less of it covered.
_ONE_SUBJECT = 3
_EASING = 0.5
# What a word counts for in a turn nearby: between people, in one exchange with an assistant, and in the next.
_NEARBY, _SAME_EXCHANGE, _OTHER_EXCHANGE = 0.5, 0.35, 0.15
_FRAMING, _EVERYDAY = 0.1, 0.4


def by_chance(passages: int) -> float:
    """The closeness in meaning that an unrelated prompt seldom reaches with any of this many passages."""
    return 0.25 + 0.035 * math.log(min(passages, 3000))


def shares(lexical: Lexical, query: Query) -> Floats:
    """What each term adds to the coverage of a memory that has it."""
    rarest = math.log(lexical.passages + _IMAGINED_PASSAGES)
    unknown = 1 + 0.5 * min(lexical.passages / _LARGE_STORE, 1)
    framing = cues.framing(lexical.terms)
    weights = rarest - np.log(np.maximum(lexical.df, 1))
    for n, (term, df) in enumerate(zip(lexical.terms, lexical.df.tolist(), strict=True)):
        if term in framing or (query.foreign and term in cues.FOREIGN):
            weights[n] *= _FRAMING / 3 if analysis.unspaced(term) else _FRAMING
        elif analysis.unspaced(term):
            # A word is two characters and their pair. A pair that no memory has mostly spans two words.
            weights[n] *= 0 if len(term) > 1 and not df else 1 / 3
        elif term in cues.EVERYDAY or len(term) == 1 or (len(term) == 2 and term.isdigit()):
            weights[n] *= _EVERYDAY
        elif not df:
            weights[n] *= unknown
    # The terms that a very long query was not searched by are part of it all the same.
    whole = float(weights.sum()) + max(len(query.terms) - len(lexical.terms), 0) * rarest or 1
    found: Floats = weights / (whole * min(_ONE_SUBJECT * rarest / whole, 1) ** _EASING)
    return found


def coverage(
    lexical: Lexical, matches: Matches, query: Query, heads: Ints, passages: Ints, worth: Floats
) -> Floats:
    """From 0 to 1 for each memory, by its best passage, its author, its date and the turns around it."""
    part = matches.part
    around = ranking.around(part, heads)
    held = matches.holds(np.vstack((passages, around)))
    covered = np.maximum(held[:, 0], (held[:, 1:] * _nearby(part, heads, around)).max(axis=1))
    dated = ranking.nearness(part.occurred[heads], query.spans) if query.spans else 0
    for n, term in enumerate(lexical.terms):
        if term in query.date_terms:
            covered[n] = np.maximum(covered[n], dated)
        if term in part.catalog.authors:
            covered[n] = np.maximum(covered[n], np.isin(part.speaker[heads], part.catalog.authors[term]))
    share: Floats = np.minimum((covered * (worth * lexical.trust)[:, None]).sum(axis=0), 1)
    return share


def _nearby(part: Partition, heads: Ints, around: Ints) -> Floats:
    """People stay on a subject for some turns. With an assistant, each request may be on a new one."""
    assistant, beside = part.traits[heads] & ASSISTANT > 0, part.traits[around] & ASSISTANT > 0
    counts = np.full(around.shape, _OTHER_EXCHANGE)
    counts[1, assistant] = counts[2, beside[2]] = _SAME_EXCHANGE
    return np.where(assistant | beside.any(axis=0), counts, _NEARBY)
