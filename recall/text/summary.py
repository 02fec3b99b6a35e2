"""A summary without a model: the sentences that say most, word for word and in their order."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...model.memory import Memory
from ..statements import finder
from . import analysis
from .words import SMALL_TALK

BYTES = 1200
_LINE_CHARACTERS = 240
_MOST_TRIED = 300
# A sentence with fewer is mostly a greeting or an exclamation.
_FEWEST_TERMS = 4
_CODE = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_CHATTER = frozenset(analysis.content_terms(" ".join(SMALL_TALK)))

# A line, the terms of what was said in it, and how much they count.
Sentence = tuple[str, frozenset[str], float]


def one_line(text: str, characters: int) -> str:
    line = " ".join(text[: 4 * characters].split())
    return line if len(line) <= characters else analysis.passages(line, characters - 1)[0].rstrip(" .") + "…"


def roll(earlier: str, turns: Sequence[Memory], share: float) -> str:
    """`share` is the part of the conversation that `turns` are."""
    old = [
        _sentence(line, line.partition(": ")[2] or line, 1) for line in earlier.splitlines() if line.strip()
    ]
    room = max(round(BYTES * max(share, 0.25)), BYTES - len(earlier.encode()))
    said = list(_sentences(turns))
    new = _pick([one for one in said if len(one[1]) >= _FEWEST_TERMS] or said, room)
    lines = _pick(old, BYTES - sum(len(line.encode()) + 1 for line in new)) + new
    return "\n".join(dict.fromkeys(lines)) or one_line(turns[-1].text.strip(), _LINE_CHARACTERS)


def _sentences(turns: Iterable[Memory]) -> Iterator[Sentence]:
    for turn in turns:
        speaker = one_line(turn.author or turn.role, 40)
        stated = [span.text for span in finder.find(turn.text)] if turn.role != "assistant" else []
        for part in _SENTENCE_END.split(_CODE.sub("\n", turn.text)):
            if said := one_line(part, _LINE_CHARACTERS):
                # What people lay down is what a later conversation needs.
                weight = 0.5 if turn.role == "assistant" else 1
                weight *= 0.4 if said[-1] in "?？" else 1
                weight *= 1.5 if any(said in span or span in said for span in stated) else 1
                yield _sentence(f"{speaker}: {said}" if speaker else said, said, weight)


def _sentence(line: str, said: str, weight: float) -> Sentence:
    return line, frozenset(analysis.content_terms(said)) - _CHATTER, weight


def _pick(sentences: list[Sentence], room: int) -> list[str]:
    """Greedily, and each term counts once, so that the lines do not repeat each other."""
    counts = Counter(term for _, terms, _ in sentences for term in terms)
    worth = {term: math.log1p(n) * math.log1p(len(sentences) / n) for term, n in counts.items()}

    def value(number: int) -> float:
        line, terms, weight = sentences[number]
        return weight * math.fsum(worth[term] for term in terms) / math.sqrt(len(line) + 40)

    left, chosen = sorted(range(len(sentences)), key=value, reverse=True)[:_MOST_TRIED], []
    while left := [n for n in left if len(sentences[n][0].encode()) < room and value(n)]:
        chosen.append(best := max(left, key=value))
        room -= len(sentences[best][0].encode()) + 1
        worth.update(dict.fromkeys(sentences[best][1], 0))
    return [sentences[number][0] for number in sorted(chosen)]
