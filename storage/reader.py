"""What one call may read of the store."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ..auth import decisions as access
from ..auth.decisions import Caller
from ..model.errors import damaged, not_found
from ..model.memory import Label, Memory, Owner, Sensitivity
from .crypto.keyring import Keyring
from .crypto.sealing import Key, Unsealable, key_id
from .engine.database import Queries, Row, chunks, marks
from .faults import Faults
from .memories import columns as rows
from .memories.columns import COLUMNS, VECTOR_COLUMNS

# The audience of an admin who asks for all owners.
EVERYONE = b""
# Stands in `removals` for all the records up to its revision, once they are deleted.
SWEPT = "*"
MEMORY_ID = re.compile(r"m_[0-9a-f]{32}")
_PAGE = 2000


class Reader:
    """Reads for one principal. Each memory must pass the access rule and storage's own owner check."""

    def __init__(self, db: Queries, keyring: Keyring, faults: Faults, caller: Caller) -> None:
        who = caller.principal
        access.require_kind(who, operator=False)
        if caller.all_owners:
            access.require_admin(who, "all_owners")
        self.db = db
        self.keyring = keyring
        self.faults = faults
        self.caller = caller
        self.tenant = keyring.tenant
        owners = [Owner()]
        if who.actor and who.rights.clearance >= Sensitivity.PERSONAL:
            owners.append(Owner(who.actor))
        if who.actor and who.session and who.rights.clearance >= Sensitivity.PRIVATE:
            owners.append(Owner(who.actor, who.session))
        # Widest first, which is also the order in which their indexes are locked.
        self.audiences = [EVERYONE] if caller.all_owners else [keyring.name_of(owner) for owner in owners]
        self._keys: dict[bytes, Key] = {}
        self._holders: dict[Owner, Key | None] = {}

    def get(self, id: str) -> Memory:
        found = self._open_all(self._by_ids([id]), strict=True)
        if not found:
            raise not_found(id)
        return found[0]

    def get_many(self, ids: Iterable[str]) -> dict[str, Memory]:
        """Those of `ids` that are readable and sound."""
        return {memory.id: memory for memory in self._open_all(self._by_ids(ids), strict=False)}

    def history(self, memory: Memory) -> list[Memory]:
        """The earlier versions that the caller may read, newest first."""
        older = self.db.execute(
            f"SELECT {COLUMNS} FROM versions WHERE id = ? ORDER BY version DESC", (memory.id,)
        )
        return self._open_all(older, strict=True)

    def by_key(self, label: Label, name: str) -> Memory | None:
        return next((m for m in self.with_keys(label, [name]) if m.label.same_scope(label)), None)

    def with_keys(self, label: Label, names: Sequence[str]) -> list[Memory]:
        """The actor's memories of these names under the label's sealing key, in any layer and space."""
        if (key := self.key_of_owner(label.key_owner)) is None:
            return []
        return self._by_digests(label, "lookup", [rows.lookup(key, label.actor, name) for name in names])

    def with_text(self, label: Label, text: str) -> list[Memory]:
        if (key := self.key_of_owner(label.key_owner)) is None:
            return []
        found = self._by_digests(label, "fingerprint", [rows.fingerprint(key, label.actor, text)])
        return [memory for memory in found if memory.label == label]

    def outward(self, memories: Sequence[Memory]) -> list[Memory]:
        """The memories as the caller may see them: without links to hidden ones, or others' sessions."""
        linked = {id for m in memories for id in (*m.sources, m.supersedes, m.superseded_by) if id}
        readable = self.get_many(linked)
        shown = []
        for memory in memories:
            if linked:
                memory = replace(
                    memory,
                    sources=tuple(id for id in memory.sources if id in readable),
                    supersedes=memory.supersedes if memory.supersedes in readable else "",
                    superseded_by=memory.superseded_by if memory.superseded_by in readable else "",
                )
            shown.append(
                memory if self.caller.knows_sessions_of(memory.actor) else replace(memory, session="")
            )
        return shown

    def removed_since(self, audience: bytes, revision: int) -> list[str] | None:
        """None if the record no longer goes back that far."""
        found = self.db.execute(
            "SELECT id, audience FROM removals WHERE tenant = ? AND revision > ?", (self.tenant, revision)
        )
        if any(id == SWEPT for id, _ in found):
            return None
        return [id for id, left in found if audience in (EVERYONE, left)]

    def changed_since(self, audience: bytes, revision: int) -> Iterator[list[Memory]]:
        """All that one of the caller's audiences holds, whatever its layers and clearance.

        This feeds an index that the audience shares. An index gives back only ids, which go
        through `get_many`.
        """
        for page in self.pages(audience, revision):
            yield [memory for memory in map(self.try_unseal, page) if memory]

    def vectors_since(self, audience: bytes, revision: int, model: bytes) -> Iterator[tuple[str, int, bytes]]:
        for page in self.pages(audience, revision, "vectors", VECTOR_COLUMNS):
            for *clear, sealed, _ in page:
                id, _, _, made_by, passages = clear
                try:
                    if made_by == model:
                        yield id, passages, self._key_of(sealed).open(sealed, ("vectors", *clear))
                except Unsealable:
                    self.faults.record(self.tenant, f"vectors of {id}")

    def pages(
        self, audience: bytes, revision: int = 0, table: str = "memories", columns: str = COLUMNS
    ) -> Iterator[list[Row]]:
        if audience not in self.audiences:
            raise PermissionError("the audience is not this view's")
        column, value = ("tenant", self.tenant) if audience == EVERYONE else ("audience", audience)
        sql = f"""SELECT {columns}, revision FROM {table} WHERE {column} = ? AND (revision, id) > (?, ?)
                  ORDER BY revision, id LIMIT {_PAGE}"""
        after = (revision + 1, "")
        while page := self.db.execute(sql, (value, *after)):
            yield page
            if len(page) < _PAGE:
                return
            after = (page[-1][-1], page[-1][rows.ID])

    def key_of_owner(self, holder: Owner) -> Key | None:
        if holder not in self._holders:
            try:
                self._holders[holder] = self.keyring.find(self.db, holder)
            except Unsealable:
                self.faults.record(self.tenant, f"key of {self.keyring.name_of(holder).hex()}")
                raise damaged("a data key") from None
        return self._holders[holder]

    def try_unseal(self, row: Row) -> Memory | None:
        """None if it is damaged. This checks no access, so it is for storage's own use."""
        try:
            return rows.unseal(row, self._key_of(row[rows.SEALED]))
        except Unsealable:
            # An erasure may have taken the key, and the row with it, since the row was read.
            if self.db.execute("SELECT 1 FROM memories WHERE id = ?", (row[rows.ID],)):
                self.faults.record(self.tenant, f"memory {row[rows.ID]}")
            return None

    def claims_readable(self, row: Row) -> bool:
        try:
            label = rows.claimed_label(row)
        except Unsealable:
            self.faults.record(self.tenant, f"memory {row[rows.ID]}")
            return False
        owned = row[rows.TENANT] == self.tenant and (
            self.caller.all_owners or row[rows.AUDIENCE] in self.audiences
        )
        return owned and self.caller.reads(label)

    def _key_of(self, envelope: bytes) -> Key:
        id = key_id(envelope)
        if (key := self._keys.get(id)) is None:
            key = self._keys[id] = self.keyring.by_id(self.db, id)
        return key

    def _open_all(self, found: Iterable[Row], strict: bool) -> list[Memory]:
        memories = []
        for row in filter(self.claims_readable, found):
            if memory := self.try_unseal(row):
                memories.append(memory)
            elif strict:
                raise damaged(f"the memory {row[rows.ID]}")
        return memories

    def _by_ids(self, ids: Iterable[str]) -> Iterator[Row]:
        for part in chunks(list(filter(MEMORY_ID.fullmatch, ids))):
            yield from self.db.execute(f"SELECT {COLUMNS} FROM memories WHERE id IN ({marks(part)})", part)

    def _by_digests(self, label: Label, column: str, digests: list[bytes]) -> list[Memory]:
        holder = self.keyring.name_of(label.key_owner)
        sql = f"SELECT {COLUMNS} FROM memories WHERE holder = ? AND {column} IN"
        found = (self.db.execute(f"{sql} ({marks(part)})", (holder, *part)) for part in chunks(digests))
        return self._open_all((row for part in found for row in part), strict=True)
