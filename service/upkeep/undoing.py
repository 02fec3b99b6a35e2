"""Undo: taking back a run, memory by memory. One that has changed since is left as it is."""

from collections import Counter
from collections.abc import Sequence

from ...auth import decisions
from ...model import work
from ...model.errors import Fault, Reason, quote
from ...model.memory import Label
from ...model.plan import Edit, same
from ...model.run import Run
from ...storage.reader import Reader
from .running import Outcome, transactions
from .scope import Scope


def choose(known: dict[Run, Counter[Label]], id: str) -> Run | None:
    """With no id it is the latest, if there is one."""
    run = next((run for run in known if id in ("", run.id)), None)
    if id and not run:
        what = f"there is no run {quote(id)} that this call can undo"
        raise Fault(Reason.RUN_NOT_FOUND, what, "list the runs with `sealmem maintain status`")
    return run


def take_back(scope: Scope, run: Run, labels: Counter[Label], apply: bool) -> Outcome:
    outcome, removed = Outcome(), set[str]()
    for where in scope.among(label.session for label in labels if label.session_bound):
        reader = scope.reader(where.session)
        for part in transactions(reader.reversals(run, where.private_only)):
            if apply:
                with scope.writer(where.session) as writer:
                    done = _possible(writer, part, removed)
                    writer.undo(run, done, spent=[edit.memory.id for edit in part])
            else:
                done = _possible(reader, part, removed)
            outcome.add(where.session, done)
            outcome.examined += len(part)
            outcome.skipped += len(part) - len(done)
    return outcome


def _possible(reader: Reader, edits: Sequence[Edit], removed: set[str]) -> list[Edit]:
    """`removed` gathers the ids that this undo removes."""
    successors = [edit.before.superseded_by for edit in edits if edit.before]
    stored, found = reader.get_many([*successors, *(edit.memory.id for edit in edits)]), []
    for edit in work.checked(edits):
        now_is, was = edit.before, edit.after
        if not (same(stored.get(edit.memory.id), now_is) and decisions.can_propose(reader.caller, [edit])):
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
