"""Erasing a session or an actor.

`erase` destroys the keys, after which nothing opens what they sealed. `clear` then deletes those rows, a
few in each transaction.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ...common.batches import chunks
from ...model.event import MOST_IDS, Action
from ...model.limits import MIB
from ...model.memory import TURN_LAYER, Category, Owner, now
from ...model.run import first_id
from ..crypto.sealing import ID_END
from ..engine.database import Row, marks
from ..engine.tables import OWNER_COLUMNS, TABLES
from ..tenancy import policies, sessions
from . import columns, finding, journal, origins, removal, segments
from .changes import Changes

# What one transaction deletes.
ROWS_AT_ONCE, _BYTES_AT_ONCE = 50, MIB
_CATEGORY = "sensitivity, layer, space"


class Erased(NamedTuple):
    # The names of the audiences that have ended.
    audiences: list[bytes]
    keys: int
    memories: Counter[Category]


def erase(changes: Changes, owner: Owner) -> Erased:
    name_of = changes.keyring.name_of
    # A cached key whose stored row is damaged would open a section, and then fail to seal what is left.
    changes.keyring.forget_cached()
    ended = [owner.session] if owner.session else sessions.opened(changes, owner.actor)
    session_names = [name_of(Owner(owner.actor, session)) for session in ended]
    names = list({name_of(owner), *session_names})
    keyed = destroy_keys(changes, names, name_of(owner))
    sessions.mark_erased(changes.tx, session_names)
    memories, ids = _leave_indexes(changes, list(set(keyed)))
    # Only opening a section tells whether any of it is left. An actor's go whole.
    sql = "SELECT id FROM origins WHERE holder = ? AND whole = 0"
    for (id,) in changes.db.execute(sql, names) if owner.session else ():
        _settle(changes, id)
    memories.update(changes.removed)
    ids += changes.audited.pop(Action.FORGET, [])
    subject = "/".join(filter(None, owner))
    changes.tx.audit(changes.caller.principal, Action.ERASE, subject, ids, memories.total())
    return Erased(names, len(keyed), memories)


def destroy_keys(changes: Changes, names: Sequence[bytes], owner: bytes) -> list[bytes]:
    """With the holders' other small rows. Gives the holder of each key."""
    db, keys = changes.db, list[Row]()
    for part in chunks(names):
        keys += db.execute(f"SELECT id, holder FROM keys WHERE holder IN ({marks(part)})", part)
        for table in (one for one in TABLES.values() if not one.cleared_later):
            for column in OWNER_COLUMNS.intersection(table.belongs_to):
                changes.tx.delete(table.name, f"{column} IN ({marks(part)})", part)
    db.many("INSERT INTO destroyed_keys VALUES (?) ON CONFLICT DO NOTHING", [key[:1] for key in keys])
    sql = """INSERT INTO erasures VALUES (?, ?, ?, ?, ?) ON CONFLICT (holder)
             DO UPDATE SET owner = excluded.owner, at = excluded.at, revision = excluded.revision"""
    db.many(sql, [(name, changes.tenant, owner, now(), changes.tx.revision()) for name in names])
    if keys:
        db.purge_later("keys")
        # A replica that sees the policy sealed anew drops the keys that it has cached.
        policies.update(changes.tx)
        changes.destroyed(id for id, _ in keys)
    return [holder for _, holder in keys]


def _leave_indexes(changes: Changes, holders: list[bytes]) -> tuple[Counter[Category], list[str]]:
    """Take what died with these holders' keys out of every index. Gives its count, and the first ids."""
    db, counts, ids = changes.db, Counter[Category](), list[str]()
    for part in chunks(holders):
        own = f"holder IN ({marks(part)})"
        compiled = f"id IN (SELECT id FROM origins WHERE {own} AND whole = 1) AND NOT {finding.HOLDER_ERASED}"
        for dead in (f"FROM memories WHERE {own}", f"FROM memories WHERE {compiled}"):
            group = f"audience, revision, {_CATEGORY}"
            groups = db.execute(f"SELECT {group}, COUNT(*) {dead} GROUP BY {group}", part)
            segments.destroy_covering(db, (row[:2] for row in groups))
            for row in groups:
                counts[row[2:5]] += row[5]
            db.execute(
                f"INSERT INTO removals SELECT tenant, {changes.tx.revision()}, audience, id {dead}", part
            )
            ids += [id for (id,) in db.execute(f"SELECT id {dead} LIMIT {MOST_IDS - len(ids)}", part)]
    return counts, ids


