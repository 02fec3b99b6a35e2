"""From what the model read in a thread to new facts, the facts that they replace, and a lesson."""

from collections.abc import Sequence
from datetime import UTC
from typing import Any

from msgspec.structs import replace

from ....model.memory import (
    FACT_LAYER,
    LESSON_LAYER,
    PROPOSAL_LAYER,
    Compiled,
    Label,
    Memory,
    Sensitivity,
    gist,
)
from ....model.plan import Edit
from ....model.redaction import redact
from ....model.writing import new_id
from ....recall.index import listing
from ....recall.text.summary import one_line
from ... import searching
from ..scope import Scope, SessionScope
from . import reading
from .reading import Fact, Reading

_RELATED, _LATEST = 25, 15
_TAGS, _TAG_CHARACTERS = 5, 40


def compiled_memory(scope: Scope, label: Label, text: str, **fields: Any) -> Memory:
    """Its owner, level, layer and space come from `label` alone."""
    defaults: dict[str, Any] = {"occurred_at": scope.at, "compiled": Compiled(label.session)}
    return Memory(id=new_id(), text=text, created_at=scope.at, **label._asdict(), **defaults | fields)


class Facts:
    """Gathers one thread's edits. `planned` has every memory of the run as it will be, by id."""

    def __init__(self, scope: Scope, thread: Label, planned: dict[str, Memory]) -> None:
        self._scope = scope
        self._label = thread.compiled(FACT_LAYER)
        self._reader = scope.reader(thread.session if thread.session_bound else None)
        self._planned = planned
        self.edits: dict[str, Edit] = {}
        # The versions of the facts that made a new one needless.
        self.repeated: dict[str, int] = {}

    def known(self, turns: Sequence[Memory]) -> list[Memory]:
        """Those that the turns may contradict. A private turn must not retire a wider fact."""
        category: Any = {
            "layers": frozenset({FACT_LAYER}),
            "sensitivities": frozenset({self._label.sensitivity}),
        }
        where = SessionScope(self._reader.who.session)
        selections = self._scope.select(where, spaces=frozenset({self._label.space}), **category)
        latest = [id for _, id in listing.newest(selections, _LATEST).entries]
        said = " ".join(turn.text for turn in turns)
        ids = [*self._search(said, _RELATED, **category), *latest]
        found = [m for m in self._holding(ids, FACT_LAYER) if m.sensitivity == self._label.sensitivity]
        short = [m for m in found if len(m.text) <= reading.FACT_CHARACTERS]
        return short[: _RELATED + _LATEST] + short[_RELATED + _LATEST :][-2 * _RELATED :]

    def take(self, read: Reading, known: list[Memory], turns: Sequence[Memory], mined: int) -> None:
        """Turns up to the position `mined` gave their facts before, and were read again for the summary."""
        for fact in read.facts:
            sources = reading.named(fact.turns, turns) or turns
            if any(turn.position > mined for turn in sources):
                self._fact(fact, sources, reading.named(fact.replaces, known))
        proposed = any(memory.layer == PROPOSAL_LAYER for memory in self._planned.values())
        if read.lesson and gist(read.lesson) and turns[-1].position > mined and not proposed:
            lesson = self._draft(PROPOSAL_LAYER, read.lesson, turns)
            if self._is_new(lesson, PROPOSAL_LAYER, LESSON_LAYER):
                self._put(None, lesson)

    def _fact(self, fact: Fact, sources: Sequence[Memory], contradicted: list[Memory]) -> None:
        tags = filter(None, (one_line(tag, _TAG_CHARACTERS).lower() for tag in fact.tags or ()))
        new = self._draft(
            FACT_LAYER,
            fact.text,
            sources,
            tags=tuple(dict.fromkeys(tags))[:_TAGS],
            confidence=fact.confidence,
        )
        if not self._is_new(new, FACT_LAYER):
            return
        for old in (self._planned.get(memory.id, memory) for memory in contradicted):
            if old.starts_at > new.starts_at:
                # An older conversation was compiled after a newer one.
                new = replace(new, superseded_by=old.id, superseded_at=old.starts_at)
            elif old.superseded_at is None and not old.protected:
                new = replace(new, supersedes=new.supersedes or old.id)
                self._put(old, replace(old, superseded_by=new.id, superseded_at=new.starts_at))
        self._put(None, new)

    def _draft(self, layer: str, text: str, sources: Sequence[Memory], **fields: Any) -> Memory:
        return compiled_memory(
            self._scope,
            self._label._replace(layer=layer),
            redact(" ".join(text.split()))[0],
            sources=tuple(turn.id for turn in sources),
            occurred_at=max(turn.occurred_at for turn in sources),
            **fields,
        )

    def _is_new(self, new: Memory, *layers: str) -> bool:
        levels = frozenset(level for level in Sensitivity if level <= new.sensitivity)
        ids = self._search(new.text, _RELATED, layers=frozenset(layers), sensitivities=levels)
        for old in self._holding(ids, *layers):
            if gist(old.text) == gist(new.text):
                if old.id not in self.edits:
                    self.repeated[old.id] = old.version
                return False
        return not self._reader.was_forgotten(new)

    def _search(self, text: str, count: int, **conditions: Any) -> list[str]:
        filter = self._scope.filter(spaces=frozenset({self._label.space}), **conditions)
        result = searching.run(self._scope.call, self._reader, text, filter, UTC, count, explain=False)
        return [one.id for one in result.found]

    def _holding(self, ids: list[str], *layers: str) -> list[Memory]:
        """These and then the run's own, as they will be, if the thread may read them and they still hold."""
        stored, label = self._reader.get_many(ids), self._label
        merged = {id: stored[id] for id in ids if id in stored} | self._planned
        return [
            m
            for m in merged.values()
            if (m.actor, m.space, m.superseded_at) == (label.actor, label.space, None)
            and m.layer in layers
            and m.sensitivity <= label.sensitivity
            and self._reader.caller.reads(m.label)
        ]

    def _put(self, before: Memory | None, after: Memory) -> None:
        earlier = self.edits.get(after.id)
        self.edits[after.id] = Edit(earlier.before if earlier else before, after)
        self._planned[after.id] = after
