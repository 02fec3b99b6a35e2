"""Each actor's sealed choices about upkeep."""

from msgspec import msgpack

from sealmem.auth import access
from sealmem.model.errors import Fault, Reason
from sealmem.model.memory import Owner
from sealmem.model.preferences import Preferences
from sealmem.storage.sealing import Unsealable
from sealmem.storage.view import View


def read(view: View) -> Preferences:
    holder = view.keyring.name_of(Owner(view.reach.principal.actor))
    for (sealed,) in view.db.execute("SELECT sealed FROM preferences WHERE holder = ?", (holder,)):
        try:
            plain = view.keyring.root_for(view.db, sealed).open(sealed, ("preferences", holder))
        except Unsealable:
            view.faults.record(view.tenant, f"preferences {holder.hex()}")
            what = "the choices about upkeep failed their integrity check"
            raise Fault(Reason.DAMAGED, what, "set them again with `sealmem preferences --reset`") from None
        return msgpack.decode(plain, type=Preferences)
    return Preferences()


def write(change: View, chosen: Preferences) -> None:
    who = change.reach.principal
    access.require_can_write(who)
    access.require_whole_actor(who, "scheduled upkeep")
    holder = change.keyring.name_of(Owner(who.actor))
    sealed = change.keyring.root.seal(msgpack.encode(chosen), ("preferences", holder))
    sql = (
        "INSERT INTO preferences VALUES (?, ?, ?) ON CONFLICT (holder) DO UPDATE SET sealed = excluded.sealed"
    )
    change.db.execute(sql, (holder, change.tenant, sealed))
