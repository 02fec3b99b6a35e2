"""The steps of a previewed compile, kept for an hour so that applying it needs no model.

They quote memories, so they are sealed like them and go with them. The caller gets only their id.
"""

from collections.abc import Collection, Iterator, Sequence

from msgspec import msgpack

from ...model.memory import Owner
from ...model.plan import Step
from ...model.run import Run
from ..engine.database import Row
from ..memories.changes import Changes
from ..memories.rows import Rows

_KEPT_FOR_EACH_ACTOR = 16


def save(changes: Changes, actor: str, steps: Sequence[Step]) -> str:
    run, runner = Run.begin("compile").id, changes.keyring.name_of(Owner(actor))
    known = {edit.memory.id for step in steps for edit in step.edits if not edit.before}
    known.update(row[0] for row in changes.by_ids(id for step in steps for id in _needed(step)))
    for number, step in enumerate(steps):
        # A source may have been forgotten while the model was reading it.
        if known.issuperset(_needed(step)) and changes.key_of_owner(owner := Owner(actor, step.session)):
            clear = (f"{run}-{number:06}", changes.tenant, changes.keyring.name_of(owner), runner, run)
            quoted = (m for edit in step.edits for m in (edit.before, edit.after) if m)
            owners = [owner, *(origin for memory in quoted for origin in memory.compiled_from)]
            changes.put("previews", [changes.seal("previews", owners, clear, msgpack.encode(step))])
    newest = (
        f"SELECT DISTINCT run FROM previews WHERE runner = ? ORDER BY run DESC LIMIT {_KEPT_FOR_EACH_ACTOR}"
    )
    changes.tx.delete("previews", f"runner = ? AND run NOT IN ({newest})", (runner, runner))
    return run


def _needed(step: Step) -> set[str]:
    return {*step.sources, *(edit.before.id for edit in step.edits if edit.before)}


def load(rows: Rows, actor: str, run: str) -> list[Step]:
    found = rows.where(
        "previews", "runner = ? AND run = ? ORDER BY id", (rows.keyring.name_of(Owner(actor)), run)
    )
    return [step for _, step in _opened(rows, found)]


def drop_quoting(changes: Changes, actor: str, ids: Collection[str]) -> None:
    found = changes.where("previews", "runner = ?", (changes.keyring.name_of(Owner(actor)),))
    for id, step in _opened(changes, found):
        if not step.quoted.isdisjoint(ids):
            changes.tx.delete("previews", "id = ?", (id,))


def _opened(rows: Rows, found: list[Row]) -> Iterator[tuple[str, Step]]:
    for row in found:
        if plain := rows.open("previews", row):
            yield row[0], msgpack.decode(plain, type=Step)
