"""Applying the steps of a plan, each only if what it rests on still stands."""

from ...model.event import Action
from ...model.memory import Memory
from ...model.plan import Step, same
from ..memories import tombstones
from ..memories.journal import Journal, Run
from ..writer import Change
from . import progress


def apply(change: Change, run: Run, steps: list[Step]) -> list[Step]:
    """Returns those that were applied."""
    change.journal = Journal(change, run)
    done = [step for step in steps if _apply(change, change.journal, step)]
    if done:
        change.note(Action.UPKEEP, f"{run.task} {run.id}", count=sum(len(step.edits) for step in done))
    return done


def _apply(change: Change, journal: Journal, step: Step) -> bool:
    stored = change.get_many([*step.sources, *(edit.memory.id for edit in step.edits)])
    advance = step.advance
    if not (
        all(_stands(stored.get(id), version) for id, version in step.sources.items())
        and all(same(stored.get(edit.memory.id), edit.before) for edit in step.edits)
        and not any(_is_barred(change, edit.memory) for edit in step.edits if edit.before is None)
        and (not advance or progress.read(change, [advance.thread])[advance.thread] == advance.start)
    ):
        return False
    for edit in step.edits:
        journal.anchor = edit.cluster
        if edit.before is None:
            change.add([edit.memory])
        elif edit.after is None:
            # An expired fact may become true again, but a scrubbed turn must not be imported again.
            change.forget(stored[edit.memory.id], tombstone=bool(edit.cluster) or edit.before.label.turn)
        elif edit.after != edit.before:
            change.revise(stored[edit.memory.id], edit.after)
    if advance:
        progress.write(change, advance.thread, advance.end)
    return True


def _stands(source: Memory | None, version: int) -> bool:
    return source is not None and (source.version, source.superseded_at) == (version, None)


def _is_barred(change: Change, new: Memory) -> bool:
    if new.layer in tombstones.COMPILED_LAYERS:
        return tombstones.forgotten(change, new)
    return bool(new.key) and change.by_key(new.label, new.key) is not None
