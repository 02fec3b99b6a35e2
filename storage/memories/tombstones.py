"""Keyed digests of what was forgotten, so that neither an import nor compile brings it back.

A turn is known by its key, and a fact or lesson by its gist. Both go when their holder is erased.
"""

from collections.abc import Sequence

from ...model.memory import FACT_LAYER, LESSON_LAYER, PROPOSAL_LAYER, Label, Memory, Owner, gist
from ..reader import View
from . import columns as rows

COMPILED_LAYERS = frozenset({FACT_LAYER, PROPOSAL_LAYER, LESSON_LAYER})


def place(change: View, memory: Memory) -> None:
    if row := _row(change, memory):
        change.db.execute("INSERT INTO tombstones VALUES (?, ?, ?, ?, ?)", row)


def clear(change: View, memory: Memory) -> None:
    """Those of the same text or key and holder, on any shelf that the caller reaches."""
    if row := _row(change, memory):
        this = "FROM tombstones WHERE holder = ? AND digest = ?"
        for shelf in change.db.execute(f"SELECT sensitivity, layer, space {this}", row[:2]):
            if change.reach.admits(*shelf):
                sql = f"DELETE {this} AND sensitivity = ? AND layer = ? AND space = ?"
                change.db.execute(sql, (*row[:2], *shelf))


def forgotten_keys(view: View, label: Label, names: Sequence[str]) -> set[str]:
    """Which of these turns of the label's session were forgotten."""
    if (key := view.holder_key(label.holder)) is None:
        return set()
    sql = "SELECT digest, sensitivity, layer, space FROM tombstones WHERE holder = ?"
    stones = view.db.execute(sql, (view.keyring.name_of(label.holder),))
    digests = {digest for digest, *shelf in stones if view.reach.admits(*shelf)}
    return {name for name in names if digests and rows.lookup(key, label.actor, name) in digests}


def forgotten(view: View, memory: Memory) -> bool:
    """Whether its owner forgot a fact or lesson of the same gist, at its level or a wider one."""
    sql = "SELECT sensitivity, layer, space FROM tombstones WHERE holder = ? AND digest = ?"
    for holder in {Owner(), Owner(memory.actor), memory.label.holder}:
        if key := view.holder_key(holder):
            digest = key.digest("gist", memory.actor, gist(memory.text))
            if any(
                view.reach.admits(*shelf)
                for shelf in view.db.execute(sql, (view.keyring.name_of(holder), digest))
            ):
                return True
    return False


def _row(view: View, memory: Memory) -> tuple[bytes, bytes, int, str, str] | None:
    label = memory.label
    marked = (label.turn and memory.key) or label.layer in COMPILED_LAYERS
    if not marked or (key := view.holder_key(label.holder)) is None:
        return None
    if label.turn:
        digest = rows.lookup(key, label.actor, memory.key)
    else:
        digest = key.digest("gist", label.actor, gist(memory.text))
    return view.keyring.name_of(label.holder), digest, int(label.sensitivity), label.layer, label.space
