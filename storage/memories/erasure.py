"""Erasing a session or an actor, by destroying its keys and all that they sealed or was compiled from it."""

from collections import Counter
from typing import NamedTuple

from ...auth import decisions as access
from ...model.event import Action
from ...model.memory import Owner, Sensitivity, now
from ..engine.database import chunks, marks
from ..tenancy import sessions
from ..tenancy.tokens import Tokens
from ..writer import Change
from . import compiled


class Erasure(NamedTuple):
    forgotten: int
    keys_destroyed: int
    tokens_revoked: int
    surviving: dict[str, int]


def erase(change: Change, tokens: Tokens, owner: Owner) -> Erasure:
    access.require_erase(change.caller, owner)
    tx, name_of = change.db, change.keyring.name_of
    names = [owner.session] if owner.session else sessions.opened(change, owner.actor)
    session_holders = [name_of(Owner(owner.actor, name)) for name in names]
    # First, while the keys that open them are still there.
    forgotten, keys = compiled.erase(change, owner.actor, lambda name: owner.session in ("", name)), 0
    for part in chunks(list({name_of(owner), *session_holders})):
        held = f"holder IN ({marks(part)})"
        ids = [id for (id,) in tx.execute(f"SELECT id FROM memories WHERE {held}", part)]
        change.delete(ids)
        forgotten += len(ids)
        change.delete_versions(held, part)
        for table in ("tombstones", "progress", "preferences", "undo"):
            tx.execute(f"DELETE FROM {table} WHERE {held}", part)
        tx.execute(f"DELETE FROM undo WHERE runner IN ({marks(part)})", part)
        keys += len(tx.execute(f"DELETE FROM keys WHERE {held} RETURNING id", part))
    # Also for a session that is not known yet: its first capture may still be on its way.
    tx.many(
        """INSERT INTO sessions (holder, tenant, actor, session, opened_at, erased_at)
           VALUES (?, ?, '', '', 0, ?)
           ON CONFLICT (holder) DO UPDATE SET actor = '', session = '', injection = NULL,
           erased_at = excluded.erased_at""",
        [(holder, change.tenant, now()) for holder in session_holders],
    )
    change.note(Action.ERASE, "/".join(filter(None, owner)), count=forgotten)
    return Erasure(
        forgotten, keys, len(tokens.revoke_owner(tx, change.tenant, owner)), _surviving(change, owner)
    )


def _surviving(change: Change, owner: Owner) -> dict[str, int]:
    sql = """SELECT session, sensitivity, COUNT(*) FROM memories WHERE tenant = ? AND actor = ?
             AND sensitivity BETWEEN 1 AND 5 GROUP BY session, sensitivity"""
    counts: Counter[str] = Counter()
    for session, level, count in change.db.execute(sql, (change.tenant, owner.actor)):
        if owner.session in ("", session):
            counts[str(Sensitivity(level))] += count
    return dict(counts)
