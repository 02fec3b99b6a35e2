"""The register of sessions, which also remembers the erased ones."""

from collections.abc import Sequence

from ...model.errors import Fault, Reason, quote
from ...model.memory import Owner, now
from ..engine.database import Row, marks
from ..memories.rows import Rows
from .staging import VISIBLE
from .transaction import TenantTransaction


def erased(rows: Rows, owner: Owner) -> bool:
    return bool(erased_among(rows, [owner]))


def erased_among(rows: Rows, owners: Sequence[Owner]) -> set[Owner]:
    by_name = {rows.keyring.name_of(owner): owner for owner in owners}
    sql = f"SELECT holder FROM sessions WHERE holder IN ({marks([*by_name])}) AND erased_at IS NOT NULL"
    return {by_name[name] for (name,) in rows.db.execute(sql, list(by_name))} if owners else set()


def register(rows: Rows, owner: Owner) -> None:
    sql = """INSERT INTO sessions (holder, tenant, actor, session, opened_at) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (holder) DO NOTHING RETURNING 1"""
    new = rows.db.execute(sql, (rows.keyring.name_of(owner), rows.tenant, *owner, now()))
    if not new and erased(rows, owner):
        raise Fault(
            Reason.SESSION_ERASED,
            f"the session {quote(owner.session)} was erased",
            "use another session name",
        )


def opened(rows: Rows, actor: str) -> dict[str, int]:
    """When each of the actor's sessions was first opened."""
    sql = "SELECT session, opened_at FROM sessions WHERE tenant = ? AND actor = ?"
    return dict(rows.db.execute(sql, (rows.tenant, actor)))


def with_private(rows: Rows, actor: str) -> list[Row]:
    """Each session of the actor's that has private or secret memories, once for each of their categories."""
    sql = f"""SELECT DISTINCT s.session, sensitivity, layer, space FROM sessions s
             JOIN memories ON audience = s.holder WHERE s.tenant = ? AND s.actor = ? AND {VISIBLE}"""
    return rows.db.execute(sql, (rows.tenant, actor))


def mark_erased(tx: TenantTransaction, names: list[bytes]) -> None:
    """It marks a session that is not known yet too, since its first capture may still be on its way."""
    sql = """INSERT INTO sessions (holder, tenant, actor, session, opened_at, erased_at)
             VALUES (?, ?, '', '', 0, ?)
             ON CONFLICT (holder) DO UPDATE SET actor = '', session = '', injection = NULL,
             erased_at = excluded.erased_at"""
    tx.db.many(sql, [(name, tx.keyring.tenant, now()) for name in names])
