"""Sealing what release 0.1.0 compiled under its sessions' keys too, so that it is erased with them."""

from collections.abc import Sequence

from ...model.memory import Memory
from ..engine.database import Row, marks
from ..memories import columns, finding
from ..memories.changes import Changes
from ..tenancy import sessions
from . import destroying, origins

AT_ONCE = 50
# The current row comes last, since its origins are the ones that count.
_COPIES = ("undo", "versions", "memories")


def convert_all(changes: Changes, actor: str) -> None:
    """Convert whatever of the actor's still waits. An erasure can destroy only what is converted."""
    while convert_next(changes, actor):
        pass


def convert_next(changes: Changes, actor: str) -> bool:
    """False if none of the actor's memories was waiting."""
    sql = f"SELECT id FROM unconverted WHERE tenant = ? AND actor = ? LIMIT {AT_ONCE}"
    if ids := [id for (id,) in changes.db.execute(sql, (changes.tenant, actor))]:
        convert(changes, actor, ids)
    return bool(ids)


def convert(changes: Changes, actor: str, ids: Sequence[str]) -> None:
    rows = ((table, row) for table in _COPIES for row in finding.rows_of(changes, ids, table))
    opened = ((table, row, changes.unseal(row)) for table, row in rows)
    found = [(table, row, memory) for table, row, memory in opened if memory and memory.compiled_from]
    # An old backup may have what was compiled from a session that is erased. A key is made for that
    # session and destroyed, so that those memories are then erased like any others.
    owners = {owner for _, _, memory in found for owner in memory.compiled_from}
    ended = [owner for owner in owners if sessions.erased(changes, owner)]
    for owner in ended:
        changes.keyring.create(changes.db, owner)
    for owner in owners:
        changes.work_around_damaged_key(owner)
    for table, row, memory in found:
        _reseal(changes, table, row, memory)
    for name in map(changes.keyring.name_of, ended):
        destroying.destroy_keys(changes, [name], name)
    done = f"tenant = ? AND actor = ? AND id IN ({marks(ids)})"
    changes.tx.delete("unconverted", done, (changes.tenant, actor, *ids))


def _reseal(changes: Changes, table: str, old: Row, memory: Memory) -> None:
    new = changes.row_of(memory)
    sql = (
        f"UPDATE {table} SET lookup = ?, fingerprint = ?, sealed = ? WHERE id = ? AND sealed = ? RETURNING 1"
    )
    updated = changes.db.execute(sql, (*new[columns.LOOKUP :], memory.id, old[-1]))
    changes.tx.bytes += len(updated) * (len(new[-1]) - len(old[-1]))
    origins.note(changes.tx, [memory])
    for row in changes.by_ids([memory.id], "vectors") if table == "memories" else ():
        if packed := changes.open("vectors", row):
            owners = [memory.label.key_owner, *memory.compiled_from]
            sealed = changes.seal("vectors", owners, row[:-1], packed)[-1]
            changes.db.execute("UPDATE vectors SET sealed = ? WHERE id = ?", (sealed, memory.id))
