"""Stored tokens. A row holds a keyed hash of the token and its sealed principal."""

from collections.abc import Callable
from functools import lru_cache

from msgspec import msgpack
from msgspec.structs import replace

from ...auth import decisions as access
from ...auth.tokens import Grant, new_secret
from ...model.errors import Fault, Reason
from ...model.memory import Owner, now
from ...model.principal import Principal
from ..crypto.keyring import Keyring
from ..crypto.sealing import Key, Unsealable
from ..engine.database import Queries, Row, Transaction, chunks, marks
from ..faults import Faults
from .policies import STAMP

COLUMNS = "digest, id, tenant, actor, session, parent, issuer, expires_at, owner, sealed"
_AUTHENTICATE = f"""SELECT {COLUMNS}, (SELECT {STAMP} FROM tenants WHERE name = tokens.tenant),
    (SELECT revision FROM ledgers WHERE ledgers.tenant = tokens.tenant) FROM tokens WHERE digest = ?"""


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

    def authenticate(self, db: Queries, digest: bytes) -> tuple[Principal, bytes, int]:
        """The principal and, to save two more queries, its tenant's policy stamp and revision."""
        rows = db.execute(_AUTHENTICATE, (digest,))
        who = self._unseal(db, rows[0][:-2]) if rows and rows[0][-2] is not None else None
        if who is None:
            raise _invalid()
        _require_unexpired(who)
        return who, rows[0][-2], rows[0][-1] or 0

    def add(self, tx: Transaction, keyring: Keyring, grant: Grant) -> None:
        _put(tx, keyring, self.digest(grant.token), grant.principal)

    def id_of(self, db: Queries, token: str) -> str:
        rows = db.execute("SELECT id FROM tokens WHERE digest = ?", (self.digest(token),))
        return rows[0][0] if rows else ""

    def revoke(self, tx: Transaction, who: Principal, id: str, include_issued: bool) -> list[str]:
        return _end(tx, _managed(tx, who, id, include_issued))

    def revoke_owner(
        self, tx: Transaction, tenant: str, owner: Owner, include_issued: bool = False
    ) -> list[str]:
        """Descendants keep their actor and session, so only what was issued needs a cascade."""
        rows = tx.execute(
            "SELECT id, session FROM tokens WHERE owner = ?",
            (self._keyring(tenant).name_of(Owner(owner.actor)),),
        )
        ids = [id for id, session in rows if owner.session in ("", session)]
        return _end(
            tx, [one for id in ids for one in _family(tx, tenant, id, True)] if include_issued else ids
        )

    def expire(self, tx: Transaction, who: Principal, id: str, at: int) -> list[str]:
        """Bring the expiry of a token and its descendants forward. It never moves back."""
        changed = []
        for digest, token in self._rows(tx, _managed(tx, who, id)):
            if token.expires_at is None or token.expires_at > at:
                tx.execute("DELETE FROM tokens WHERE id = ?", (token.id,))
                _put(tx, self._keyring(who.tenant), digest, replace(token, expires_at=at))
                changed.append(token.id)
        return changed

    def rotate(self, tx: Transaction, who: Principal, id: str) -> Grant:
        """A new secret for the same token. Its descendants end, since a thief may have derived them."""
        family = _managed(tx, who, id)
        for _, token in self._rows(tx, [id]):
            if token.expires_at is not None and token.expires_at <= now():
                break
            access.require_rotate(who, token)
            _end(tx, [other for other in family if other != id])
            tx.execute("DELETE FROM tokens WHERE id = ?", (id,))
            self.add(tx, self._keyring(who.tenant), grant := Grant(new_secret(), token, []))
            return grant
        raise access.token_not_found()

    def _rows(self, db: Queries, ids: list[str]) -> list[tuple[bytes, Principal]]:
        found = (
            db.execute(f"SELECT {COLUMNS} FROM tokens WHERE id IN ({marks(part)})", part)
            for part in chunks(ids)
        )
        return [(row[0], token) for part in found for row in part if (token := self._unseal(db, row))]

    def live(self, db: Queries, who: Principal, whole_tenant: bool) -> list[Principal]:
        """The tenant's tokens, or the caller's own and its descendants."""
        sql = f"SELECT {COLUMNS} FROM tokens WHERE tenant = ? AND (expires_at IS NULL OR expires_at > ?)"
        if whole_tenant:
            rows = db.execute(sql, (who.tenant, now()))
        else:
            rows = db.execute(
                f"{sql} AND owner = ?",
                (who.tenant, now(), self._keyring(who.tenant).name_of(Owner(who.actor))),
            )
        found = filter(None, (self._unseal(db, row) for row in rows))
        return [token for token in found if whole_tenant or who.id in (token.id, *token.lineage)]


def _put(tx: Transaction, keyring: Keyring, digest: bytes, who: Principal) -> None:
    who = replace(who, digest=b"", barred_spaces=frozenset(), revision=0)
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


def _managed(db: Queries, who: Principal, id: str, include_issued: bool = False) -> list[str]:
    """A token that the caller may end, and all below it."""
    access.require_revoke(who, id in _family(db, who.tenant, who.id), include_issued)
    if not id.isprintable() or not (ids := _family(db, who.tenant, id, include_issued)):
        raise access.token_not_found()
    return ids


def _family(db: Queries, tenant: str, id: str, include_issued: bool = False) -> list[str]:
    """A token of this tenant and all below it, revoked or not."""
    link = "tokens.parent = family.id" + " OR tokens.issuer = family.id" * include_issued
    sql = f"""WITH RECURSIVE family (id) AS (
        SELECT id FROM tokens WHERE id = ? AND tenant = ?
        UNION SELECT tokens.id FROM tokens JOIN family ON {link}
    ) SELECT id FROM family"""
    return [found for (found,) in db.execute(sql, (id, tenant))]


def _end(tx: Transaction, ids: list[str]) -> list[str]:
    sql = "UPDATE tokens SET sealed = NULL, actor = '', session = '', revoked_at = ? WHERE sealed IS NOT NULL"
    ended = (
        tx.execute(f"{sql} AND id IN ({marks(part)}) RETURNING id", (now(), *part)) for part in chunks(ids)
    )
    return [id for part in ended for (id,) in part]
