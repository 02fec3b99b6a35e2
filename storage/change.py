"""What one call may change in the store, inside one transaction."""

import itertools
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from sealmem.auth import access
from sealmem.auth.access import Reach
from sealmem.model.errors import Fault, Reason
from sealmem.model.event import Action, event
from sealmem.model.memory import DAY, Memory, Owner, now
from sealmem.storage import rows, sessions
from sealmem.storage.database import Transaction, chunks, marks
from sealmem.storage.ledger import Ledger
from sealmem.storage.rows import COLUMNS
from sealmem.storage.sealing import Key
from sealmem.storage.view import MEMORY_ID, View

REQUEST_LIFETIME = 7 * DAY
_MOST_VOTERS = 1000
_INSERT = f"INSERT INTO memories ({COLUMNS}, revision) VALUES ({marks(range(rows.SEALED + 2))})"


def new_id() -> str:
    # Led by the time, so that new rows land together in the primary key's index.
    return f"m_{now() // 1000:012x}{os.urandom(10).hex()}"


class Change(View):
    """What it does is counted against the quota and noted in the audit log, in the same transaction."""

    db: Transaction

    def __init__(self, ledger: Ledger, reach: Reach) -> None:
        super().__init__(ledger.tx, ledger.keyring, ledger.faults, reach)
        self.ledger = ledger
        self._who = reach.principal
        self._added = itertools.count()
        self._touched: defaultdict[Action, list[str]] = defaultdict(list)

    def note(self, action: Action, subject: str = "", ids: Sequence[str] = (), count: int = 1) -> None:
        self.ledger.note(event(self._who, action, subject, tuple(ids), count))

    def close(self) -> None:
        for action, ids in self._touched.items():
            self.note(action, ids=ids, count=len(ids))

    def add(self, memories: Sequence[Memory]) -> list[Memory]:
        for label in {memory.label for memory in memories}:
            access.require_new(self.reach, label)
        # No transaction adds 2**20 memories.
        added = [replace(m, position=self.ledger.revision() << 20 | next(self._added)) for m in memories]
        self._insert(added)
        for memory in added:
            self._touched[Action.SHARE if memory.label.shared else Action.WRITE].append(memory.id)
        return added

    def update(self, old: Memory, new: Memory) -> Memory:
        """Store the next version, and keep the last as it was sealed."""
        access.require_owner(self._who, old)
        access.require_label(self._who, new.label)
        if new.actor != old.actor:
            raise PermissionError("a memory's owner never changes")
        sql = f"INSERT INTO versions SELECT {COLUMNS} FROM memories WHERE id = ? RETURNING length(sealed)"
        self.ledger.added_bytes += self.db.execute(sql, (old.id,))[0][0]
        self._touched[Action.SHARE if new.label.shared and not old.label.shared else Action.WRITE].append(
            old.id
        )
        if old.label[2:] != new.label[2:]:
            # A successor that moves away must not go on hiding what it replaced.
            self._reinstate(old)
            new = replace(new, supersedes="")
        return self._rewrite(replace(new, version=old.version + 1, updated_at=now()))

    def see_again(self, memory: Memory) -> Memory:
        access.require_owner(self._who, memory)
        self._touched[Action.WRITE].append(memory.id)
        return self._rewrite(replace(memory, seen=memory.seen + 1))

    def vote(self, memory: Memory, agrees: bool | None) -> Memory:
        """Any reader's one vote. None takes it back."""
        access.require_can_write(self._who)
        voter = self.keyring.root.digest("voter", self._who.actor)[:8]
        sides = {
            name: (*(one for one in getattr(memory, name) if one != voter), *[voter] * (agrees is side))
            for name, side in (("confirmed_by", True), ("refuted_by", False))
        }
        self.note(Action.VOTE, ids=[memory.id])
        return self._rewrite(replace(memory, **{name: side[-_MOST_VOTERS:] for name, side in sides.items()}))

    def supersede(self, old: Memory, successor: Memory) -> None:
        access.require_supersede(self._who, old)
        if old.superseded_at is not None:
            what = f"the memory {old.id} is already superseded"
            raise Fault(Reason.ALREADY_SUPERSEDED, what, "supersede its successor")
        self._touched[Action.WRITE].append(old.id)
        self._rewrite(replace(old, superseded_by=successor.id, superseded_at=successor.starts_at))

    def forget(self, memory: Memory) -> None:
        access.require_owner(self._who, memory)
        self._reinstate(memory)
        if memory.label.turn and memory.key:
            sql = "SELECT holder, lookup, sensitivity, layer, space FROM memories WHERE id = ?"
            self.db.execute(f"INSERT INTO tombstones {sql}", (memory.id,))
        self.delete([memory.id])
        self._touched[Action.FORGET].append(memory.id)

    def forget_if_damaged(self, id: str) -> bool:
        """An admin's way to be rid of a row that cannot be opened, and so cannot be judged."""
        sql = f"SELECT {COLUMNS} FROM memories WHERE id = ? AND tenant = ?"
        found = self.db.execute(sql, (id, self.tenant)) if MEMORY_ID.fullmatch(id) else []
        if not self.reach.all_owners or not found or self.try_unseal(found[0]):
            return False
        access.require_unlimited(self._who, "deleting a damaged row")
        self.delete([id])
        self._touched[Action.FORGET].append(id)
        return True

    def delete(self, ids: Sequence[str]) -> None:
        """Remove every trace. This checks no access, so it is for storage's own use."""
        for part in chunks(ids):
            self._unlist(part)
            self.delete_versions(f"id IN ({marks(part)})", part)

    def delete_versions(self, where: str, params: Sequence[Any]) -> None:
        gone = self.db.execute(f"DELETE FROM versions WHERE {where} RETURNING length(sealed)", params)
        self.ledger.added_bytes -= sum(size for (size,) in gone)

    def add_vectors(self, memory: Memory, model: bytes, passages: int, packed: bytes) -> None:
        label = memory.label
        clear = (memory.id, self.tenant, self.keyring.name_of(label.audience), model, passages)
        row = (
            *clear,
            self._sealing_key(label.holder).seal(packed, ("vectors", *clear)),
            self.ledger.revision(),
        )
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
        self._insert([memory])
        return memory

    def _unlist(self, ids: Sequence[str]) -> None:
        self.db.execute(f"DELETE FROM vectors WHERE id IN ({marks(ids)})", ids)
        sql = f"DELETE FROM memories WHERE id IN ({marks(ids)}) RETURNING audience, id, length(sealed)"
        gone, revision = self.db.execute(sql, ids), self.ledger.revision()
        self.db.many(
            "INSERT INTO removals VALUES (?, ?, ?, ?)", [(self.tenant, revision, *row[:2]) for row in gone]
        )
        self.ledger.added_memories -= len(gone)
        self.ledger.added_bytes -= sum(size for *_, size in gone)

    def _insert(self, memories: Sequence[Memory]) -> None:
        sealed = [rows.seal(m, self.keyring, self._sealing_key(m.label.holder)) for m in memories]
        self.db.many(_INSERT, [(*row, self.ledger.revision()) for row in sealed])
        self.ledger.added_memories += len(sealed)
        self.ledger.added_bytes += sum(len(row[rows.SEALED]) for row in sealed)

    def _sealing_key(self, holder: Owner) -> Key:
        if (key := self.holder_key(holder)) is None:
            if holder.session:
                sessions.register(self, holder)
            key = self._holders[holder] = self.keyring.create(self.db, holder)
        return key
