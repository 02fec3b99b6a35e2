"""The register of sessions, which also remembers the erased ones."""

from msgspec import msgpack

from ...model.errors import Fault, Reason, quote
from ...model.injection import Injection
from ...model.memory import Owner, now
from ..crypto.sealing import Unsealable
from ..reader import Reader


def erased(reader: Reader, owner: Owner) -> bool:
    sql = "SELECT 1 FROM sessions WHERE holder = ? AND erased_at IS NOT NULL"
    return bool(reader.db.execute(sql, (reader.keyring.name_of(owner),)))


def register(change: Reader, owner: Owner) -> None:
    sql = """INSERT INTO sessions (holder, tenant, actor, session, opened_at) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (holder) DO NOTHING RETURNING 1"""
    new = change.db.execute(sql, (change.keyring.name_of(owner), change.tenant, *owner, now()))
    if not new and erased(change, owner):
        raise Fault(
            Reason.SESSION_ERASED,
            f"the session {quote(owner.session)} was erased",
            "use another session name",
        )


def opened(reader: Reader, actor: str) -> dict[str, int]:
    """When each of the actor's sessions was first opened."""
    sql = "SELECT session, opened_at FROM sessions WHERE tenant = ? AND actor = ?"
    return dict(reader.db.execute(sql, (reader.tenant, actor)))


def with_private(reader: Reader, actor: str) -> set[str]:
    """The actor's sessions in which this view would find a private or secret memory."""
    sql = """SELECT DISTINCT s.session, sensitivity, layer, space FROM sessions s
             JOIN memories ON audience = s.holder WHERE s.tenant = ? AND s.actor = ?"""
    return {
        name
        for name, *category in reader.db.execute(sql, (reader.tenant, actor))
        if reader.caller.admits(*category)
    }


def injection(reader: Reader, owner: Owner) -> Injection:
    holder = reader.keyring.name_of(owner)
    sql = "SELECT injection FROM sessions WHERE holder = ? AND injection IS NOT NULL"
    if not owner.session or not (found := reader.db.execute(sql, (holder,))):
        return Injection()
    try:
        [(sealed,)] = found
        return msgpack.decode(
            reader.keyring.root_for(reader.db, sealed).open(sealed, ("injection", holder)), type=Injection
        )
    except Unsealable:
        reader.faults.record(reader.tenant, f"session {holder.hex()}")
        what = "this session's choice of what to inject failed its integrity check"
        raise Fault(Reason.DAMAGED, what, "set it again") from None


def set_injection(change: Reader, owner: Owner, chosen: Injection) -> None:
    register(change, owner)
    holder = change.keyring.name_of(owner)
    sealed = change.keyring.root.seal(msgpack.encode(chosen), ("injection", holder))
    change.db.execute("UPDATE sessions SET injection = ? WHERE holder = ?", (sealed, holder))
