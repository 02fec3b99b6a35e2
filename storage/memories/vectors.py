"""Which model made the stored vectors, and which memories still lack them."""

import os
from collections.abc import Callable

from ...model.memory import Memory, Sensitivity
from ..engine.database import Database
from ..reader import EVERYONE, View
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


def lacking(view: View, model: bytes, after: Cursor, count: int) -> tuple[list[Memory], Cursor]:
    """The next memories without vectors, and the cursor past them."""
    sql = f"SELECT {rows.COLUMNS}, revision {_LACKING} ORDER BY revision, id LIMIT {count}"
    found = view.db.execute(sql, (view.tenant, *after, int(view.reach.principal.rights.clearance), model))
    memories = [memory for row in found if view.claims_readable(row) and (memory := view.try_unseal(row))]
    return memories, (found[-1][-1], found[-1][rows.ID]) if found else after


def count_lacking(view: View, model: bytes, after: Cursor, highest: Sensitivity) -> int:
    """Of the memories that the view reads."""
    shelf = "audience, sensitivity, layer, space"
    sql = f"SELECT {shelf}, COUNT(*) {_LACKING} GROUP BY {shelf}"
    return sum(
        count
        for audience, *shelf, count in view.db.execute(sql, (view.tenant, *after, int(highest), model))
        if (audience in view.audiences or EVERYONE in view.audiences) and view.reach.admits(*shelf)
    )
