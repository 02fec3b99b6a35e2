"""Which of a person's turns are read for statements. The bounds keep a first call short in a large store."""

from collections.abc import Sequence

import numpy as np

from ..statements import chinese, english
from ..text import analysis
from .partition import TF_BITS, Ints, Partition
from .selection import Selection

# The newest turns are read, and as many again of the older ones that have a word such as "always".
MOST_TURNS = 5000
_MOST_TERMS = 100_000
# The finder reads no further into a turn than about this.
_TERMS_OF_A_TURN = 500
_MARKS = frozenset(analysis.content_terms(english.MARKS)) | frozenset(chinese.MARKS.split())


def chosen(selections: Sequence[Selection]) -> list[Ints]:
    """The heads in each partition. Only what the selection keeps counts towards a bound."""
    return [_of(selection) for selection in selections]


def _of(selection: Selection) -> Ints:
    part, (heads, _) = selection.part, selection.choose_all()
    latest = _newest(part, heads)
    if len(latest) == len(heads):
        return heads
    marked = np.zeros(len(part.ids), bool)
    for term in _MARKS:
        marked[part.head[np.frombuffer(bytes(part.postings.get(term, b"")), np.int64) >> TF_BITS]] = True
    marked[latest] = False
    return np.sort(np.concatenate([latest, _newest(part, heads[marked[heads]])]))


def _newest(part: Partition, heads: Ints) -> Ints:
    if len(heads) > MOST_TURNS:
        at = part.occurred[heads]
        heads = heads[at >= np.partition(at, -MOST_TURNS)[-MOST_TURNS]]
    heads = heads[np.lexsort((part.position[heads], part.occurred[heads]))[::-1][:MOST_TURNS]]
    # A turn with a second passage is a long one.
    long = part.head.take(heads + 1, mode="wrap") == heads
    return heads[np.where(long, _TERMS_OF_A_TURN, part.length[heads]).cumsum() <= _MOST_TERMS]
