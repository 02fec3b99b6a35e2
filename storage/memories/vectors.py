"""Which model made the stored vectors, and which memories still lack them."""

import os
from collections.abc import Callable

from ...model.memory import Memory, Sensitivity
from ..engine.database import Database, Row
from ..engine.tables import MEMORY_COLUMNS
from ..tenancy.staging import VISIBLE
from .changes import Changes
from .rows import Rows

# (revision, id) of the last memory that was dealt with.
Cursor = tuple[int, str]
_LACKING = f"""FROM memories WHERE tenant = ? AND (revision, id) > (?, ?) AND sensitivity <= ? AND {VISIBLE}
    AND NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.id = memories.id AND vectors.model = ?)"""


def model_id(db: Database, probes: bytes, matches: Callable[[bytes], bool]) -> bytes:
    with db.transaction(exclusive=True) as tx:
        for id, known in tx.execute("SELECT id, probes FROM embedders ORDER BY id"):
            if matches(known):
                return bytes(id)
        id = os.urandom(8)
        tx.execute("INSERT INTO embedders VALUES (?, ?)", (id, probes))
        return id


def lacking(rows: Rows, model: bytes, after: Cursor, highest: Sensitivity, count: int) -> list[Row]:
    sql = f"SELECT {MEMORY_COLUMNS}, revision {_LACKING} ORDER BY revision, id LIMIT {count}"
    return rows.db.execute(sql, (rows.tenant, *after, int(highest), model))


def count_lacking(rows: Rows, model: bytes, after: Cursor, highest: Sensitivity) -> list[Row]:
    """A count for each audience and category."""
    group = "audience, sensitivity, layer, space"
    sql = f"SELECT COUNT(*), {group} {_LACKING} GROUP BY {group}"
    return rows.db.execute(sql, (rows.tenant, *after, int(highest), model))


def put(changes: Changes, memory: Memory, model: bytes, passages: int, packed: bytes) -> None:
    clear = (memory.id, changes.tenant, changes.keyring.name_of(memory.label.audience), model, passages)
    changes.tx.delete("vectors", "id = ?", (memory.id,))
    row = changes.seal("vectors", [memory.label.key_owner, *memory.compiled_from], clear, packed)
    changes.put("vectors", [row], revision=changes.tx.revision())
