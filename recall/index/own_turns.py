"""Which of a person's turns are read for statements. The bounds keep a first call short in a large store."""

from collections.abc import Callable

import numpy as np

from ...common.batches import chunks
from ...model import work
from ...model.filter import Filter
from ...model.memory import TURN_LAYER, USER_ROLE, Memory
from ..statements import said
from .arrays import Ints
from .partition import Partition
from .segment import ASSISTANT, MARKS_SHIFT
from .selection import Selection

# The newest turns are read, and as many again of the older ones: those richest in words such as "always".
MOST_TURNS = 2500
_MOST_TERMS = 40_000
# The finder reads no further into a turn than about this.
_TERMS_OF_A_LONG_TURN = 300
_LOOK_BACK = 8
USER_TURNS = Filter(layers=frozenset({TURN_LAYER}), roles=frozenset({USER_ROLE}), not_yet_effective=False)


def read(part: Partition, heads: Ints, fetch: Callable[[list[str]], dict[str, Memory]]) -> Ints:
    """Runs the finder on those that it has not seen, and returns those that have a statement."""
    findings = part.findings
    with findings.lock:
        unread = findings.unread(heads)
    # The lock is let go in between, so that a caller shares the work with a job and does not wait it out.
    for some in chunks(unread, 50):
        with findings.lock:
            some = findings.unread(np.array(some))
            memories = fetch(list(map(part.id_of, some)))
            for head in work.checked(some):
                if memory := memories.get(part.id_of(head)):
                    findings.put(head, said.in_turn(memory, persons_turn_before(part, head)))
    return findings.stating(heads)


def persons_turn_before(part: Partition, head: int) -> str:
    for _ in range(_LOOK_BACK):
        head = part.before.item(head)
        if not part.traits.item(head) & ASSISTANT:
            return part.id_of(head)
    return ""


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
