"""What upkeep means to do. It is worked out with no lock held, and checked again when it is applied."""

from msgspec import Struct
from msgspec.structs import replace

from .memory import Label, Memory, Progress


class Edit(Struct, frozen=True, omit_defaults=True):
    """With no `before` it adds a memory, and with no `after` it removes one."""

    before: Memory | None = None
    after: Memory | None = None
    # For a merge: the id of the memory that is kept.
    cluster: str = ""

    @property
    def memory(self) -> Memory:
        memory = self.after or self.before
        assert memory
        return memory

    @property
    def keeps(self) -> bool:
        return self.cluster == self.memory.id

    @property
    def only_supersedes(self) -> bool:
        """Whether all that it changes is which memory replaces this one, and when."""
        old, new = self.before, self.after
        if not (old and new and old.superseded_at != new.superseded_at):
            return False
        return same(old, replace(new, superseded_by=old.superseded_by, superseded_at=old.superseded_at))


class Advance(Struct, frozen=True):
    """Compile's move through one thread of turns."""

    thread: Label
    start: Progress
    end: Progress
    turns: int


class Step(Struct, frozen=True, omit_defaults=True):
    """Applied whole, or left out if anything that it rests on has changed."""

    # The session that it is applied from.
    session: str
    edits: list[Edit]
    # The versions of the memories that it was drawn from, by id.
    sources: dict[str, int] = {}
    advance: Advance | None = None

    @property
    def quoted(self) -> set[str]:
        """The ids of the memories whose words it may hold."""
        return {*self.sources, *(id for edit in self.edits for id in (edit.memory.id, *edit.memory.sources))}


def same(one: Memory | None, other: Memory | None) -> bool:
    """Whether nothing but votes and the store's own counters tell them apart."""
    if one is None or other is None:
        return one is other
    return one == onto(other, one)


def onto(content: Memory, stored: Memory) -> Memory:
    """`content`, with the votes and counters of the memory as it is stored."""
    kept = ("version", "updated_at", "position", "confirmed_by", "refuted_by", "dismissed", "restored")
    return replace(content, **{name: getattr(stored, name) for name in kept})
