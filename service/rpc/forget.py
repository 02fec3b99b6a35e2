"""Forget: memories by id, or a whole session or actor."""

from sealmem.v1.memory_pb2 import ForgetRequest, ForgetResponse

from ...model import limits
from ...model.errors import invalid
from ...model.memory import Owner
from ...storage import erasing
from .. import wire
from ..call import Call

_SECONDS_TO_REPLY = 2


def forget(request: ForgetRequest, call: Call) -> ForgetResponse:
    if bool(request.ids) == bool(request.session or request.actor):
        raise invalid(
            "forget takes either ids, or a session or actor to erase", "name exactly what should go"
        )
    limits.check_count("ids", request.ids, limits.BATCH)
    owner, once = Owner(request.actor or call.who.actor, request.session), wire.once("forget", request)
    limits.check_name("actor", owner.actor)
    if owner.session:
        limits.check_name("session", owner.session)
    with call.writer(request.all_owners) as writer:
        if request.ids:
            return ForgetResponse(**writer.forget(list(dict.fromkeys(request.ids)), request.override, once))
        reply = ForgetResponse(**writer.erase(owner, once))
    # The keys are gone. Whatever rows there is no time to delete now, a background job deletes.
    for _ in erasing.steps_of(call.services.store, call.who.tenant, owner):
        if call.seconds_left() < _SECONDS_TO_REPLY:
            break
    return reply
