"""Replacing keys while serving. Each step commits whole, so it may be stopped anywhere and run again."""

from collections.abc import Iterator

from ...model.errors import damaged
from ...model.event import Action, event
from ...model.memory import now
from ...model.principal import Principal
from ..crypto.sealing import ID_END, Key, Unsealable, key_id
from ..engine.database import chunks, marks
from ..memories import columns as rows
from ..store import Store
from ..tenancy import policies, tokens
from ..tenancy.transaction import TenantTransaction

# Each table of sealed rows, with its columns and what its associated data starts with. In this
# order: an update copies a row, sealed as it is, from `memories` to `versions`, and upkeep on to `undo`.
_SEALED = (
    ("memories", rows.COLUMNS, ()),
    ("versions", rows.COLUMNS, ()),
    ("undo", rows.COLUMNS, ()),
    ("vectors", rows.VECTOR_COLUMNS, ("vectors",)),
)
# Likewise, with the primary key first.
_UNDER_TENANT_KEY = (
    ("keys", "id, holder, created_at, wrapped", "key"),
    ("tokens", tokens.COLUMNS, "token"),
    ("sessions", "holder, injection", "injection"),
    ("preferences", "holder, sealed", "preferences"),
)
_BATCH = 200


def rewrap(store: Store, who: Principal) -> int:
    """Wrap the store's and the tenants' keys with the preferred master key. Returns how many changed."""
    master, changed = store.masters.preferred(), 0
    with store.ledger("") as ledger:
        for table in ("store", "tenants"):
            for name, wrapped in ledger.tx.execute(
                f"SELECT name, wrapped FROM {table}{ledger.tx.FOR_UPDATE}"
            ):
                context = ("tenant", name) if table == "tenants" else ("store",)
                try:
                    if key_id(wrapped) != master.id:
                        rewrapped = master.wrap(store.masters.unwrap(wrapped, *context), *context)
                        ledger.tx.execute(f"UPDATE {table} SET wrapped = ? WHERE name = ?", (rewrapped, name))
                        changed += 1
                except Unsealable:
                    raise damaged("a tenant's key") from None
        ledger.note(event(who, Action.ROTATE_MASTER_KEY, master.id.hex(), count=changed))
    store.db.purge()
    return changed


def reseal(store: Store, who: Principal, tenant: str) -> Iterator[int]:
    """Give the tenant and each holder a new key, and seal the rows again. Yields each step's count.

    A replaced data key stays in the keyring until its holder is erased, since older backups need it.
    """
    with store.ledger(tenant) as ledger:
        if (since := policies.current(ledger).rotating_since) is None:
            policies.update(ledger, rotating_since=(since := now()))
            _replace_tenant_key(store, ledger)
    for (holder,) in store.db.execute("SELECT DISTINCT holder FROM keys WHERE tenant = ?", (tenant,)):
        with store.ledger(tenant) as ledger:
            key = _newest_key(ledger, holder, since)
        for table, columns, context in _SEALED if key else ():
            own = "id IN (SELECT id FROM memories WHERE holder = ?)" if table == "vectors" else "holder = ?"
            sql = f"SELECT DISTINCT id FROM {table} WHERE {own} AND substr(sealed, 2, {ID_END - 1}) <> ?"
            for ids in chunks([id for (id,) in store.db.execute(sql, (holder, key and key.id))], _BATCH):
                with store.ledger(tenant) as ledger:
                    done = _reseal_rows(ledger, holder, since, table, columns, context, list(ids))
                yield done
    with store.ledger(tenant) as ledger:
        policies.update(ledger, rotating_since=None)
        ledger.note(event(who, Action.ROTATE_DATA_KEYS))


def _replace_tenant_key(store: Store, ledger: TenantTransaction) -> None:
    """In one transaction, since all that this key seals is small. Replicas follow it from their next call."""
    tx, tenant, old = ledger.tx, ledger.keyring.tenant, ledger.keyring.root
    new = old.successor()
    [(wrapped,)] = tx.execute(f"SELECT wrapped FROM tenants WHERE name = ?{tx.FOR_UPDATE}", (tenant,))
    row = (
        store.masters.wrapper_of(wrapped).wrap(new, "tenant", tenant),
        policies.seal(new, policies.current(ledger)),
    )
    tx.execute("UPDATE tenants SET wrapped = ?, policy = ? WHERE name = ?", (*row, tenant))
    for table, columns, context in _UNDER_TENANT_KEY:
        first, *_, last = columns.split(", ")
        updates = []
        for *clear, sealed in tx.execute(
            f"SELECT {columns} FROM {table} WHERE tenant = ? AND {last} IS NOT NULL", (tenant,)
        ):
            try:
                updates.append((new.seal(old.open(sealed, (context, *clear)), (context, *clear)), clear[0]))
            except Unsealable:
                ledger.faults.record(tenant, f"a row of {table}")
        tx.many(f"UPDATE {table} SET {last} = ? WHERE {first} = ?", updates)


def _newest_key(ledger: TenantTransaction, holder: bytes, since: int) -> Key | None:
    """None if the holder was erased meanwhile, or its key is damaged."""
    try:
        return ledger.keyring.renew(ledger.tx, holder, since)
    except Unsealable:
        ledger.faults.record(ledger.keyring.tenant, f"key of {holder.hex()}")
        return None


def _reseal_rows(
    ledger: TenantTransaction,
    holder: bytes,
    since: int,
    table: str,
    columns: str,
    context: tuple[str, ...],
    ids: list[str],
) -> int:
    tx, keyring, updates = ledger.tx, ledger.keyring, []
    if (new := _newest_key(ledger, holder, since)) is None:
        return 0
    for *clear, sealed in tx.execute(f"SELECT {columns} FROM {table} WHERE id IN ({marks(ids)})", ids):
        try:
            old = keyring.by_id(tx, key_id(sealed))
            # A memory may have moved to another holder since its id was listed.
            if old.id != new.id and new.succeeds(old):
                plain = old.open(sealed, (*context, *clear))
                updates.append((new.seal(plain, (*context, *clear)), clear[rows.ID], sealed))
        except Unsealable:
            ledger.faults.record(keyring.tenant, f"memory {clear[rows.ID]}")
    tx.many(f"UPDATE {table} SET sealed = ? WHERE id = ? AND sealed = ?", updates)
    return len(updates)
