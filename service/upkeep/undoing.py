"""Undo: the caller's runs, and taking one back."""

from collections import Counter

from ...model.errors import Fault, Reason, quote
from ...model.memory import Label
from ...storage.engine.database import chunks
from ...storage.memories.journal import Run
from ...storage.upkeep import undo
from .running import EDITS_AT_ONCE, Outcome
from .scope import Scope


def runs(scope: Scope) -> dict[Run, Counter[Label]]:
    """Newest first, each with what it changed of the memories that the scope covers."""
    found = undo.runs(scope.reader())
    entered = scope.among(label.session for labels in found.values() for label in labels)
    callers = {where.session: scope.reader(where.session).caller for where in entered}
    own = callers[scope.own.session]
    covered = {
        run: Counter(
            {label: n for label, n in labels.items() if callers.get(label.session, own).lists(label)}
        )
        for run, labels in sorted(found.items(), reverse=True)
    }
    return {run: labels for run, labels in covered.items() if labels}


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
        for part in chunks(undo.reversals(reader, run, where.private_only), EDITS_AT_ONCE):
            if apply:
                with scope.change(where.session) as change:
                    done = undo.apply(change, run, part, removed)
            else:
                done = undo.possible(reader, part, removed)
            outcome.add(where.session, done)
            outcome.examined += len(part)
            outcome.skipped += len(part) - len(done)
    return outcome
