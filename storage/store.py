"""The store: its tenants and tokens, and the views through which handlers reach memories."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sealmem.auth import access, tokens
from sealmem.auth.access import SERVER_ID, Reach
from sealmem.auth.tokens import Grant, Terms
from sealmem.model import limits
from sealmem.model.errors import Fault, Reason, damaged, quote
from sealmem.model.memory import now
from sealmem.model.principal import Principal
from sealmem.storage.change import Change
from sealmem.storage.database import Database, Transaction
from sealmem.storage.faults import Faults
from sealmem.storage.keyring import KeyCache, Keyring
from sealmem.storage.sealing import Key, Unsealable
from sealmem.storage.tokens import Tokens
from sealmem.storage.view import View

DEFAULT_TENANT = "default"
FIRST_ADMIN = "admin"


def is_empty(db: Database) -> bool:
    return not db.execute("SELECT 1 FROM store UNION ALL SELECT 1 FROM tenants")


def found(db: Database, master: Key, publish: Callable[[dict[str, str]], None]) -> None:
    """Fill an empty store. `publish` gets the first tokens before the commit, so none is ever lost."""
    with db.transaction(exclusive=True) as tx:
        if tx.execute("SELECT 1 FROM store"):
            return
        key = Key.random()
        tx.execute("INSERT INTO store VALUES ('root', ?)", (master.wrap(key, "store"),))
        _add_tenant(tx, master, DEFAULT_TENANT)
        admin = tokens.root(DEFAULT_TENANT, FIRST_ADMIN)
        grants = {
            "operator": tokens.root("", "operator"),
            "admin": admin,
            "agent": tokens.issue(admin.principal, FIRST_ADMIN, Terms("agent", {})),
        }
        for grant in grants.values():
            Tokens(key, Faults()).add(tx, grant)
        publish({name: grant.token for name, grant in grants.items()})


def _add_tenant(tx: Transaction, master: Key, name: str) -> None:
    sql = "INSERT INTO tenants VALUES (?, ?, 0, ?) ON CONFLICT (name) DO NOTHING RETURNING 1"
    if not tx.execute(sql, (name, master.wrap(Key.random(), "tenant", name), now())):
        raise Fault(Reason.TENANT_EXISTS, f"the tenant {quote(name)} exists", "choose another name")


class Store:
    def __init__(self, db: Database, master: Key) -> None:
        self.db = db
        self.faults = Faults()
        self._master = master
        self._key_cache = KeyCache()
        self._keyrings: dict[str, Keyring] = {}
        try:
            [(wrapped,)] = db.execute("SELECT wrapped FROM store WHERE name = 'root'")
            self.key = master.unwrap(wrapped, "store")
        except (Unsealable, ValueError):
            hint = "give it the master key that it was made with; nothing was changed"
            raise Fault(Reason.CANNOT_START, "the master key does not open this store", hint) from None
        self.tokens = Tokens(self.key, self.faults)
        self.page_key = self.key.child("page tokens")

    def authenticate(self, token: str) -> Principal:
        return self.tokens.authenticate(self.db, token)

    def view(self, reach: Reach) -> View:
        return View(self.db, self.keyring(reach.principal.tenant), self.faults, reach)

    @contextmanager
    def change(self, reach: Reach) -> Iterator[Change]:
        keyring = self.keyring(reach.principal.tenant)
        with self.db.transaction() as tx:
            change = Change(tx, keyring, self.faults, reach)
            if reach.principal.id != SERVER_ID:
                self.tokens.require_live(tx, reach.principal)
            yield change

    def purge(self, tenant: str) -> None:
        """After an erasure: leave no copy of a destroyed key in this process or the engine's log."""
        self.keyring(tenant).forget_cached()
        self.db.purge()

    def create_tenant(self, who: Principal, name: str, admin: str) -> Grant:
        access.require_kind(who, operator=True)
        limits.check_name("the tenant's name", name)
        limits.check_name("admin", admin)
        grant = tokens.root(name, admin)
        with self.db.transaction() as tx:
            _add_tenant(tx, self._master, name)
            self.tokens.add(tx, grant)
        return grant

    def tenants(self) -> dict[str, int]:
        """When each was created."""
        return dict(self.db.execute("SELECT name, created_at FROM tenants"))

    def revisions(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT name, revision FROM tenants"))

    def keyring(self, tenant: str) -> Keyring:
        if tenant not in self._keyrings:
            try:
                [(wrapped,)] = self.db.execute("SELECT wrapped FROM tenants WHERE name = ?", (tenant,))
                root = self._master.unwrap(wrapped, "tenant", tenant)
            except (Unsealable, ValueError):
                self.faults.record(tenant, "tenant key")
                raise damaged("the tenant's key") from None
            self._keyrings.setdefault(tenant, Keyring(tenant, root, self._key_cache))
        return self._keyrings[tenant]
