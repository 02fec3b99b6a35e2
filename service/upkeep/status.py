"""The tasks that change no memory: status, flush, verify and reindex."""

import time
from datetime import timedelta
from typing import Any

from sealmem.v1 import upkeep_pb2 as pb

from ...model import limits
from ...model.memory import day_start, local_day
from ...recall.index import listing
from ..rpc import preferences
from . import report
from .compile import threads
from .scope import Scope

_DAYS = 366
_COUNTED: dict[str, Any] = {"shown": False, "expired": True, "superseded": True}


def status(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    services = scope.call.services
    reply = pb.MaintainResponse(
        pending=_unembedded(scope),
        pending_turns=threads.count(threads.pending(scope)),
        runs=report.runs(scope.runs()),
        days=_days(scope),
        faults=services.store.faults.count(scope.call.who.tenant) if scope.all_owners else 0,
        embedder=services.embedding.model.name if services.embedding else "",
        chat_model=services.chat.model if services.chat else "",
    )
    for label, count, _ in scope.tally(**_COUNTED):
        reply.examined += count
        reply.layers[label.layer] += count
        reply.sensitivities[str(label.sensitivity)] += count
        reply.spaces[label.space] += count
    return reply


def flush(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    # It answers before the deadline, so that the caller learns how much is left.
    end = time.monotonic() + 0.8 * scope.call.seconds_left()
    while (pending := _unembedded(scope)) and time.monotonic() < end and scope.call.seconds_left():
        time.sleep(max(0, min(0.05 + pending / 20_000, end - time.monotonic())))
    tenant = scope.call.who.tenant
    scope.call.services.segments.store_loaded((tenant, one) for one in scope.reader().audiences)
    return pb.MaintainResponse(pending=pending)


def verify(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    examined, failed = scope.reader().verify()
    return pb.MaintainResponse(examined=examined, affected=len(failed), ids=failed[: limits.BATCH])


def reindex(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    if request.apply:
        with scope.writer(scope.own.session) as writer:
            writer.discard_segments()
        scope.call.services.indexes.drop(writer.who.tenant, None if scope.all_owners else writer.audiences)
    count = sum(count for _, count, _ in scope.tally(**_COUNTED))
    return pb.MaintainResponse(examined=count, affected=count, applied=request.apply)


def _unembedded(scope: Scope) -> int:
    embedding = scope.call.services.embedding
    return embedding.pending(scope.reader()) if embedding else 0


def _days(scope: Scope) -> dict[str, int]:
    past = [latest for _, _, latest in scope.tally(**_COUNTED, until=scope.at + 1)]
    if not past:
        return {}
    zone = preferences.zone(scope.call)
    last = local_day(max(past), zone)
    days = [last - timedelta(days=back) for back in range(min(_DAYS, last.toordinal() - 1) - 1, -2, -1)]
    edges, counts = [day_start(day, zone) for day in days], []
    for where in scope.sessions:
        selections = scope.select(where, **_COUNTED)
        counts.append(listing.by_day(selections, edges))
    totals = map(sum, zip(*counts, strict=True))
    return {day.isoformat(): total for day, total in zip(days, totals, strict=False) if total}
