"""Taking a source's words out of what was compiled from it, in the transaction that removes the source."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from ...model.memory import (
    FACT_LAYER,
    PROFILE_SECTIONS,
    SUMMARY_LAYER,
    TURN_LAYER,
    Label,
    Line,
    Memory,
    Owner,
)
from ..engine.database import chunks, marks
from ..reader import Reader
from ..upkeep import progress
from . import columns as rows
from . import journal
from .changes import Tables


def summary_key(reader: Reader, thread: Label) -> str:
    """A key goes with its memory when that is shared, so this one does not name the session."""
    return (
        "summary-"
        + reader.keyring.root.digest("summary", thread.actor, thread.session, thread.sensitivity).hex()[:16]
    )


def retract(change: Tables, source: Memory) -> None:
    """`source` is being removed, hidden, replaced or reworded."""
    if source.label.turn:
        # A summary is meant to outlast the turns that scrub removes.
        if not change.journal:
            _drop_summary(change, source)
    elif source.layer in (FACT_LAYER, SUMMARY_LAYER) and (key := change.key_of_owner(Owner(source.actor))):
        lookups = [rows.lookup(key, source.actor, name) for name in PROFILE_SECTIONS]
        params = (change.keyring.name_of(Owner(source.actor)), *lookups)
        _strip(
            change,
            f"holder = ? AND lookup IN ({marks(lookups)})",
            params,
            lambda line: line.source == source.id,
        )


def erase(change: Tables, actor: str, erased: Callable[[str], bool]) -> int:
    """Remove all that was compiled from the actor's erased sessions. Returns how many memories went."""
    where, params = "tenant = ? AND actor = ? AND layer <> ?", (change.tenant, actor, TURN_LAYER)
    stored, copied = (
        [m.id for m in change.stored(table, where, params) if m.compiled and erased(m.compiled.session)]
        for table in ("memories", "undo")
    )
    change.delete(stored)
    for part in chunks(copied):
        journal.purge(change, part)
    _strip(change, where, params, lambda line: bool(line.source) and erased(line.session))
    return len(stored)


def _drop_summary(change: Tables, turn: Memory) -> None:
    """The next compile makes it again from the turns that are left."""
    thread = turn.label
    reached, label = progress.read(change, [thread])[thread], thread.compiled(SUMMARY_LAYER)
    if turn.position > reached.summarized or (key := change.key_of_owner(label.key_owner)) is None:
        return
    params = (
        change.keyring.name_of(label.key_owner),
        rows.lookup(key, turn.actor, summary_key(change, thread)),
    )
    for summary in change.stored("memories", "holder = ? AND lookup = ?", params):
        if summary.label.same_scope(label) and not summary.protected:
            retract(change, summary)
            change.delete([summary.id])
            progress.write(change, thread, reached._replace(summarized=0))


def _strip(change: Tables, where: str, params: Sequence[Any], gone: Callable[[Line], bool]) -> None:
    def having(table: str) -> list[Memory]:
        found = change.stored(table, where, params)
        return [memory for memory in found if memory.compiled and any(map(gone, memory.compiled.lines))]

    for older in having("versions"):
        change.delete_versions("id = ? AND version = ?", (older.id, older.version))
    for copy in () if change.journal else having("undo"):
        journal.purge(change, [copy.id])
    for section in having("memories"):
        assert section.compiled
        lines = tuple(line for line in section.compiled.lines if not gone(line))
        dropped = {line.text for line in section.compiled.lines} - {line.text for line in lines}
        text = [line for line in section.text.splitlines() if line not in dropped]
        if any(line.source for line in lines) or {*text} - {"", *(line.text for line in lines)}:
            left = replace(
                section, text="\n".join(text) or "-", compiled=replace(section.compiled, lines=lines)
            )
            change.next_version(section, left, keep=False)
        else:
            change.delete([section.id])
