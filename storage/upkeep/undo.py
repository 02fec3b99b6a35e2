"""Taking back a run of upkeep, memory by memory. One that has changed since is left as it is."""

from collections import Counter
from collections.abc import Sequence

from ...model.errors import damaged
from ...model.event import Action
from ...model.memory import PROFILE_LAYER, TURN_LAYER, Label, Memory, Sensitivity, now
from ...model.plan import Edit, same
from ..engine.database import marks
from ..memories import columns as rows
from ..memories import journal
from ..memories.journal import Run
from ..reader import Reader
from ..writer import Change
from . import progress


def runs(reader: Reader) -> dict[Run, Counter[Label]]:
    """The caller's runs, with how many memories of each label they changed. Filter these by access."""
    label = "actor, session, sensitivity, layer, space"
    sql = f"""SELECT run, task, {label}, COUNT(DISTINCT id) FROM undo WHERE runner = ? AND run > ?
              AND image <> 'older' AND sensitivity BETWEEN 1 AND 5 GROUP BY run, task, {label}"""
    found: dict[Run, Counter[Label]] = {}
    for id, task, actor, session, level, layer, space, count in reader.db.execute(
        sql, (journal.runner(reader), journal.first_id(now() - journal.LIFETIME))
    ):
        if (run := Run(id, task)).sound:
            found.setdefault(run, Counter())[Label(actor, session, Sensitivity(level), layer, space)] = count
    return found


def reversals(reader: Reader, run: Run, private_only: bool) -> list[Edit]:
    """The edits that take the run back, as far as this view reaches, in the order to apply them."""
    sql = f"SELECT {rows.COLUMNS}, image FROM undo WHERE runner = ? AND run = ? AND image <> 'older'"
    params = [journal.runner(reader), run.id]
    if private_only:
        sql, params = f"{sql} AND audience = ?", [*params, reader.audiences[-1]]
    images: dict[str, dict[str, Memory]] = {}
    for row in filter(reader.claims_readable, reader.db.execute(f"{sql} ORDER BY id", params)):
        if (memory := reader.try_unseal(row)) is None:
            raise damaged("the copy that undo needs")
        if reader.caller.lists(memory.label):
            images.setdefault(memory.id, {})[row[-1]] = memory
    edits = [Edit(found.get("after"), found.get("before")) for found in images.values()]
    # Removing a fact edits the profile, and a superseded fact holds again once its successor is gone.
    return sorted(edits, key=lambda edit: (edit.memory.layer != PROFILE_LAYER, edit.after is not None))


def possible(reader: Reader, edits: Sequence[Edit], removed: set[str]) -> list[Edit]:
    """`removed` gathers the ids that this undo removes."""
    successors = [edit.before.superseded_by for edit in edits if edit.before]
    stored, found = reader.get_many([*successors, *(edit.memory.id for edit in edits)]), []
    for edit in edits:
        now_is, was = edit.before, edit.after
        if not same(stored.get(edit.memory.id), now_is):
            continue
        if now_is is None:
            taken = reader.by_key(edit.memory.label, edit.memory.key) if edit.memory.key else None
            if taken and taken.id not in removed:
                continue
        elif was is None:
            removed.add(now_is.id)
        elif now_is.superseded_by != was.superseded_by and now_is.superseded_by in stored.keys() - removed:
            continue
        found.append(edit)
    return found


def apply(change: Change, run: Run, edits: Sequence[Edit], removed: set[str]) -> list[Edit]:
    """Returns those that were applied. The run's copies of all of them are spent."""
    done = possible(change, edits, removed)
    for edit in done:
        if edit.before is None:
            change.restore(edit.memory)
            change.copy_versions("undo", "id = ? AND run = ? AND image = 'older'", (edit.memory.id, run.id))
            continue
        if edit.after is None:
            change.forget(edit.before, tombstone=False)
        else:
            change.revise(change.get(edit.memory.id), edit.after)
        if (origin := edit.before.compiled) and origin.before:
            level, reached = origin.before
            thread = edit.before.label._replace(session=origin.session, sensitivity=level, layer=TURN_LAYER)
            progress.write(change, thread, reached)
    ids = [edit.memory.id for edit in edits]
    change.db.execute(f"DELETE FROM undo WHERE id IN ({marks(ids)}) AND run = ?", (*ids, run.id))
    change.note(Action.UPKEEP, f"undo {run.id}", count=len(done))
    return done
