"""Putting memories in their tables and taking them out. Nothing here checks access: `Change` does."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...auth.decisions import Caller
from ...model.memory import Memory, Owner, now
from ..crypto.sealing import Key
from ..engine.database import Transaction, chunks, marks
from ..reader import Reader
from ..tenancy import sessions
from ..tenancy.transaction import TenantTransaction
from . import columns as rows
from . import journal
from .columns import COLUMNS
from .journal import Journal

_INSERT = f"INSERT INTO memories ({COLUMNS}, revision) VALUES ({marks(range(rows.SEALED + 2))})"


class Tables(Reader):
    """What it does is counted against the quota and, within a run of upkeep, copied to the journal."""

    db: Transaction

    def __init__(self, ledger: TenantTransaction, caller: Caller) -> None:
        super().__init__(ledger.tx, ledger.keyring, ledger.faults, caller)
        self.ledger = ledger
        self.journal: Journal | None = None

    def insert(self, memories: Sequence[Memory]) -> None:
        if self.journal:
            self.journal.touch([memory.id for memory in memories])
        sealed = [rows.seal(m, self.keyring, self._sealing_key(m.label.key_owner)) for m in memories]
        self.db.many(_INSERT, [(*row, self.ledger.revision()) for row in sealed])
        self.ledger.added_memories += len(sealed)
        self.ledger.added_bytes += sum(len(row[rows.SEALED]) for row in sealed)

    def rewrite(self, memory: Memory) -> Memory:
        self._unlist([memory.id])
        self.insert([memory])
        return memory

    def next_version(self, old: Memory, new: Memory, keep: bool = True) -> Memory:
        if keep:
            self.copy_versions("memories", "id = ?", (old.id,))
        return self.rewrite(replace(new, version=old.version + 1, updated_at=now()))

    def delete(self, ids: Sequence[str]) -> None:
        """Remove every trace, but for the journal of the run that does it."""
        for part in chunks(ids):
            self._unlist(part)
            if self.journal:
                self.journal.keep_versions(part)
            else:
                journal.purge(self, part)
            self.delete_versions(f"id IN ({marks(part)})", part)

    def copy_versions(self, table: str, where: str, params: Sequence[Any]) -> None:
        sql = f"INSERT INTO versions SELECT {COLUMNS} FROM {table} WHERE {where} RETURNING length(sealed)"
        self.ledger.added_bytes += sum(size for (size,) in self.db.execute(sql, params))

    def delete_versions(self, where: str, params: Sequence[Any]) -> None:
        gone = self.db.execute(f"DELETE FROM versions WHERE {where} RETURNING length(sealed)", params)
        self.ledger.added_bytes -= sum(size for (size,) in gone)

    def add_vectors(self, memory: Memory, model: bytes, passages: int, packed: bytes) -> None:
        label = memory.label
        clear = (memory.id, self.tenant, self.keyring.name_of(label.audience), model, passages)
        sealed = self._sealing_key(label.key_owner).seal(packed, ("vectors", *clear))
        row = (*clear, sealed, self.ledger.revision())
        self.db.execute("DELETE FROM vectors WHERE id = ?", (memory.id,))
        self.db.execute(f"INSERT INTO vectors ({rows.VECTOR_COLUMNS}, revision) VALUES ({marks(row)})", row)

    def stored(self, table: str, where: str, params: Sequence[Any]) -> list[Memory]:
        """The sound rows, whoever may read them."""
        found = self.db.execute(f"SELECT {COLUMNS} FROM {table} WHERE {where}", params)
        return [memory for memory in map(self.try_unseal, found) if memory]

    def _unlist(self, ids: Sequence[str]) -> None:
        if self.journal:
            self.journal.touch(ids)
        self.db.execute(f"DELETE FROM vectors WHERE id IN ({marks(ids)})", ids)
        sql = f"DELETE FROM memories WHERE id IN ({marks(ids)}) RETURNING audience, id, length(sealed)"
        gone, revision = self.db.execute(sql, ids), self.ledger.revision()
        self.db.many(
            "INSERT INTO removals VALUES (?, ?, ?, ?)", [(self.tenant, revision, *row[:2]) for row in gone]
        )
        self.ledger.added_memories -= len(gone)
        self.ledger.added_bytes -= sum(size for *_, size in gone)

    def _sealing_key(self, holder: Owner) -> Key:
        if (key := self.key_of_owner(holder)) is None:
            if holder.session:
                sessions.register(self, holder)
            key = self._holders[holder] = self.keyring.create(self.db, holder)
        return key
