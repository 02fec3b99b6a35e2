"""Which of a person's turns are read for statements. The bounds keep a first call short in a large store."""

import numpy as np

from .arrays import Ints
from .partition import Partition
from .segment import MARKS_SHIFT
from .selection import Selection

# The newest turns are read, and as many again of the older ones: those richest in words such as "always".
MOST_TURNS = 2500
_MOST_TERMS = 40_000
# The finder reads no further into a turn than about this.
_TERMS_OF_A_LONG_TURN = 300


def chosen(selection: Selection) -> Ints:
    """Their heads. Only what the selection keeps counts towards a bound."""
    part, (heads, _) = selection.part, selection.choose_all()
    latest = _best(part, heads, part.occurred.take(heads))
    if len(latest) == len(heads):
        return heads
    marks = part.traits.take(heads).astype(np.int64) >> MARKS_SHIFT
    marks[heads.searchsorted(latest)] = 0
    older, marks = heads.compress(marks), marks.compress(marks)
    return np.sort(np.concatenate([latest, _best(part, older, (marks << 16) // (part.length[older] + 4))]))


def _best(part: Partition, heads: Ints, merit: Ints) -> Ints:
    """Of equals, the one that was stored later."""
    if len(heads) > MOST_TURNS:
        among = merit >= np.partition(merit, -MOST_TURNS)[-MOST_TURNS]
        heads, merit = heads[among], merit[among]
    heads = heads[np.lexsort((part.position[heads], merit))[::-1][:MOST_TURNS]]
    long = part.passages[heads] > 1
    return heads[np.where(long, _TERMS_OF_A_LONG_TURN, part.length[heads]).cumsum() <= _MOST_TERMS]
