"""An erasure's second step: deleting the rows whose keys are destroyed, a few in each transaction."""

from itertools import accumulate

from ...model.event import Action
from ...model.limits import MIB
from ...model.run import first_id
from ..crypto.sealing import ID_END
from ..engine.database import Row
from ..engine.tables import TABLES
from ..memories import columns, finding, removal
from ..memories.changes import Changes
from ..upkeep import journal
from . import origins

# What one transaction deletes.
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 50, MIB


def clear(changes: Changes, holder: bytes) -> None:
    """Delete the next few of an erased holder's rows or, if none is left, the note that some are."""
    for at, revision in changes.db.execute("SELECT at, revision FROM erasures WHERE holder = ?", (holder,)):
        if not (_clear_compiled(changes, holder, revision) or _clear_own(changes, holder, at)):
            changes.tx.delete("erasures", "holder = ?", (holder,))
    # The erasure's own entry has counted them.
    changes.audited.pop(Action.FORGET, None)


def _clear_own(changes: Changes, holder: bytes, at: int) -> bool:
    """False if none is left. An erased actor may have come back, and their new rows and runs stay."""
    keyless = (
        f"holder = ? AND NOT EXISTS (SELECT 1 FROM keys WHERE keys.id = substr(sealed, 2, {ID_END - 1}))"
    )
    conditions = {
        "holder": (keyless, (holder,)),
        "runner": ("runner = ? AND run < ?", (holder, first_id(at))),
    }
    # Copies go first, so that removing a memory has few of them to take along.
    for table in (one for one in reversed(TABLES.values()) if one.cleared_later and one.columns):
        for where, params in (conditions[column] for column in table.belongs_to if column in conditions):
            sql = f"SELECT id, version, length(sealed) FROM {table.name} WHERE {where} LIMIT {_ROWS_AT_ONCE}"
            if not (found := _first_bytes(changes.db.execute(sql, params))):
                continue
            if table.name == "memories":
                removal.remove(changes, [id for id, _, _ in found])
            else:
                for id, version, _ in found:
                    changes.tx.delete(
                        table.name, f"id = ? AND version = ? AND {where}", (id, version, *params)
                    )
            return True
    return False


def _clear_compiled(changes: Changes, holder: bytes, revision: int) -> bool:
    size = "COALESCE((SELECT length(sealed) FROM memories WHERE memories.id = origins.id), 0)"
    # An actor who has come back keeps the entries of what they have written since.
    sql = f"""SELECT id, hides, {size} FROM origins WHERE holder = ? AND revision <= ?
              LIMIT {_ROWS_AT_ONCE // 2}"""
    found = _first_bytes(changes.db.execute(sql, (holder, revision)))
    for id, hides, _ in found:
        changes.tx.delete("origins", "holder = ? AND id = ?", (holder, id))
        settle(changes, id, hides)
    return bool(found)


def _first_bytes(found: list[Row]) -> list[Row]:
    """The first rows that fit in one transaction. The last column of each is its size."""
    before = accumulate((row[-1] for row in found), initial=0)
    return [row for row, size in zip(found, before, strict=False) if size < _BYTES_AT_ONCE]


def settle(changes: Changes, id: str, hides: str = "") -> None:
    """Remove whatever of this memory and its copies has died with a key."""
    for row in changes.by_ids([id]):
        if (memory := changes.unseal(row)) is None:
            removal.remove(changes, [id])
            removal.reinstate_hidden(changes, hides, id, row[columns.ACTOR])
        elif changes.lost("memories", row):
            changes.tx.delete("vectors", "id = ?", (id,))
            removal.strip_section(changes, memory, lambda _: False)
        else:
            origins.note(changes.tx, [memory])
    # Removing a memory sees to its versions, however many they are.
    lives = any(finding.by_ids(changes, [id]))
    for row in finding.rows_of(changes, [id], "versions") if lives else ():
        if changes.lost("versions", row):
            changes.tx.delete("versions", "id = ? AND sealed = ?", (id, row[-1]))
    if any(changes.lost("undo", row) for row in changes.by_ids([id], "undo")):
        journal.purge(changes.tx, [id])
