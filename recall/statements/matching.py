"""The cues in a sentence. All phrases form one tree of words, so the time is linear in the sentence."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from . import chinese, classes, english
from .cues import Kind
from .words import BREAK, NUMBER, Word

_STEP = re.compile(r"[\^$#…\u3400-\u9fff]|_?[a-z]+|_")
_CHOICE = re.compile(r"\(([^()]*)\)")
_CONJUNCTIONS = frozenset({BREAK, *english.CONJUNCTIONS.split()})
# What follows one of these starts a clause, if they do.
_LEAD_INS = frozenset({Kind.OPENER, Kind.REQUEST, Kind.LASTING})


class Match(NamedTuple):
    """`start` and `end` count words."""

    kind: Kind
    start: int
    end: int


class _Node:
    __slots__ = ("gaps", "kinds", "next", "open")

    def __init__(self) -> None:
        self.next: dict[str, _Node] = {}
        self.kinds: set[Kind] = set()
        # What may follow after a gap, and how many words the gap may take.
        self.gaps: dict[int, _Node] = {}
        # Whether a phrase can go on, or end, whatever the next word is.
        self.open = False


def spellings(phrase: str) -> Iterator[str]:
    """The phrase, once for each way to choose among its alternatives."""
    parts = _CHOICE.split(phrase)
    choices = [part.split("|") if n % 2 else [part] for n, part in enumerate(parts)]
    return map(" ".join, product(*choices))


@cache
def _tree() -> _Node:
    root = _Node()
    for cues, widest_gap in ((english.CUES, 3), (chinese.CUES, 6)):
        for cue in cues:
            for spelling in (one for phrase in cue.phrases.split(",") for one in spellings(phrase)):
                node = root
                for step in _STEP.findall(spelling):
                    node.open |= step in "…$"
                    if step == "…":
                        node = node.gaps.get(widest_gap) or node.gaps.setdefault(widest_gap, _Node())
                    else:
                        node = node.next.get(step) or node.next.setdefault(step, _Node())
                node.kinds.add(cue.kind)
                node.open = True
    return root


def matches(words: list[Word]) -> list[Match]:
    """In order of their start."""
    root, found, clauses = _tree(), list[Match](), {0}
    steps = [*(_steps(word.text, word.shape) for word in words), ()]
    for start, word in enumerate(words):
        before = len(found)
        ahead = steps[start + 1]
        for step in steps[start]:
            # Most words begin no phrase that the next word goes on with.
            if (node := root.next.get(step)) and (node.open or not node.next.keys().isdisjoint(ahead)):
                _walk(node, steps, start, start + 1, found)
        if start in clauses:
            _walk(root.next["^"], steps, start, start, found)
            clauses.update(match.end for match in found[before:] if match.kind in _LEAD_INS)
        if word.text in _CONJUNCTIONS:
            clauses.add(start + 1)
    nouns = {match.start for match in found if match.kind is Kind.SUBJECT}
    return [match for match in found if match.kind is not Kind.JOB or match.start not in nouns]


@lru_cache(50_000)
def _steps(text: str, shape: str) -> tuple[str, ...]:
    """Each way in which a phrase can name this word."""
    if text == BREAK:
        return ()
    if shape:
        return (text, "_", "#", "_n") if text.isascii() and shape != NUMBER else (text, "_", "#")
    return text, "_", *classes.of(text)


def _walk(node: _Node, steps: list[tuple[str, ...]], start: int, at: int, found: list[Match]) -> None:
    if node.kinds:
        found += (Match(kind, start, at) for kind in node.kinds)
    if not steps[at] and (end := node.next.get("$")):
        found += (Match(kind, start, at) for kind in end.kinds)
    for step in steps[at]:
        if following := node.next.get(step):
            _walk(following, steps, start, at + 1, found)
    for widest, following in node.gaps.items():
        for after in range(at, at + widest + 1):
            _walk(following, steps, start, after, found)
            if not steps[after]:
                break
