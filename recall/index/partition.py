"""The index of one audience's memories, held in memory only.

Its unit is the passage; a memory is its first passage, its `head`. Two groupings keep hidden
memories out of every statistic, since a caller may read all of a group or none of it:

- a *category* is the memories of one sensitivity, layer and space;
- a *thread* is the memories of one label. Turns have neighbours only within their thread.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, count, groupby
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...model.memory import PROFILE_LAYER, SUMMARY_LAYER, USER_ROLE, Category, Label, Memory
from ..statements import chinese, english
from ..text import analysis
from ..text.turns import asks, corrects, is_chatter
from ..text.words import FIRST_PERSON_WORDS, TIME_WORDS
from .findings import Findings
from .vocabulary import Vocabulary

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Vectors = NDArray[np.float32]
K = TypeVar("K", bound=Hashable)

NEVER = np.iinfo(np.int64).max
# `valid_from`, `valid_until` and `superseded` of a memory that has none.
_ALWAYS: tuple[int, ...] = (-NEVER, NEVER, NEVER)
# A posting is `passage << TF_BITS | term frequency`, as 8 bytes.
TF_BITS = 10
# Passage 0 stands for "none", and category 0 holds it and all that was removed. Nobody may read it.
_NO_CATEGORY: Any = (0, "", "")
# The bits of `traits`.
TURN, ASSISTANT, ASKS, FIRST_PERSON, DATED, RETOLD, CORRECTS, CHATTER = (1 << bit for bit in range(8))
# Above them, for a user's turn: how many words it has that often go with a statement.
MARKS_SHIFT = 16
_MARKS = frozenset([*analysis.content_terms(english.MARKS), *chinese.MARKS.split()])
_LABEL = attrgetter(*Label._fields)
_TIME_TERMS = frozenset(analysis.terms(word)[-1] for word in TIME_WORDS.split())


def tag_term(tag: str) -> str:
    """No analyzed term has a space."""
    return f"tag {tag}"


class Codes(dict[K, int], Generic[K]):
    """Numbers each value in the order of its first use."""

    def __init__(self) -> None:
        self.values_by_code: list[K] = []

    def __missing__(self, value: K) -> int:
        code = self[value] = len(self.values_by_code)
        self.values_by_code.append(value)
        return code


def _grown(table: NDArray[Any], size: int, axis: int = 1) -> NDArray[Any]:
    """`table` with room for `size` along one of its two axes."""
    rows, columns = table.shape
    if size <= table.shape[axis]:
        return table
    room = size + size // 2
    larger = np.zeros((rows, room) if axis else (room, columns), table.dtype)
    larger[:rows, :columns] = table
    return larger


class Partition:
    """Not thread-safe: `Indexes` holds a lock around every use."""

    # One row of `_table` each, with a column for each passage.
    head: Ints
    length: Ints
    traits: Ints
    category: Ints
    thread: Ints
    speaker: Ints
    occurred: Ints
    position: Ints
    starts: Ints
    valid_from: Ints
    valid_until: Ints
    superseded: Ints
    importance: Ints  # in millionths
    before: Ints
    after: Ints

    def __init__(self) -> None:
        self.ids = [""]
        self.heads: dict[str, int] = {}
        self.postings: defaultdict[str, bytearray] = defaultdict(bytearray)
        self.vocabulary = Vocabulary(self.postings)
        self.categories: Codes[Category] = Codes()
        self.threads: Codes[Label] = Codes()
        self.speakers: Codes[tuple[str, str]] = Codes()
        self.categories[_NO_CATEGORY]
        self.category_passages: Counter[int] = Counter()
        self.category_length: Counter[int] = Counter()
        # The speakers whose author's name has this term.
        self.authors: dict[str, list[int]] = {}
        # One row for each passage. A row of zeros has no vector yet.
        self.vectors: Vectors | None = None
        # The threads of each (actor, session) that hold its turns, or their summary.
        self.turn_threads: dict[tuple[str, str], set[int]] = {}
        # The owners of its memories.
        self.actors: set[str] = set()
        self.findings = Findings()
        self.removed = 0
        # The passages that are not a memory's first.
        self.later: Ints = np.zeros(0, np.int64)
        self.timed = False
        self._turns: defaultdict[int, list[int]] = defaultdict(list)
        self._posted = 0
        self._table = np.zeros((len(Partition.__annotations__), 1), np.int64)
        self._thread_table = np.zeros((2, 1), np.int64)
        self._name_columns()

    def _name_columns(self) -> None:
        for name, row in zip(Partition.__annotations__, self._table, strict=True):
            setattr(self, name, row[: len(self.ids)])
        # Threads that are not turns keep category 0 here: they form no session.
        self.thread_category, self.thread_length = self._thread_table[:, : len(self.threads)]

    @property
    def split(self) -> bool:
        return len(self.later) > 0

    @property
    def bytes(self) -> int:
        """An estimate, for the cap on all partitions."""
        vectors = 0 if self.vectors is None else self.vectors.nbytes
        return (
            8192
            + vectors
            + self.findings.bytes
            + self._table.nbytes
            + 10 * self._posted
            + 200 * (len(self.ids) + len(self.postings))
        )

    def add(self, memories: Sequence[Memory]) -> None:
        self.remove(memory.id for memory in memories if memory.id in self.heads)
        if not memories:
            return
        first, known_speakers = len(self.ids), len(self.speakers)
        columns: list[tuple[int, ...]] = []
        terms: list[list[str]] = []
        turns: defaultdict[int, list[int]] = defaultdict(list)
        # Turns come in runs from one session, so a label is looked at once for each run.
        for fields, run in groupby(memories, _LABEL):
            label = Label(*fields)
            thread, category, turn = self.threads[label], self.categories[label.category], label.turn
            heads = [self._append(memory, category, thread, turn, columns, terms) for memory in run]
            self.actors.add(label.actor)
            if turn:
                turns[thread] += heads
            if turn or (label.session and label.layer == SUMMARY_LAYER):
                self.turn_threads.setdefault(label[:2], set()).add(thread)
        self._table = _grown(self._table, len(self.ids))
        self._table[:-2, first : len(self.ids)] = (
            np.fromiter(chain.from_iterable(columns), np.int64).reshape(len(columns), -1).T
        )
        self._thread_table = _grown(self._thread_table, len(self.threads))
        self._name_columns()
        if len(columns) > len(memories):
            added = np.arange(first, len(self.ids))
            self.later = np.append(self.later, added[self.head[first:] != added])
        self._post(first, terms)
        self._count(slice(first, None), 1)
        for thread, heads in turns.items():
            self._link(thread, heads)
        for code, (author, role) in enumerate(self.speakers.values_by_code[known_speakers:], known_speakers):
            # An author called "user" is no name that a query could mean.
            for term in analysis.content_terms(author) if author.lower() != role.lower() else ():
                self.authors.setdefault(term, []).append(code)

    def add_vectors(self, id: str, vectors: Vectors) -> None:
        if not (head := self.heads.get(id)):
            return
        if self.vectors is None:
            self.vectors = np.zeros((0, vectors.shape[1]), np.float32)
        passages = self.passages(head)
        if vectors.shape == (passages.stop - head, self.vectors.shape[1]):
            self.vectors = _grown(self.vectors, len(self.ids), axis=0)
            self.vectors[passages] = vectors

    def remove(self, ids: Iterable[str]) -> None:
        """Their postings stay, in a category that nobody reads, until the partition is loaded anew."""
        for id in ids:
            if head := self.heads.pop(id, 0):
                passages = self.passages(head)
                self._count(passages, -1)
                self.findings.drop(head)
                self.category[passages] = 0
                if self.vectors is not None:
                    self.vectors[passages] = 0
                self.removed += passages.stop - head
                if turns := self._turns.get(int(self.thread[head])):
                    del turns[bisect_left(turns, self._order(head), key=self._order)]
                    self.after[self.before[head]], self.before[self.after[head]] = (
                        self.after[head],
                        self.before[head],
                    )
                    self.after[0] = self.before[0] = 0

    def passages(self, head: int) -> slice:
        return slice(head, int(self.head.searchsorted(head, "right")))

    def _append(
        self,
        m: Memory,
        category: int,
        thread: int,
        turn: bool,
        columns: list[tuple[int, ...]],
        terms: list[list[str]],
    ) -> int:
        ids, text = self.ids, m.text
        head = self.heads[m.id] = len(ids)
        validity = _ALWAYS
        if m.valid_from is not None or m.valid_until is not None or m.superseded_at is not None:
            self.timed = True
            given = (m.valid_from, m.valid_until, m.superseded_at)
            validity = tuple(
                default if at is None else at for at, default in zip(given, _ALWAYS, strict=True)
            )
        shared = (
            category,
            thread,
            self.speakers[m.author, m.role],
            m.occurred_at,
            m.position,
            m.starts_at,
            *validity,
            round(m.importance * 1e6),
        )
        traits = (TURN | ASSISTANT if m.role == "assistant" else TURN) if turn else 0
        if m.compiled and m.layer in (SUMMARY_LAYER, PROFILE_LAYER):
            traits |= RETOLD
        if asks(text):
            traits |= ASKS
        if turn:
            traits |= CORRECTS * corrects(text) | CHATTER * is_chatter(text)
        if not FIRST_PERSON_WORDS.isdisjoint(text.split()) or "我" in text:
            traits |= FIRST_PERSON
        if len(text) <= analysis.PASSAGE_CHARACTERS:
            parts = [analysis.terms(text)]
        else:
            parts = list(map(analysis.terms, analysis.passages(text)))
        if m.role == USER_ROLE:
            traits |= len(_MARKS.intersection(parts[0])) << MARKS_SHIFT
        if m.tags or not turn:
            # A note's key and tags were chosen to describe it; a turn's key is only a message id.
            parts[0] += analysis.content_terms(" ".join(m.tags if turn else (m.key, *m.tags)))
        for found in parts:
            columns.append(
                (head, len(found), traits if _TIME_TERMS.isdisjoint(found) else traits | DATED, *shared)
            )
            ids.append(m.id)
        if m.tags:
            parts[0] += map(tag_term, m.tags)
        terms += parts
        return head

    def _post(self, first: int, terms: list[list[str]]) -> None:
        codes: defaultdict[str, int] = defaultdict(count().__next__)
        sizes = list(map(len, terms))
        coded = np.fromiter(map(codes.__getitem__, chain.from_iterable(terms)), np.int64, sum(sizes))
        pairs, tf = np.unique(coded << 32 | np.arange(first, len(self.ids)).repeat(sizes), return_counts=True)
        packed = ((pairs & 0xFFFFFFFF) << TF_BITS | np.minimum(tf, 2**TF_BITS - 1)).tobytes()
        edges = (8 * (pairs >> 32).searchsorted(np.arange(len(codes) + 1))).tolist()
        postings = self.postings
        for term, start, end in zip(codes, edges, edges[1:], strict=False):
            postings[term] += packed[start:end]
        self._posted += len(pairs)

    def _count(self, passages: slice, sign: int) -> None:
        categories, lengths = self.category[passages], self.length[passages]
        np.add.at(self.thread_length, self.thread[passages], sign * lengths)
        for category, number in Counter(categories.tolist()).items():
            self.category_passages[category] += sign * number
            self.category_length[category] += sign * int(lengths[categories == category].sum())

    def _order(self, head: int) -> tuple[int, int]:
        return self.occurred.item(head), self.position.item(head)

    def _link(self, thread: int, heads: list[int]) -> None:
        turns = self._turns[thread]
        self.thread_category[thread] = self.category[heads[0]]
        # Turns nearly always arrive in order, and then only the end of the chain changes.
        start = bisect_left(turns, min(map(self._order, heads)), key=self._order) if turns else 0
        tail = np.array(turns[start:] + heads)
        turns[start:] = tail[np.lexsort((self.position[tail], self.occurred[tail]))].tolist()
        links = np.array(turns[max(start - 1, 0) :])
        self.after[links[:-1]], self.before[links[1:]] = links[1:], links[:-1]
