"""The memories that one run of upkeep covers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, NamedTuple

from ...auth import decisions
from ...model import work
from ...model.filter import Filter
from ...model.memory import Label, Memory, Sensitivity, now
from ...model.principal import Principal
from ...model.run import Run
from ...recall.index import listing
from ...recall.index.selection import Selection
from ...storage.reader import Reader
from ...storage.writer import Writer
from ..call import Call

_SESSION_BOUND = frozenset({Sensitivity.PRIVATE, Sensitivity.SECRET})


class SessionScope(NamedTuple):
    """A session that upkeep acts from. Every one but the caller's own adds only its private memories."""

    session: str
    private_only: bool = False


class Scope:
    def __init__(self, call: Call, all_owners: bool = False, all_sessions: bool = False) -> None:
        self.call = call
        self.all_owners = all_owners
        self.all_sessions = all_sessions and not all_owners
        self.own = SessionScope(call.who.session)
        # The moment that the run is planned for.
        self.at = now()

    @cached_property
    def sessions(self) -> list[SessionScope]:
        return self.among(self.reader().private_sessions() if self.all_sessions else ())

    def among(self, names: Iterable[str]) -> list[SessionScope]:
        """The caller's own, and one for each of these sessions that the run covers."""
        who = self.call.who
        others = {name for name in names if self.all_sessions and decisions.can_enter(who, name)} - {
            who.session
        }
        return [self.own, *(SessionScope(name, private_only=True) for name in sorted(others))]

    def reader(self, session: str | None = None) -> Reader:
        return self.call.reader(self.all_owners, secret=True, who=self._within(session))

    def runs(self) -> dict[Run, Counter[Label]]:
        return self.reader().runs(self.all_sessions)

    def writer(self, session: str) -> AbstractContextManager[Writer]:
        return self.call.writer(self.all_owners, self._within(session))

    def catch_up(self) -> None:
        """After a change: have the indexes show it."""
        self.call.who = self.call.services.store.present(self.call.who)

    def filter(self, private_only: bool = False, **conditions: Any) -> Filter:
        if private_only:
            conditions["sensitivities"] = conditions.get("sensitivities", _SESSION_BOUND) & _SESSION_BOUND
        return Filter(**{"actors": frozenset(() if self.all_owners else {self.call.who.actor}), **conditions})

    def select(self, where: SessionScope, shown: bool = True, **conditions: Any) -> list[Selection]:
        """Turns that are `shown`, and not only counted, are subject to `sessions_read`."""
        filter = self.filter(where.private_only, **conditions)
        reader = self.reader(where.session)
        work.check()
        among = reader.narrowest() if where.private_only else reader
        return self.call.services.indexes.select(among, filter, listing=shown)

    def tally(self, **conditions: Any) -> Iterator[tuple[Label, int, int]]:
        for where in self.sessions:
            selections = self.select(where, **conditions)
            counted = list(listing.tally(selections))
            yield from work.checked(counted)

    def ids(self, where: SessionScope, **conditions: Any) -> list[str]:
        selections = self.select(where, **conditions)
        return listing.ids(selections)

    def read(self, session: str, ids: list[str]) -> Iterator[Memory]:
        """In the order of `ids`, and one at a time, since each may be large."""
        return self.reader(session).each(ids)

    def _within(self, session: str | None) -> Principal:
        return self.call.who if session is None else decisions.in_session(self.call.who, session)
