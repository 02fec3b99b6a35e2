"""What one call may change in the store, inside one transaction."""

import itertools
import json
import os
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from sealmem.auth import access
from sealmem.auth.access import Reach
from sealmem.model.errors import Fault, Reason
from sealmem.model.memory import DAY, Memory, Owner, now
from sealmem.storage import rows, sessions
from sealmem.storage.database import Row, Transaction, chunks, marks
from sealmem.storage.faults import Faults
from sealmem.storage.keyring import Keyring
from sealmem.storage.rows import COLUMNS
from sealmem.storage.sealing import Key
from sealmem.storage.view import MEMORY_ID, View

REQUEST_LIFETIME = 7 * DAY
_INSERT = f"INSERT INTO memories ({COLUMNS}, revision) VALUES ({marks(range(rows.SEALED + 2))})"


def new_id() -> str:
    # Led by the time, so that new rows land together in the primary key's index.
    return f"m_{now() // 1000:012x}{os.urandom(10).hex()}"


class Change(View):
    """Holds the tenant's row, so changes within a tenant happen one at a time."""

    db: Transaction

    def __init__(self, tx: Transaction, keyring: Keyring, faults: Faults, reach: Reach) -> None:
        super().__init__(tx, keyring, faults, reach)
        sql = "UPDATE tenants SET revision = revision + 1 WHERE name = ? RETURNING revision"
        [(self._revision,)] = tx.execute(sql, (self.tenant,))
        # No transaction adds 2**20 memories.
        self._positions = itertools.count(self._revision << 20)
        self._who = reach.principal

    def add(self, memories: Sequence[Memory]) -> list[Memory]:
        for label in {memory.label for memory in memories}:
            access.require_label(self._who, label)
            if (label.actor, label.session) != (self._who.actor, self._who.session):
                raise PermissionError("a new memory's owner must be the caller")
        added = [replace(memory, position=next(self._positions)) for memory in memories]
        self.db.many(_INSERT, [self._row(memory) for memory in added])
        return added

    def update(self, old: Memory, new: Memory) -> Memory:
        """Store the next version, and keep the last as it was sealed."""
        access.require_owner(self._who, old)
        access.require_label(self._who, new.label)
        if new.actor != old.actor:
            raise PermissionError("a memory's owner never changes")
        self.db.execute(f"INSERT INTO versions SELECT {COLUMNS} FROM memories WHERE id = ?", (old.id,))
        if old.label[2:] != new.label[2:]:
            # A successor that moves away must not go on hiding what it replaced.
            self._reinstate(old)
            new = replace(new, supersedes="")
        return self._rewrite(replace(new, version=old.version + 1, updated_at=now()))

    def see_again(self, memory: Memory) -> Memory:
        access.require_owner(self._who, memory)
        return self._rewrite(replace(memory, seen=memory.seen + 1))

    def supersede(self, old: Memory, successor: Memory) -> None:
        access.require_supersede(self._who, old)
        if old.superseded_at is not None:
            what = f"the memory {old.id} is already superseded"
            raise Fault(Reason.ALREADY_SUPERSEDED, what, "supersede its successor")
        self._rewrite(replace(old, superseded_by=successor.id, superseded_at=now()))

    def forget(self, memory: Memory) -> None:
        access.require_owner(self._who, memory)
        self._reinstate(memory)
        if memory.label.turn and memory.key:
            sql = "SELECT holder, lookup, sensitivity, layer, space FROM memories WHERE id = ?"
            self.db.execute(f"INSERT INTO tombstones {sql}", (memory.id,))
        self.delete([memory.id])

    def forget_if_damaged(self, id: str) -> bool:
        """An admin's way to be rid of a row that cannot be opened, and so cannot be judged."""
        sql = f"SELECT {COLUMNS} FROM memories WHERE id = ? AND tenant = ?"
        found = self.db.execute(sql, (id, self.tenant)) if MEMORY_ID.fullmatch(id) else []
        if not self.reach.all_owners or not found or self.try_unseal(found[0]):
            return False
        access.require_unlimited(self._who, "deleting a damaged row")
        self.delete([id])
        return True

    def delete(self, ids: Sequence[str]) -> None:
        """Remove every trace. This checks no access, so it is for storage's own use."""
        for part in chunks(ids):
            self._unlist(part)
            self.db.execute(f"DELETE FROM versions WHERE id IN ({marks(part)})", part)

    def add_vectors(self, memory: Memory, model: bytes, passages: int, packed: bytes) -> None:
        label = memory.label
        clear = (memory.id, self.tenant, self.keyring.name_of(label.audience), model, passages)
        row = (*clear, self._sealing_key(label.holder).seal(packed, ("vectors", *clear)), self._revision)
        self.db.execute("DELETE FROM vectors WHERE id = ?", (memory.id,))
        self.db.execute(f"INSERT INTO vectors ({rows.VECTOR_COLUMNS}, revision) VALUES ({marks(row)})", row)

    def recall_request(self, request_id: str, content: bytes) -> Any:
        """The outcome that this request had before, or None."""
        id, digest = self._request_digests(request_id, content)
        sql = "SELECT content, outcome FROM requests WHERE id = ? AND created_at > ?"
        found = self.db.execute(sql, (id, now() - REQUEST_LIFETIME)) if request_id else []
        if found and found[0][0] != digest:
            what = "this request_id was already used with other content"
            raise Fault(Reason.REQUEST_ID_REUSED, what, "use a new id for each new request")
        return json.loads(found[0][1]) if found else None

    def note_request(self, request_id: str, content: bytes, outcome: Any) -> None:
        if request_id:
            sql = """INSERT INTO requests (id, content, tenant, outcome, created_at) VALUES (?, ?, ?, ?, ?)
                     ON CONFLICT (id) DO UPDATE SET content = excluded.content,
                     outcome = excluded.outcome, created_at = excluded.created_at"""
            digests = self._request_digests(request_id, content)
            self.db.execute(sql, (*digests, self.tenant, json.dumps(outcome), now()))

    def _request_digests(self, request_id: str, content: bytes) -> tuple[bytes, bytes]:
        scope = (self._who.actor, self._who.session, request_id)
        return self.keyring.root.digest("request", *scope), self.keyring.root.digest(
            "content", *scope, content
        )

    def _reinstate(self, successor: Memory) -> None:
        """Bring back what another owner wrote, once the memory that hid it goes."""
        for old in map(self.try_unseal, list(self._by_ids([successor.supersedes]))):
            if old and old.superseded_by == successor.id and old.actor != successor.actor:
                self._rewrite(replace(old, superseded_by="", superseded_at=None))

    def _rewrite(self, memory: Memory) -> Memory:
        self._unlist([memory.id])
        self.db.execute(_INSERT, self._row(memory))
        return memory

    def _unlist(self, ids: Sequence[str]) -> None:
        self.db.execute(f"DELETE FROM vectors WHERE id IN ({marks(ids)})", ids)
        gone = self.db.execute(f"DELETE FROM memories WHERE id IN ({marks(ids)}) RETURNING audience, id", ids)
        self.db.many(
            "INSERT INTO removals VALUES (?, ?, ?, ?)", [(self.tenant, self._revision, *g) for g in gone]
        )

    def _row(self, memory: Memory) -> Row:
        return (*rows.seal(memory, self.keyring, self._sealing_key(memory.label.holder)), self._revision)

    def _sealing_key(self, holder: Owner) -> Key:
        if (key := self.holder_key(holder)) is None:
            if holder.session:
                sessions.register(self, holder)
            key = self._holders[holder] = self.keyring.create(self.db, holder)
        return key
