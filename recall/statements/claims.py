"""What a statement says, in a form that can be compared: a subject, its values, and what it denies."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..text import analysis
from . import chinese, english
from .cues import Kind
from .sentences import Sentence
from .words import AFFIXES, BREAK, Word

_RULE_TERMS = frozenset(analysis.content_terms(english.RULE_WORDS))
_RULE_PAIRS = frozenset(chinese.RULE_WORDS.split())
_FRAMES = frozenset(
    {Kind.OPENER, Kind.REQUEST, Kind.LASTING, Kind.DENIAL, Kind.RETIREMENT, Kind.DEPARTURE, Kind.EVERYWHERE}
)
# What is denied or given up runs to one of these.
_ENDS_DENIAL = frozenset({BREAK, "but", "so", "exceed", "than", "换", "改", "迁", "于", "过"})
_ENDS_RETIREMENT = frozenset({"to", "with", "for", "in", "at", "and"})
_JOINTS = frozenset({BREAK, "and", "but", "so", "和", "且"})
_LIMITING = frozenset({"for", "in", "at", "when", "inside", "within"})
_ENDS_SCOPE = _JOINTS | {"is", "are", "has", "have", "to", "we", "i", "use"}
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
    # The terms of each clause that lays down something of its own.
    clauses: frozenset[Terms]
    # The terms after "for" or "in", which limit where it holds.
    scope: Terms
    # Its first term, which as a rule is in the name of what it is about.
    lead: str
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
    phrases = _named(marked) or list(_phrases(marked, _SAID))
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
        changes=bool(kinds & {Kind.CHANGE, Kind.RETIREMENT, Kind.DEPARTURE}) and Kind.PASSING not in kinds,
        adds=Kind.ADDITION in kinds,
        clauses=frozenset(_clauses(marked)),
        scope=_scope(marked),
        lead=phrases[0][0] if phrases else "",
    )


def _clauses(marked: list[tuple[Word, int]]) -> Iterator[Terms]:
    """A remark after a comma lays down nothing, and what follows "so" falls with what it follows from."""
    joint = "and"
    for joins, run in groupby(marked, lambda pair: pair[0].text in _JOINTS):
        clause = list(run)
        if joins:
            joint = clause[-1][0].text
            continue
        exact = any(role == _DENIED or (word.shape and role == _SAID) for word, role in clause)
        if joint != "so" and (exact or joint != BREAK):
            yield from filter(None, [_all_terms(clause, _SAID) | _all_terms(clause, _DENIED)])


def _scope(marked: list[tuple[Word, int]]) -> Terms:
    inside, found = False, list[tuple[Word, int]]()
    for word, role in marked:
        inside = word.text in _LIMITING or (inside and word.text not in _ENDS_SCOPE)
        found += [(word, role)] * inside
    return Terms().union(*_phrases(found, _SAID))


def touching_terms(text: str) -> Terms:
    """The terms by which a prompt meets a statement. One Chinese character alone says too little."""
    return Terms(term for term in analysis.content_terms(text) if len(term) > 1) - _RULE_TERMS - _RULE_PAIRS


def _marked(sentence: Sentence) -> Iterator[tuple[Word, int]]:
    """Each word with its role. A reason or an example is no part of the claim."""
    framing, starts = set[int](), dict[int, int]()
    for kind, start, end in sentence.matches:
        if kind is Kind.RETIREMENT:
            starts[end] = _RETIRED
        elif kind is Kind.DEPARTURE:
            starts[_clause_start(sentence.words[:start])], starts[end] = _RETIRED, _SAID
        elif kind is Kind.DENIAL and not (start == 0 and Kind.AMENDMENT in sentence.kinds):
            starts.setdefault(end, _DENIED)
        elif kind is Kind.REASON and start > 2 and start not in framing:
            starts[start] = _IGNORED
        if kind in _FRAMES:
            framing.update(range(start, end))
    role = _SAID
    for at, word in enumerate(sentence.words):
        if word.text in _ENDS_DENIAL or (role == _RETIRED and word.text in _ENDS_RETIREMENT):
            role = _SAID
        # The "no" of "No, use pnpm" denies nothing.
        if word.text != BREAK and role != _IGNORED and not (role == _RETIRED and starts.get(at) == _DENIED):
            role = starts.get(at, role)
        yield word, _IGNORED if at in framing else role


def _clause_start(before: list[Word]) -> int:
    return next((at for at in range(len(before), 0, -1) if before[at - 1].text in _JOINTS), 0)


def _named(marked: list[tuple[Word, int]]) -> list[list[str]]:
    """What a prefix or suffix is for, whatever else is said around it: the "class" of "class names"."""
    if not any(word.shape in AFFIXES for word, _ in marked):
        return []
    texts, terms = [word.text for word, _ in marked], _terms(marked, _SAID)
    beside = [at - 1 for at, text in enumerate(texts) if at and text in ("name", "names")]
    beside += [at + 1 for at, text in enumerate(texts[:-1]) if text == "naming"]
    named = {term for at in beside for term in terms[at]}
    return [phrase for phrase in _phrases(marked, _SAID) if named.intersection(phrase)]


def _value(word: Word) -> str:
    text = word.text.lstrip("'").removesuffix("'s")
    return "".join(analysis.content_terms(text)[-1:]) or text if text.isascii() and text.isalpha() else text


def _all_terms(marked: list[tuple[Word, int]], wanted: int) -> Terms:
    if all(role != wanted for _, role in marked):
        return Terms()
    values = (_value(word) for word, role in marked if word.shape and role == wanted)
    return Terms(values).union(*_phrases(marked, wanted))


def _terms(marked: list[tuple[Word, int]], wanted: int) -> list[list[str]]:
    """Those of each word."""
    texts = [word.text if role == wanted and not word.shape else "" for word, role in marked]
    for at, text in enumerate(texts):
        # Chinese words are one or two characters, and each character came as a word of its own.
        if (pair := "".join(texts[at : at + 2])) in _RULE_PAIRS and pair != text:
            texts[at : at + 2] = "", ""
        elif text in _RULE_PAIRS:
            texts[at] = ""
    return [[term for term in analysis.content_terms(text) if term not in _RULE_TERMS] for text in texts]


def _phrases(marked: list[tuple[Word, int]], wanted: int) -> Iterator[list[str]]:
    for has_terms, run in groupby(_terms(marked, wanted), bool):
        if has_terms:
            yield [term for of_word in run for term in of_word]
