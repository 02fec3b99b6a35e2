"""The store: its tenants and tokens, and the views through which handlers reach memories."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from sealmem.auth.access import SERVER_ID, Reach
from sealmem.model.errors import Fault, Reason, damaged
from sealmem.model.policy import Policy, Quota
from sealmem.model.principal import Principal
from sealmem.storage import policies
from sealmem.storage.change import Change
from sealmem.storage.database import Database
from sealmem.storage.faults import Faults
from sealmem.storage.keyring import KeyCache, Keyring
from sealmem.storage.ledger import Ledger
from sealmem.storage.master import Masters
from sealmem.storage.sealing import Unsealable
from sealmem.storage.tokens import Tokens
from sealmem.storage.view import View

DEFAULT_QUOTA = Quota(memories=10_000_000, bytes=50 * 1024**3)


class Store:
    def __init__(self, db: Database, masters: Masters, quota: Quota = DEFAULT_QUOTA) -> None:
        self.db = db
        self.masters = masters
        self.quota = quota
        self.faults = Faults()
        self.key_cache = KeyCache()
        self._keyrings: dict[str, Keyring] = {}
        self._policies: dict[str, tuple[bytes, Policy]] = {}
        self._writers: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        try:
            [(wrapped,)] = db.execute("SELECT wrapped FROM store WHERE name = 'root'")
            self.key = masters.unwrap(wrapped, "store")
        except (Unsealable, ValueError):
            hint = "give it the master key that it was made with; nothing was changed"
            raise Fault(Reason.CANNOT_START, "the master key does not open this store", hint) from None
        self.tokens = Tokens(self.key, self.faults)
        self.page_key = self.key.child("page tokens")

    def authenticate(self, token: str) -> Principal:
        """Read from the database on every call, so that a change holds at once on every replica."""
        who, stamp, revision = self.tokens.authenticate(self.db, token)
        cached = self._policies.get(who.tenant)
        if cached is None or cached[0] != stamp:
            cached = self._policies[who.tenant] = policies.read(
                self.db, self.keyring(who.tenant), self.faults
            )
        return replace(who, barred_spaces=cached[1].barred(who.actor), revision=revision)

    def view(self, reach: Reach) -> View:
        return View(self.db, self.keyring(reach.principal.tenant), self.faults, reach)

    @contextmanager
    def ledger(self, tenant: str) -> Iterator[Ledger]:
        """A transaction that holds the tenant. It checks no access."""
        keyring = self.keyring(tenant)
        # A tenant's writers queue here, where they hold no connection that another tenant needs.
        with self._writers[tenant], self.db.transaction() as tx:
            ledger = Ledger(tx, keyring, self.faults)
            yield ledger
            ledger.close()

    @contextmanager
    def change(self, reach: Reach) -> Iterator[Change]:
        who = reach.principal
        with self.ledger(who.tenant) as ledger:
            if who.id != SERVER_ID:
                self.tokens.require_live(ledger.tx, who)
            change = Change(ledger, reach)
            yield change
            change.close()
            _, policy = self._policies.get(who.tenant, (b"", Policy()))
            ledger.check(policy.quota.over(self.quota))

    def purge(self, tenant: str) -> None:
        """After an erasure: leave no copy of a destroyed key in this process or the engine's log."""
        self.keyring(tenant).forget_cached()
        self.db.purge()

    def revisions(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT tenant, revision FROM ledgers WHERE tenant <> ''"))

    def keyring(self, tenant: str) -> Keyring:
        if tenant not in self._keyrings:
            try:
                [(wrapped,)] = self.db.execute("SELECT wrapped FROM tenants WHERE name = ?", (tenant,))
                root = self.masters.unwrap(wrapped, "tenant", tenant)
            except (Unsealable, ValueError):
                self.faults.record(tenant, "tenant key")
                raise damaged("the tenant's key") from None
            self._keyrings.setdefault(tenant, Keyring(tenant, root, self.key_cache))
        return self._keyrings[tenant]
