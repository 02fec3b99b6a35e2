"""Scrub: expired memories, and turns past their retention."""

from collections.abc import Collection, Iterator

from ...model.memory import DAY, TURN_LAYER, Memory
from ...model.plan import Edit, Step
from ...recall.index import listing
from ..rpc import preferences
from .running import Outcome
from .scope import Scope

_TURNS = frozenset({TURN_LAYER})


def plan(scope: Scope, outcome: Outcome, only: Collection[str] = ()) -> Iterator[Step]:
    counted = list(scope.tally(shown=False, expired=True, superseded=True))
    outcome.examined = sum(count for _, count, _ in counted)
    actors = {label.actor for label, _, _ in counted if label.layer == TURN_LAYER}
    days = {actor: preferences.effective(scope.call, actor).turn_days for actor in actors}
    cutoffs = {actor: scope.at - count * DAY for actor, count in days.items() if count}
    for where in scope.sessions:
        selections = scope.select(where, expired=True, superseded=True)
        ids = set(listing.expired(selections, scope.at))
        for cutoff in set(cutoffs.values()):
            owners = frozenset(actor for actor in cutoffs if cutoffs[actor] == cutoff)
            ids.update(scope.ids(where, layers=_TURNS, actors=owners, until=cutoff))
        for memory in scope.read(where.session, sorted(ids.intersection(only) if only else ids)):
            if _due(memory, scope.at, cutoffs.get(memory.actor)):
                yield Step(where.session, [Edit(before=memory)])


def _due(memory: Memory, at: int, cutoff: int | None) -> bool:
    """The index found it, but it may have changed since."""
    expired = memory.valid_until is not None and memory.valid_until <= at
    old = memory.layer == TURN_LAYER and cutoff is not None and memory.occurred_at < cutoff
    return (expired or old) and not memory.protected
