"""What the search indexes are built from.

An index is shared by its whole audience, so it gets every layer and level. It gives back only ids, which
go through a reader. The server hands the feed to the indexes at start-up, and no handler gets one.
"""

from collections.abc import Iterator

from ..model import work
from ..model.memory import Memory
from .memories.rows import EVERYONE, Rows
from .store import Store

# Stands in `removals` for all the records up to its revision, once they are deleted.
SWEPT = "*"


class Feed:
    def __init__(self, store: Store, tenant: str, audience: bytes) -> None:
        self._rows: Rows = store.rows(tenant)
        self._audience = audience

    def removed_since(self, revision: int) -> list[str] | None:
        sql = "SELECT id, audience FROM removals WHERE tenant = ? AND revision > ?"
        found = self._rows.db.execute(sql, (self._rows.tenant, revision))
        if any(id == SWEPT for id, _ in found):
            return None
        return [id for id, left in found if self._audience in (EVERYONE, left)]

    def changed_since(self, revision: int) -> Iterator[list[Memory]]:
        return map(self._rows.sound, self._rows.pages(self._audience, revision))

    def vectors_since(self, revision: int, model: bytes) -> Iterator[tuple[str, int, bytes]]:
        for page in self._rows.pages(self._audience, revision, "vectors"):
            for row in work.checked(page):
                id, _, _, made_by, passages, *_ = row
                if made_by == model and (packed := self._rows.open("vectors", row)):
                    yield id, passages, packed
