"""Threads with turns that wait to be compiled. A thread is a session's turns of one level and space."""

from typing import Any, NamedTuple

from ....auth import decisions
from ....model import work
from ....model.memory import TURN_LAYER, Label, Progress, Sensitivity
from ....recall.index import listing
from ..scope import Scope

_CONDITIONS: dict[str, Any] = {
    "layers": frozenset({TURN_LAYER}),
    "sensitivities": frozenset(Sensitivity) - {Sensitivity.SECRET},
}


class Thread(NamedTuple):
    label: Label
    reached: Progress
    # The ids of the turns that wait, in the order they were stored.
    waiting: list[str]
    turns: int
    latest: int
    for_model: bool


def pending(scope: Scope) -> list[Thread]:
    """The caller's own, in sessions that it could open. Oldest first, so that later facts replace earlier."""
    who, services = scope.call.who, scope.call.services
    highest = Sensitivity.PRIVATE if services.settings.send_private else Sensitivity.PERSONAL
    threads = []
    for where in scope.sessions:
        selections = scope.select(where, actors=frozenset({who.actor}), **_CONDITIONS)
        counted = {
            label: (count, latest, bool(services.chat) and label.sensitivity <= highest)
            for label, count, latest in work.checked(listing.tally(selections))
            if label.turn and decisions.can_enter(who, label.session)
        }
        reached = scope.reader(where.session).progress(counted)
        starts = {label: min(at) if counted[label][-1] else at.summarized for label, at in reached.items()}
        selections = scope.select(where, actors=frozenset({who.actor}), **_CONDITIONS)
        waiting = listing.beyond(selections, starts)
        threads += [Thread(label, reached[label], ids, *counted[label]) for label, ids in waiting.items()]
    return sorted(threads, key=lambda thread: (thread.latest, thread.label))


def count(threads: list[Thread]) -> int:
    return sum(len(thread.waiting) for thread in threads)
