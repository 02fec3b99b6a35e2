"""The part of a long text that answers a query."""

import re
from collections.abc import Sequence

from rank_bm25 import BM25Plus

from . import analysis

_WINDOW = 200
_WORD = re.compile(rf"\d+(?:\.\d+)+|(?:[^\W{analysis.UNSPACED}]|[\u0300-\u036f])+")


def excerpt(text: str, passage: int, terms: Sequence[str], size: int = analysis.PASSAGE_CHARACTERS) -> str:
    """About `size` characters at most of that passage, with an ellipsis where text is left out."""
    if len(text) <= size:
        return text
    passages = analysis.passages(text)
    # The memory may have changed since it was ranked.
    passage = min(passage, len(passages) - 1)
    windows = analysis.passages(passages[passage], min(size, _WINDOW))
    first, last = 0, len(windows)
    if len(passages[passage]) > size:
        scores = BM25Plus([analysis.terms(window) or [""] for window in windows], delta=0).get_scores(terms)
        first = int(scores.argmax())
        last = first + 1
        while last < len(windows) and len("".join(windows[first : last + 1])) <= size:
            last += 1
        while first and len("".join(windows[first - 1 : last])) <= size:
            first -= 1
    starts, ends = passage == first == 0, passage == len(passages) - 1 and last == len(windows)
    return "…" * (not starts) + "".join(windows[first:last]).strip() + "…" * (not ends)


def matched(text: str, terms: Sequence[str]) -> list[str]:
    """The words of `text`, as it writes them, that have one of the terms."""
    wanted = frozenset(terms)
    words = [word for word in _WORD.findall(text) if not wanted.isdisjoint(analysis.content_terms(word))]
    return list(dict.fromkeys([*words, *(t for t in terms if analysis.unspaced(t) and t in text)]))
