"""Route's ruling on each memory that a search found."""

import re
from collections.abc import Mapping
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from ...model.memory import Memory, State
from ..text import analysis, cues, pasted, turns
from .gate import Subject
from .search import Found, Results

# Once one memory puts the prompt on topic, others may add to it with this share of the coverage that it took.
_SUPPORTING = 0.625
_LEAST_SUPPORT = 0.22
# What a word counts for when it is only in code or output: the person's, and the assistant's.
_PASTED, _ASSISTANTS_CODE = 0.25, 0.6
_IDENTIFIER = re.compile(r"[a-z][A-Z]|[A-Za-z][._/\d]\w|\d[A-Za-z]|\d{4}")


class Decision(IntEnum):
    ACCEPT = 1
    DEFER = 2
    REJECT = 3


class Verdict(NamedTuple):
    decision: Decision
    reason: str


ACCEPTED = Verdict(Decision.ACCEPT, "relevant")
LATER_CHANGE = Verdict(Decision.ACCEPT, "later_change")
REPLY = Verdict(Decision.ACCEPT, "reply")
CORRECTION = Verdict(Decision.ACCEPT, "correction")
OVER_LIMIT = Verdict(Decision.DEFER, "limit")
OVER_BUDGET = Verdict(Decision.DEFER, "budget")
DUPLICATE = Verdict(Decision.REJECT, "duplicate")
REPLACED = Verdict(Decision.REJECT, "replaced")
DISMISSED = Verdict(Decision.REJECT, "dismissed")
LOW_COVERAGE = Verdict(Decision.REJECT, "low_coverage")
SAYS_NOTHING = Verdict(Decision.REJECT, "says_nothing")


class Ruling(NamedTuple):
    memory: Memory
    found: Found
    verdict: Verdict


class Judge:
    """Rules on what was found for one subject of a prompt."""

    def __init__(self, subject: Subject, results: Results, now: int) -> None:
        self._subject = subject
        self._results = results
        self._terms = frozenset(results.terms)
        self._now = now
        self._small_edit = turns.orders_small_edit(subject.text)

    def rule(self, memories: Mapping[str, Memory]) -> list[Ruling]:
        pairs = [
            (m, self._without_pasted(m, one)) for one in self._results.found if (m := memories.get(one.id))
        ]
        enough = self._subject.needs
        if any(one.coverage >= enough and not self._another_edit(m) for m, one in pairs):
            enough = max(enough * _SUPPORTING, _LEAST_SUPPORT)
        rulings = [
            Ruling(m, one, self._verdict(m, one.coverage >= enough or one.closeness >= 1)) for m, one in pairs
        ]
        if best := next((ruling.memory for ruling in rulings if ruling.verdict is ACCEPTED), None):
            return [
                ruling._replace(verdict=self.bar(ruling.memory) or LATER_CHANGE)
                if ruling.verdict is LOW_COVERAGE and self._changes(ruling.memory, best)
                else ruling
                for ruling in rulings
            ]
        return rulings

    def bar(self, memory: Memory) -> Verdict | None:
        """What keeps a memory out however well it fits the prompt."""
        state = memory.state(self._now)
        if state in (State.SUPERSEDED, State.EXPIRED):
            return Verdict(Decision.REJECT, state.name.lower())
        if self._says(memory.not_when):
            return Verdict(Decision.REJECT, "not_when")
        if state is State.NOT_YET_EFFECTIVE:
            return Verdict(Decision.DEFER, "not_yet_effective")
        if memory.applies_when and not self._says(memory.applies_when):
            return Verdict(Decision.DEFER, "applies_when")
        return None

    def only_asks_again(self, memory: Memory) -> bool:
        """Whether it is an earlier asking of the prompt, which is of no use without its answer."""
        if len(memory.text) > turns.SHORT_TURN or not turns.asks(memory.text) or not memory.label.turn:
            return False
        return (self._terms | cues.FRAMING).issuperset(analysis.content_terms(memory.text))

    def _verdict(self, memory: Memory, fits: bool) -> Verdict:
        barred = self.bar(memory)
        if barred and barred.decision is Decision.REJECT:
            return barred
        # The writer's own word that it applies outweighs a low coverage.
        if not fits and not self._says(memory.applies_when):
            return LOW_COVERAGE
        if self._another_edit(memory):
            return SAYS_NOTHING
        if turns.is_chatter(memory.text) and memory.label.turn and not self._shares_subject(memory.text):
            return SAYS_NOTHING
        return barred or ACCEPTED

    def _another_edit(self, memory: Memory) -> bool:
        """One small edit is of no help with the next, however alike their words are."""
        if not self._small_edit or not memory.label.turn:
            return False
        did = turns.reports_small_edit if memory.role == "assistant" else turns.orders_small_edit
        return did(memory.text)

    def _says(self, phrases: tuple[str, ...]) -> bool:
        """Whether the prompt has every word of one phrase, in any order and inflection."""
        return any((terms := analysis.terms(phrase)) and self._terms.issuperset(terms) for phrase in phrases)

    def _shares_subject(self, text: str) -> bool:
        shared = self._terms.intersection(analysis.content_terms(text)) - cues.FRAMING - cues.EVERYDAY
        return any(len(term) > 1 for term in shared)

    def _changes(self, memory: Memory, best: Memory) -> bool:
        """Whether the person said later that something on this subject had changed."""
        if memory.role == "assistant" or memory.occurred_at <= best.occurred_at:
            return False
        own = pasted.split(memory.text[: analysis.PASSAGE_CHARACTERS]).own
        return not cues.CHANGES.isdisjoint(analysis.content_terms(own)) and self._shares_subject(own)

    @cached_property
    def _identifiers(self) -> frozenset[str]:
        words = filter(_IDENTIFIER.search, self._subject.text.split())
        return frozenset(analysis.content_terms(" ".join(words)))

    def _without_pasted(self, memory: Memory, found: Found) -> Found:
        """A log has words on every subject. Only its errors, and identifiers in the prompt, count fully."""
        if (
            "\n" not in memory.text
            or not memory.label.turn
            or found.coverage < self._subject.needs * _SUPPORTING
        ):
            return found
        passages = analysis.passages(memory.text)
        at = min(found.passage, len(passages) - 1)
        own, output = pasted.split(passages[at], "".join(passages[:at]))
        if not output or self._subject.pasted:
            return found
        counted = analysis.content_terms(f"{own} {pasted.errors(output)}")
        only_pasted = set(analysis.content_terms(output)).difference(counted, self._identifiers)
        share = sum(share for term, share in self._results.shares.items() if term in only_pasted)
        kept = _ASSISTANTS_CODE if memory.role == "assistant" else _PASTED
        return found._replace(coverage=max(found.coverage - share * (1 - kept), 0))
