"""What the search indexes are built from: an audience's rows, and the segments that were stored of it.

An index is shared by its whole audience, so it gets every layer and level. It gives back only ids, which
go through a reader. The server hands the feed to the indexes at start-up, and no handler gets one.
"""

from collections.abc import Callable, Iterator, Sequence

from ..common.batches import chunks
from ..model import work
from ..model.limits import MIB
from ..model.memory import Memory
from ..model.segment import Stored
from .crypto.sealing import Key, Unsealable
from .engine.database import Queries, Row
from .engine.tables import TABLES
from .memories import columns, segments
from .memories.rows import BRIEF, EVERYONE
from .store import Store
from .tenancy.staging import VISIBLE

# Stands in `removals` for all the records up to its revision, once they are deleted.
SWEPT = "*"
_PAGE = 500
_PART_BYTES = MIB // 2


class Feed:
    def __init__(self, store: Store, tenant: str, audience: bytes) -> None:
        self._store = store
        self._rows = store.rows(tenant)
        self._db = store.db
        self._owner = (tenant, audience)
        self._whose = ("tenant", tenant) if audience == EVERYONE else ("audience", audience)

    def changed(self, after: int, upto: int) -> Iterator[tuple[int, Memory]]:
        column, value = self._whose
        sql = f"""SELECT {BRIEF}, revision FROM memories WHERE {VISIBLE} AND {column} = ?
                  AND (revision, id) > (?, ?) AND revision <= ? ORDER BY revision, id LIMIT {_PAGE}"""
        last = (after + 1, "")
        while page := self._db.execute(sql, (value, *last, upto)):
            more, last = len(page) == _PAGE, (page[-1][-1], page[-1][columns.ID])
            for row in page:
                found = (
                    [row]
                    if row[columns.SEALED]
                    else self._rows.where("memories", "id = ? AND revision = ?", (row[0], row[-1]))
                )
                # One that was replaced meanwhile is on a later page.
                more |= not found
                if found and (memory := self._rows.unseal(found[0])):
                    yield row[-1], memory
            if not more:
                return

    def count(self, after: int, upto: int, most: int) -> int:
        sql = "SELECT 1 FROM memories WHERE audience = ? AND revision > ? AND revision <= ? LIMIT ?"
        return len(self._db.execute(sql, (self._owner[1], after, upto, most)))

    def removed(self, after: int, upto: int, db: Queries | None = None) -> dict[str, int] | None:
        (tenant, audience), sql = (
            self._owner,
            "SELECT id, revision FROM removals WHERE tenant = ? AND revision > ?",
        )
        # A sweep's record counts even if it is later than `upto`, since it stands for earlier ones.
        sql += " AND (id = ? OR revision <= ? AND ? IN (audience, ?)) ORDER BY revision"
        found: dict[str, int] = dict(
            (db or self._db).execute(sql, (tenant, after, SWEPT, upto, audience, EVERYONE))
        )
        return None if SWEPT in found else found

    def vectors(self, model: bytes, wanted: int | Sequence[str]) -> Iterator[list[tuple[str, int, bytes]]]:
        pages = (
            self._rows.pages(self._owner[1], wanted, "vectors")
            if isinstance(wanted, int)
            else (list(self._rows.by_ids(ids, "vectors")) for ids in chunks(wanted, 100))
        )
        for page in pages:
            opened = ((row, self._rows.open("vectors", row)) for row in work.checked(page) if row[3] == model)
            yield [(row[0], row[4], packed) for row, packed in opened if packed]

    def segments(self) -> list[Stored]:
        """But for those that were found to be damaged. An admin's index of all owners has none."""
        sql = f"SELECT {', '.join(Stored._fields)} FROM segments WHERE audience = ? ORDER BY upto"
        found = map(Stored._make, self._db.execute(sql, self._owner[1:]))
        return [
            one
            for one in found
            if _is_well_formed(one) and not self._store.faults.has(self._owner[0], f"segment {one.id}")
        ]

    def open(self, stored: Stored) -> bytes | None:
        sql = "SELECT content FROM segment_parts WHERE segment = ? ORDER BY number"
        parts, clear = [part for (part,) in self._db.execute(sql, (stored.id,))], self._clear(stored)
        # Its key is read last, so a segment that was destroyed meanwhile is not taken for a damaged one.
        for (wrapped,) in self._db.execute("SELECT wrapped FROM segments WHERE id = ?", (stored.id,)):
            try:
                key = self._rows.keyring.root_for(self._db, wrapped).unwrap(wrapped, *clear)
                return key.open(b"".join(parts), clear)
            except (Unsealable, TypeError):
                self._store.faults.record(self._owner[0], f"segment {stored.id}")
        return None

    def save(self, stored: Stored, data: bytes, revision: int, has_any: Callable[[list[str]], bool]) -> bool:
        (tenant, audience), key, clear = self._owner, Key.random(), self._clear(stored)
        parts = list(chunks(key.seal(data, clear), _PART_BYTES))
        for number, part in enumerate(work.checked(parts)):
            with self._db.transaction() as db:
                db.execute("INSERT INTO segment_parts VALUES (?, ?, ?)", (stored.id, number, part))
        with self._store.transaction(tenant) as tx:
            removed = self.removed(revision, 2**62, tx.db)
            # An unfinished erasure still has rows to delete or rewrite, so a segment waits for its end.
            erasing = tx.db.execute("SELECT 1 FROM erasures WHERE tenant = ? LIMIT 1", (tenant,))
            written = tx.db.execute("SELECT number FROM segment_parts WHERE segment = ?", (stored.id,))
            if removed is None or erasing or has_any(list(removed)) or len(written) < len(parts):
                return False
            segments.destroy(
                tx.db, "audience = ? AND upto > ? AND after < ?", (audience, stored.after, stored.upto)
            )
            sql = f"INSERT INTO segments ({TABLES['segments'].columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            tx.db.execute(sql, (*clear, tx.keyring.root.wrap(key, *clear)))
        return True

    def _clear(self, stored: Stored) -> Row:
        return stored.id, *self._owner, *stored[1:]


def _is_well_formed(stored: Stored) -> bool:
    """Only opening it proves its columns, and they are used before that."""
    numbers = (stored.after, stored.upto, stored.passages, stored.extras)
    return all(isinstance(number, int) for number in numbers) and 0 <= stored.passages < 2**24
