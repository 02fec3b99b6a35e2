"""Request ids, which make a retried change apply once."""

import json
from typing import Any

from ...model.errors import Fault, Reason
from ...model.memory import DAY, now
from ..reader import Reader

LIFETIME = 7 * DAY


def recall(change: Reader, request_id: str, content: bytes) -> Any:
    """The outcome that this request had before, or None."""
    id, digest = _digests(change, request_id, content)
    sql = "SELECT content, outcome FROM requests WHERE id = ? AND created_at > ?"
    found = change.db.execute(sql, (id, now() - LIFETIME)) if request_id else []
    if found and found[0][0] != digest:
        what = "this request_id was already used with other content"
        raise Fault(Reason.REQUEST_ID_REUSED, what, "use a new id for each new request")
    return json.loads(found[0][1]) if found else None


def note(change: Reader, request_id: str, content: bytes, outcome: Any) -> None:
    if request_id:
        sql = """INSERT INTO requests (id, content, tenant, outcome, created_at) VALUES (?, ?, ?, ?, ?)
                 ON CONFLICT (id) DO UPDATE SET content = excluded.content,
                 outcome = excluded.outcome, created_at = excluded.created_at"""
        digests = _digests(change, request_id, content)
        change.db.execute(sql, (*digests, change.tenant, json.dumps(outcome), now()))


def _digests(change: Reader, request_id: str, content: bytes) -> tuple[bytes, bytes]:
    who, root = change.caller.principal, change.keyring.root
    scope = (who.actor, who.session, request_id)
    return root.digest("request", *scope), root.digest("content", *scope, content)
