"""A span, with what its turn says about it: who, when and where."""

import re
from dataclasses import dataclass

from ...model.errors import not_found
from ...model.memory import DEFAULT_SPACE, TURN_LAYER, USER_ROLE, Memory
from . import finder
from .finder import Span

_ID = re.compile(r"(?P<turn>\w{1,100})\.(?P<at>0|[1-9]\d{0,7})", re.ASCII)


@dataclass(frozen=True, slots=True)
class Said:
    span: Span
    memory_id: str
    occurred_at: int
    # The turn's, which orders turns of one instant.
    position: int = 0
    session: str = ""
    space: str = DEFAULT_SPACE
    travels: bool = False
    # Empty for the turn's owner. An import may hold other people's words.
    speaker: str = ""
    dismissed: bool = False
    # Nothing that was said before this time replaces it.
    restored_at: int | None = None
    # The person's turn before this one, in the same session.
    follows: str = ""

    @property
    def id(self) -> str:
        return f"{self.memory_id}.{self.span.at}"

    @property
    def order(self) -> tuple[int, int, int]:
        return self.occurred_at, self.position, self.span.at

    @property
    def project(self) -> str:
        """The one space that it is bound to, if any."""
        return "" if self.travels or self.space == DEFAULT_SPACE else self.space


def is_user_turn(memory: Memory) -> bool:
    return memory.layer == TURN_LAYER and memory.role == USER_ROLE


def in_turn(turn: Memory, follows: str = "") -> tuple[Said, ...]:
    speaker = "" if turn.author.casefold() in (USER_ROLE, turn.actor.casefold()) else turn.author
    where = (turn.id, turn.occurred_at, turn.position, turn.session, turn.space)
    restored = dict(turn.restored)
    return tuple(
        Said(span, *where, span.travels, speaker, span.at in turn.dismissed, restored.get(span.at), follows)
        for span in (finder.find(turn.text) if is_user_turn(turn) else ())
    )


def split_id(id: str) -> tuple[str, int]:
    """The turn, and the statement's place in it."""
    if not (parts := _ID.fullmatch(id)):
        raise not_found(id)
    return parts["turn"], int(parts["at"])


def note_key(id: str) -> str:
    """The key of the note that a statement is kept as."""
    return f"statement-{id}"
