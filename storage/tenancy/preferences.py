"""Each actor's sealed choices about upkeep."""

from msgspec import msgpack

from ...auth import decisions as access
from ...model.errors import Fault, Reason
from ...model.memory import Owner
from ...model.preferences import Preferences
from ..crypto.sealing import Unsealable
from ..engine.database import Queries
from ..reader import Reader
from ..writer import Change


def read(reader: Reader, actor: str) -> Preferences:
    holder = reader.keyring.name_of(Owner(actor))
    for (sealed,) in reader.db.execute("SELECT sealed FROM preferences WHERE holder = ?", (holder,)):
        try:
            plain = reader.keyring.root_for(reader.db, sealed).open(sealed, ("preferences", holder))
        except Unsealable:
            reader.faults.record(reader.tenant, f"preferences {holder.hex()}")
            what = "the choices about upkeep failed their integrity check"
            raise Fault(Reason.DAMAGED, what, "set them again with `sealmem preferences --reset`") from None
        return msgpack.decode(plain, type=Preferences)
    return Preferences()


def write(change: Change, chosen: Preferences) -> None:
    who = change.caller.principal
    access.require_can_write(who)
    access.require_whole_actor(who, "scheduled upkeep")
    holder = change.keyring.name_of(Owner(who.actor))
    sealed = change.keyring.root.seal(msgpack.encode(chosen), ("preferences", holder))
    sql = """INSERT INTO preferences VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (holder) DO UPDATE SET sealed = excluded.sealed, revision = excluded.revision"""
    change.db.execute(sql, (holder, change.tenant, who.actor, sealed, change.ledger.revision()))


def tenants(db: Queries) -> set[str]:
    """Those in which somebody has chosen anything."""
    return {tenant for (tenant,) in db.execute("SELECT DISTINCT tenant FROM preferences")}


def active_since(db: Queries, tenant: str, revision: int) -> list[str]:
    """The actors whose memories or choices have changed."""
    since = "WHERE tenant = ? AND revision > ?"
    sql = f"SELECT actor FROM memories {since} UNION SELECT actor FROM preferences {since}"
    return [actor for (actor,) in db.execute(sql, (tenant, revision) * 2) if actor]
