"""For a query that asks what holds now: which of the memories on its subject is the newest."""

import numpy as np

from ..index.arrays import Floats, Ints, Mask, distinct
from ..index.segment import ASKS, ASSISTANT
from ..text import cues
from .lexical import Lexical, Matches
from .sums import Cells, Scores

# A memory is on the subject if it has this share of the query's words that the best one has.
_ON_SUBJECT = 0.6
# It needs fewer if it tells of a change: "we moved the API to 9090" need not say "listens".
_WITH_A_CHANGE = 1.5
_FADING = 0.3


def signal(lexical: Lexical) -> list[Scores]:
    """For each partition, by memory: 1 for the newest on the subject, and less for each before it."""
    framing = cues.framing(lexical.terms)
    counted = np.array([term not in framing for term in lexical.terms], np.float64)
    telling = [_telling(matches, counted) for matches in lexical.matches]
    enough = _ON_SUBJECT * max(float(words.max(initial=0)) for _, words, _ in telling)
    heads = [some[words * np.where(changed, _WITH_A_CHANGE, 1) >= enough] for some, words, changed in telling]
    times = [matches.part.occurred[some] for matches, some in zip(lexical.matches, heads, strict=True)]
    moments = distinct(np.concatenate(times))
    ages = [np.minimum(len(moments) - 1 - moments.searchsorted(at), 30) for at in times]
    return [
        Cells(some, matches.part.size).highest(_FADING**age * (len(moments) > 1))
        for matches, some, age in zip(lexical.matches, heads, ages, strict=True)
    ]


def _telling(matches: Matches, counted: Floats) -> tuple[Ints, Floats, Mask]:
    """The matches that state something: how many of the words each has, and whether it tells of a change."""
    part = matches.part
    words = matches.total(counted)
    passages, _ = words.nonzero()
    passages = passages[part.traits[passages] & (ASKS | ASSISTANT) == 0]
    passages = passages[
        np.isin(part.heads_of(passages), matches.selection.choose(part.heads_of(passages))[0])
    ]
    changed = Matches(matches.selection, [""], {"": sorted(cues.CHANGES)}).holds(passages)[0]
    return part.heads_of(passages), words.of(passages), changed
