"""What a later statement means for an earlier one, given who said each, and where and when."""

from .replacement import Relation, relation, settles
from .said import Said

# The place of each earlier statement that is affected, and how.
Related = list[tuple[int, Relation]]


class Comparisons:
    """Takes over the results of an earlier set wherever the statements that are compared are equal."""

    def __init__(self, earlier: "Comparisons | None") -> None:
        self._earlier = earlier._made if earlier else {}
        self._made: dict[str, tuple[list[Said], Related]] = {}

    def related(self, olds: list[Said], new: Said) -> Related:
        compared, found = self._earlier.get(new.id, ([], []))
        if compared != [*olds, new]:
            found = [(at, how) for at, old in enumerate(olds) if (how := _relation(old, new))]
        self._made[new.id] = [*olds, new], found
        return found

    def finish(self) -> None:
        """Lets go of the earlier set, which may have words that were forgotten since."""
        self._earlier = {}


def may_settle(old: Said, new: Said) -> bool:
    """Nobody takes back another person's words, and a general rule does not simply undo a project's own."""
    return old.speaker == new.speaker and (bool(new.project) or not old.project)


def is_settled(old: Said, new: Said) -> bool:
    return may_settle(old, new) and settles(old.span.claim, new.span.claim)


def _relation(old: Said, new: Said) -> Relation:
    if old.project and new.project and old.project != new.project:
        return Relation.NONE
    how = relation(old.span.claim, new.span.claim)
    restored = old.restored_at is not None and new.occurred_at <= old.restored_at
    if (restored or old.memory_id == new.memory_id) and (how is not Relation.REPEAT or new.dismissed):
        return Relation.NONE
    if old.speaker != new.speaker and (old.span.travels or how is Relation.REPEAT):
        # "I" is someone else.
        return Relation.NONE
    return Relation.UNSURE if how is Relation.SURE and not may_settle(old, new) else how
