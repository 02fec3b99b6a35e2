"""The Access service: tokens and sessions."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from sealmem.v1 import access_pb2 as pb

from ...auth import decisions as access
from ...auth import tokens
from ...auth.tokens import Grant, Terms
from ...model.errors import invalid
from ...model.event import Action
from ...model.filter import Filter
from ...model.memory import NO_SESSION, Owner, now
from ...model.principal import Op
from ...recall.index import listing
from ...storage.tenancy import sessions
from .. import wire
from ..call import Call
from ..pages import Pages


def who_am_i(request: pb.WhoAmIRequest, call: Call) -> pb.WhoAmIResponse:
    return pb.WhoAmIResponse(principal=wire.principal(call.who))


def issue(request: pb.IssueRequest, call: Call) -> pb.IssueResponse:
    return pb.IssueResponse(grant=_keep(call, tokens.issue, request.actor, _terms(request)))


def derive(request: pb.DeriveRequest, call: Call) -> pb.DeriveResponse:
    return pb.DeriveResponse(grant=_keep(call, tokens.derive, _terms(request)))


def open_session(request: pb.OpenSessionRequest, call: Call) -> pb.OpenSessionResponse:
    return pb.OpenSessionResponse(grant=_keep(call, tokens.open_session, request.session, _terms(request)))


def _terms(request: Any) -> Terms:
    return Terms(request.as_unit, wire.narrowing(request.rights), wire.ttl(request))


def _keep(call: Call, mint: Callable[..., Grant], *terms: Any) -> pb.Grant:
    with call.change() as change:
        # From the parent as it stands in this transaction, in case its expiry has just changed.
        grant = mint(change.caller.principal, *terms)
        who = grant.principal
        if who.session:
            sessions.register(change, Owner(who.actor, who.session))
        call.services.store.tokens.add(change.db, change.keyring, grant)
        change.note(
            *((Action.DERIVE, who.session) if who.lineage else (Action.ISSUE, who.actor)), ids=[who.id]
        )
    return wire.grant(grant)


def revoke(request: pb.RevokeRequest, call: Call) -> pb.RevokeResponse:
    if not (request.token or request.token_id):
        raise invalid("no token is named", "give the token or its id")
    stored = call.services.store.tokens
    with call.change() as change:
        id = request.token_id or stored.id_of(change.db, request.token)
        ended = stored.revoke(change.db, call.who, id, request.include_issued)
        change.note(Action.REVOKE, ids=ended, count=len(ended))
    return pb.RevokeResponse(revoked=len(ended))


def expire_token(request: pb.ExpireTokenRequest, call: Call) -> pb.ExpireTokenResponse:
    if (ttl := wire.ttl(request)) is None:
        raise invalid("ttl is missing", "say how long the token has left, or revoke it")
    with call.change() as change:
        shortened = call.services.store.tokens.expire(change.db, call.who, request.token_id, now() + ttl)
        change.note(Action.EXPIRE, ids=shortened, count=len(shortened))
    return pb.ExpireTokenResponse(shortened=len(shortened))


def rotate_token(request: pb.RotateTokenRequest, call: Call) -> pb.RotateTokenResponse:
    with call.change() as change:
        grant = call.services.store.tokens.rotate(
            change.db, change.caller.principal, request.token_id or call.who.id
        )
        change.note(Action.ROTATE, grant.principal.actor, [grant.principal.id])
    return pb.RotateTokenResponse(grant=wire.grant(grant))


def list_tokens(request: pb.ListTokensRequest, call: Call) -> pb.ListTokensResponse:
    access.require(call.who, Op.AUDIT if request.all_owners else Op.DERIVE)
    store, pages = call.services.store, Pages(request, call, default=100)
    live = store.tokens.live(store.db, call.who, request.all_owners)
    page, token = pages.cut(sorted(live, key=lambda who: (who.created_at, who.id)))
    return pb.ListTokensResponse(tokens=map(wire.principal, page), next_page_token=token)


def list_sessions(request: pb.ListSessionsRequest, call: Call) -> pb.ListSessionsResponse:
    if request.all_owners:
        access.require(call.who, Op.AUDIT)
    who, reader, pages = call.who, call.reader(request.all_owners), Pages(request, call, default=100)
    counts: Counter[Owner] = Counter()
    latest: dict[Owner, int] = {}
    with call.services.indexes.select(reader, Filter(expired=True, superseded=True)) as selections:
        for label, count, at in listing.tally(selections):
            owner = Owner(label.actor, label.session)
            if (
                owner.session not in ("", NO_SESSION)
                and reader.caller.knows_sessions_of(owner.actor)
                and reader.caller.sees_session(*owner)
            ):
                counts[owner] += count
                latest[owner] = max(at, latest.get(owner, at))
    # One that holds only private memories is the caller's to see as well, if they could open it.
    for name, at in sessions.opened(reader, who.actor).items():
        if access.may_enter(who, name):
            latest.setdefault(Owner(who.actor, name), at)
    page, token = pages.cut(sorted(latest, key=lambda owner: (-latest[owner], owner)))
    reply = pb.ListSessionsResponse(next_page_token=token)
    private = sessions.with_private(call.reader(secret=True), who.actor)
    for owner in page:
        out = reply.sessions.add(actor=owner.actor, session=owner.session, memories=counts[owner])
        mine = owner.actor == who.actor and owner.session in private
        out.has_private = mine and access.may_enter(who, owner.session)
        wire.set_time(out.last_at, latest[owner])
    return reply
