"""The store: it authenticates tokens, and opens a reader or a writer for each caller.

`db`, `rows`, `changes`, `transaction` and `keyring` check no access. A test keeps them within `storage`.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from weakref import WeakValueDictionary

from msgspec.structs import replace

from ..auth.caller import SERVER_ID, Caller
from ..model.errors import Fault, Reason, damaged
from ..model.event import Event
from ..model.policy import Policy, Quota
from ..model.principal import Principal
from ..model.turns import Turns
from .crypto.keyring import KeyCache, Keyring, load_root
from .crypto.master import Masters
from .crypto.sealing import Unsealable
from .engine.database import Database, Queries
from .faults import Faults
from .memories import vectors
from .memories.changes import Changes
from .memories.rows import Rows
from .reader import Reader
from .tenancy import policies
from .tenancy.tokens import Tokens
from .tenancy.transaction import TenantTransaction
from .writer import Writer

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
        # A tenant's queue lasts only while somebody is in it.
        self._writers: WeakValueDictionary[str, Turns] = WeakValueDictionary()
        self._lock = threading.Lock()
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
        return self._under(self._policy(db, who.tenant, stamp), replace(who, digest=digest), revision)

    @staticmethod
    def _under(policy: Policy, who: Principal, revision: int) -> Principal:
        barred, closed = policy.barred(who.actor), frozenset(policy.members)
        return replace(who, barred_spaces=barred, closed_spaces=closed, revision=revision)

    def refreshed(self, who: Principal, db: Queries | None = None) -> Principal:
        """For a call that began before a revocation, rotation, expiry or change of members."""
        latest = self._resolve(db or self.db, who.digest)
        current = ("expires_at", "barred_spaces", "closed_spaces")
        return replace(who, **{name: getattr(latest, name) for name in current})

    def present(self, who: Principal) -> Principal:
        """One of the server's own principals, as of now."""
        sql = f"SELECT {policies.STAMP}, revision FROM tenants JOIN ledgers ON tenant = name WHERE name = ?"
        [(stamp, revision)] = self.db.execute(sql, (who.tenant,))
        return self._under(self._policy(self.db, who.tenant, stamp), who, revision)

    def _policy(self, db: Queries, tenant: str, stamp: bytes) -> Policy:
        """Reading a new one also brings the tenant's key up to date, since that seals it."""
        cached = self._policies.get(tenant)
        if cached is None or cached[0] != stamp:
            cached = self._policies[tenant] = policies.read(db, self.keyring(tenant), self.faults)
        return cached[1]

    def reader(self, caller: Caller) -> Reader:
        return Reader(self.rows(caller.principal.tenant), caller)

    @contextmanager
    def writer(self, caller: Caller) -> Iterator[Writer]:
        """All that it does commits together."""
        with self.changes(caller) as changes:
            yield (writer := Writer(changes, self.tokens))
        if writer.erased:
            # No copy of a destroyed key may stay in this process or in the engine's log.
            changes.keyring.forget_cached()
            self.db.purge()

    def rows(self, tenant: str) -> Rows:
        return Rows(self.db, self.keyring(tenant), self.faults)

    @contextmanager
    def changes(self, caller: Caller) -> Iterator[Changes]:
        who = caller.principal
        with self.transaction(who.tenant, who.id == SERVER_ID) as tx:
            if who.id != SERVER_ID:
                caller = caller._replace(principal=self.refreshed(who, tx.db))
            yield (changes := Changes(tx, caller))
            changes.close()
            if not changes.makes_room:
                tx.check(self._policies[who.tenant][1].quota.over(self.quota))

    @contextmanager
    def transaction(self, tenant: str, read_policy: bool = True) -> Iterator[TenantTransaction]:
        """`read_policy` can be left to the authentication that follows."""
        keyring = self.keyring(tenant)
        with self._lock:
            queue = self._writers.get(tenant) or self._writers.setdefault(tenant, Turns("the tenant"))
        # A tenant's writers queue here, where they hold no connection that another tenant needs.
        with queue.take(), self.db.transaction() as db:
            tx = TenantTransaction(db, keyring, self.faults)
            if read_policy:
                [(stamp,)] = db.execute(f"SELECT {policies.STAMP} FROM tenants WHERE name = ?", (tenant,))
                self._policy(db, tenant, stamp)
            yield tx
            tx.close()

    def audit(self, tenant: str, events: Sequence[Event]) -> None:
        with self.transaction(tenant) as tx:
            tx.events += events

    def job(self, name: str) -> AbstractContextManager[bool]:
        """True for one replica at a time."""
        return self.db.job(name)

    def ping(self) -> None:
        self.db.ping()

    def close(self) -> None:
        self.db.close()

    def embedder_id(self, probes: bytes, matches: Callable[[bytes], bool]) -> bytes:
        return vectors.model_id(self.db, probes, matches)

    def tenants_with_preferences(self) -> set[str]:
        return {tenant for (tenant,) in self.db.execute("SELECT DISTINCT tenant FROM preferences")}

    def active_since(self, tenant: str, revision: int) -> list[str]:
        """The actors whose memories or preferences have changed."""
        since = "WHERE tenant = ? AND revision > ?"
        sql = f"SELECT actor FROM memories {since} UNION SELECT actor FROM preferences {since}"
        return [actor for (actor,) in self.db.execute(sql, (tenant, revision) * 2) if actor]

    def forget_cached_keys(self) -> None:
        """A key that another replica has destroyed or replaced must not stay in this one's memory."""
        self.key_cache.clear()
        for keyring in list(self._keyrings.values()):
            keyring.forget_previous()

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
