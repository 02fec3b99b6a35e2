"""Deleting what has expired: tokens, request ids, previews, undo data, change records and audit entries."""

from ...model.errors import Fault, Reason
from ...model.memory import DAY, now
from ...model.run import PREVIEW_LIFETIME, UNDO_LIFETIME, first_id
from ..feed import SWEPT
from ..store import Store
from ..tenancy import audit, requests

# For this long, a dead token is answered as expired, and revoking it again is no error.
_DEAD_TOKENS_KEPT = DAY
_REVISIONS_KEPT = 10_000


def sweep(store: Store, audit_days: int) -> None:
    """`audit_days` of 0 keeps the audit log for ever."""
    dead = now() - _DEAD_TOKENS_KEPT
    with store.db.transaction() as tx:
        # An issuer's row stays while it links a revocation to the tokens that it issued.
        issuing = "SELECT 1 FROM tokens AS issued WHERE issued.issuer = tokens.id"
        tx.execute(
            f"DELETE FROM tokens WHERE (expires_at < ? OR revoked_at < ?) AND NOT EXISTS ({issuing})",
            (dead, dead),
        )
        tx.execute("DELETE FROM requests WHERE created_at < ?", (now() - requests.LIFETIME,))
        tx.execute("DELETE FROM previews WHERE run < ?", (first_id(now() - PREVIEW_LIFETIME),))
    for tenant, revision in {"": 0, **store.revisions()}.items():
        try:
            _sweep_undo(store, tenant)
            _sweep_removals(store, tenant, revision - _REVISIONS_KEPT)
            while audit_days and _prune_audit(store, tenant, now() - audit_days * DAY):
                pass
        except Fault as fault:
            # Damage is already reported, and must not keep the other tenants from their turn.
            if fault.reason is not Reason.DAMAGED:
                raise


def _sweep_undo(store: Store, tenant: str) -> None:
    old, params = "tenant = ? AND run < ?", (tenant, first_id(now() - UNDO_LIFETIME))
    if store.db.execute(f"SELECT 1 FROM undo WHERE {old} LIMIT 1", params):
        with store.transaction(tenant) as tx:
            tx.delete("undo", old, params)


def _sweep_removals(store: Store, tenant: str, revision: int) -> None:
    old = "FROM removals WHERE tenant = ? AND revision <= ?"
    if store.db.execute(f"SELECT 1 {old} AND id <> ? LIMIT 1", (tenant, revision, SWEPT)):
        with store.db.transaction() as tx:
            tx.execute(f"DELETE {old}", (tenant, revision))
            tx.execute("INSERT INTO removals VALUES (?, ?, ?, ?)", (tenant, revision, b"", SWEPT))


def _prune_audit(store: Store, tenant: str, before: int) -> bool:
    first = store.db.execute("SELECT at FROM audit WHERE tenant = ? ORDER BY number LIMIT 1", (tenant,))
    if not first or first[0][0] >= before:
        return False
    with store.transaction(tenant) as tx:
        start = tx.chain.start
        tx.chain = audit.prune(tx.db, tx.keyring, tx.chain, before)
    return tx.chain.start > start
