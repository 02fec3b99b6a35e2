"""What Route gives: the memories that qualify and the turns that belong with them, while there is room."""

from collections.abc import Callable, Sequence
from datetime import tzinfo
from typing import Protocol

from ...model.memory import Memory
from ..text.excerpt import excerpt
from . import packing, verdicts
from .verdicts import Decision, Judge, Ruling, Verdict

# In characters. A memory that does not fit at one length is tried at the next.
EXCERPTS = (1000, 400, 120)
# Given the id of a turn, its corrections and its reply.
Following = Callable[[str], tuple[list[Memory], list[Memory]]]


class Statements(Protocol):
    """What the person's statements mean for a turn."""

    def refusal(self, memory: Memory) -> Verdict | None: ...

    def shown(self, memory: Memory, text: str) -> str: ...


class Routed:
    def __init__(
        self,
        terms: Sequence[str],
        limit: int,
        budget: int,
        zone: tzinfo,
        fits_reply: Callable[[Memory], bool],
        statements: Statements,
    ) -> None:
        # Each with the text that is shown of it, the best first.
        self.hits: list[tuple[Ruling, str]] = []
        self.rulings: dict[str, Ruling] = {}
        self._terms = terms
        self._limit = limit
        self._budget = budget
        self._zone = zone
        self._fits_reply = fits_reply
        self._statements = statements
        self._room = self._block().room
        self._given: set[str] = set()
        self._said: set[tuple[str, str]] = set()

    def fill(self, judge: Judge, rulings: list[Ruling], following: Following) -> None:
        self.rulings = {ruling.memory.id: ruling for ruling in rulings}
        for ruling in _in_order_of_need(rulings):
            if len(self.hits) < self._limit:
                corrections, replies = following(ruling.memory.id)
                self._offer(
                    judge,
                    ruling,
                    _brought(judge, ruling, verdicts.CORRECTION, corrections),
                    _brought(judge, ruling, verdicts.REPLY, replies),
                )
            elif not self._has(ruling):
                self.rulings[ruling.memory.id] = ruling._replace(verdict=verdicts.OVER_LIMIT)

    def text(self) -> str:
        """In order of time, so that what holds now is read last."""
        block = self._block()
        for ruling, text in sorted(
            self.hits, key=lambda hit: (hit[0].memory.occurred_at, hit[0].memory.position)
        ):
            block.add(ruling.memory, text)
        return block.text()

    def _offer(self, judge: Judge, hit: Ruling, corrections: list[Ruling], replies: list[Ruling]) -> None:
        refusal = None if self._has(hit) else self._useless(judge, hit.memory, bool(replies))
        # Without its correction a turn would mislead, so they are given together or not at all.
        if refusal := refusal or self._add([hit, *corrections], EXCERPTS):
            self.rulings[hit.memory.id] = hit._replace(verdict=refusal)
        for reply in replies if refusal in (None, verdicts.DUPLICATE) else ():
            said = (reply.memory.author, reply.memory.text) in self._said
            if not (said or self._statements.refusal(reply.memory)):
                self._add([reply], EXCERPTS[1:])

    def _useless(self, judge: Judge, memory: Memory, answered: bool) -> Verdict | None:
        if refusal := self._statements.refusal(memory):
            return refusal
        if not answered and judge.only_asks_again(memory):
            return verdicts.SAYS_NOTHING
        return verdicts.DUPLICATE if (memory.author, memory.text) in self._said else None

    def _has(self, ruling: Ruling) -> bool:
        return ruling.memory.id in self._given

    def _add(self, group: list[Ruling], sizes: Sequence[int]) -> Verdict | None:
        """Adds all of them, or says why it added none."""
        group = [ruling for ruling in group if not self._has(ruling)]
        if len(self.hits) + len(group) > self._limit:
            return verdicts.OVER_LIMIT
        for size in sizes:
            shown = [(one, self._excerpt(one, size)) for one in group]
            trial = self._block()
            trial.room = self._room
            if all(trial.add(one.memory, text) for one, text in shown):
                if not all(self._fits_reply(one.memory) for one in group):
                    break
                self._room = trial.room
                self.hits += shown
                self._given.update(one.memory.id for one in group)
                self.rulings.update((one.memory.id, one) for one in group)
                self._said.update((one.memory.author, one.memory.text) for one in group)
                return None
        return verdicts.OVER_BUDGET

    def _excerpt(self, one: Ruling, size: int) -> str:
        return self._statements.shown(
            one.memory, excerpt(one.memory.text, one.found.passage, self._terms, size)
        )

    def _block(self) -> packing.Block:
        return packing.Block(packing.RECALLED, self._budget, self._zone)


def _brought(judge: Judge, hit: Ruling, verdict: Verdict, turns: list[Memory]) -> list[Ruling]:
    """Turns that come with a hit take its score."""
    found = hit.found._replace(passage=0, signals={})
    return [Ruling(turn, found, verdict) for turn in turns if not judge.bar(turn)]


def _in_order_of_need(rulings: list[Ruling]) -> list[Ruling]:
    """Those that qualify, by score, but with any later change right after the best."""
    changes = [ruling for ruling in rulings if ruling.verdict is verdicts.LATER_CHANGE][:2]
    others = [one for one in rulings if one.verdict.decision is Decision.ACCEPT and one not in changes]
    return others[:1] + changes + others[1:]
