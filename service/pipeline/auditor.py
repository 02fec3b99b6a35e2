"""Logs what is not a change. Changes are logged by their own transactions."""

import threading
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ...common.batches import chunks
from ...model.errors import Fault, Reason
from ...model.event import MOST_IDS, Action, Event, event
from ...model.principal import Principal
from ...storage.store import Store

# A hidden memory or token answers NOT_FOUND, so that is a refusal too.
_REFUSALS = frozenset({"UNAUTHENTICATED", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "NOT_FOUND"})


class _Batch:
    """Like calls by one token."""

    def __init__(self, first: Event) -> None:
        self.first = first
        self.calls = 0
        self.ids: dict[str, None] = {}

    def events(self) -> list[Event]:
        parts = list(chunks(tuple(self.ids), MOST_IDS)) or [()]
        return [
            replace(self.first, ids=tuple(ids), count=0 if n else self.calls) for n, ids in enumerate(parts)
        ]


class Auditor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: defaultdict[str, dict[tuple[str, str], _Batch]] = defaultdict(dict)
        self._lock = threading.Lock()
        self._flushing = threading.Lock()

    def all_owners(self, who: Principal, rpc: str) -> None:
        """Durable before the call goes on. If it cannot be logged, the call fails."""
        self._store.audit(who.tenant, [event(who, Action.ALL_OWNERS, rpc)])

    def read(self, who: Principal, rpc: str, ids: Iterable[str]) -> None:
        self._add(who, Action.READ, rpc, dict.fromkeys(ids))

    def failed(self, who: Principal | None, rpc: str, reason: Reason) -> None:
        """A caller with no good token has no tenant, and goes in the operator's log."""
        if reason.status in _REFUSALS:
            self._add(who, Action.REFUSED, f"{rpc}: {reason.name}", {})

    def _add(self, who: Principal | None, action: Action, subject: str, ids: dict[str, None]) -> None:
        with self._lock:
            batches, key = self._waiting[who.tenant if who else ""], (who.id if who else "", subject)
            batch = batches.get(key) or batches.setdefault(key, _Batch(event(who, action, subject)))
            batch.calls += 1
            batch.ids |= ids

    def flush(self, only: str | None = None) -> None:
        """Write the batches of one tenant, or of all. What cannot be written waits for the next time."""
        with self._lock:
            tenants = list(self._waiting) if only is None else [only]
        for tenant in tenants:
            try:
                self._flush(tenant)
            except Fault as fault:
                if only is not None or fault.reason is not Reason.DAMAGED:
                    raise

    def _flush(self, tenant: str) -> None:
        with self._flushing:
            with self._lock:
                batches = self._waiting.pop(tenant, {})
            if not batches:
                return
            try:
                self._store.audit(tenant, [one for batch in batches.values() for one in batch.events()])
            except Fault:
                self._put_back(tenant, batches)
                raise

    def _put_back(self, tenant: str, batches: dict[tuple[str, str], _Batch]) -> None:
        with self._lock:
            for key, newer in self._waiting[tenant].items():
                if (older := batches.setdefault(key, newer)) is not newer:
                    older.calls += newer.calls
                    older.ids |= newer.ids
            self._waiting[tenant] = batches
