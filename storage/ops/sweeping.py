"""Deleting what has expired: tokens, request ids, previews, undo data, change records and audit entries."""

from ...common.batches import chunks
from ...model import work
from ...model.errors import Fault, Reason
from ...model.memory import DAY, now
from ...model.run import PREVIEW_LIFETIME, UNDO_LIFETIME, first_id
from ..erasure import origins
from ..feed import SWEPT
from ..store import Store
from ..tenancy import audit, requests

# For this long, a dead token is answered as expired, and revoking it again is no error.
_DEAD_TOKENS_KEPT = DAY
_REVISIONS_KEPT = 10_000


def sweep(store: Store, audit_days: int) -> None:
    """`audit_days` of 0 keeps the audit log for ever. If a tenant was held, it raises after the others."""
    dead = now() - _DEAD_TOKENS_KEPT
    with store.db.transaction() as tx:
        # An issuer's row stays while it links a revocation to the tokens that it issued.
        issuing = "SELECT 1 FROM tokens AS issued WHERE issued.issuer = tokens.id"
        tx.delete_unheld(
            "tokens", f"(expires_at < ? OR revoked_at < ?) AND NOT EXISTS ({issuing})", (dead, dead)
        )
        tx.delete_unheld("requests", "created_at < ?", (now() - requests.LIFETIME,))
        tx.delete_unheld("previews", "run < ?", (first_id(now() - PREVIEW_LIFETIME),))
    skipped = None
    for tenant, revision in {"": 0, **store.revisions()}.items():
        try:
            with work.doing(work.Work(tenant)):
                _sweep_tenant(store, tenant, revision, audit_days)
        except Fault as fault:
            if fault.reason is Reason.TOO_BUSY:
                skipped = fault
            # Damage is already reported, and must not keep the other tenants from their turn.
            elif fault.reason is not Reason.DAMAGED:
                raise
    if skipped:
        raise skipped


def _sweep_tenant(store: Store, tenant: str, revision: int, audit_days: int) -> None:
    _sweep_undo(store, tenant)
    _sweep_removals(store, tenant, revision - _REVISIONS_KEPT)
    while audit_days and _prune_audit(store, tenant, now() - audit_days * DAY):
        pass


def _sweep_undo(store: Store, tenant: str) -> None:
    old, params = "tenant = ? AND run < ?", (tenant, first_id(now() - UNDO_LIFETIME))
    if store.db.execute(f"SELECT 1 FROM undo WHERE {old} LIMIT 1", params):
        with store.transaction(tenant) as tx:
            ids = [id for (id,) in tx.db.execute(f"SELECT DISTINCT id FROM undo WHERE {old}", params)]
            tx.delete("undo", old, params)
            for part in chunks(ids):
                origins.drop_unused(tx, part)


def _sweep_removals(store: Store, tenant: str, revision: int) -> None:
    old = "FROM removals WHERE tenant = ? AND revision <= ?"
    if store.db.execute(f"SELECT 1 {old} AND id <> ? LIMIT 1", (tenant, revision, SWEPT)):
        with store.transaction(tenant) as tx:
            tx.db.execute(f"DELETE {old}", (tenant, revision))
            tx.db.execute("INSERT INTO removals VALUES (?, ?, ?, ?)", (tenant, revision, b"", SWEPT))


def _prune_audit(store: Store, tenant: str, before: int) -> bool:
    first = store.db.execute("SELECT at FROM audit WHERE tenant = ? ORDER BY number LIMIT 1", (tenant,))
    if not first or first[0][0] >= before:
        return False
    with store.transaction(tenant) as tx:
        start = tx.chain.start
        tx.chain = audit.prune(tx.db, tx.keyring, tx.chain, before)
    return tx.chain.start > start
