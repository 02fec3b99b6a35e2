"""What a statement says, in a form that can be compared: a subject, its values, and what it denies."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..text import analysis
from . import chinese, english
from .cues import Kind
from .sentences import Sentence
from .words import BREAK, Word

_RULE_TERMS = frozenset(analysis.content_terms(english.RULE_WORDS))
_RULE_PAIRS = frozenset(chinese.RULE_WORDS.split())
_FRAMES = frozenset({Kind.OPENER, Kind.REQUEST, Kind.LASTING, Kind.DENIAL, Kind.RETIREMENT, Kind.EVERYWHERE})
# What is denied or given up runs to one of these.
_ENDS_DENIAL = frozenset({BREAK, "but", "so", "换", "改", "迁"})
_SAID, _DENIED, _RETIRED, _IGNORED = range(4)
_MOST_PARTS = 3

Terms = frozenset[str]


class Claim(NamedTuple):
    # The runs of content words in what it affirms, such as "staging database".
    phrases: frozenset[Terms]
    subject: Terms
    # The last term of each phrase, which in English is what the phrase names.
    nouns: Terms
    # The shape and the text of each value that it affirms.
    values: frozenset[tuple[str, str]]
    # The terms and values after "never", and those after "instead of".
    denied: Terms
    retired: Terms
    # Its subject with its values, and those with all that it denies or gives up.
    affirmed: Terms
    terms: Terms
    changes: bool
    adds: bool
    # It has sentences that each say something, so no one correction replaces all of it.
    compound: bool = False
    # If it gives values to several subjects: "start names with x_ and end files with _y".
    parts: tuple["Claim", ...] = ()


def claim(sentences: Sequence[Sentence]) -> Claim:
    marked = [pair for one in sentences for pair in (*_marked(one), (Word(BREAK, 0), _IGNORED))]
    kinds = frozenset[Kind]().union(*(one.kinds for one in sentences))
    whole = _claim(marked, kinds)
    if len(whole.values) > 1:
        sides = (
            list(side) for joins, side in groupby(marked, lambda pair: pair[0].text == "and") if not joins
        )
        parts = tuple(_claim(side, kinds) for side in sides)
        if 1 < len(parts) <= _MOST_PARTS and all(part.subject and part.values for part in parts):
            return whole._replace(parts=parts)
    return whole


def _claim(marked: list[tuple[Word, int]], kinds: frozenset[Kind]) -> Claim:
    phrases = list(_phrases(marked, _SAID))
    subject = Terms().union(*phrases)
    values = frozenset((word.shape, _value(word)) for word, role in marked if word.shape and role == _SAID)
    denied, retired = _all_terms(marked, _DENIED), _all_terms(marked, _RETIRED)
    affirmed = subject | {text for _, text in values}
    return Claim(
        frozenset(map(Terms, phrases)),
        subject,
        Terms(phrase[-1] for phrase in phrases),
        values,
        denied,
        retired,
        affirmed,
        affirmed | denied | retired,
        changes=bool(kinds & {Kind.CHANGE, Kind.RETIREMENT}) and Kind.PASSING not in kinds,
        adds=Kind.ADDITION in kinds,
    )


def touching_terms(text: str) -> Terms:
    """The terms by which a prompt meets a statement. One Chinese character alone says too little."""
    return Terms(term for term in analysis.content_terms(text) if len(term) > 1) - _RULE_TERMS - _RULE_PAIRS


def _marked(sentence: Sentence) -> Iterator[tuple[Word, int]]:
    """Each word with its role. A reason or an example is no part of the claim."""
    framing, starts = set[int](), dict[int, int]()
    for kind, start, end in sentence.matches:
        if kind is Kind.RETIREMENT:
            starts[end] = _RETIRED
        elif kind is Kind.DENIAL:
            starts.setdefault(end, _DENIED)
        elif kind is Kind.REASON and start > 2 and start not in framing:
            starts[start] = _IGNORED
        if kind in _FRAMES:
            framing.update(range(start, end))
    role = _SAID
    for at, word in enumerate(sentence.words):
        if word.text in _ENDS_DENIAL or (role == _RETIRED and word.text in ("to", "with")):
            role = _SAID
        # The "no" of "No, use pnpm" denies nothing.
        if word.text != BREAK and role != _IGNORED and not (role == _RETIRED and starts.get(at) == _DENIED):
            role = starts.get(at, role)
        yield word, _IGNORED if at in framing else role


def _value(word: Word) -> str:
    text = word.text.lstrip("'")
    return "".join(analysis.content_terms(text)[-1:]) or text if text.isascii() and text.isalpha() else text


def _all_terms(marked: list[tuple[Word, int]], wanted: int) -> Terms:
    if all(role != wanted for _, role in marked):
        return Terms()
    values = (_value(word) for word, role in marked if word.shape and role == wanted)
    return Terms(values).union(*_phrases(marked, wanted))


def _phrases(marked: list[tuple[Word, int]], wanted: int) -> Iterator[list[str]]:
    texts = [word.text if role == wanted and not word.shape else "" for word, role in marked]
    for at, text in enumerate(texts):
        # Chinese words are one or two characters, and each character came as a word of its own.
        if (pair := "".join(texts[at : at + 2])) in _RULE_PAIRS and pair != text:
            texts[at : at + 2] = "", ""
        elif text in _RULE_PAIRS:
            texts[at] = ""
    terms = ([term for term in analysis.content_terms(text) if term not in _RULE_TERMS] for text in texts)
    for has_terms, run in groupby(terms, bool):
        if has_terms:
            yield [term for of_word in run for term in of_word]
