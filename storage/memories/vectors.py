"""Which model made the stored vectors, and which memories still lack them."""

import os
from collections.abc import Callable

from ...model.memory import Memory, Sensitivity
from ..engine.database import Database
from ..reader import EVERYONE, Reader
from . import columns as rows

# (revision, id) of the last memory that was dealt with.
Cursor = tuple[int, str]
START: Cursor = (0, "")
_LACKING = """FROM memories WHERE tenant = ? AND (revision, id) > (?, ?) AND sensitivity <= ?
    AND NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.id = memories.id AND vectors.model = ?)"""


def model_id(db: Database, probes: bytes, matches: Callable[[bytes], bool]) -> bytes:
    with db.transaction(exclusive=True) as tx:
        for id, known in tx.execute("SELECT id, probes FROM embedders ORDER BY id"):
            if matches(known):
                return bytes(id)
        id = os.urandom(8)
        tx.execute("INSERT INTO embedders VALUES (?, ?)", (id, probes))
        return id


def lacking(reader: Reader, model: bytes, after: Cursor, count: int) -> tuple[list[Memory], Cursor]:
    """The next memories without vectors, and the cursor past them."""
    sql = f"SELECT {rows.COLUMNS}, revision {_LACKING} ORDER BY revision, id LIMIT {count}"
    found = reader.db.execute(
        sql, (reader.tenant, *after, int(reader.caller.principal.rights.clearance), model)
    )
    memories = [memory for row in found if reader.claims_readable(row) and (memory := reader.try_unseal(row))]
    return memories, (found[-1][-1], found[-1][rows.ID]) if found else after


def count_lacking(reader: Reader, model: bytes, after: Cursor, highest: Sensitivity) -> int:
    """Of the memories that the view reads."""
    category = "audience, sensitivity, layer, space"
    sql = f"SELECT {category}, COUNT(*) {_LACKING} GROUP BY {category}"
    return sum(
        count
        for audience, *category, count in reader.db.execute(sql, (reader.tenant, *after, int(highest), model))
        if (audience in reader.audiences or EVERYONE in reader.audiences) and reader.caller.admits(*category)
    )
