"""The register of sessions, which also remembers the erased ones."""

from sealmem.model.errors import Fault, Reason, quote
from sealmem.model.memory import Owner, now
from sealmem.storage.view import View


def erased(view: View, owner: Owner) -> bool:
    sql = "SELECT 1 FROM sessions WHERE holder = ? AND erased_at IS NOT NULL"
    return bool(view.db.execute(sql, (view.keyring.name_of(owner),)))


def register(change: View, owner: Owner) -> None:
    sql = """INSERT INTO sessions (holder, tenant, actor, session, opened_at) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (holder) DO NOTHING RETURNING 1"""
    new = change.db.execute(sql, (change.keyring.name_of(owner), change.tenant, *owner, now()))
    if not new and erased(change, owner):
        raise Fault(
            Reason.SESSION_ERASED,
            f"the session {quote(owner.session)} was erased",
            "use another session name",
        )


def opened(view: View, actor: str) -> dict[str, int]:
    """When each of the actor's sessions was first opened."""
    sql = "SELECT session, opened_at FROM sessions WHERE tenant = ? AND actor = ?"
    return dict(view.db.execute(sql, (view.tenant, actor)))
