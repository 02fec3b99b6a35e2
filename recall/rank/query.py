"""What ranking needs to know of a query."""

import re
from collections.abc import Sequence
from datetime import UTC, tzinfo
from itertools import pairwise
from typing import NamedTuple

from ..index.selection import Selection
from ..text import analysis, cues, dates, spelling, turns
from .meaning import Meaning

_CAPITALIZED = re.compile(r"\b([A-ZÀ-Þ]\w+)(['’]s\b)?")
_ASKS_WHEN = re.compile(
    r"(?i)\b(?:when (?:did|was|were|is|are|do|does|will|has|have)|how long)\b|什么时候|何时|多久"
)
_ASKS_ASSISTANT = re.compile(
    r"(?i)\b(?:did you|you(?:'ve| had| have)? (?:said|told|gave|wrote|made|\w+ed)|your (?:\w+ )?"
    r"(?:answer|advice|suggestion|recommendation|reply))|你(?:之前|上次|刚才)?(?:说|提|建议|推荐|给|写)"
)
_ASKS_NOW = re.compile(
    r"\b(?:now|nowadays|current(?:ly)?|latest|newest|these days|at (?:the moment|present)|still)\b"
    r"|现在|目前|当前|如今|最新"
)
_ASKS_WHERE = re.compile(r"\b(?:where|who|(?:which|what) (?:city|town|country|company))\b|哪")
_PAST = frozenset(("did", "was", "were", "used", "before"))
_ACCENTED = re.compile("[À-ɏ]")
_SHORT_QUERY = 300


class Query(NamedTuple):
    text: str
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
    # It asks what holds at present, so the newest of the matches is preferred.
    asks_now: bool
    # It is surely in English, or surely not. A few bare words are neither.
    english: bool
    foreign: bool
    # Terms that count only if some memory has them: "the who" may be a name.
    possible_names: list[str]
    # For a term, others that count as it does.
    alternatives: dict[str, list[str]]


def parse(text: str, now: int, zone: tzinfo = UTC, meaning: Meaning | None = None) -> Query:
    terms = list(dict.fromkeys(analysis.terms(text)))
    plain = spelling.normalize(text)
    spans, rest = dates.find(plain, now, zone)
    date_terms = frozenset(terms).difference(analysis.content_terms(rest)) if spans else frozenset()
    keywords = sum(0.4 if analysis.unspaced(term) else 1 for term in terms) <= 3
    start = plain[:_SHORT_QUERY].lower()
    words = analysis.plain_words(start)
    english, present = not cues.ENGLISH.isdisjoint(words), _PAST.isdisjoint(words)
    asks_now = present and bool(_ASKS_NOW.search(start)) and _is_question(start, keywords)
    asks_where = present and (asks_now or bool(_ASKS_WHERE.search(start)))
    return Query(
        text,
        terms,
        spans,
        date_terms,
        keywords,
        asks_when=bool(_ASKS_WHEN.search(plain)),
        asks_assistant=bool(_ASKS_ASSISTANT.search(plain)),
        meaning=meaning,
        asks_now=asks_now,
        english=english,
        foreign=not english and (not cues.FOREIGN.isdisjoint(terms) or bool(_ACCENTED.search(text))),
        possible_names=[analysis.pair_term(*pair) for pair in pairwise(words)] if keywords else [],
        alternatives={t: sorted(cues.CHANGED_BY[t]) for t in terms if asks_where and t in cues.CHANGED_BY},
    )


def _is_question(text: str, keywords: bool) -> bool:
    """In an order, as in "now add a test", the word is about the work and not about what holds."""
    return turns.asks(text) or (keywords and not text.startswith("now ")) or "current" in text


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
