"""What ranking needs to know of a query."""

import re
from collections.abc import Sequence
from datetime import UTC, tzinfo
from typing import NamedTuple

from ..index.selection import Selection
from ..text import analysis, dates, spelling
from .meaning import Meaning

_CAPITALIZED = re.compile(r"\b([A-ZÀ-Þ]\w+)(['’]s\b)?")
_ASKS_WHEN = re.compile(
    r"(?i)\b(?:when (?:did|was|were|is|are|do|does|will|has|have)|how long)\b|什么时候|何时|多久"
)
_ASKS_ASSISTANT = re.compile(
    r"(?i)\b(?:did you|you(?:'ve| had| have)? (?:said|told|gave|wrote|made|\w+ed)|your (?:\w+ )?"
    r"(?:answer|advice|suggestion|recommendation|reply))|你(?:之前|上次|刚才)?(?:说|提|建议|推荐|给|写)"
)


class Query(NamedTuple):
    terms: list[str]
    spans: list[tuple[int, int]]
    # The terms that only name those dates.
    date_terms: frozenset[str]
    # A few words, as typed into a search box, rather than a sentence.
    keywords: bool
    asks_when: bool
    # It asks what the assistant said, so the assistant's turns are not held back.
    asks_assistant: bool
    meaning: Meaning | None


def parse(text: str, now: int, zone: tzinfo = UTC, meaning: Meaning | None = None) -> Query:
    terms = list(dict.fromkeys(analysis.terms(text)))
    spans, rest = dates.find(spelling.normalize(text), now, zone)
    date_terms = frozenset(terms).difference(analysis.content_terms(rest)) if spans else frozenset()
    words = sum(0.4 if analysis.unspaced(term) else 1 for term in terms)
    asks_when, asks_assistant = bool(_ASKS_WHEN.search(text)), bool(_ASKS_ASSISTANT.search(text))
    return Query(terms, spans, date_terms, words <= 3, asks_when, asks_assistant, meaning)


def in_first_person(text: str, selections: Sequence[Selection]) -> str:
    """The query with "I" for each author's name, to be embedded.

    People do not call themselves by name, so a name would pull a vector towards those who address them.
    """
    names = {
        term for term in set(analysis.content_terms(text)) if any(s.has_author(term) for s in selections)
    }

    def swap(word: re.Match[str]) -> str:
        named = names.intersection(analysis.content_terms(word[1]))
        return word[0] if not named else "my" if word[2] else "I"

    return _CAPITALIZED.sub(swap, text) if names else text
