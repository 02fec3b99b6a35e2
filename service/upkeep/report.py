"""An outcome as a reply."""

from collections import Counter
from itertools import islice

from sealmem.v1 import upkeep_pb2 as pb

from ...model.memory import Label, now
from ...model.plan import Edit
from ...model.run import RUNS_KEPT, Run
from .. import searching, wire
from .running import Outcome
from .scope import Scope

_OTHER_FIELDS_BYTES = 64 * 1024


def reply(scope: Scope, outcome: Outcome, applied: bool, plan: str = "") -> pb.MaintainResponse:
    out = pb.MaintainResponse(
        examined=outcome.examined,
        affected=outcome.affected,
        ids=outcome.ids,
        skipped=outcome.skipped,
        applied=applied and outcome.affected > 0,
        plan=plan,
    )
    room = searching.Room(len(plan) + _OTHER_FIELDS_BYTES)
    for session, edit in outcome.edits:
        if not room.take(edit.memory):
            break
        change = out.changes.add(effect=_effect(edit), cluster=edit.cluster)
        reader = scope.reader(session)
        wire.set_memory(change.memory, reader.for_reply([edit.memory])[0], now())
        if not reader.caller.is_shown(edit.memory.label):
            wire.abridge(change.memory)
    return out


def runs(known: dict[Run, Counter[Label]]) -> list[pb.Run]:
    messages = []
    for run, labels in islice(known.items(), RUNS_KEPT):
        messages.append(pb.Run(id=run.id, task=f"TASK_{run.task.upper()}", changed=labels.total()))
        wire.set_time(messages[-1].at, run.at)
    return messages


def _effect(edit: Edit) -> pb.Effect:
    if edit.before is None:
        return pb.EFFECT_ADD
    if edit.after is None:
        return pb.EFFECT_REMOVE
    if edit.keeps:
        return pb.EFFECT_KEEP
    ended = edit.before.superseded_at is None and edit.after.superseded_at is not None
    return pb.EFFECT_SUPERSEDE if ended else pb.EFFECT_UPDATE
