"""Forget: memories by id, or a whole session or actor."""

from typing import Any

from sealmem.v1.memory_pb2 import ForgetRequest, ForgetResponse

from ...auth import decisions as access
from ...model import limits
from ...model.errors import Fault, Reason, invalid
from ...model.memory import Owner
from ...storage.memories import erasure
from ...storage.tenancy import requests
from ...storage.writer import Change
from ..call import Call


def forget(request: ForgetRequest, call: Call) -> ForgetResponse:
    if bool(request.ids) == bool(request.session or request.actor):
        raise invalid(
            "forget takes either ids, or a session or actor to erase", "name exactly what should go"
        )
    limits.check_count("ids", request.ids, limits.BATCH)
    limits.check_size("request_id", request.request_id, limits.REQUEST_ID_BYTES)
    store, content = call.services.store, b"forget" + request.SerializeToString(deterministic=True)
    with call.change(request.all_owners) as change:
        owner = None if request.ids else _owner(request, change)
        outcome: dict[str, Any] | None = requests.recall(change, request.request_id, content)
        if outcome is None:
            outcome = (
                erasure.erase(change, store.tokens, owner)._asdict()
                if owner
                else _forget_ids(request, change)
            )
            requests.note(change, request.request_id, content, outcome)
    if owner:
        store.purge(change.tenant)
        call.services.indexes.drop(change.tenant, [change.keyring.name_of(owner)])
    return ForgetResponse(**outcome)


def _owner(request: ForgetRequest, change: Change) -> Owner:
    owner = Owner(request.actor or change.caller.principal.actor, request.session)
    limits.check_name("actor", owner.actor)
    if owner.session:
        limits.check_name("session", owner.session)
    access.require_erase(change.caller, owner)
    return owner


def _forget_ids(request: ForgetRequest, change: Change) -> dict[str, Any]:
    ids = list(dict.fromkeys(request.ids))
    # Forgetting a turn or a fact may take a summary or a profile that is also named.
    named = change.get_many(ids)
    for id in ids:
        if id in named and not change.get_many([id]):
            continue
        if request.all_owners and change.forget_if_damaged(id):
            continue
        memory = change.get(id)
        access.require_owner(change.caller.principal, memory)
        if memory.protected and not request.override:
            what = f"the memory {id} is protected (pinned, persona, or importance of 0.7 or more)"
            raise Fault(Reason.PROTECTED, what, "pass override (--override) to forget it")
        change.forget(memory)
    return {"forgotten": len(ids)}
