"""Text to search terms. Memories and queries go through the same steps, so a query is never syntax."""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from operator import iadd

from ...common.text import unicode_form
from .spelling import normalize
from .stems import LONGEST_TERM, stem
from .words import ABBREVIATIONS, LINKING_WORDS, STOP_CHARACTERS, STOP_WORDS

PASSAGE_CHARACTERS = 1000
_CACHED_CHUNKS = 100_000

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: words are not set apart, or carry particles.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{UNSPACED}]+)"
    rf"|[vV]?(?P<version>\d+(?:\.\d+)+)"
    rf"|(?P<word>{_LETTER}+(?:(?:[-.']|_+){_LETTER}+)*(?:\+\+|#(?!\w))?)"
    r"|(?P<emoji>[\u2600-\u27bf\U0001f300-\U0001faff])"
)
_PART = re.compile(r"\d+(?:\.\d+)+|[^-._']+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CLITIC = re.compile(r"(?i)(?:^\w+n't|'(?:s|m|d|re|ve|ll))$")
# A stop word with a capital in the middle of a sentence is part of a name: The Who, Let It Be.
_CAPITALIZED = re.compile(r"[A-Z](?<=[A-Za-z] .)[a-z]+(?![\w'’])")
_IN_A_NAME = frozenset(word.title() for word in STOP_WORDS - LINKING_WORDS)
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def unspaced(term: str) -> bool:
    return bool(_IS_UNSPACED.match(term))


def _version(number: str) -> list[str]:
    """1.2.3 is also found by 1.2."""
    parts = number[:LONGEST_TERM].split(".")
    return [".".join(parts[:end]) for end in range(2, len(parts) + 1)]


def _word(word: str) -> Iterator[str]:
    """An identifier gives its parts and their join, so user_name, userName and "user name" meet."""
    parts = [hump.casefold() for part in _PART.findall(_CLITIC.sub("", word)) for hump in _HUMP.split(part)]
    for part in parts:
        if "." in part:
            yield from _version(part)
        elif part not in STOP_WORDS:
            yield stem(part)
    if len(parts) > 1:
        yield stem("".join(parts))
    elif word in ABBREVIATIONS:
        yield parts[0]


def _run(run: str) -> Iterator[str]:
    """Single characters and overlapping pairs need no dictionary, and miss no word."""
    yield from (one for one in run if one not in STOP_CHARACTERS)
    yield from (a + b for a, b in pairwise(run) if a not in STOP_CHARACTERS or b not in STOP_CHARACTERS)


def _analyze(chunk: str) -> Iterator[str]:
    for token in _TOKEN.finditer(normalize(chunk)):
        if token["word"]:
            yield from _word(token["word"])
        elif token["unspaced"]:
            yield from _run(token["unspaced"])
        else:
            yield from _version(token["version"]) if token["version"] else token["emoji"]


class _Chunks(dict[str, tuple[str, ...]]):
    """The terms of each run of non-space characters. Most recur, so most text is only looked up."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        found: tuple[str, ...]
        if chunk.isascii() and chunk.isalnum() and chunk.islower():
            if chunk[-1].isdigit():
                # An id or a hash: it has no stem, and will hardly recur.
                return (chunk[:LONGEST_TERM],)
            found = () if chunk in STOP_WORDS else (stem(chunk),)
        else:
            found = tuple(_analyze(chunk))
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= LONGEST_TERM:
            self[chunk] = found
        return found


_chunks = _Chunks()


def content_terms(text: str) -> list[str]:
    return reduce(iadd, map(_chunks.__getitem__, text.split()), [])


def has_only(text: str, allowed: frozenset[str]) -> bool:
    return all(map(allowed.issuperset, map(_chunks.__getitem__, text.split())))


def plain_words(text: str) -> list[str]:
    """The words of `text` in lowercase, with stop words and without stemming."""
    return [word[:LONGEST_TERM] for word in re.findall(r"\w+", normalize(text).casefold())]


def pair_term(first: str, second: str) -> str:
    return f"{first}+{second}".casefold()


def typed_words(text: str) -> list[str]:
    """Its words in lowercase, with their accents."""
    return re.findall(rf"{_LETTER}+", unicode_form("NFC", text).lower())


def name_terms(text: str) -> list[str]:
    """Each stop word that is part of a name, alone and with the word before it."""
    found: list[str] = []
    if not _IN_A_NAME.isdisjoint(_CAPITALIZED.findall(text)):
        for word in (one for one in _CAPITALIZED.finditer(text) if one[0] in _IN_A_NAME):
            before = plain_words(text[max(word.start() - LONGEST_TERM, 0) : word.start()])[-1]
            found += (word[0].lower(), pair_term(before, word[0]))
    return found


def terms(text: str) -> list[str]:
    """Stop words are kept in a name, and in a text that has nothing else, so that both can be found."""
    return (content_terms(text) or plain_words(text)) + name_terms(text)


def passages(text: str, size: int = PASSAGE_CHARACTERS) -> list[str]:
    """`text` in parts of at most `size` characters, cut at the strongest break in each second half."""
    parts, start = [], 0
    while len(text) - start > size:
        cuts = (
            at + len(mark)
            for mark in _BREAKS
            if (at := text.rfind(mark, start + size // 2, start + size)) > 0
        )
        end = next(cuts, start + size)
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]
