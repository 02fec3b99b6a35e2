"""A partition as one caller sees it: what it may read there, and which of that a filter keeps."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from msgspec.structs import replace

from ...auth.caller import Caller
from ...model.filter import Filter
from ...model.memory import Label
from .partition import TF_BITS, Ints, Mask, Partition, tag_term


def _mask(keep: Callable[[Any], Any], values: Iterable[Any]) -> Mask:
    # One more, since the passage that stands for none has code 0 even in an empty partition.
    return np.array([*(bool(keep(value)) for value in values), False])


class Selection:
    def __init__(
        self, part: Partition, caller: Caller, filter: Filter, now: int, listing: bool = False
    ) -> None:
        self.part = part
        self._caller = caller
        self._filter = filter
        self._now = now if filter.as_of is None else filter.as_of
        self._listing = listing
        categories = part.categories.values_by_code
        readable = [caller.admits(*category) for category in categories]
        wanted = [
            may and self._wants_category(category) for may, category in zip(readable, categories, strict=True)
        ]
        # By category. Statistics are taken over these, whatever the filter keeps.
        self.readable: Mask = np.array(readable)
        self.passages = sum(part.category_passages[code] for code, may in enumerate(readable) if may)
        self.length = sum(part.category_length[code] for code, may in enumerate(readable) if may)
        self.whole = self.passages == len(part.ids) - 1
        self._wanted: Mask = np.array(wanted)
        self.keeps_all_readable = wanted == readable and not (part.timed or filter.by_memory or listing)

    def with_lapsed(self) -> "Selection":
        """The same, with expired and superseded memories kept."""
        filter = replace(self._filter, expired=True, superseded=True)
        return Selection(self.part, self._caller, filter, self._now, self._listing)

    def keeps(self, heads: Ints) -> Mask:
        """Which of these memories are readable and pass the filter, but for expiry."""
        part, wanted = self.part, self._filter
        keep = self._wanted.take(part.category.take(heads))
        others = wanted.actors and not part.actors <= wanted.actors
        if wanted.sessions or others or self._limits_transcripts:
            keep &= _mask(self._wants_thread, part.threads.values_by_code)[part.thread[heads]]
        if wanted.not_turns_of:
            keep &= ~np.isin(part.thread[heads], [*part.turn_threads.get(wanted.not_turns_of, ())])
        if wanted.authors or wanted.roles:
            keep &= _mask(self._wants_speaker, part.speakers.values_by_code)[part.speaker[heads]]
        if wanted.since is not None:
            keep &= part.occurred[heads] >= wanted.since
        if wanted.until is not None:
            keep &= part.occurred[heads] < wanted.until
        if wanted.as_of is not None:
            keep &= part.starts[heads] <= wanted.as_of
        for tag in wanted.tags:
            keep &= np.isin(
                heads, np.frombuffer(bytes(part.postings.get(tag_term(tag), b"")), np.int64) >> TF_BITS
            )
        if wanted.not_ids:
            keep &= ~np.isin(heads, [part.heads.get(id, 0) for id in wanted.not_ids])
        if part.timed and not wanted.superseded:
            keep &= part.superseded[heads] > self._now
        if part.timed and not wanted.not_yet_effective:
            keep &= part.valid_from[heads] <= self._now
        return keep

    def choose(self, heads: Ints) -> tuple[Ints, int]:
        """Those that the filter keeps, and how many more it would have but for their expiry."""
        keep = self.keeps(heads)
        kept = heads if keep.all() else heads[keep]
        if self._filter.expired or not self.part.timed:
            return kept, 0
        valid = self.part.valid_until.take(kept) > self._now
        return kept[valid], len(set(kept[~valid].tolist()))

    def has_author(self, term: str) -> bool:
        """Whether a readable memory is by someone of this name."""
        part = self.part
        return term in part.authors and bool(
            self.readable[part.category[np.isin(part.speaker, part.authors[term])]].any()
        )

    def has_term(self, term: str) -> bool:
        """Whether a readable memory has it."""
        if not (postings := self.part.postings.get(term)):
            return False
        newest = int.from_bytes(postings[-8:], sys.byteorder) >> TF_BITS
        if self.readable[self.part.category[newest]]:
            return True
        passages = np.frombuffer(bytes(postings), np.int64) >> TF_BITS
        return bool(self.readable.take(self.part.category.take(passages)).any())

    def choose_all(self) -> tuple[Ints, int]:
        if not self._wanted.any():
            return np.zeros(0, np.int64), 0
        wanted = self._wanted.take(self.part.category)
        wanted[self.part.later] = False
        return self.choose(np.flatnonzero(wanted))

    @property
    def _limits_transcripts(self) -> bool:
        return self._listing and self._caller.principal.rights.sessions_read is not None

    def _wants_category(self, category: tuple[Any, str, str]) -> bool:
        wanted = self._filter
        conditions = (wanted.sensitivities, wanted.layers, wanted.spaces)
        met = all(
            not allowed or value in allowed for value, allowed in zip(category, conditions, strict=True)
        )
        return met and category[1] not in wanted.not_layers

    def _wants_thread(self, label: Label) -> bool:
        wanted, caller = self._filter, self._caller
        if wanted.actors and label.actor not in wanted.actors:
            return False
        if wanted.sessions and not (
            label.session in wanted.sessions and caller.knows_sessions_of(label.actor)
        ):
            return False
        return caller.lists(label) if self._listing or wanted.sessions else True

    def _wants_speaker(self, speaker: tuple[str, str]) -> bool:
        author, role = speaker
        wanted = self._filter
        return (not wanted.authors or author in wanted.authors) and (not wanted.roles or role in wanted.roles)
