"""Stored tokens. A row holds a keyed hash of the token and its sealed principal."""

from functools import lru_cache

from msgspec import msgpack
from msgspec.structs import replace

from sealmem.auth import access
from sealmem.auth.tokens import Grant, new_secret
from sealmem.model.errors import Fault, Reason
from sealmem.model.memory import Owner, now
from sealmem.model.principal import Principal
from sealmem.storage.database import Queries, Row, Transaction, chunks, marks
from sealmem.storage.faults import Faults
from sealmem.storage.policies import STAMP
from sealmem.storage.sealing import Key, Unsealable

_COLUMNS = "digest, id, tenant, actor, session, parent, issuer, expires_at, sealed"
_AUTHENTICATE = f"""SELECT {_COLUMNS}, (SELECT {STAMP} FROM tenants WHERE name = tokens.tenant),
    (SELECT revision FROM ledgers WHERE ledgers.tenant = tokens.tenant) FROM tokens WHERE digest = ?"""


def _invalid() -> Fault:
    return Fault(Reason.TOKEN_INVALID, "this token is unknown or revoked", "ask an admin for a new one")


def _require_unexpired(who: Principal) -> None:
    if who.expires_at is not None and who.expires_at <= now():
        hint = "open the session again" if who.session else "ask an admin for a new one"
        raise Fault(Reason.TOKEN_EXPIRED, "this token has expired", hint)


class Tokens:
    def __init__(self, key: Key, faults: Faults) -> None:
        self._key = key
        self._faults = faults
        # Keyed by the whole row, so an edited or revoked row is never answered from here.
        self._open = lru_cache(4096)(self._unseal)

    def _unseal(self, row: Row) -> Principal | None:
        if row[-1] is None:
            return None
        try:
            return msgpack.decode(self._key.open(row[-1], ("token", *row[:-1])), type=Principal)
        except Unsealable:
            self._faults.record(row[2], f"token {row[1]}")
            return None

    def authenticate(self, db: Queries, token: str) -> tuple[Principal, bytes, int]:
        """The principal and, to save two more queries, its tenant's policy stamp and revision."""
        rows = db.execute(_AUTHENTICATE, (self._key.digest("token", token),))
        who = self._open(rows[0][:-2]) if rows else None
        if who is None:
            raise _invalid()
        _require_unexpired(who)
        return who, rows[0][-2], rows[0][-1] or 0

    def require_live(self, db: Queries, who: Principal) -> None:
        """For a call that began before a revocation and would commit after it."""
        if not db.execute("SELECT 1 FROM tokens WHERE id = ? AND sealed IS NOT NULL", (who.id,)):
            raise _invalid()
        _require_unexpired(who)

    def add(self, tx: Transaction, grant: Grant) -> None:
        self._put(tx, self._key.digest("token", grant.token), grant.principal)

    def _put(self, tx: Transaction, digest: bytes, who: Principal) -> None:
        who = replace(who, barred_spaces=frozenset(), revision=0)
        clear = (digest, who.id, who.tenant, who.actor, who.session, who.parent, who.issuer, who.expires_at)
        row = (*clear, self._key.seal(msgpack.encode(who), ("token", *clear)))
        tx.execute(f"INSERT INTO tokens ({_COLUMNS}) VALUES ({marks(row)})", row)

    def id_of(self, db: Queries, token: str) -> str:
        rows = db.execute("SELECT id FROM tokens WHERE digest = ?", (self._key.digest("token", token),))
        return rows[0][0] if rows else ""

    def revoke(self, tx: Transaction, who: Principal, id: str, include_issued: bool) -> list[str]:
        return _end(tx, _managed(tx, who, id, include_issued))

    def revoke_owner(
        self, tx: Transaction, tenant: str, owner: Owner, include_issued: bool = False
    ) -> list[str]:
        """Descendants keep their actor and session, so only what was issued needs a cascade."""
        rows = tx.execute(
            "SELECT id, session FROM tokens WHERE tenant = ? AND actor = ?", (tenant, owner.actor)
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
                self._put(tx, digest, replace(token, expires_at=at))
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
            self.add(tx, grant := Grant(new_secret(), token, []))
            return grant
        raise access.token_not_found()

    def _rows(self, db: Queries, ids: list[str]) -> list[tuple[bytes, Principal]]:
        found = (
            db.execute(f"SELECT {_COLUMNS} FROM tokens WHERE id IN ({marks(part)})", part)
            for part in chunks(ids)
        )
        return [(row[0], token) for part in found for row in part if (token := self._unseal(row))]

    def live(self, db: Queries, who: Principal, whole_tenant: bool) -> list[Principal]:
        """The tenant's tokens, or the caller's own and its descendants."""
        sql = f"SELECT {_COLUMNS} FROM tokens WHERE tenant = ? AND (expires_at IS NULL OR expires_at > ?)"
        if whole_tenant:
            rows = db.execute(sql, (who.tenant, now()))
        else:
            rows = db.execute(f"{sql} AND actor = ?", (who.tenant, now(), who.actor))
        found = filter(None, map(self._unseal, rows))
        return [token for token in found if whole_tenant or who.id in (token.id, *token.lineage)]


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
