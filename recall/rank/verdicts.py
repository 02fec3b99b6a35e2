"""Route's ruling on each memory that a search found."""

from enum import IntEnum
from typing import NamedTuple

from ...model.memory import Memory, State
from ..text import analysis
from .search import Found

# Some memory must cover this much of a prompt, or the prompt is about something else.
ON_TOPIC = 0.4
# Once one does, others that cover this much may add to it.
SUPPORTING = 0.25


class Decision(IntEnum):
    ACCEPT = 1
    DEFER = 2
    REJECT = 3


class Verdict(NamedTuple):
    decision: Decision
    reason: str


ACCEPTED = Verdict(Decision.ACCEPT, "relevant")
OVER_LIMIT = Verdict(Decision.DEFER, "limit")
OVER_BUDGET = Verdict(Decision.DEFER, "budget")
DUPLICATE = Verdict(Decision.REJECT, "duplicate")


def _says(prompt_terms: frozenset[str], phrases: tuple[str, ...]) -> bool:
    """Whether the prompt has every word of one phrase, in any order and inflection."""
    return any((terms := analysis.terms(phrase)) and prompt_terms.issuperset(terms) for phrase in phrases)


def enough_coverage(found: list[Found]) -> float:
    """The coverage that a candidate needs, given the best of them."""
    return SUPPORTING if any(one.coverage >= ON_TOPIC for one in found) else ON_TOPIC


def rule(memory: Memory, found: Found, enough: float, prompt_terms: frozenset[str], now: int) -> Verdict:
    state = memory.state(now)
    if state in (State.SUPERSEDED, State.EXPIRED):
        return Verdict(Decision.REJECT, state.name.lower())
    if _says(prompt_terms, memory.not_when):
        return Verdict(Decision.REJECT, "not_when")
    # The writer's own word that it applies outweighs a low coverage.
    applies = _says(prompt_terms, memory.applies_when)
    if not applies and found.coverage < enough and found.closeness < 1:
        return Verdict(Decision.REJECT, "low_coverage")
    if state is State.NOT_YET_EFFECTIVE:
        return Verdict(Decision.DEFER, "not_yet_effective")
    if memory.applies_when and not applies:
        return Verdict(Decision.DEFER, "applies_when")
    return ACCEPTED
