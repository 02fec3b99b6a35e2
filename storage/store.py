"""The store: its tenants and tokens, and the views through which handlers reach memories."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from ..auth.decisions import SERVER_ID, Caller
from ..model.errors import Fault, Reason, damaged
from ..model.policy import Policy, Quota
from ..model.principal import Principal
from .crypto.keyring import KeyCache, Keyring, load_root
from .crypto.master import Masters
from .crypto.sealing import Unsealable
from .engine.database import Database, Queries
from .faults import Faults
from .reader import Reader
from .tenancy import policies
from .tenancy.tokens import Tokens
from .tenancy.transaction import TenantTransaction
from .writer import Change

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
        self.tokens = Tokens(self.key, self.keyring, self.faults)
        self.page_key = self.key.child("page tokens")

    def authenticate(self, token: str) -> Principal:
        """Read from the database on every call, so that a change holds at once on every replica."""
        return self._resolve(self.db, self.tokens.digest(token))

    def _resolve(self, db: Queries, digest: bytes) -> Principal:
        who, stamp, revision = self.tokens.authenticate(db, digest)
        barred = self._policy(db, who.tenant, stamp).barred(who.actor)
        return replace(who, digest=digest, barred_spaces=barred, revision=revision)

    def refreshed(self, who: Principal, db: Queries | None = None) -> Principal:
        """For a call that began before a revocation, rotation, expiry or change of members."""
        latest = self._resolve(db or self.db, who.digest)
        return replace(who, expires_at=latest.expires_at, barred_spaces=latest.barred_spaces)

    def present(self, who: Principal) -> Principal:
        """One of the server's own principals, as of now."""
        sql = f"SELECT {policies.STAMP}, revision FROM tenants JOIN ledgers ON tenant = name WHERE name = ?"
        [(stamp, revision)] = self.db.execute(sql, (who.tenant,))
        barred = self._policy(self.db, who.tenant, stamp).barred(who.actor)
        return replace(who, barred_spaces=barred, revision=revision)

    def _policy(self, db: Queries, tenant: str, stamp: bytes) -> Policy:
        """Reading a new one also brings the tenant's key up to date, since that seals it."""
        cached = self._policies.get(tenant)
        if cached is None or cached[0] != stamp:
            cached = self._policies[tenant] = policies.read(db, self.keyring(tenant), self.faults)
        return cached[1]

    def reader(self, caller: Caller) -> Reader:
        return Reader(self.db, self.keyring(caller.principal.tenant), self.faults, caller)

    @contextmanager
    def _held(self, tenant: str) -> Iterator[TenantTransaction]:
        keyring = self.keyring(tenant)
        # A tenant's writers queue here, where they hold no connection that another tenant needs.
        with self._writers[tenant], self.db.transaction() as tx:
            ledger = TenantTransaction(tx, keyring, self.faults)
            yield ledger
            ledger.close()

    @contextmanager
    def ledger(self, tenant: str) -> Iterator[TenantTransaction]:
        """A transaction that holds the tenant. It checks no access."""
        with self._held(tenant) as ledger:
            [(stamp,)] = ledger.tx.execute(f"SELECT {policies.STAMP} FROM tenants WHERE name = ?", (tenant,))
            self._policy(ledger.tx, tenant, stamp)
            yield ledger

    @contextmanager
    def change(self, caller: Caller) -> Iterator[Change]:
        who = caller.principal
        with (self.ledger if who.id == SERVER_ID else self._held)(who.tenant) as ledger:
            if who.id != SERVER_ID:
                caller = caller._replace(principal=self.refreshed(who, ledger.tx))
            change = Change(ledger, caller)
            yield change
            change.close()
            ledger.check(self._policies[who.tenant][1].quota.over(self.quota))

    def forget_cached_keys(self) -> None:
        """A key that another replica has destroyed or replaced must not stay in this one's memory."""
        self.key_cache.clear()
        for keyring in list(self._keyrings.values()):
            keyring.forget_previous()

    def purge(self, tenant: str) -> None:
        """After an erasure: leave no copy of a destroyed key in this process or the engine's log."""
        self.keyring(tenant).forget_cached()
        self.db.purge()

    def revisions(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT tenant, revision FROM ledgers WHERE tenant <> ''"))

    def keyring(self, tenant: str) -> Keyring:
        if tenant not in self._keyrings:
            try:
                root = load_root(self.db, self.masters, tenant)
            except Unsealable:
                self.faults.record(tenant, "tenant key")
                raise damaged("the tenant's key") from None
            self._keyrings.setdefault(tenant, Keyring(tenant, root, self.key_cache, self.masters))
        return self._keyrings[tenant]
