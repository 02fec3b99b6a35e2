"""Maintain: status, flush, verify, reindex and scrub."""

import time

from sealmem.auth import access
from sealmem.model import limits
from sealmem.model.errors import invalid
from sealmem.model.filter import Filter
from sealmem.model.memory import now
from sealmem.recall import listing
from sealmem.service.call import Call
from sealmem.storage import verify
from sealmem.storage.database import chunks
from sealmem.storage.view import View
from sealmem.v1 import upkeep_pb2 as pb


def maintain(request: pb.MaintainRequest, call: Call) -> pb.MaintainResponse:
    if request.task not in _TASKS:
        raise invalid("task is not one that this server knows", "use status, flush, verify, reindex or scrub")
    if request.apply:
        access.require_can_write(call.who)
    return _TASKS[request.task](request, call, call.view(request.all_owners, secret=True))


def _own(view: View) -> Filter:
    actors = () if view.reach.all_owners else (view.reach.principal.actor,)
    return Filter(actors=frozenset(actors), expired=True, superseded=True)


def _count(call: Call, view: View) -> int:
    with call.services.indexes.select(view, _own(view)) as selections:
        return sum(count for _, count, _ in listing.tally(selections))


def _pending(call: Call, view: View) -> int:
    return call.services.embedding.pending(view) if call.services.embedding else 0


def _status(request: pb.MaintainRequest, call: Call, view: View) -> pb.MaintainResponse:
    reply = pb.MaintainResponse(pending=_pending(call, view))
    with call.services.indexes.select(view, _own(view)) as selections:
        for label, count, _ in listing.tally(selections):
            reply.examined += count
            reply.layers[label.layer] += count
            reply.sensitivities[str(label.sensitivity)] += count
            reply.spaces[label.space] += count
    if request.all_owners:
        reply.faults = view.faults.count(view.tenant)
    if call.services.embedding:
        reply.embedder = call.services.embedding.model.name
    return reply


def _flush(request: pb.MaintainRequest, call: Call, view: View) -> pb.MaintainResponse:
    # It answers before the deadline, so that the caller learns how much is left.
    end = time.monotonic() + 0.8 * call.seconds_left()
    while (pending := _pending(call, view)) and time.monotonic() < end and call.seconds_left():
        time.sleep(max(0, min(0.05 + pending / 20_000, end - time.monotonic())))
    return pb.MaintainResponse(pending=pending)


def _verify(request: pb.MaintainRequest, call: Call, view: View) -> pb.MaintainResponse:
    examined, failed = verify.verify(view)
    return pb.MaintainResponse(examined=examined, affected=len(failed), ids=failed[: limits.BATCH])


def _reindex(request: pb.MaintainRequest, call: Call, view: View) -> pb.MaintainResponse:
    if request.apply:
        call.services.indexes.drop(view.tenant, None if request.all_owners else view.audiences)
    count = _count(call, view)
    return pb.MaintainResponse(examined=count, affected=count, applied=request.apply)


def _scrub(request: pb.MaintainRequest, call: Call, view: View) -> pb.MaintainResponse:
    examined, at = _count(call, view), now()
    with call.services.indexes.select(view, _own(view)) as selections:
        candidates = listing.expired(selections, at)
    ids: list[str] = []
    for part in chunks(candidates):
        with call.change(request.all_owners) as change:
            # Read again under the lock: one may have been renewed or protected meanwhile.
            for memory in change.get_many(part).values():
                if not memory.protected and memory.valid_until is not None and memory.valid_until <= at:
                    ids.append(memory.id)
                    if request.apply:
                        change.forget(memory)
    return pb.MaintainResponse(
        examined=examined, affected=len(ids), ids=sorted(ids)[: limits.BATCH], applied=request.apply
    )


_TASKS = {
    pb.TASK_STATUS: _status,
    pb.TASK_FLUSH: _flush,
    pb.TASK_VERIFY: _verify,
    pb.TASK_REINDEX: _reindex,
    pb.TASK_SCRUB: _scrub,
}
