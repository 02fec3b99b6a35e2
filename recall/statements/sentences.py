"""A line of text as sentences, each with its words and the cues in them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .cues import Kind
from .matching import Match, matches
from .words import Word, words

# A quotation is passed over, so that the sentences inside it stay part of the one that quotes them.
_END = re.compile(
    r"""(?P<quoted>"[^"]{1,2000}"|“[^“”]{1,2000}”|「[^「」]{1,2000}」|`[^`]{1,400}`|(?<!\w)'[^']{1,400}'(?!\w)
        |\b(?:e\.g|i\.e|vs|etc|Mr|Mrs|Ms|Dr)\.)
    |(?<![.!?\s])[.!?]+(?=\s|$)|(?<=\s)[.?](?=\s|$)|[。！？]+
    |[,，;]\s?(?=(?:so\s|and\s|but\s)?(?:(?:can|could|would)\syou|what\s|how\s|which\s|any\s\w+\?)|请?帮我|你能|有什么)""",
    re.VERBOSE,
)
_CLOSED_IN_QUOTES = re.compile(r"""[.!?]["”']\s+[A-Z]""")


class Sentence(NamedTuple):
    """`start` is its place in the turn's text, and `line` the place of its line."""

    text: str
    start: int
    line: int
    words: list[Word]
    matches: list[Match]
    kinds: frozenset[Kind]

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def read(text: str, start: int = 0, line: int = 0) -> Sentence:
    found = matches(its_words := words(text))
    return Sentence(text, start, line, its_words, found, frozenset(match.kind for match in found))


def split(line: str, start: int) -> Iterator[Sentence]:
    """A request for help is cut from what leads up to it: "I prefer X, so can you ...?" is two."""
    at = 0
    for end in (*_ends(line), len(line)):
        part = line[at:end]
        if text := part.strip().rstrip(",，;"):
            yield read(text, start + at + len(part) - len(part.lstrip()), start)
        at = end


def _ends(line: str) -> Iterator[int]:
    for mark in _END.finditer(line):
        if not mark["quoted"] or _CLOSED_IN_QUOTES.match(line, mark.end() - 2):
            yield mark.end()
