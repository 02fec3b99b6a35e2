"""What a session has chosen to be given, and an actor about upkeep. The tenant's key seals both."""

from typing import TypeVar

from msgspec import msgpack

from ...model.errors import Fault, Reason
from ...model.injection import Injection
from ...model.memory import Owner
from ...model.preferences import Preferences
from ..crypto.sealing import Unsealable
from ..engine.tables import TABLES, Table
from ..memories.changes import Changes
from ..memories.rows import Rows
from . import sessions

Choice = TypeVar("Choice", Injection, Preferences)
_TABLES: dict[type, Table] = {Injection: TABLES["sessions"], Preferences: TABLES["preferences"]}


def read(rows: Rows, owner: Owner, kind: type[Choice]) -> Choice:
    table: Table = _TABLES[kind]
    for name, sealed in rows.where(table.name, "holder = ?", (rows.keyring.name_of(owner),)):
        if sealed is None:
            break
        try:
            plain = rows.keyring.root_for(rows.db, sealed).open(sealed, (*table.context, name))
        except Unsealable:
            rows.faults.record(rows.tenant, f"{table.name} {name.hex()}")
            hint = "set it again" + " with `sealmem preferences --reset`" * (kind is Preferences)
            raise Fault(
                Reason.DAMAGED, f"the choice of {table.context[0]} failed its integrity check", hint
            ) from None
        return msgpack.decode(plain, type=kind)
    return kind()


def write(changes: Changes, owner: Owner, chosen: Injection | Preferences) -> None:
    name = changes.keyring.name_of(owner)
    sealed = changes.keyring.root.seal(msgpack.encode(chosen), (*_TABLES[type(chosen)].context, name))
    if isinstance(chosen, Injection):
        sessions.register(changes, owner)
        changes.db.execute("UPDATE sessions SET injection = ? WHERE holder = ?", (sealed, name))
    else:
        changes.tx.delete("preferences", "holder = ?", (name,))
        more = {"tenant": changes.tenant, "actor": owner.actor, "revision": changes.tx.revision()}
        changes.put("preferences", [(name, sealed)], **more)
