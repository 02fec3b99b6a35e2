"""Copies of the rows around a run of upkeep, from which it can be undone."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...model.memory import DAY, Owner, now
from ...model.preferences import SCHEDULED_TASKS
from ..engine.database import chunks, marks
from ..reader import Reader
from .columns import COLUMNS

RUNS_KEPT = 10
LIFETIME = 30 * DAY
_CATEGORY = "audience = ? AND sensitivity = ? AND layer = ? AND space = ?"


def first_id(at: int) -> str:
    """Run ids sort by time, and this sorts before all from `at` on."""
    return f"r_{at:014x}"


class Run(NamedTuple):
    id: str
    task: str

    @classmethod
    def begin(cls, task: str) -> "Run":
        return cls(first_id(now()) + os.urandom(4).hex(), task)

    @property
    def sound(self) -> bool:
        """These columns are not authenticated, and decide only how copies are grouped."""
        return bool(re.fullmatch("r_[0-9a-f]{22}", self.id)) and self.task in SCHEDULED_TASKS

    @property
    def at(self) -> int:
        return int(self.id[2:16], 16)


def runner(reader: Reader) -> bytes:
    return reader.keyring.name_of(Owner(reader.caller.principal.actor))


def purge(change: Reader, ids: Sequence[str]) -> None:
    """No undo may bring these back, nor what was merged into them."""
    for column in ("id", "anchor"):
        change.db.execute(f"DELETE FROM undo WHERE {column} IN ({marks(ids)})", ids)


class Journal:
    """One transaction's part of a run."""

    def __init__(self, change: Reader, run: Run) -> None:
        self._change = change
        self._run = run
        self._touched: set[str] = set()
        self.anchor = ""

    def touch(self, ids: Sequence[str]) -> None:
        """Call it before these are added, changed or deleted."""
        db, new = self._change.db, [id for id in ids if id not in self._touched]
        self._touched.update(new)
        for part in chunks(new):
            # An earlier transaction's copy stands, unless somebody has changed the memory since.
            sql = f"""SELECT id FROM undo JOIN memories USING (id, sealed)
                      WHERE id IN ({marks(part)}) AND run = ? AND image = 'after'"""
            if fresh := list(set(part) - {id for (id,) in db.execute(sql, (*part, self._run.id))}):
                db.execute(
                    f"DELETE FROM undo WHERE id IN ({marks(fresh)}) AND run = ?", (*fresh, self._run.id)
                )
                self._copy("memories", "before", fresh)

    def keep_versions(self, ids: Sequence[str]) -> None:
        self._copy("versions", "older", ids)

    def close(self) -> None:
        db, categories = self._change.db, set()
        for part in chunks(list(self._touched)):
            own = f"FROM undo WHERE id IN ({marks(part)}) AND run = ?"
            db.execute(f"DELETE {own} AND image = 'after'", (*part, self._run.id))
            self._copy("memories", "after", part)
            sql = f"SELECT DISTINCT audience, sensitivity, layer, space {own} AND image <> 'older'"
            categories.update(db.execute(sql, (*part, self._run.id)))
        # Counted for each category, so that runs which a caller cannot see push out none that they can.
        for category in categories:
            own, params = (
                f"FROM undo WHERE runner = ? AND {_CATEGORY} AND image <> 'older'",
                (runner(self._change), *category),
            )
            for (run,) in db.execute(f"SELECT DISTINCT run {own} ORDER BY run DESC", params)[RUNS_KEPT:]:
                db.execute(
                    f"DELETE FROM undo WHERE run = ? AND id IN (SELECT id {own} AND run = ?)",
                    (run, *params, run),
                )

    def _copy(self, table: str, image: str, ids: Sequence[str]) -> None:
        sql = f"INSERT INTO undo SELECT {COLUMNS}, ?, ?, ?, ?, ? FROM {table} WHERE id IN ({marks(ids)})"
        anchor = self.anchor if image == "before" else ""
        self._change.db.execute(sql, (*self._run, runner(self._change), image, anchor, *ids))
