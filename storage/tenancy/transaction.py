"""A tenant's running totals: its revision, what it stores, and the ends of its audit chain.

A transaction that changes a tenant holds this row, so such transactions happen one at a time.
"""

from ...model.errors import Fault, Reason, damaged
from ...model.event import Event
from ...model.policy import Quota
from ..crypto.keyring import Keyring
from ..engine.database import Transaction
from ..faults import Faults
from . import audit


def create(tx: Transaction, keyring: Keyring) -> None:
    sql = "INSERT INTO ledgers VALUES (?, 0, 0, 0, ?) ON CONFLICT (tenant) DO NOTHING"
    tx.execute(sql, (keyring.tenant, audit.Chain().pack(keyring)))


class TenantTransaction:
    def __init__(self, tx: Transaction, keyring: Keyring, faults: Faults) -> None:
        self.tx = tx
        self.keyring = keyring
        self.faults = faults
        sql = f"SELECT revision, memories, bytes, audit FROM ledgers WHERE tenant = ?{tx.FOR_UPDATE}"
        if not (found := tx.execute(sql, (keyring.tenant,))):
            faults.record(keyring.tenant, "ledger")
            raise damaged("the tenant's ledger")
        [(revision, *self._used, packed)] = found
        self._committed = self._revision = int(revision)
        self.chain, self.events = audit.resume(tx, keyring, faults, packed)
        self._opened_chain = self.chain
        self.added_memories = self.added_bytes = 0

    def revision(self) -> int:
        """For this transaction's rows. Only a transaction that asks for one makes indexes catch up."""
        self._revision = self._committed + 1
        return self._revision

    def note(self, event: Event) -> None:
        self.events.append(event)

    def check(self, quota: Quota) -> None:
        """A transaction that frees space always passes."""
        for unit, used, added, most in (
            ("memories", self._used[0], self.added_memories, quota.memories),
            ("bytes", self._used[1], self.added_bytes, quota.bytes),
        ):
            if added > 0 and self.added_memories >= 0 and used + added > most:
                hint = "forget some memories or have the operator raise it, then try again"
                raise Fault(
                    Reason.QUOTA_EXCEEDED, f"this would pass the tenant's quota of {most:,} {unit}", hint
                )

    def close(self) -> None:
        chain = audit.append(self.tx, self.keyring, self.chain, self.events)
        if chain != self._opened_chain or self._revision != self._committed:
            used = (self._used[0] + self.added_memories, self._used[1] + self.added_bytes)
            sql = "UPDATE ledgers SET revision = ?, memories = ?, bytes = ?, audit = ? WHERE tenant = ?"
            self.tx.many(sql, [(self._revision, *used, chain.pack(self.keyring), self.keyring.tenant)])
