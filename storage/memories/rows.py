"""Finding and opening one tenant's rows, whoever may read them. The reader checks access."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...common.batches import chunks
from ...model.errors import damaged
from ...model.memory import Memory, Owner
from ..crypto.keyring import Keyring
from ..crypto.sealing import Key, Unsealable, key_id
from ..engine.database import Queries, Row, marks
from ..engine.tables import TABLES
from ..faults import Faults
from ..tenancy.staging import VISIBLE
from . import columns

# The audience of an admin who asks for all owners.
EVERYONE = b""
_MEMORY_ID = re.compile(r"m_[0-9a-f]{32}")
_PAGE = 2000


class Rows:
    def __init__(self, db: Queries, keyring: Keyring, faults: Faults) -> None:
        self.db = db
        self.keyring = keyring
        self.faults = faults
        self.tenant = keyring.tenant
        self._keys: dict[bytes, Key] = {}
        self._owner_keys: dict[Owner, Key | None] = {}

    def where(self, table: str, condition: str, params: Sequence[Any]) -> list[Row]:
        return self.db.execute(f"SELECT {TABLES[table].columns} FROM {table} WHERE {condition}", params)

    def by_ids(self, ids: Iterable[str], table: str = "memories") -> Iterator[Row]:
        for part in chunks(list(filter(_MEMORY_ID.fullmatch, ids))):
            yield from self.where(table, f"id IN ({marks(part)})", part)

    def by_digests(
        self, owner: Owner, actor: str, column: str, values: Sequence[str], table: str = "memories"
    ) -> Iterator[Row]:
        """The actor's rows under this owner's key, by their keys (`lookup`) or texts (`fingerprint`)."""
        if key := self.key_of_owner(owner):
            digest = columns.lookup if column == "lookup" else columns.fingerprint
            for part in chunks([digest(key, actor, value) for value in values]):
                condition = f"holder = ? AND {column} IN ({marks(part)})"
                yield from self.where(table, condition, (self.keyring.name_of(owner), *part))

    def pages(self, audience: bytes, revision: int = 0, table: str = "memories") -> Iterator[list[Row]]:
        """An audience's rows from after this revision, each with its own revision as a last column."""
        column, value = ("tenant", self.tenant) if audience == EVERYONE else ("audience", audience)
        visible = VISIBLE if table == "memories" else "TRUE"
        sql = f"""SELECT {TABLES[table].columns}, revision FROM {table} WHERE {visible}
                  AND {column} = ? AND (revision, id) > (?, ?) ORDER BY revision, id LIMIT {_PAGE}"""
        after = (revision + 1, "")
        while page := self.db.execute(sql, (value, *after)):
            yield page
            if len(page) < _PAGE:
                return
            after = (page[-1][-1], page[-1][columns.ID])

    def key_of_owner(self, owner: Owner) -> Key | None:
        if owner not in self._owner_keys:
            name = self.keyring.name_of(owner)
            try:
                self._owner_keys[owner] = self._newest_key(name)
            except Unsealable:
                self.faults.record(self.tenant, f"key of {name.hex()}")
                raise damaged("a data key") from None
        return self._owner_keys[owner]

    def _newest_key(self, name: bytes) -> Key | None:
        return self.keyring.newest(self.db, name)[0]

    def open(self, table: str, row: Row) -> bytes | None:
        """What a data key sealed in the row, or None if it is damaged."""
        sealed = row[-1]
        try:
            if (key := self._keys.get(id := key_id(sealed))) is None:
                key = self._keys[id] = self.keyring.by_id(self.db, id)
            return key.open(sealed, TABLES[table].context + row[:-1])
        except Unsealable:
            # An erasure may have taken the key, and the row with it, since the row was read.
            if self.db.execute(f"SELECT 1 FROM {table} WHERE id = ?", (row[columns.ID],)):
                self.faults.record(self.tenant, f"memory {row[columns.ID]}")
            return None

    def unseal(self, row: Row) -> Memory | None:
        plain = self.open("memories", row[: columns.SEALED + 1])
        return None if plain is None else columns.decode(plain)

    def sound(self, rows: Iterable[Row]) -> list[Memory]:
        return [memory for memory in map(self.unseal, rows) if memory]
