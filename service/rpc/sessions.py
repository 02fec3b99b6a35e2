"""Listing sessions, and each one's choice of what Resume and Route give it."""

from collections import Counter
from typing import NamedTuple

from sealmem.v1 import access_pb2 as pb
from sealmem.v1.types_pb2 import Names

from ...auth import decisions
from ...model import limits, work
from ...model.filter import Filter
from ...model.injection import Injection
from ...model.memory import NO_SESSION, Owner
from ...recall.index import listing
from .. import wire
from ..call import Call
from ..pages import Pages


class _Listed(NamedTuple):
    owner: Owner
    memories: int
    last_at: int
    has_private: bool


def list_sessions(request: pb.ListSessionsRequest, call: Call) -> pb.ListSessionsResponse:
    decisions.may_list_sessions(call.reader(request.all_owners).caller)
    page, token = Pages(request, call, default=100).cut_kept(lambda: _sessions(call, request.all_owners))
    reply = pb.ListSessionsResponse(next_page_token=token)
    # The list may have been made before an erasure, or from an index that still has its rows.
    erased = call.accounts(request.all_owners).erased_sessions([one.owner for one in page])
    for owner, memories, last_at, has_private in (one for one in page if one.owner not in erased):
        out = reply.sessions.add(**owner._asdict(), memories=memories, has_private=has_private)
        wire.set_time(out.last_at, last_at)
    return reply


def _sessions(call: Call, all_owners: bool) -> list[_Listed]:
    """Latest first. Only the indexes know that order, and only from all that the caller may read."""
    who, opened, reader = call.who, call.accounts(all_owners).sessions(), call.reader(all_owners)
    counts: Counter[Owner] = Counter()
    latest: dict[Owner, int] = {}
    selections = call.services.indexes.select(reader, Filter(expired=True, superseded=True))
    for label, count, at in work.checked(listing.tally(selections)):
        owner = Owner(label.actor, label.session)
        if (
            owner.session not in ("", NO_SESSION)
            and reader.caller.knows_sessions_of(owner.actor)
            and reader.caller.sees_session(*owner)
        ):
            counts[owner] += count
            latest[owner] = max(at, latest.get(owner, at))
    # One that holds only private memories is the caller's to see as well, if they could open it.
    for name, at in work.checked(opened.items()):
        latest.setdefault(Owner(who.actor, name), at)
    private = {Owner(who.actor, name) for name in call.reader(secret=True).private_sessions()}
    order = sorted((-at, owner) for owner, at in work.checked(latest.items()))
    return [_Listed(owner, counts[owner], -at, owner in private) for at, owner in work.checked(order)]


def get_injection(request: pb.GetInjectionRequest, call: Call) -> pb.GetInjectionResponse:
    return pb.GetInjectionResponse(
        injection=_message(call.accounts().injection(_session(request.session, call)))
    )


def set_injection(request: pb.SetInjectionRequest, call: Call) -> pb.SetInjectionResponse:
    session, given = _session(request.session, call), request.injection
    layers = wire.names("layers", given.layers.names) if given.HasField("layers") else None
    for layer in layers or ():
        limits.check_layer(layer)
    choice = Injection(
        layers, given.recent or not given.HasField("recent"), given.route or not given.HasField("route")
    )
    call.accounts().set_injection(session, choice)
    return pb.SetInjectionResponse(injection=_message(choice))


def _session(named: str, call: Call) -> str:
    limits.check_name("session", session := named or call.who.session)
    return session


def _message(choice: Injection) -> pb.Injection:
    layers = None if choice.layers is None else Names(names=sorted(choice.layers))
    return pb.Injection(layers=layers, recent=choice.recent, route=choice.route)
