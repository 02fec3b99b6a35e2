"""Terms that may stand in for a word of a query: its other forms, what it starts, and what it misspells.

Only terms of readable memories are returned, and only those count towards any cap.
"""

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import groupby, islice
from string import ascii_lowercase

from ..index.selection import Selection
from ..text import analysis, cues, stems
from ..text.spelling import normalize
from ..text.words import STOP_WORDS
from .lexical import Lexical
from .query import Query

# A query with more terms has enough to go by.
_MOST_TERMS = 16
_MOST_WORDS = 4
_MOST_STAND_INS = 8
_MOST_LOOKED_AT = 200
_LONGEST_WORD = 30
_ALPHABETS = (ascii_lowercase, "абвгдежзийклмнопрстуфхцчшщъыьэюя", "αβγδεζηθικλμνξοπρστυφχψω")


def match(selections: Sequence[Selection], query: Query, cautious: bool) -> Lexical:
    """The query's matches. One whose words are all known and in English is matched once, as it is."""
    names = [name for name in query.possible_names if name not in query.terms and _readable(selections, name)]
    lexical = Lexical(selections, query.terms + names, query.alternatives)
    unknown = {term for term, df in zip(lexical.terms, lexical.df.tolist(), strict=True) if not df}
    if others := _stand_ins(selections, query, unknown, cautious):
        return Lexical(selections, lexical.terms, others | query.alternatives, unknown & others.keys())
    return lexical


def _readable(selections: Sequence[Selection], term: str) -> bool:
    return any(selection.readable_terms([term]) for selection in selections)


def _stand_ins(
    selections: Sequence[Selection], query: Query, unknown: set[str], cautious: bool
) -> dict[str, list[str]]:
    """For the terms that no readable memory has, and for all in a language other than English.

    Route is `cautious`, since there a word that no memory has is more often another subject than a slip.
    """
    if not (unknown or query.foreign) or len(query.terms) > _MOST_TERMS:
        return {}
    known = _Known(selections)
    words = _words(query, set(query.terms) if query.foreign else unknown)
    slips = not cautious or len(words.keys() & unknown) <= 2
    found = {}
    for term in sorted(words, key=len, reverse=True)[:_MOST_WORDS]:
        word = words[term]
        others = [] if query.english or not term.isalpha() else [*known.forms(word)]
        if term in unknown and not term.isalpha():
            others += known.ids(term)
        elif term in unknown and slips:
            others += known.respellings(normalize(word), 6 if cautious else 4 if query.keywords else 5)
            others += known.completions(term, word) if query.keywords else ()
        if others := [other for other in dict.fromkeys(others) if other != term]:
            found[term] = others[:_MOST_STAND_INS]
    return found


def _words(query: Query, terms: set[str]) -> dict[str, str]:
    """Those of the terms that are worth widening, each with the word that it was typed as."""
    terms = terms - query.date_terms - cues.FOREIGN - cues.FRAMING - STOP_WORDS
    typed = {stems.stem(normalize(word)): word for word in dict.fromkeys(analysis.typed_words(query.text))}
    words = {term: typed.get(term, term) for term in query.terms if term in terms}
    return {term: word for term, word in words.items() if len(word) > 3 and not analysis.unspaced(term)}


class _Known:
    """The terms of the memories that the caller may read."""

    def __init__(self, selections: Sequence[Selection]) -> None:
        self._selections = selections

    def forms(self, word: str) -> Iterator[str]:
        """Those that some language of its script gives the same stem."""
        by_stem: dict[str, list[str]] = {}
        for language in stems.languages(normalize(word)):
            for spelled in dict.fromkeys((word, normalize(word))):
                by_stem.setdefault(normalize(stems.stem_in(language, spelled)), []).append(language)
        for stem in sorted(by_stem, key=len, reverse=True):
            if len(stem) >= (4 if len(word) > 6 else 3):
                yield from self._with_stem(stem, by_stem[stem])

    def _with_stem(self, stem: str, languages: list[str]) -> Iterator[str]:
        terms = self._starting(stem, True, _MOST_LOOKED_AT)
        if len(stem) > 4:
            # A term has lost its accents, without which a stemmer can miss a short ending.
            yield from (term for term in terms if len(term) - len(stem) <= 4)
        for language in languages:
            starts = (prefix + stem for prefix in stems.PREFIXES.get(language, ()))
            tried = terms + [
                term for start in starts for term in self._starting(start, True, _MOST_STAND_INS)
            ]
            pairs = zip(tried, stems.stem_all(language, tried), strict=True)
            yield from (term for term, its_stem in pairs if normalize(its_stem) == stem)

    def respellings(self, word: str, shortest: int) -> list[str]:
        """Those that are one slip of the fingers away. A slip may hide an ending, so each is stemmed."""
        if not shortest <= len(word) <= _LONGEST_WORD:
            return []
        edits = _edits(word)
        stemmed = {
            stem for stem in stems.stem_all(stems.languages(word)[0], edits) if len(stem) >= shortest - 1
        }
        tried = list(stemmed | edits)
        return sorted({term for selection in self._selections for term in selection.readable_terms(tried)})

    def completions(self, term: str, word: str) -> list[str]:
        start = term if len(term) > 4 else normalize(word)
        return self._starting(start, True, _MOST_STAND_INS) + self._starting(start, False, _MOST_STAND_INS)

    def ids(self, term: str) -> list[str]:
        """A hash or an id that starts with this one, or that is its short form. A number is never rounded."""
        if len(term) < (7 if term.isdigit() else 5) or not term.isalnum():
            return []
        shorter = [term[:end] for end in range(7, len(term) - 4) if _readable(self._selections, term[:end])]
        return [id for id in self._starting(term, False, _MOST_STAND_INS) + shorter if not id.isdigit()]

    def _starting(self, start: str, words: bool, most: int) -> list[str]:
        terms = merge(*(selection.part.terms_starting(start, words) for selection in self._selections))
        return list(islice((term for term, _ in groupby(terms) if _readable(self._selections, term)), most))


def _edits(word: str) -> set[str]:
    """With one letter dropped, swapped with the next, added or changed. Short words keep their first."""
    letters = next((alphabet for alphabet in _ALPHABETS if word[0] in alphabet), word)
    edits = set()
    for at in range(len(word) < 7, len(word) + 1):
        left, right = word[:at], word[at:]
        edits |= {left + right[1:], left + right[1:2] + right[:1] + right[2:]}
        edits.update(left + letter + rest for rest in (right, right[1:]) for letter in letters)
    return edits
