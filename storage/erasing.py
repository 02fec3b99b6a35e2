"""The work that follows an erasure or an upgrade, in short transactions. Any replica may do or resume it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from ..auth.caller import server_caller
from ..model import work
from ..model.errors import Fault, Reason
from ..model.memory import Owner, Sensitivity
from .memories import conversion, erasure
from .memories.changes import Changes
from .store import Store


def _changes(store: Store, tenant: str) -> AbstractContextManager[Changes]:
    return store.changes(server_caller(tenant, Sensitivity.SECRET))


def steps_of(store: Store, tenant: str, owner: Owner) -> Iterator[None]:
    """Delete what the erasure of this owner has left. It yields after each transaction."""
    sql, name = "SELECT holder FROM erasures WHERE owner = ? LIMIT 1", store.keyring(tenant).name_of(owner)
    while found := store.db.execute(sql, (name,)):
        work.check()
        with _changes(store, tenant) as changes:
            erasure.clear(changes, found[0][0])
        yield


def step(store: Store) -> bool:
    """One transaction for each tenant that has work waiting. False if none has."""
    worked = False
    for tenant in _waiting(store):
        try:
            with work.doing(work.Work(tenant)), store.skipping_held():
                worked |= _step(store, tenant)
        except Fault as fault:
            # Neither keeps the other tenants from their turn. Damage is already reported.
            if fault.reason not in (Reason.DAMAGED, Reason.TOO_BUSY):
                raise
    return worked


def _waiting(store: Store) -> list[str]:
    has = "EXISTS (SELECT 1 FROM {} WHERE tenant = name)".format
    if not store.db.execute(
        "SELECT 1 WHERE EXISTS (SELECT 1 FROM erasures) OR EXISTS (SELECT 1 FROM unconverted)"
    ):
        return []
    sql = f"SELECT name FROM tenants WHERE {has('erasures')} OR {has('unconverted')}"
    return [name for (name,) in store.db.execute(sql)]


def _step(store: Store, tenant: str) -> bool:
    for (holder,) in store.db.execute("SELECT holder FROM erasures WHERE tenant = ? LIMIT 1", (tenant,)):
        with _changes(store, tenant) as changes:
            erasure.clear(changes, holder)
        return True
    for (actor,) in store.db.execute("SELECT actor FROM unconverted WHERE tenant = ? LIMIT 1", (tenant,)):
        with _changes(store, tenant) as changes:
            if ids := conversion.waiting(changes, actor, f"LIMIT {conversion.AT_ONCE}"):
                conversion.convert(changes, actor, ids)
        return True
    return False
