"""Replacing keys while serving. Each step commits whole, so it may be stopped anywhere and run again."""

from collections.abc import Iterator

from ...common.batches import chunks
from ...model.errors import damaged
from ...model.event import Action
from ...model.memory import now
from ...model.principal import Principal
from ..crypto.sealing import ID_END, Key, Unsealable, key_id
from ..engine.database import marks
from ..engine.tables import Table, sealed_by
from ..store import Store
from ..tenancy import policies
from ..tenancy.transaction import TenantTransaction

_BATCH = 200


def rewrap(store: Store, who: Principal) -> int:
    """Wrap the store's and the tenants' keys with the preferred master key. Returns how many changed."""
    master, changed = store.masters.preferred(), 0
    with store.transaction("") as tx:
        for table in (one.name for one in sealed_by("master key")):
            for name, wrapped in tx.db.execute(f"SELECT name, wrapped FROM {table}{tx.db.FOR_UPDATE}"):
                context = ("tenant", name) if table == "tenants" else ("store",)
                try:
                    if key_id(wrapped) != master.id:
                        rewrapped = master.wrap(store.masters.unwrap(wrapped, *context), *context)
                        tx.db.execute(f"UPDATE {table} SET wrapped = ? WHERE name = ?", (rewrapped, name))
                        changed += 1
                except Unsealable:
                    raise damaged("a tenant's key") from None
        tx.audit(who, Action.ROTATE_MASTER_KEY, master.id.hex(), count=changed)
    store.db.purge()
    return changed


def reseal(store: Store, who: Principal, tenant: str) -> Iterator[int]:
    """Give the tenant and each owner a new key, and seal the rows again. Yields each step's count.

    A replaced data key stays in the keyring until its owner is erased, since older backups need it.
    """
    with store.transaction(tenant) as tx:
        if (since := policies.current(tx).rotating_since) is None:
            policies.update(tx, rotating_since=(since := now()))
            _replace_tenant_key(store, tx)
    for (owner,) in store.db.execute("SELECT DISTINCT holder FROM keys WHERE tenant = ?", (tenant,)):
        with store.transaction(tenant) as tx:
            key = _newest_key(tx, owner, since)
        for table in sealed_by("data key") if key else ():
            own = (
                "holder = ?"
                if "holder" in table.belongs_to
                else "id IN (SELECT id FROM memories WHERE holder = ?)"
            )
            sql = f"SELECT DISTINCT id FROM {table.name} WHERE {own} AND substr(sealed, 2, {ID_END - 1}) <> ?"
            for ids in chunks([id for (id,) in store.db.execute(sql, (owner, key and key.id))], _BATCH):
                with store.transaction(tenant) as tx:
                    done = _reseal_rows(tx, owner, since, table, list(ids))
                yield done
    with store.transaction(tenant) as tx:
        policies.update(tx, rotating_since=None)
        tx.audit(who, Action.ROTATE_DATA_KEYS)


def _replace_tenant_key(store: Store, tx: TenantTransaction) -> None:
    """In one transaction, since all that this key seals is small. Replicas follow it from their next call."""
    db, tenant, old = tx.db, tx.keyring.tenant, tx.keyring.root
    new = old.successor()
    [(wrapped,)] = db.execute(f"SELECT wrapped FROM tenants WHERE name = ?{db.FOR_UPDATE}", (tenant,))
    row = (
        store.masters.wrapper_of(wrapped).wrap(new, "tenant", tenant),
        policies.seal(new, policies.current(tx)),
    )
    db.execute("UPDATE tenants SET wrapped = ?, policy = ? WHERE name = ?", (*row, tenant))
    for one in sealed_by("tenant key"):
        table, columns, context = one.name, one.columns, one.context
        first, *_, last = columns.split(", ")
        updates = []
        for *clear, sealed in db.execute(
            f"SELECT {columns} FROM {table} WHERE tenant = ? AND {last} IS NOT NULL", (tenant,)
        ):
            try:
                updates.append((new.seal(old.open(sealed, (*context, *clear)), (*context, *clear)), clear[0]))
            except Unsealable:
                tx.faults.record(tenant, f"a row of {table}")
        db.many(f"UPDATE {table} SET {last} = ? WHERE {first} = ?", updates)


def _newest_key(tx: TenantTransaction, owner: bytes, since: int) -> Key | None:
    """None if the owner was erased meanwhile, or its key is damaged."""
    try:
        return tx.keyring.renew(tx.db, owner, max(since, tx.keys_since))
    except Unsealable:
        tx.faults.record(tx.keyring.tenant, f"key of {owner.hex()}")
        return None


def _reseal_rows(tx: TenantTransaction, owner: bytes, since: int, table: Table, ids: list[str]) -> int:
    db, keyring, context, updates = tx.db, tx.keyring, table.context, []
    if (new := _newest_key(tx, owner, since)) is None:
        return 0
    for *clear, sealed in db.execute(
        f"SELECT {table.columns} FROM {table.name} WHERE id IN ({marks(ids)})", ids
    ):
        try:
            old = keyring.by_id(db, key_id(sealed))
            # A memory may have moved to another owner since its id was listed.
            if old.id != new.id and new.succeeds(old):
                plain = old.open(sealed, (*context, *clear))
                updates.append((new.seal(plain, (*context, *clear)), clear[0], sealed))
        except Unsealable:
            tx.faults.record(keyring.tenant, f"memory {clear[0]}")
    db.many(f"UPDATE {table.name} SET sealed = ? WHERE id = ? AND sealed = ?", updates)
    tx.encryptions += len(updates)
    return len(updates)
