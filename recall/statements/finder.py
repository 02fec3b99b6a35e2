"""The statements of one turn: spans of one to three sentences, word for word."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from . import own_words, scoring
from .claims import Claim, claim
from .cues import VETOES, Kind
from .own_words import Foreign
from .scoring import ENOUGH, WEAK, Reason
from .sentences import Sentence
from .words import AFFIXES, BREAK

LONGEST = 500
MOST_IN_A_TURN = 30
# A shorter sentence is quoted whole.
_TRIMMED_FROM = 60
_SHORT = 70
_VETOED = -50
_TRIMMED = frozenset({Kind.OPENER, Kind.REQUEST, Kind.LASTING})


class Span(NamedTuple):
    """A sentence that may be a statement, with what it needs of its neighbours."""

    # The place of that sentence in the turn's text.
    at: int
    # The place of `text`.
    start: int
    text: str
    score: float
    # It is about the person, or is said to hold in every project.
    travels: bool
    # It corrects the turn before, and means nothing without it.
    amends: bool
    claim: Claim

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find(text: str) -> tuple[Span, ...]:
    """Those that score at least `WEAK`. Whether a weak one counts depends on the person's other turns."""
    scored = [(one, sum(w for _, w in reasons)) for one, reasons in judge(text) if isinstance(one, Sentence)]
    return tuple(
        islice(_spans(text, [one for one, _ in scored], [score for _, score in scored]), MOST_IN_A_TURN)
    )


def judge(text: str) -> list[tuple[Sentence | Foreign, list[Reason]]]:
    """Every part of the turn in its order, with what speaks for and against it."""
    parts = list(own_words.parts(text))
    own = [part for part in parts if isinstance(part, Sentence)]
    turn = scoring.setting(own, pasted=len(own) < len(parts))
    return [
        (part, [(part.why, 0)] if isinstance(part, Foreign) else scoring.reasons(part, turn))
        for part in parts
    ]


@dataclass
class _Group:
    head: Sentence
    sentences: list[Sentence]
    score: float
    compound: bool = False


def _spans(text: str, own: list[Sentence], scores: list[float]) -> Iterator[Span]:
    for group in _groups(own, scores):
        head, start = group.head, _start(group.sentences[0])
        quoted = text[start : group.sentences[-1].end]
        says = claim(group.sentences)._replace(compound=group.compound)
        if says.terms and len(quoted) <= LONGEST:
            yield Span(
                head.start, start, quoted, group.score, _travels(head), Kind.AMENDMENT in head.kinds, says
            )


def _groups(own: list[Sentence], scores: list[float]) -> list[_Group]:
    groups: list[_Group] = []
    for n, (sentence, score) in enumerate(zip(own, scores, strict=True)):
        if score <= _VETOED:
            continue
        previous = own[n - 1] if n and _may_lead(own[n - 1], scores[n - 1], sentence) else None
        last = groups[-1] if groups and groups[-1].sentences[-1] is previous else None
        leans = previous and score >= WEAK and _leans(sentence)
        if (
            last
            and len(last.sentences) < 3
            and (leans or (len(own) <= 3 and _completes(last, sentence, score)))
        ):
            last.sentences.append(sentence)
            last.score, last.compound = max(last.score, score), last.compound or not leans
        elif previous and leans:
            groups.append(_Group(sentence, [previous, sentence], score))
        elif score >= WEAK or Kind.AMENDMENT in sentence.kinds:
            groups.append(_Group(sentence, [sentence], score))
    return groups


def _may_lead(sentence: Sentence, score: float, following: Sentence) -> bool:
    """A remark such as "Let's talk about log lines." may name the subject of what follows."""
    remark = sentence.kinds & VETOES == {Kind.COURTESY} and sentence.text[-1] not in "?？"
    return sentence.line == following.line and (score > _VETOED or remark)


def _leans(sentence: Sentence) -> bool:
    """It has a dangling "them", or gives a value and does not say of what."""
    if dangling := [match.start for match in sentence.matches if match.kind is Kind.BACK_REFERENCE]:
        return not claim([sentence._replace(words=sentence.words[: dangling[0]])]).subject
    if not any(word.shape in AFFIXES for word in sentence.words):
        return False
    return not claim([sentence]).subject


def _completes(group: _Group, sentence: Sentence, score: float) -> bool:
    """In a short turn, as "Ask Marco first." does after a prohibition, or a reason after a taste."""
    if (
        group.score < ENOUGH
        or scoring.asks_for_work(sentence)
        or sentence.kinds & {Kind.PASSING, Kind.TROUBLE}
    ):
        return False
    if Kind.SELF in group.head.kinds:
        return score < ENOUGH or Kind.SELF in sentence.kinds
    return len(sentence.text) <= _SHORT and WEAK <= score < ENOUGH and Kind.POINTING not in sentence.kinds


def _start(sentence: Sentence) -> int:
    """After "Also, from now on, I want you to", which would cost bytes in every prompt."""
    at, words = 0, sentence.words
    if len(sentence.text) < _TRIMMED_FROM or len(words) < 6 or sentence.text[-1] in "?？":
        return sentence.start
    while True:
        at += words[at].text == BREAK
        ends = [
            m.end
            for m in sentence.matches
            if m.start == at and m.kind in _TRIMMED and _may_go(sentence, m.end)
        ]
        if not ends:
            return sentence.start + (words[at].start if at else 0)
        at = max(ends)


def _may_go(sentence: Sentence, end: int) -> bool:
    """Enough must be left, and "when I say" or "never again" is part of what is said."""
    words = sentence.words
    return end < len(words) - 3 and words[end - 1].text not in (
        "say",
        "again",
        "ask",
        "you",
        "otherwise",
        "要",
        "别",
    )


def _travels(sentence: Sentence) -> bool:
    kinds = sentence.kinds
    return Kind.EVERYWHERE in kinds or (
        bool(kinds & {Kind.SELF, Kind.HABIT, Kind.MANNER}) and Kind.HERE not in kinds
    )
