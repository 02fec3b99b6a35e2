"""Keyed digests of what was forgotten, so that neither an import nor compile brings it back.

A turn is known by its key, and a fact or lesson by its gist. Both go when their holder is erased.
"""

from collections.abc import Sequence

from ...model.memory import FACT_LAYER, LESSON_LAYER, PROPOSAL_LAYER, Label, Memory, Owner, gist
from ..reader import Reader
from . import columns as rows

COMPILED_LAYERS = frozenset({FACT_LAYER, PROPOSAL_LAYER, LESSON_LAYER})


def place(change: Reader, memory: Memory) -> None:
    if row := _row(change, memory):
        change.db.execute("INSERT INTO tombstones VALUES (?, ?, ?, ?, ?)", row)


def clear(change: Reader, memory: Memory) -> None:
    """Those of the same text or key and holder, on any category that the caller reaches."""
    if row := _row(change, memory):
        this = "FROM tombstones WHERE holder = ? AND digest = ?"
        for category in change.db.execute(f"SELECT sensitivity, layer, space {this}", row[:2]):
            if change.caller.admits(*category):
                sql = f"DELETE {this} AND sensitivity = ? AND layer = ? AND space = ?"
                change.db.execute(sql, (*row[:2], *category))


def forgotten_keys(reader: Reader, label: Label, names: Sequence[str]) -> set[str]:
    """Which of these turns of the label's session were forgotten."""
    if (key := reader.key_of_owner(label.key_owner)) is None:
        return set()
    sql = "SELECT digest, sensitivity, layer, space FROM tombstones WHERE holder = ?"
    stones = reader.db.execute(sql, (reader.keyring.name_of(label.key_owner),))
    digests = {digest for digest, *category in stones if reader.caller.admits(*category)}
    return {name for name in names if digests and rows.lookup(key, label.actor, name) in digests}


def forgotten(reader: Reader, memory: Memory) -> bool:
    """Whether its owner forgot a fact or lesson of the same gist, at its level or a wider one."""
    sql = "SELECT sensitivity, layer, space FROM tombstones WHERE holder = ? AND digest = ?"
    for holder in {Owner(), Owner(memory.actor), memory.label.key_owner}:
        if key := reader.key_of_owner(holder):
            digest = key.digest("gist", memory.actor, gist(memory.text))
            if any(
                reader.caller.admits(*category)
                for category in reader.db.execute(sql, (reader.keyring.name_of(holder), digest))
            ):
                return True
    return False


def _row(reader: Reader, memory: Memory) -> tuple[bytes, bytes, int, str, str] | None:
    label = memory.label
    marked = (label.turn and memory.key) or label.layer in COMPILED_LAYERS
    if not marked or (key := reader.key_of_owner(label.key_owner)) is None:
        return None
    if label.turn:
        digest = rows.lookup(key, label.actor, memory.key)
    else:
        digest = key.digest("gist", label.actor, gist(memory.text))
    return reader.keyring.name_of(label.key_owner), digest, int(label.sensitivity), label.layer, label.space
