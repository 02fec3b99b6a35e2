"""Erasing a session or an actor, by destroying its keys and all that they sealed or was compiled from it."""

from collections import Counter
from collections.abc import Callable

from ...common.batches import chunks
from ...model.event import Action
from ...model.memory import TURN_LAYER, Owner
from ..engine.database import Row, marks
from ..engine.tables import OWNER_COLUMNS, TABLES
from ..tenancy import sessions
from . import journal, removal
from .changes import Changes


def erase(changes: Changes, owner: Owner) -> tuple[list[bytes], int]:
    """The names of the audiences that have ended, and how many keys were destroyed."""
    name_of, deleted = changes.keyring.name_of, Counter[str]()
    ended = [owner.session] if owner.session else sessions.opened(changes, owner.actor)
    session_names = [name_of(Owner(owner.actor, session)) for session in ended]
    names = list({name_of(owner), *session_names})
    # Memories go first, while the keys that open them are still there.
    erase_compiled(changes, owner.actor, lambda session: owner.session in ("", session))
    for part in chunks(names):
        held = changes.db.execute(f"SELECT id FROM memories WHERE holder IN ({marks(part)})", part)
        removal.remove(changes, [id for (id,) in held])
    for part in chunks(names):
        for table in TABLES.values():
            for column in OWNER_COLUMNS.intersection(table.belongs_to):
                deleted[table.name] += changes.tx.delete(table.name, f"{column} IN ({marks(part)})", part)
    sessions.mark_erased(changes.tx, session_names)
    ids = changes.audited.pop(Action.FORGET, [])
    changes.tx.audit(changes.caller.principal, Action.ERASE, "/".join(filter(None, owner)), ids, len(ids))
    return names, deleted["keys"]


def erase_compiled(changes: Changes, actor: str, erased: Callable[[str], bool]) -> None:
    """Remove all that was compiled from the actor's erased sessions."""

    def rows_of(table: str) -> list[Row]:
        return changes.where(
            table, "tenant = ? AND actor = ? AND layer <> ?", (changes.tenant, actor, TURN_LAYER)
        )

    stored, copied = (
        [m.id for m in changes.sound(rows_of(table)) if m.compiled and erased(m.compiled.session)]
        for table in ("memories", "undo")
    )
    removal.remove(changes, stored)
    for part in chunks(copied):
        journal.purge(changes.tx, part)
    removal.strip_lines(changes, rows_of, lambda line: bool(line.source) and erased(line.session))


def surviving(changes: Changes, owner: Owner) -> list[Row]:
    """The category of each memory that the owner wrote for a wider audience."""
    sql = (
        "SELECT sensitivity, layer, space FROM memories WHERE tenant = ? AND actor = ? AND ? IN ('', session)"
    )
    return changes.db.execute(sql, (changes.tenant, *owner))
