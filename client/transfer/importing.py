"""Comparing records with what is stored, and then storing those that are new or edited."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

import grpc
from msgspec.structs import asdict

from ..client import Client
from ..errors import Error, invalid
from ..types import Memory
from . import export
from .records import DEFAULTS, EDITABLE, Loaded, Record, checksum, content

Action = Literal["add", "update", "unchanged", "conflict", "refused"]
_BOUND, _SHARED = ("private", "secret"), ("public", "internal")
_BATCH, _BATCH_CHARACTERS = 500, 2_000_000
# These end an import. Any other error is about one record.
_FATAL = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)


@dataclass
class Outcome:
    record: Record
    action: Action
    why: str = ""
    # The stored memory that the record matches or conflicts with.
    stored: Memory | None = None


def _session_matters(fields: Mapping[str, Any]) -> bool:
    return fields["sensitivity"] in _BOUND or fields["layer"] == "contextual"


def _scope(fields: Mapping[str, Any], session: str) -> tuple[str, ...]:
    return (*(fields[name] for name in DEFAULTS), session * _session_matters(fields))


class Import:
    """An import that writes nothing until `apply`. `outcomes` previews it. With `overwrite`, files win."""

    def __init__(
        self, client: Client, loaded: Loaded, *, all_owners: bool = False, overwrite: bool = False
    ) -> None:
        self._client = client
        self._me = client.whoami()
        self._options = loaded.options
        self._all_owners = all_owners
        self._overwrite = overwrite
        self._sessions: dict[str, Client] = {"": client, self._me.session: client}
        self._stored = {m.id: m for m in export.memories(client, include_secret=True, all_owners=all_owners)}
        self._by_key: dict[object, Memory] = {}
        self._by_text: defaultdict[object, deque[Memory]] = defaultdict(deque)
        named = {record.id for record in loaded.records}
        for memory in self._stored.values():
            if memory.actor == self._me.actor:
                scope = _scope(asdict(memory), memory.session)
                if memory.key:
                    self._by_key[scope, memory.key] = memory
                elif memory.id not in named:
                    self._by_text[scope, memory.text].append(memory)
        self._owners = {r.actor for r in loaded.records if r.actor and r.fields["sensitivity"] not in _SHARED}
        self._seen: dict[object, str] = {}
        self.outcomes = [self._compare(record) for record in loaded.records]
        self._by_id = {o.record.id: o for o in reversed(self.outcomes) if o.record.id}
        self._waves = list(self._in_order())

    def counts(self) -> Counter[Action]:
        return Counter(outcome.action for outcome in self.outcomes)

    def apply(self) -> Iterator[int]:
        """Stores the records, yielding each batch's size. A record that is refused gets a new outcome."""
        succeeded = {r.supersedes for o in self.outcomes if o.action == "add" and (r := o.record).supersedes}
        for wave in self._waves:
            by_session = defaultdict(list)
            for outcome in wave:
                if outcome.record.id in succeeded:
                    outcome.record.carried.pop("superseded_at", None)
                by_session[self._session_for(outcome)].append(outcome)
            for session, outcomes in by_session.items():
                for batch in _batches(outcomes):
                    self._write(session, batch)
                    yield len(batch)

    def _compare(self, record: Record) -> Outcome:
        if record.id and (first := self._repeats(record.id, record)):
            return Outcome(record, "conflict", f"it has the id of {first}; remove the id to make it new")
        if stored := self._stored.get(record.id):
            return self._compare_export(record, stored)
        fields = record.fields
        if len(self._owners) > 1 and record.actor != self._me.actor and fields["sensitivity"] not in _SHARED:
            return Outcome(record, "refused", f"it belongs to {record.actor}, who can import it")
        fields |= {name: value for name in DEFAULTS if (value := getattr(self._options, name))}
        if self._is_a_colleagues_turn(record):
            # The importer becomes its owner, and must not be taken to have laid down its rules.
            fields |= {"role": "", "author": fields.get("author") or record.actor}
        if not record.session and not record.carried.get("unowned"):
            record.session = self._me.session
        record.carried.pop("unowned", None)
        if fields["sensitivity"] in _BOUND and not record.session:
            record.carried["unowned"] = True
            if not self._all_owners:
                why = f"it is {fields['sensitivity']} with no session, so it needs an admin's --all-owners"
                return Outcome(record, "refused", why)
        scope = _scope(fields, record.session)
        if "key" in fields:
            return self._compare_keyed(record, (scope, fields["key"]))
        same = self._by_text.get((scope, fields["text"]))
        return Outcome(record, "unchanged", stored=same.popleft()) if same else Outcome(record, "add")

    def _is_a_colleagues_turn(self, record: Record) -> bool:
        """An export with one person's unshared memories is the importer's own, whatever their name there."""
        own = record.actor in ("", self._me.actor) or self._owners == {record.actor}
        return not own and (record.fields["layer"], record.fields.get("role")) == ("contextual", "user")

    def _compare_export(self, record: Record, stored: Memory) -> Outcome:
        if record.checksum == checksum(record.fields) or not _edits(record, stored):
            return Outcome(record, "unchanged", stored=stored)
        if record.carried.get("version") == stored.version or self._overwrite:
            return Outcome(record, "update", stored=stored)
        why = f"it was edited, and {stored.id} has changed since the export (now version {stored.version})"
        return Outcome(record, "conflict", why, stored)

    def _compare_keyed(self, record: Record, name: object) -> Outcome:
        if first := self._repeats(name, record):
            return Outcome(record, "conflict", f"it has the key of {first}")
        if (stored := self._by_key.get(name)) is None:
            return Outcome(record, "add")
        if stored.text == record.fields["text"]:
            return Outcome(record, "unchanged", stored=stored)
        if self._overwrite:
            return Outcome(record, "update", stored=stored)
        return Outcome(record, "conflict", f"{stored.id} has its key, with another text", stored)

    def _repeats(self, name: object, record: Record) -> str | None:
        first = self._seen.get(name)
        self._seen.setdefault(name, record.where)
        return first

    def _in_order(self) -> Iterator[list[Outcome]]:
        """Orders records so that each comes after those it links to, because it needs their new ids."""
        todo = [outcome for outcome in self.outcomes if outcome.action in ("add", "update")]
        added = {o.record.id: n for n, o in enumerate(todo) if o.record.id and o.action == "add"}
        links = ([o.record.supersedes, *o.record.sources] for o in todo)
        graph = TopologicalSorter(
            {n: {added[id] for id in ids if id in added} - {n} for n, ids in enumerate(links)}
        )
        try:
            graph.prepare()
        except CycleError as error:
            where = todo[error.args[1][0]].record.where
            raise invalid(f"{where}: its sources or supersedes lead back to itself", "remove one") from None
        while wave := sorted(graph.get_ready()):
            yield [todo[number] for number in wave]
            graph.done(*wave)

    def _session_for(self, outcome: Outcome) -> str:
        record, stored = outcome.record, outcome.stored
        if stored is None:
            return record.session
        bound = {stored.sensitivity, record.fields["sensitivity"]}.intersection(_BOUND)
        return stored.session if bound and stored.actor == self._me.actor else ""

    def _write(self, session: str, batch: list[Outcome]) -> None:
        try:
            items = [self._item(outcome) for outcome in batch]
            written = self._enter(session, batch).write_many(items, all_owners=self._all_owners)
        except Error as error:
            if error.code in _FATAL or error.reason == "READ_ONLY":
                raise
            if len(batch) > 1:
                for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                    self._write(session, half)
            else:
                batch[0].action = "conflict" if error.reason == "VERSION_CONFLICT" else "refused"
                batch[0].why = f"{error.message}; {error.hint}"
        else:
            for outcome, memory in zip(batch, written, strict=True):
                outcome.stored = memory

    def _enter(self, session: str, batch: list[Outcome]) -> Client:
        if session not in self._sessions:
            try:
                self._sessions[session] = self._client.session(session, ttl=timedelta(hours=1))
            except Error as error:
                # An ordinary note can be stored without its session, which only says where it was written.
                needed = any(
                    _session_matters(o.record.fields) or o.record.carried.get("compiled") for o in batch
                )
                if needed or error.code in _FATAL:
                    raise
                return self._client
        return self._sessions[session]

    def _item(self, outcome: Outcome) -> Any:
        record = outcome.record
        if stored := outcome.stored:
            return {"id": stored.id, "version": stored.version, **_edits(record, stored)}
        sources = (self._stored_as(id, record) for id in record.sources)
        predecessor = self._stored_as(record.supersedes, record)
        fits = predecessor and not predecessor.superseded_at
        fits = fits and all(getattr(predecessor, name) == record.fields[name] for name in DEFAULTS)
        return record.fields | {
            "carried": record.carried,
            "sources": [source.id for source in sources if source],
            "supersedes": predecessor.id if predecessor and fits else None,
        }

    def _stored_as(self, id: str, linking: Record) -> Memory | None:
        """Finds the stored memory for an id in the export, if the linking record's session can read it."""
        outcome = self._by_id.get(id)
        memory = outcome.stored if outcome else self._stored.get(id)
        session = outcome.record.session if outcome else memory.session if memory else ""
        return memory if memory and (memory.sensitivity not in _BOUND or session == linking.session) else None


def _edits(record: Record, stored: Memory) -> dict[str, Any]:
    """Returns the changed fields. One removed from an export is reset; in other files it is left alone."""
    now = content(asdict(stored))
    names = set(EDITABLE) - {"occurred_at"} if record.id else set()
    return {
        n: record.fields.get(n) for n in names | record.fields.keys() if record.fields.get(n) != now.get(n)
    }


def _batches(outcomes: Iterable[Outcome]) -> Iterator[list[Outcome]]:
    batch: list[Outcome] = []
    size = 0
    for outcome in outcomes:
        if len(batch) == _BATCH or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(outcome)
        size += len(outcome.record.fields["text"])
    yield batch
