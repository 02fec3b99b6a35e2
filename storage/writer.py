"""What one call may change in the store, inside one transaction."""

import itertools
import os
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from ..auth import decisions as access
from ..auth.decisions import Caller
from ..model import limits
from ..model.errors import Fault, Reason
from ..model.event import Action, event
from ..model.memory import MOOD_LAYER, PROFILE_LAYER, SUMMARY_LAYER, Label, Memory, now
from ..model.plan import onto
from .memories import compiled, tombstones
from .memories.changes import Tables
from .memories.columns import COLUMNS
from .reader import MEMORY_ID
from .tenancy.transaction import TenantTransaction


def new_id() -> str:
    # Led by the time, so that new rows land together in the primary key's index.
    return f"m_{now() // 1000:012x}{os.urandom(10).hex()}"


class Change(Tables):
    """Each method checks access, and notes what it did for the audit log of the same transaction."""

    def __init__(self, ledger: TenantTransaction, caller: Caller) -> None:
        super().__init__(ledger, caller)
        self._who = caller.principal
        self._added = itertools.count()
        self._touched: defaultdict[Action, list[str]] = defaultdict(list)

    def note(self, action: Action, subject: str = "", ids: Sequence[str] = (), count: int = 1) -> None:
        self.ledger.note(event(self._who, action, subject, tuple(ids), count))

    def close(self) -> None:
        if self.journal:
            self.journal.close()
        for action, ids in self._touched.items():
            self.note(action, ids=ids, count=len(ids))

    def add(self, memories: Sequence[Memory]) -> list[Memory]:
        labels = {memory.label for memory in memories}
        for label in labels:
            access.require_new(self.caller, label)
        # No transaction adds 2**20 memories.
        added = [replace(m, position=self.ledger.revision() << 20 | next(self._added)) for m in memories]
        self.insert(added)
        for memory in added:
            self._touched[Action.SHARE if memory.label.shared else Action.WRITE].append(memory.id)
            if memory.layer in tombstones.COMPILED_LAYERS:
                tombstones.clear(self, memory)
        for label in labels:
            if label.layer == MOOD_LAYER:
                self._trim_moods(label)
        return added

    def update(self, old: Memory, new: Memory) -> Memory:
        """Store the next version, and keep the last as it was sealed."""
        self._require_edit(old, new)
        if new.confidence != old.confidence:
            new = replace(new, stated_confidence=None)
        if new.text != old.text:
            new = replace(new, confirmed_by=(), refuted_by=())
            if old.compiled:
                tombstones.place(self, old)
        if old.label[2:] != new.label[2:]:
            # A successor that moves away must not go on hiding what it replaced.
            self._reinstate(old)
            new = replace(new, supersedes="")
        if new.text != old.text or new.label[3:] != old.label[3:] or new.sensitivity > old.sensitivity:
            compiled.retract(self, old)
        if new.layer in tombstones.COMPILED_LAYERS:
            tombstones.clear(self, new)
        return self.next_version(old, new)

    def revise(self, old: Memory, content: Memory) -> Memory:
        """Upkeep's update. A summary or profile is rewritten too often to keep its versions."""
        self._require_edit(old, new := onto(content, old))
        if new.superseded_at != old.superseded_at:
            if new.superseded_at is not None:
                compiled.retract(self, old)
            return self.rewrite(new)
        return self.next_version(old, new, keep=old.layer not in (SUMMARY_LAYER, PROFILE_LAYER))

    def restore(self, memory: Memory) -> None:
        """Put back what upkeep removed."""
        self._require_edit(memory, memory)
        self.insert([memory])
        tombstones.clear(self, memory)

    def see_again(self, memory: Memory) -> Memory:
        self._require_edit(memory, memory)
        return self.rewrite(replace(memory, seen=memory.seen + 1))

    def vote(self, memory: Memory, agrees: bool | None) -> Memory:
        """Any reader's one vote. None takes it back."""
        access.require_can_write(self._who)
        voter = self.keyring.root.digest("voter", self._who.actor)[:8]
        sides = {
            name: (*(one for one in getattr(memory, name) if one != voter), *[voter] * (agrees is side))
            for name, side in (("confirmed_by", True), ("refuted_by", False))
        }
        self._touched[Action.VOTE].append(memory.id)
        return self.rewrite(replace(memory, **{name: side[-limits.VOTERS :] for name, side in sides.items()}))

    def supersede(self, old: Memory, successor: Memory) -> None:
        access.require_supersede(self._who, old)
        if old.superseded_at is not None:
            what = f"the memory {old.id} is already superseded"
            raise Fault(Reason.ALREADY_SUPERSEDED, what, "supersede its successor")
        self._touched[Action.WRITE].append(old.id)
        if successor.starts_at <= now():
            compiled.retract(self, old)
        self.rewrite(replace(old, superseded_by=successor.id, superseded_at=successor.starts_at))

    def forget(self, memory: Memory, tombstone: bool = True) -> None:
        access.require_owner(self._who, memory)
        self._reinstate(memory)
        if tombstone:
            tombstones.place(self, memory)
        self.delete([memory.id])
        compiled.retract(self, memory)
        self._touched[Action.FORGET].append(memory.id)

    def forget_if_damaged(self, id: str) -> bool:
        """An admin's way to be rid of a row that cannot be opened, and so cannot be judged."""
        sql = f"SELECT {COLUMNS} FROM memories WHERE id = ? AND tenant = ?"
        found = self.db.execute(sql, (id, self.tenant)) if MEMORY_ID.fullmatch(id) else []
        if not self.caller.all_owners or not found or self.try_unseal(found[0]):
            return False
        access.require_unlimited(self._who, "deleting a damaged row")
        self.delete([id])
        self._touched[Action.FORGET].append(id)
        return True

    def _require_edit(self, old: Memory, new: Memory) -> None:
        access.require_owner(self._who, old)
        access.require_label(self._who, new.label, self.caller.all_owners)
        if new.actor != old.actor:
            raise PermissionError("a memory's owner never changes")
        self._touched[Action.SHARE if new.label.shared and not old.label.shared else Action.WRITE].append(
            old.id
        )

    def _reinstate(self, successor: Memory) -> None:
        """Bring back what another owner wrote, once the memory that hid it goes."""
        for old in self.stored("memories", "id = ?", (successor.supersedes,)) if successor.supersedes else ():
            if old.superseded_by == successor.id and old.actor != successor.actor:
                self.rewrite(replace(old, superseded_by="", superseded_at=None))

    def _trim_moods(self, label: Label) -> None:
        where = "holder = ? AND actor = ? AND sensitivity = ? AND layer = ? AND space = ?"
        params = (self.keyring.name_of(label.key_owner), label.actor, int(label.sensitivity), *label[3:])
        moods = sorted(self.stored("memories", where, params), key=lambda m: (m.occurred_at, m.position))
        self.delete([mood.id for mood in moods[: -limits.MOODS] if not mood.protected])
