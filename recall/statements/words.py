"""A sentence as words, with the values among them marked by their shape."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..text.spelling import normalize
from . import chinese, english

BREAK = ","
NAME, NUMBER, QUOTED = "name", "number", "quoted"
AFFIXES = frozenset({"prefix", "suffix"})
_LONGEST_WORD = 200
_HAN = "\u3400-\u9fff"
_CHINESE_FILLERS = "|".join(chinese.FILLERS.split())
_CHINESE_WORDS = "|".join(f"{chinese.ALTERNATIVES} {chinese.COMPOUNDS}".replace(",", " ").split())
_PLAIN = rf"[^\W{_HAN}]"
_TOKEN = re.compile(
    rf"""(?P<quoted>"[^"]{{1,400}}"|“[^“”]{{1,400}}”|「[^「」]{{1,400}}」|`[^`]{{1,400}}`
        |(?<!{_PLAIN})['‘](?:[^'‘’]|(?<=\w)['’](?=[a-z])){{1,200}}['’](?!{_PLAIN}))
    |(?P<word>(?:--?|[@#.~/])?{_PLAIN}+(?:[-./:@'’<>\\]{{1,3}}{_PLAIN}+|(?<=\d),\d{{3}}\b)*[/+]*)
    |(?:{_CHINESE_FILLERS})
    |(?P<equals>(?<=\s)=(?=\s))
    |(?P<han>{_CHINESE_WORDS}|[{"".join(chinese.NUMBERS.split())}]+|[{_HAN}])
    |(?P<pause>[,;:()—–，；：（）]|\s-\s)""",
    re.VERBOSE,
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FILLERS = frozenset(english.FILLERS.split())
_NUMBERS = frozenset(f"{english.NUMBERS} {chinese.NUMBERS}".split())
_FAMILIES = {
    word: f"one of {family.split()[0]}"
    for family in f"{english.ALTERNATIVES},{chinese.ALTERNATIVES}".split(",")
    for word in family.split()
}
_SHAPES = re.compile(
    r"(?P<prefix>[^\W_]+[_/-])|(?P<suffix>[_-][^\W\d_][^\W_]*)|(?P<time>\d\d?(?::\d\d|(?::\d\d)?[ap]m))"
    r"|(?P<number>v?\d[\d.,]*[a-z]{0,3})|(?P<mention>@.+)|(?P<channel>#.+)|(?P<flag>--.+)|(?P<path>.*/.*)"
    r"|(?P<address>.*\w[.@]\w\w.*)|(?P<identifier>.*[\d_].*)"
)


class Word(NamedTuple):
    text: str
    start: int
    # Empty unless the word is a value. Values of one shape can take each other's place.
    shape: str = ""


def words(sentence: str) -> list[Word]:
    """A quotation is one word, so nothing inside it is a cue."""
    found: list[Word] = []
    for token in _TOKEN.finditer(_plain(sentence)):
        text, start = token[0], token.start()
        if token.lastgroup == "word":
            opens = not found or found[-1].text == BREAK
            found += [Word(part, start, shape) for part, shape in _spelled(text[:_LONGEST_WORD], opens)]
        elif token.lastgroup == "han":
            found.append(Word(text, start, NUMBER if text[0] in _NUMBERS else _FAMILIES.get(text, "")))
        elif token.lastgroup == "quoted":
            inner = text[1:-1].lower().rstrip(".,")
            found.append(Word(f"'{inner}", start, _shape(inner) or QUOTED))
        elif token.lastgroup == "equals":
            found.append(Word("equals", start))
        elif token.lastgroup == "pause":
            found.append(Word(BREAK, start))
    return found


def _plain(sentence: str) -> str:
    """In the index's spelling, with every character in its place."""
    return _NOT_ASCII.sub(lambda one: plain if len(plain := normalize(one[0])) == 1 else one[0], sentence)


@lru_cache(50_000)
def _spelled(word: str, opens: bool) -> tuple[tuple[str, str], ...]:
    """The words that it stands for, each with its shape."""
    lower = word.lower()
    if spelled := english.CONTRACTIONS.get(lower) or english.SPELLINGS.get(lower.replace("'", "")):
        return tuple((part, "") for part in spelled.split())
    if shape := _shape(lower):
        return ((lower, shape),)
    # An acronym, such as CI, is as a rule what a statement is about.
    named = word != lower and not word.rstrip("s").isupper() and not (opens and word.istitle())
    return () if lower in _FILLERS else tuple((part, NAME * named) for part in lower.split("-"))


def _shape(word: str) -> str:
    if family := _FAMILIES.get(word) or (word.endswith("days") and _FAMILIES.get(word[:-1])):
        return family
    if word.isalpha():
        return NUMBER if word in _NUMBERS else ""
    return ((shape := _SHAPES.fullmatch(word[:100])) and shape.lastgroup) or ""
