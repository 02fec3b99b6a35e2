"""Destroying the keys of stored segments, in the transaction that removes a memory whose terms they have."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..engine.database import Row, Transaction
from .rows import EVERYONE


def destroy_covering(db: Transaction, rows: Iterable[Row]) -> None:
    """Each row is the audience and revision of a memory."""
    for audience, revision in set(rows):
        destroy(db, "audience = ? AND upto >= ? AND after < ?", (audience, revision, revision))


def destroy_of(db: Transaction, tenant: str, audiences: Iterable[bytes]) -> None:
    for audience in audiences:
        where, name = ("tenant = ?", tenant) if audience == EVERYONE else ("audience = ?", audience)
        destroy(db, where, (name,))


def destroy(db: Transaction, where: str, params: Sequence[Any]) -> None:
    """Delete the segments' keys. Their content is large, so a job deletes it later."""
    if db.execute(f"DELETE FROM segments WHERE {where} RETURNING 1", params):
        db.purge_later("segments")
