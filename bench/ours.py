"""sealmem's index and search by themselves: no server, no database and no sealing."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from sealmem.auth.caller import Caller
from sealmem.auth.tokens import root
from sealmem.client import times
from sealmem.model.filter import Filter
from sealmem.model.memory import TURN_LAYER, Memory, now
from sealmem.model.writing import new_id
from sealmem.recall.index import building, changing
from sealmem.recall.index.partition import Partition
from sealmem.recall.index.selection import Selection
from sealmem.recall.rank import query, search
from sealmem.recall.rank.lexical import Lexical
from sealmem.recall.rank.meaning import Meaning
from sealmem.recall.text import analysis

TOP = 10
_OWNER = Caller(root("bench", "owner").principal)


def memories(turns: Iterable[dict[str, Any]]) -> Iterator[tuple[int, Memory]]:
    """Each with its revision, as Backfill would store them: one for each session."""
    revisions: dict[str, int] = {}
    for position, turn in enumerate(turns):
        at = int(times.parse(turn["occurred_at"]).timestamp() * 1e6) if turn.get("occurred_at") else now()
        said = {name: turn.get(name, "") for name in ("text", "session", "author", "role")}
        yield (
            revisions.setdefault(turn["session"], len(revisions) + 1),
            Memory(
                **said,
                id=new_id(),
                actor="owner",
                layer=TURN_LAYER,
                occurred_at=at,
                created_at=at,
                position=position,
            ),
        )


class Ours:
    def __init__(self, stored: Iterable[tuple[int, Memory]]) -> None:
        self.part = Partition()
        for segment in building.segments(stored):
            self.part = changing.extended(self.part, segment)

    def selection(self) -> Selection:
        return Selection(self.part, _OWNER, Filter(), now())

    def bm25(self, text: str) -> list[int]:
        """The best passages by BM25 alone, which is the work that the other engines do."""
        lexical = Lexical([self.selection()], list(dict.fromkeys(analysis.terms(text))))
        passages, scores = lexical.scores(lexical.matches[0]).nonzero()
        best = np.argpartition(scores, -TOP)[-TOP:] if len(scores) > TOP else np.arange(len(scores))
        return passages[best[scores[best].argsort()[::-1]]].tolist()

    def ranked(self, text: str, meaning: Meaning | None = None) -> list[search.Found]:
        return search.search([self.selection()], query.parse(text, now(), meaning=meaning), TOP).found
