"""Stored tokens. A row holds a keyed hash of the token and its sealed principal."""

from collections.abc import Callable
from functools import lru_cache

from msgspec import msgpack
from msgspec.structs import replace

from ...auth.tokens import Grant, new_secret
from ...common.batches import chunks
from ...model.errors import Fault, Reason, token_not_found
from ...model.memory import Owner, now
from ...model.principal import Principal
from ..crypto.keyring import Keyring
from ..crypto.sealing import Key, Unsealable
from ..engine.database import Queries, Row, Transaction, marks
from ..engine.tables import TABLES
from ..faults import Faults
from .policies import STAMP

COLUMNS = TABLES["tokens"].columns
_AUTHENTICATE = f"""SELECT {COLUMNS}, (SELECT {STAMP} FROM tenants WHERE name = tokens.tenant),
    (SELECT revision FROM ledgers WHERE ledgers.tenant = tokens.tenant), {{}} FROM tokens WHERE digest = ?"""


def _invalid() -> Fault:
    return Fault(Reason.TOKEN_INVALID, "this token is unknown or revoked", "ask an admin for a new one")


def _require_unexpired(who: Principal) -> None:
    if who.expires_at is not None and who.expires_at <= now():
        hint = "open the session again" if who.session else "ask an admin for a new one"
        raise Fault(Reason.TOKEN_EXPIRED, "this token has expired", hint)


@lru_cache(4096)
def _decode(key: Key, row: Row) -> Principal:
    """Keyed by the whole row, so an edited or revoked row is never answered from the cache."""
    return msgpack.decode(key.open(row[-1], ("token", *row[:-1])), type=Principal)


class Tokens:
    """Found by a digest under the store's key, and sealed under their tenant's."""

    def __init__(self, key: Key, keyring: Callable[[str], Keyring], faults: Faults) -> None:
        self._key = key
        self._keyring = keyring
        self._faults = faults

    def digest(self, token: str) -> bytes:
        return self._key.digest("token", token)

    def _unseal(self, db: Queries, row: Row) -> Principal | None:
        try:
            return None if row[-1] is None else _decode(self._keyring(row[2]).root_for(db, row[-1]), row)
        except Unsealable:
            self._faults.record(row[2], f"token {row[1]}")
            return None

    def authenticate(self, db: Queries, digest: bytes, origin: str) -> tuple[Principal, Row]:
        """The principal and, to save queries, its tenant's policy stamp and revision, and the origin."""
        rows = db.execute(_AUTHENTICATE.format(origin), (digest,))
        who = self._unseal(db, rows[0][:-3]) if rows and rows[0][-3] is not None else None
        if who is None:
            raise _invalid()
        _require_unexpired(who)
        return who, rows[0][-3:]

    def add(self, tx: Transaction, keyring: Keyring, grant: Grant) -> None:
        _put(tx, keyring, self.digest(grant.token), grant.principal)

    def id_of(self, db: Queries, token: str) -> str:
        rows = db.execute("SELECT id FROM tokens WHERE digest = ?", (self.digest(token),))
        return rows[0][0] if rows else ""

    def family(self, db: Queries, tenant: str, id: str, include_issued: bool = False) -> list[str]:
        """A token of this tenant and all below it, revoked or not."""
        link = "tokens.parent = family.id" + " OR tokens.issuer = family.id" * include_issued
        sql = f"""WITH RECURSIVE family (id) AS (
            SELECT id FROM tokens WHERE id = ? AND tenant = ?
            UNION SELECT tokens.id FROM tokens JOIN family ON {link}
        ) SELECT id FROM family"""
        return [found for (found,) in db.execute(sql, (id, tenant))]

    def end(self, tx: Transaction, ids: list[str]) -> list[str]:
        """Revoke these. Returns the ones that were not revoked before."""
        sql = """UPDATE tokens SET sealed = NULL, actor = '', session = '', revoked_at = ?
                 WHERE sealed IS NOT NULL"""
        ended = (
            tx.execute(f"{sql} AND id IN ({marks(part)}) RETURNING id", (now(), *part))
            for part in chunks(ids)
        )
        return [id for part in ended for (id,) in part]

    def revoke_owner(
        self, tx: Transaction, tenant: str, owner: Owner, include_issued: bool = False
    ) -> list[str]:
        """Descendants keep their actor and session, so only what was issued needs a cascade."""
        rows = tx.execute(
            "SELECT id, session FROM tokens WHERE owner = ?",
            (self._keyring(tenant).name_of(Owner(owner.actor)),),
        )
        ids = [id for id, session in rows if owner.session in ("", session)]
        if include_issued:
            ids = [one for id in ids for one in self.family(tx, tenant, id, include_issued)]
        return self.end(tx, ids)

    def expire(self, tx: Transaction, ids: list[str], at: int) -> list[str]:
        """Bring their expiry forward. It never moves back."""
        changed = []
        for digest, token in self._rows(tx, ids):
            if token.expires_at is None or token.expires_at > at:
                tx.execute("DELETE FROM tokens WHERE id = ?", (token.id,))
                _put(tx, self._keyring(token.tenant), digest, replace(token, expires_at=at))
                changed.append(token.id)
        return changed

    def unexpired(self, db: Queries, id: str) -> Principal:
        for _, token in self._rows(db, [id]):
            if token.expires_at is None or token.expires_at > now():
                return token
        raise token_not_found()

    def rotate(self, tx: Transaction, token: Principal, family: list[str]) -> Grant:
        """A new secret for the same token. Its descendants end, since a thief may have derived them."""
        self.end(tx, [id for id in family if id != token.id])
        tx.execute("DELETE FROM tokens WHERE id = ?", (token.id,))
        self.add(tx, self._keyring(token.tenant), grant := Grant(new_secret(), token, []))
        return grant

    def _rows(self, db: Queries, ids: list[str]) -> list[tuple[bytes, Principal]]:
        found = (
            db.execute(f"SELECT {COLUMNS} FROM tokens WHERE id IN ({marks(part)})", part)
            for part in chunks(ids)
        )
        return [(row[0], token) for part in found for row in part if (token := self._unseal(db, row))]

    def live(self, db: Queries, tenant: str, actor: str | None) -> list[Principal]:
        """One actor's tokens, or with None the whole tenant's."""
        sql = f"SELECT {COLUMNS} FROM tokens WHERE tenant = ? AND (expires_at IS NULL OR expires_at > ?)"
        owner = [self._keyring(tenant).name_of(Owner(actor))] if actor else []
        rows = db.execute(sql + " AND owner = ?" * len(owner), (tenant, now(), *owner))
        return [token for row in rows if (token := self._unseal(db, row))]


def _put(tx: Transaction, keyring: Keyring, digest: bytes, who: Principal) -> None:
    who = replace(who, digest=b"", barred_spaces=frozenset(), closed_spaces=frozenset(), revision=0, era=0)
    owner = keyring.name_of(Owner(who.actor))
    clear = (
        digest,
        who.id,
        who.tenant,
        who.actor,
        who.session,
        who.parent,
        who.issuer,
        who.expires_at,
        owner,
    )
    row = (*clear, keyring.root.seal(msgpack.encode(who), ("token", *clear)))
    tx.execute(f"INSERT INTO tokens ({COLUMNS}) VALUES ({marks(row)})", row)
