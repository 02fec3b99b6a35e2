"""Statements in Route: those that a prompt touches, and what they mean for a turn that was found."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ...model.memory import Memory
from ..rank import verdicts
from ..rank.verdicts import Verdict
from ..text import cues
from . import giving
from .claims import touching_terms
from .replacement import Relation
from .standing import Standing, Statement

_SHORT_PROMPT, _MEDIUM_PROMPT = 12, 30
_FEW_TERMS = 3
_BRIEF_STATEMENT = 4


class Offer:
    def __init__(self, standing: Standing, prompt: str, excluded: Collection[str], own_session: str) -> None:
        """`excluded` has the ids of what the agent has. It also has the turns of `own_session`, if named."""
        self._standing = standing
        self._terms = touching_terms(prompt) if standing.statements else frozenset()
        self._excluded = excluded
        self._own_session = own_session
        self._touched = self._touch()
        self._successors: dict[Statement, None] = {}
        # Gives the id of the turn before a turn.
        self.turn_before: Callable[[str], str] = lambda _: ""

    @property
    def may_give(self) -> bool:
        if self._touched:
            return True
        met = (one for term in self._terms for one in self._standing.by_word.get(term, ()))
        return any(one.successor and self._is_new(one.latest) for one in met)

    def refusal(self, memory: Memory) -> Verdict | None:
        """A turn gives way if it was found for words that were taken back, or that the agent has."""
        if memory.role == "assistant":
            return self._refusal_of_reply(memory)
        if not (own := self._standing.by_turn.get(memory.id)):
            return None
        self._bring(one for one in own if one.terms & self._terms)
        left = touching_terms(self.shown(memory, memory.text))
        for one in filter(_withdrawn, own):
            if len(left) < _FEW_TERMS or len(one.terms & self._terms) >= max(len(left & self._terms), 1):
                return _verdict(one)
        given = any(one.said.id in self._excluded for one in own)
        return verdicts.DUPLICATE if given and not left & self._terms else None

    def shown(self, memory: Memory, text: str) -> str:
        own = self._standing.by_turn.get(memory.id, ())
        return giving.without(text, (one for one in own if _withdrawn(one) or one.said.id in self._excluded))

    def entries(self, hits: Collection[str]) -> list[Statement]:
        """Successors first. What a hit says is not said again."""
        wanted = (one for one in dict.fromkeys((*self._successors, *self._touched)) if self._is_new(one))
        return [
            replace(one, doubted=[link for link in one.doubted if link.said.memory_id not in hits])
            for one in wanted
            if one.said.memory_id not in hits
        ]

    def _refusal_of_reply(self, reply: Memory) -> Verdict | None:
        """As "Sure, I will use npm" does, once that rule is gone."""
        answered = self._standing.by_turn.get(self.turn_before(reply.id), [])
        self._bring(one for one in answered if one.terms & self._terms)
        for one in filter(_withdrawn, answered):
            particular = one.terms - one.latest.terms if one.successor else one.terms
            values = [text for _, text in one.said.span.claim.values if text in one.said.span.text]
            if 2 * len(particular & touching_terms(reply.text)) > len(particular) or any(
                value in reply.text and value not in one.latest.said.span.text for value in values
            ):
                return _verdict(one)
        return None

    def _bring(self, statements: Iterable[Statement]) -> None:
        self._successors.update((one.latest, None) for one in statements if one.successor)

    def _is_new(self, one: Statement) -> bool:
        said = one.said
        had = said.id in self._excluded or said.memory_id in self._excluded
        return one.holds and not had and not (self._own_session and said.session == self._own_session)

    def _touch(self) -> list[Statement]:
        """The closest first, and then the firmest."""
        met = (one for term in self._terms for one in self._standing.by_word.get(term, ()))
        shared = Counter(one for one in met if not one.successor)
        touched = [one for one in shared if self._is_new(one) and self._touches(one)]
        return sorted(touched, key=lambda one: (shared[one], one.firmness, one.said.order), reverse=True)

    def _touches(self, one: Statement) -> bool:
        """A long prompt shares a word or two with anything."""
        shared, size = one.terms & self._terms, len(self._terms)
        telling = shared - cues.EVERYDAY - cues.FRAMING
        if len(telling) > 1 and (size <= _MEDIUM_PROMPT or 2 * len(telling) > len(one.terms)):
            return True
        central = (telling and len(one.terms) <= _BRIEF_STATEMENT) or not shared.isdisjoint(
            self._standing.themes
        )
        return size <= _SHORT_PROMPT and bool(central)


def _withdrawn(one: Statement) -> bool:
    """It was replaced or dismissed, or was repeated by one that was."""
    while one.relation is Relation.REPEAT and one.successor and not one.said.dismissed:
        one = one.successor
    return not one.holds


def _verdict(one: Statement) -> Verdict:
    return verdicts.DISMISSED if one.said.dismissed or one.latest.said.dismissed else verdicts.REPLACED