def surviving(changes: Changes, owner: Owner) -> Counter[Category]:
    """The memories that the owner wrote for a wider audience."""
    # As in the index `memories_by_writer`.
    notes = f"(layer <> '{TURN_LAYER}' OR session = '')"
    own = "tenant = ? AND actor = ?" + " AND session = ?" * bool(owner.session)
    where = f"{own} AND {notes} AND NOT {finding.ERASED}"
    sql = f"SELECT {_CATEGORY}, COUNT(*) FROM memories WHERE {where} GROUP BY {_CATEGORY}"
    found = changes.db.execute(sql, (changes.tenant, *filter(None, owner)))
    return Counter({row[:3]: row[3] for row in found})


def clear(changes: Changes, holder: bytes) -> None:
    """Delete the next few of an erased holder's rows or, if none is left, the note that some are."""
    for at, revision in changes.db.execute("SELECT at, revision FROM erasures WHERE holder = ?", (holder,)):
        if not (_clear_compiled(changes, holder, revision) or _clear_own(changes, holder, at)):
            changes.tx.delete("erasures", "holder = ?", (holder,))
    # The erasure's own entry has counted them.
    changes.audited.pop(Action.FORGET, None)


def _clear_own(changes: Changes, holder: bytes, at: int) -> bool:
    """An actor who was erased may have come back since, with a new key and new runs."""
    keyless = (
        f"holder = ? AND NOT EXISTS (SELECT 1 FROM keys WHERE keys.id = substr(sealed, 2, {ID_END - 1}))"
    )
    conditions = {
        "holder": (keyless, (holder,)),
        "runner": ("runner = ? AND run < ?", (holder, first_id(at))),
    }
    # Copies go first, so that removing a memory has few of them to take along.
    for table in (one for one in reversed(TABLES.values()) if one.cleared_later and one.columns):
        for where, params in (conditions[column] for column in table.belongs_to if column in conditions):
            sql = f"SELECT id, version, length(sealed) FROM {table.name} WHERE {where} LIMIT {ROWS_AT_ONCE}"
            if not (found := _first_bytes(changes.db.execute(sql, params))):
                continue
            if table.name == "memories":
                removal.remove(changes, [id for id, _, _ in found])
            else:
                for id, version, _ in found:
                    changes.tx.delete(
                        table.name, f"id = ? AND version = ? AND {where}", (id, version, *params)
                    )
            return True
    return False


def _clear_compiled(changes: Changes, holder: bytes, revision: int) -> bool:
    size = "COALESCE((SELECT length(sealed) FROM memories WHERE memories.id = origins.id), 0)"
    # An actor who has come back keeps the entries of what they have written since.
    sql = f"""SELECT id, hides, {size} FROM origins WHERE holder = ? AND revision <= ?
              LIMIT {ROWS_AT_ONCE // 2}"""
    found = _first_bytes(changes.db.execute(sql, (holder, revision)))
    for id, hides, _ in found:
        changes.tx.delete("origins", "holder = ? AND id = ?", (holder, id))
        _settle(changes, id, hides)
    return bool(found)


def _first_bytes(found: list[Row]) -> list[Row]:
    """The last column of each row is a size."""
    before = accumulate((row[-1] for row in found), initial=0)
    return [row for row, size in zip(found, before, strict=False) if size < _BYTES_AT_ONCE]


def _settle(changes: Changes, id: str, hides: str = "") -> None:
    """Remove whatever of this memory and its copies has died with a key."""
    for row in changes.by_ids([id]):
        if (memory := changes.unseal(row)) is None:
            removal.remove(changes, [id])
            removal.reinstate_hidden(changes, hides, id, row[columns.ACTOR])
        elif changes.lost("memories", row):
            changes.tx.delete("vectors", "id = ?", (id,))
            removal.strip_section(changes, memory, lambda _: False)
        else:
            origins.note(changes.tx, [memory])
    # Removing a memory sees to its versions, however many they are.
    lives = any(finding.by_ids(changes, [id]))
    for row in finding.rows_of(changes, [id], "versions") if lives else ():
        if changes.lost("versions", row):
            changes.tx.delete("versions", "id = ? AND sealed = ?", (id, row[-1]))
    if any(changes.lost("undo", row) for row in changes.by_ids([id], "undo")):
        journal.purge(changes.tx, [id])
