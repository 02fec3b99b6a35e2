"""Why each sentence of a turn did or did not count."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model.memory import Memory
from . import finder, said
from .finder import LONGEST, Span
from .own_words import Foreign
from .scoring import ENOUGH, Reason
from .standing import Statement


class Judged(NamedTuple):
    text: str
    counts: bool
    reasons: list[Reason]

    @property
    def score(self) -> float:
        return sum(weight for _, weight in self.reasons)


def of_text(text: str) -> list[Judged]:
    """As if it were a person's only turn."""
    return _judge(text, [span for span in finder.find(text) if span.score >= ENOUGH])


def of_turn(turn: Memory, statements: Sequence[Statement], own: bool) -> list[Judged]:
    """`statements` are the turn's, as they stand among all of the person's."""
    if not (own and said.is_user_turn(turn)):
        return [Judged(turn.text[:LONGEST], False, [("is not in a user turn of your own", 0)])]
    return _judge(turn.text, [one.said.span for one in statements])


def _judge(text: str, counted: Sequence[Span]) -> list[Judged]:
    judged = []
    for part, reasons in finder.judge(text):
        if isinstance(part, Foreign):
            judged.append(Judged(part.text[:LONGEST], False, reasons))
        else:
            span = next((one for one in counted if part.start < one.end and one.start < part.end), None)
            judged.append(
                Judged(part.text[:LONGEST], bool(span), [*reasons, *_upshot(part.text, reasons, span)])
            )
    return judged


def _upshot(text: str, reasons: list[Reason], span: Span | None) -> list[Reason]:
    """What decided it, where the score alone did not."""
    if (sum(weight for _, weight in reasons) >= ENOUGH) == bool(span):
        return []
    if span is None:
        why = (
            f"has more than {LONGEST} characters"
            if len(text) > LONGEST
            else "names no subject, or was not read"
        )
    elif span.score >= ENOUGH:
        why = "belongs with the sentence beside it"
    else:
        why = "changes another statement, or shares the subject of firmer ones"
    return [(why, 0)]
