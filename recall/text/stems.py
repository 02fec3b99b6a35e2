"""The stems of words, in the languages that PyStemmer covers."""

import threading
import unicodedata
from collections.abc import Iterable

import Stemmer

from .words import IRREGULAR

LONGEST_TERM = 64
# By the first word of a letter's Unicode name. The first language of each is the one that is indexed.
_LANGUAGES = {
    "ARABIC": ("arabic", "persian"),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian", "serbian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "HEBREW": ("yiddish",),
    "TAMIL": ("tamil",),
}
# These languages also inflect the start of a word.
PREFIXES = {
    "indonesian": ("ber", "di", "ke", "me", "mem", "men", "meng", "pe", "pem", "pen", "peng", "per", "ter"),
}
_NOT_LATIN = {"english", "porter"}.union(*_LANGUAGES.values()) - {"serbian"}
_LATIN = ("english", *sorted(set(Stemmer.algorithms()) - _NOT_LATIN))


class _PerThread(threading.local):
    """A stemmer may not be shared between threads."""

    def __init__(self) -> None:
        self.stemmers = {name: Stemmer.Stemmer(name, 0) for name in Stemmer.algorithms()}


_local = _PerThread()


def languages(word: str) -> tuple[str, ...]:
    """Those that are written in the script of this word."""
    if word.isascii():
        return _LATIN
    return _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], _LATIN)


def stem_in(language: str, word: str) -> str:
    return str(_local.stemmers[language].stemWord(word)) or word


def stem(word: str) -> str:
    """The term of a lowercase word. One word seldom shows its language, so its script decides."""
    return stem_in(languages(word)[0], IRREGULAR.get(word, word[:LONGEST_TERM]))


def stem_all(language: str, words: Iterable[str]) -> list[str]:
    return list(_local.stemmers[language].stemWords(words))
