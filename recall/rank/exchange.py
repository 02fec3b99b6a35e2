"""The turns that belong with a turn: the reply that answered it, and what corrected it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..index.own_turns import persons_turn_before
from ..index.partition import Partition
from ..index.segment import ASKS, ASSISTANT, CHATTER, CORRECTS
from ..index.selection import Selection

_LOOK_AHEAD = 8


class Exchange(NamedTuple):
    # Ids, the earliest first.
    corrections: list[str]
    replies: list[str]


def following(selections: Sequence[Selection], id: str) -> Exchange:
    """Turns of one thread have one label, so a caller who reads this one reads those."""
    for selection in _likeliest_first(selections, id):
        part = selection.part
        if head := part.head_of(id):
            corrections, replies = _corrections(part, head), _reply(part, head)
            if not (corrections or replies):
                break
            kept = selection.choose(np.array(corrections + replies, np.int64))[0].tolist()
            return Exchange(*([part.id_of(n) for n in some if n in kept] for some in (corrections, replies)))
    return Exchange([], [])


def preceding(selections: Sequence[Selection], id: str) -> str:
    """The id of the latest turn before it that is not the assistant's."""
    for selection in _likeliest_first(selections, id):
        if head := selection.part.head_of(id):
            return persons_turn_before(selection.part, head)
    return ""


def _likeliest_first(selections: Sequence[Selection], id: str) -> list[Selection]:
    return sorted(selections, key=lambda selection: id not in selection.part.hints)


def _after(part: Partition, head: int) -> Iterator[int]:
    for _ in range(_LOOK_AHEAD):
        if not (head := part.after.item(head)):
            return
        yield head


def _corrections(part: Partition, head: int) -> list[int]:
    """The person's next turns, for as long as each is a correction."""
    found = []
    by_assistant = part.traits.item(head) & ASSISTANT
    for turn in _after(part, head):
        traits = part.traits.item(turn)
        if traits & ASSISTANT or not (by_assistant or part.speaker[turn] == part.speaker[head]):
            continue
        if not traits & CORRECTS:
            break
        found.append(turn)
    return found


def _reply(part: Partition, head: int) -> list[int]:
    """The next turn that says something, if it answers a question or is the assistant's response."""
    own = part.traits.item(head)
    for turn in _after(part, head):
        traits = part.traits.item(turn)
        if not traits & CHATTER:
            answers = own & ASKS or traits & ASSISTANT
            return [turn] if answers and part.speaker[turn] != part.speaker[head] else []
    return []
