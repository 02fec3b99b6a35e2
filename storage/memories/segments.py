"""Destroying the keys of stored segments, in the transaction that removes a memory whose terms they have."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..engine.database import Row, Transaction


def destroy_covering(db: Transaction, rows: Iterable[Row]) -> None:
    """Each row is the audience and revision of a memory."""
    for audience, revision in set(rows):
        destroy(db, "audience = ? AND upto >= ? AND after < ?", (audience, revision, revision))


def destroy(db: Transaction, where: str, params: Sequence[Any]) -> None:
    """What they sealed is deleted later, since it is large."""
    if db.execute(f"DELETE FROM segments WHERE {where} RETURNING 1", params):
        db.purge_later("segments")
