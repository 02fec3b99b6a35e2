"""Previewing or applying the steps of one run, and keeping count of them."""

from collections.abc import Iterable, Iterator

from ...model import limits
from ...model.plan import Edit, Step
from ...storage.memories.journal import Run
from ...storage.upkeep import steps
from .scope import Scope

# Other writers of the tenant wait for one transaction.
EDITS_AT_ONCE = 200


class Outcome:
    """What a run has done, or would do. It keeps only as much as a reply shows."""

    def __init__(self) -> None:
        self.examined = self.affected = self.skipped = 0
        self.ids: list[str] = []
        # Each with the session that it is seen from.
        self.edits: list[tuple[str, Edit]] = []

    def add(self, session: str, edits: Iterable[Edit]) -> None:
        for edit in edits:
            if len(self.edits) < limits.PAGE:
                self.edits.append((session, edit))
            if not edit.keeps:
                self.affected += 1
                if len(self.ids) < limits.BATCH:
                    self.ids.append(edit.memory.id)


class Runner(Outcome):
    def __init__(self, scope: Scope, task: str, apply: bool) -> None:
        super().__init__()
        self.scope = scope
        self.run = Run.begin(task) if apply else None

    def take(self, planned: Iterable[Step]) -> None:
        for batch in _batches(planned):
            done = batch
            if self.run:
                with self.scope.change(batch[0].session) as change:
                    done = steps.apply(change, self.run, batch)
                self.scope.catch_up()
                self.skipped += _size(batch) - _size(done)
            for step in done:
                self.add(step.session, step.edits)
            if not self.scope.call.seconds_left():
                return


def _size(some: list[Step]) -> int:
    return sum(not edit.keeps for step in some for edit in step.edits)


def _batches(planned: Iterable[Step]) -> Iterator[list[Step]]:
    batch: list[Step] = []
    size = 0
    for step in planned:
        if batch and (step.session != batch[0].session or size >= EDITS_AT_ONCE):
            yield batch
            batch, size = [], 0
        batch.append(step)
        size += len(step.edits)
    if batch:
        yield batch
