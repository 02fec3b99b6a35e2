"""Each actor's sealed choices about upkeep."""

from msgspec import msgpack

from ...model.errors import Fault, Reason
from ...model.memory import Owner
from ...model.preferences import Preferences
from ..crypto.sealing import Unsealable
from ..memories.rows import Rows
from .transaction import TenantTransaction


def read(rows: Rows, actor: str) -> Preferences:
    name = rows.keyring.name_of(Owner(actor))
    for (sealed,) in rows.db.execute("SELECT sealed FROM preferences WHERE holder = ?", (name,)):
        try:
            plain = rows.keyring.root_for(rows.db, sealed).open(sealed, ("preferences", name))
        except Unsealable:
            rows.faults.record(rows.tenant, f"preferences {name.hex()}")
            what = "the choices about upkeep failed their integrity check"
            raise Fault(Reason.DAMAGED, what, "set them again with `sealmem preferences --reset`") from None
        return msgpack.decode(plain, type=Preferences)
    return Preferences()


def write(tx: TenantTransaction, actor: str, chosen: Preferences) -> None:
    name = tx.keyring.name_of(Owner(actor))
    sealed = tx.keyring.root.seal(msgpack.encode(chosen), ("preferences", name))
    sql = """INSERT INTO preferences VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (holder) DO UPDATE SET sealed = excluded.sealed, revision = excluded.revision"""
    tx.db.execute(sql, (name, tx.keyring.tenant, actor, sealed, tx.revision()))
