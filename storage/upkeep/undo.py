"""Reading the journal's copies, from which a run of upkeep is taken back."""

from collections import Counter
from collections.abc import Sequence

from ...model.memory import PROFILE_LAYER, TURN_LAYER, Label, Memory, Owner, Sensitivity, now
from ...model.run import UNDO_LIFETIME, Run, first_id
from ..engine.database import Row, marks
from ..engine.tables import MEMORY_COLUMNS
from ..memories.changes import Changes
from ..memories.rows import Rows
from . import progress


def runs(rows: Rows, actor: str) -> dict[Run, Counter[Label]]:
    """The actor's runs, newest first, with how many memories of each label they changed."""
    label = "actor, session, sensitivity, layer, space"
    sql = f"""SELECT run, task, {label}, COUNT(DISTINCT id) FROM undo WHERE runner = ? AND run > ?
              AND image <> 'older' AND sensitivity BETWEEN 1 AND 5
              GROUP BY run, task, {label} ORDER BY run DESC"""
    found: dict[Run, Counter[Label]] = {}
    for id, task, owner, session, level, layer, space, count in rows.db.execute(
        sql, (rows.keyring.name_of(Owner(actor)), first_id(now() - UNDO_LIFETIME))
    ):
        if (run := Run(id, task)).sound:
            found.setdefault(run, Counter())[Label(owner, session, Sensitivity(level), layer, space)] = count
    return found


def changed_ids(rows: Rows, actor: str, run: Run, audience: bytes | None) -> list[str]:
    """The memories that the actor's run changed, in one audience or all, in the order to take them back."""
    where = "runner = ? AND run = ? AND image <> 'older'" + " AND audience = ?" * bool(audience)
    params = (rows.keyring.name_of(Owner(actor)), run.id, *filter(None, [audience]))
    found = rows.db.execute(f"SELECT id, layer, image FROM undo WHERE {where}", params)
    existed = {id for id, _, image in found if image == "before"}
    # Removing a fact edits the profile, and a superseded fact holds again once its successor is gone.
    order = {id: (layer != PROFILE_LAYER, id in existed, id) for id, layer, _ in found}
    return sorted(order, key=order.__getitem__)


def copy(rows: Rows, run: Run, id: str, image: str) -> list[Row]:
    """A memory's row as it was `before` or `after` the run, if it had one."""
    return rows.where("undo", "id = ? AND run = ? AND image = ?", (id, run.id, image))


def restore_versions(changes: Changes, run: Run, id: str) -> None:
    select = f"SELECT {MEMORY_COLUMNS} FROM undo WHERE id = ? AND run = ? AND image = 'older'"
    changes.tx.copy("versions", select, (id, run.id))


def rewind(changes: Changes, memory: Memory) -> None:
    """If this is a summary that is taken back, the next compile starts where the last one did."""
    if (origin := memory.compiled) and origin.before:
        level, reached = origin.before
        thread = Label(changes.caller.principal.actor, origin.session, level, TURN_LAYER, memory.space)
        progress.write(changes, thread, reached)


def spend(changes: Changes, run: Run, ids: Sequence[str]) -> None:
    runner = changes.keyring.name_of(Owner(changes.caller.principal.actor))
    changes.tx.delete("undo", f"id IN ({marks(ids)}) AND run = ? AND runner = ?", (*ids, run.id, runner))
