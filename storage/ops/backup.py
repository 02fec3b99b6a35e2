"""Backups, and copying a store between engines.

A backup is two files. Each is a SQLite database, whatever the engine, followed by
`kind (8 bytes) | time taken (8, big-endian) | keyed hash of all before it (16)`.
"""

import hashlib
import hmac
import shutil
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...auth.decisions import server_caller
from ...model.errors import Fault, Reason
from ...model.event import Action, event
from ...model.memory import Owner, Sensitivity, now
from ..crypto.master import Masters
from ..crypto.sealing import DIGEST_BYTES, ID_END, Key, Unsealable, key_id
from ..engine.database import Database, Snapshot, Transaction, marks, migrate, migrations
from ..engine.sqlite import SQLite
from ..memories import columns as rows
from ..memories import compiled
from ..memories.changes import Tables
from ..store import Store
from ..tenancy import transaction as ledger
from . import tenants

# All that grants access is in the keyring, so the newest keyring overrules any older data.
TABLES = {
    "keyring": ("store", "tenants", "keys", "sessions", "tokens", "preferences"),
    "data": (
        "ledgers",
        "memories",
        "versions",
        "removals",
        "tombstones",
        "requests",
        "audit",
        "embedders",
        "vectors",
        "progress",
        "undo",
    ),
}
ALL_TABLES = (*TABLES["keyring"], *TABLES["data"])
_TAKES_ACCESS_AWAY = ("erase", "revoke", "expire", "rotate", "members", "remove_actor", "recover")
_TRAILER = struct.Struct(">8sq")


class Restored(NamedTuple):
    memories: int
    # Left out because the keyring no longer has their key.
    erased: int
    # They were already damaged when the backup was taken, and are kept for `verify` to list.
    damaged: int


def _copy(source: Snapshot, target: Transaction, tables: Iterable[str]) -> None:
    for table in tables:
        for page in source.scan(table):
            target.many(f"INSERT INTO {table} VALUES ({marks(page[0])})", page)


def _signature(key: Key, path: Path) -> bytes:
    with path.open("rb") as file:
        return key.digest("backup", hashlib.file_digest(file, "sha256").digest())


def take(store: Store, folder: Path, kinds: Iterable[str]) -> Iterator[tuple[str, Path]]:
    """Write a file of each kind, all from one moment of the running store."""
    paths = {kind: folder / kind for kind in kinds}
    with store.db.snapshot() as snapshot:
        taken_at = now()
        for kind, path in paths.items():
            with closing(SQLite(path, hold=False)) as db:
                migrate(db, migrations())
                with db.transaction() as tx:
                    _copy(snapshot, tx, TABLES[kind])
    for kind, path in paths.items():
        with path.open("ab", buffering=0) as file:
            file.write(_TRAILER.pack(kind.encode(), taken_at))
            file.write(_signature(store.key, path))
        yield kind, path


def _bad(path: Path, what: str, hint: str = "use another backup; nothing was changed") -> Fault:
    return Fault(Reason.BAD_BACKUP, f"{path} {what}", hint)


class _Staged:
    """A working copy of one backup file, with its trailer taken off."""

    def __init__(self, source: Path, kind: str, folder: Path) -> None:
        self.source = source
        self.path = Path(shutil.copyfile(source, folder / kind))
        end = self.path.stat().st_size - DIGEST_BYTES
        with self.path.open("r+b") as file:
            file.seek(max(end - _TRAILER.size, 0))
            trailer, self._signature = file.read(_TRAILER.size).ljust(_TRAILER.size), file.read()
            found, self.taken_at = _TRAILER.unpack(trailer)
            if found.rstrip(b"\0") != kind.encode():
                raise _bad(source, f"is not a whole {kind} file of a sealmem backup")
            file.truncate(end)
            file.seek(0)
            self._content = hashlib.file_digest(file, "sha256").digest()
            file.truncate(end - _TRAILER.size)

    def check(self, key: Key) -> None:
        if not hmac.compare_digest(self._signature, key.digest("backup", self._content)):
            raise _bad(self.source, "was changed, or is from another store")


