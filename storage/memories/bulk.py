"""Storing a backfilled session without holding up other callers."""

from collections.abc import Iterator, Sequence

from ...common.batches import chunks
from ...model import work
from ...model.memory import TURN_LAYER, Memory, Owner
from .changes import Changes

_SEALED_AT_ONCE = 64
_SHORT_CHARACTERS = 4096


def is_quick(changes: Changes, turns: Sequence[Memory]) -> bool:
    """Whether these are a few short turns of a new session, so that nothing stored has to be opened."""
    who = changes.caller.principal
    return (
        len(turns) <= _SEALED_AT_ONCE
        and all(turn.layer == TURN_LAYER and len(turn.text) <= _SHORT_CHARACTERS for turn in turns)
        and not changes.key_of_owner(Owner(who.actor, who.session))
    )


def parts(memories: Sequence[Memory]) -> Iterator[Sequence[Memory]]:
    """Each takes about a millisecond to seal."""
    for part in chunks(memories, _SEALED_AT_ONCE):
        large = sum(len(memory.text) for memory in part) > _SEALED_AT_ONCE * _SHORT_CHARACTERS
        yield from work.checked(chunks(part, 1) if large else [part])
