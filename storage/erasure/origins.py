"""The record of what was compiled from each session, by which an erasure finds it without a search."""

from collections.abc import Sequence

from ...model.memory import Memory
from ..engine.database import marks
from ..tenancy.transaction import TenantTransaction

_NOTE = """INSERT INTO origins VALUES (?, ?, ?, ?, ?) ON CONFLICT (holder, id)
           DO UPDATE SET whole = excluded.whole, hides = excluded.hides, revision = excluded.revision"""


def note(tx: TenantTransaction, memories: Sequence[Memory]) -> None:
    """Record their sessions. An earlier entry stays, since a version or undo copy may still need it."""
    name_of, entries = tx.keyring.name_of, []
    for memory in memories:
        if memory.compiled and memory.compiled.lines:
            tx.db.execute("UPDATE origins SET whole = 0 WHERE id = ? AND whole = 1", (memory.id,))
        entries += [(name_of(session), memory.id, 0, "") for session in memory.quoted_sessions]
        if origin := memory.origin:
            entries.append((name_of(origin), memory.id, 1, memory.supersedes * memory.label.shared))
    if entries:
        tx.db.many(_NOTE, [(*entry, tx.revision()) for entry in entries])


def drop_unused(tx: TenantTransaction, ids: Sequence[str]) -> None:
    """Delete the entries of those memories that have no row and no undo copy left."""
    absent = "NOT EXISTS (SELECT 1 FROM {0} WHERE {0}.id = origins.id)".format
    tx.delete("origins", f"id IN ({marks(ids)}) AND {absent('memories')} AND {absent('undo')}", ids)