def restore(
    data: Path, keyring: Path | None, masters: Masters, folder: Path, target: Database | None, overwrite: bool
) -> Restored:
    """Check a backup in `folder`, and only then put it in `target`.

    With no target it is only checked. With no keyring, the target keeps its own.
    """
    staged_keys = _Staged(keyring, "keyring", folder) if keyring else None
    staged_data = _Staged(data, "data", folder)
    with ExitStack() as stack:
        if target:
            migrate(target, migrations())
        keys_db = (
            stack.enter_context(closing(SQLite(staged_keys.path, hold=False))) if staged_keys else target
        )
        if keys_db is None or tenants.is_empty(keys_db):
            raise _bad(data, "needs a keyring", "give the newest with --keyring")
        key = Store(keys_db, masters).key
        staged_data.check(key)
        if staged_keys:
            staged_keys.check(key)
            _require_newest(staged_keys, staged_data, target if overwrite else None)
        db = stack.enter_context(closing(SQLite(staged_data.path, hold=False)))
        for each in (keys_db, db):
            migrate(each, migrations())
        with keys_db.snapshot() as snapshot, db.transaction() as tx:
            _copy(snapshot, tx, TABLES["keyring"])
        restored = _settle(Store(db, masters))
        if target:
            move(db, target, overwrite)
    return restored


def _require_newest(keyring: _Staged, data: _Staged, target: Database | None) -> None:
    if keyring.taken_at < data.taken_at:
        raise _bad(keyring.source, "is older than the data, and may lack its keys", "use the newest keyring")
    later = f"SELECT 1 FROM audit WHERE at > ? AND action IN ({marks(_TAKES_ACCESS_AWAY)}) LIMIT 1"
    if target and target.execute(later, (keyring.taken_at, *_TAKES_ACCESS_AWAY)):
        hint = "leave out --keyring to keep the database's own, or restore into an empty database"
        raise _bad(keyring.source, "would undo erasures or revocations that the database has had since", hint)


def _settle(store: Store) -> Restored:
    """Drop what was erased after the data was taken, and open all the rest."""
    db, keyless = store.db, f"substr(sealed, 2, {ID_END - 1}) NOT IN (SELECT id FROM keys)"
    with db.transaction() as tx:
        erased = len(tx.execute(f"DELETE FROM memories WHERE {keyless} RETURNING 1"))
        for table in ("versions", "vectors"):
            tx.execute(f"DELETE FROM {table} WHERE {keyless} OR id NOT IN (SELECT id FROM memories)")
        tx.execute(f"DELETE FROM undo WHERE {keyless}")
        for table in ("tombstones", "progress"):
            tx.execute(f"DELETE FROM {table} WHERE holder NOT IN (SELECT holder FROM keys)")
        names = [name for (name,) in tx.execute("SELECT name FROM tenants")]
        for name in names:
            ledger.create(tx, store.keyring(name))
        total = "(SELECT COALESCE(SUM({}), 0) FROM {} WHERE tenant = ledgers.tenant)"
        sizes = " + ".join(total.format("length(sealed)", table) for table in ("memories", "versions"))
        tx.execute(f"UPDATE ledgers SET memories = {total.format(1, 'memories')}, bytes = {sizes}")
    for name in names:
        with store.ledger(name) as held:
            erased += _erase_compiled(held) if name else 0
            held.note(event(None, Action.RESTORE))
    memories = damaged = 0
    with db.snapshot() as snapshot:
        for row in (row for page in snapshot.scan("memories") for row in page):
            memories += 1
            try:
                rows.unseal(row, store.keyring(row[rows.TENANT]).by_id(db, key_id(row[rows.SEALED])))
            except (Unsealable, Fault):
                damaged += 1
    return Restored(memories, erased, damaged)


def _erase_compiled(held: ledger.TenantTransaction) -> int:
    """What was compiled from a session is sealed under a key that may outlive the session's."""
    tenant, name_of = held.keyring.tenant, held.keyring.name_of
    sql = "SELECT holder FROM sessions WHERE tenant = ? AND erased_at IS NOT NULL"
    if not (gone := {holder for (holder,) in held.tx.execute(sql, (tenant,))}):
        return 0
    change = Tables(held, server_caller(tenant, Sensitivity.SECRET))

    def erased(actor: str, session: str) -> bool:
        return name_of(Owner(actor, session)) in gone

    sql = "SELECT actor FROM memories WHERE tenant = ? UNION SELECT actor FROM undo WHERE tenant = ?"
    actors = [actor for (actor,) in held.tx.execute(sql, (tenant, tenant))]
    return sum(compiled.erase(change, actor, partial(erased, actor)) for actor in actors)


def move(source: Database, target: Database, overwrite: bool) -> None:
    """Copy a whole store, in one transaction."""
    migrate(target, migrations())
    if not overwrite and not tenants.is_empty(target):
        hint = "name an empty one, or pass --overwrite to replace all that it holds"
        raise Fault(Reason.STORE_EXISTS, "the target database already holds a store", hint)
    with source.snapshot() as snapshot, target.transaction(exclusive=True) as tx:
        for table in ALL_TABLES if overwrite else ():
            tx.execute(f"DELETE FROM {table}")
        _copy(snapshot, tx, ALL_TABLES)
    target.purge()
