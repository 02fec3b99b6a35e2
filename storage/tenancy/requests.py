"""Request ids, which make a retried change apply once."""

import json
from typing import Any

from ...model.errors import Fault, Reason
from ...model.memory import DAY, now
from ...model.principal import Principal
from ...model.writing import Request
from ..memories.rows import Rows

LIFETIME = 7 * DAY


def recall(rows: Rows, who: Principal, request: Request) -> Any:
    """The outcome that this request had before, or None."""
    id, digest = _digests(rows, who, request)
    sql = "SELECT content, outcome FROM requests WHERE id = ? AND created_at > ?"
    found = rows.db.execute(sql, (id, now() - LIFETIME)) if request.id else []
    if found and found[0][0] != digest:
        what = "this request_id was already used with other content"
        raise Fault(Reason.REQUEST_ID_REUSED, what, "use a new id for each new request")
    return json.loads(found[0][1]) if found else None


def note(rows: Rows, who: Principal, request: Request, outcome: Any) -> None:
    if request.id:
        sql = """INSERT INTO requests (id, content, tenant, outcome, created_at) VALUES (?, ?, ?, ?, ?)
                 ON CONFLICT (id) DO UPDATE SET content = excluded.content,
                 outcome = excluded.outcome, created_at = excluded.created_at"""
        digests = _digests(rows, who, request)
        rows.db.execute(sql, (*digests, rows.tenant, json.dumps(outcome), now()))


def _digests(rows: Rows, who: Principal, request: Request) -> tuple[bytes, bytes]:
    root = rows.keyring.root
    scope = (who.actor, who.session, request.id)
    return root.digest("request", *scope), root.digest("content", *scope, request.content)
