"""The audit log."""

from itertools import islice

import grpc
from starlette.responses import Response

from ..routing import Routes
from ..visit import Visit
from ..words import catalogue

routes = Routes()
_SIZE = 50
_ACTIONS = [key.partition(".")[2] for key in catalogue("en") if key.startswith("action.")]


@routes.get("/audit")
def listing(v: Visit) -> Response:
    filters, before = {name: v.get(name) for name in ("actor", "action", "since", "until")}, v.count("before")
    log = v.client.audit(
        actor=v.get("actor").strip(), action=v.get("action"), since=v.time("since"), until=v.time("until")
    )
    # Pages start at an entry's number, because new entries would shift an offset.
    entries = list(islice((entry for entry in log if not before or entry.number < before), _SIZE + 1))
    return v.page(
        "audit", entries=entries[:_SIZE], more=len(entries) > _SIZE, filters=filters, actions=_ACTIONS
    )


@routes.post("/audit/verify", listing)
def verify(v: Visit) -> Response:
    check = v.long_running.verify_audit()
    if check.broken_at:
        raise v.refuse("chain_broken", grpc.StatusCode.DATA_LOSS, number=check.broken_at)
    return v.go("/audit", v.say("done.chain_sound", n=check.checked))
