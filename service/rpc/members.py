"""Spaces with member lists, and people who leave."""

from sealmem.v1 import access_pb2 as pb
from sealmem.v1.types_pb2 import Names

from ...auth import decisions as access
from ...model import limits
from ...model.errors import invalid
from ...model.event import Action
from ...model.memory import Owner
from ...storage.tenancy import policies
from .. import wire
from ..call import Call
from ..pages import Pages


def update_space(request: pb.UpdateSpaceRequest, call: Call) -> pb.UpdateSpaceResponse:
    add, remove = wire.names("add", request.add), wire.names("remove", request.remove)
    limits.check_name("name", request.name)
    for actor in add | remove:
        limits.check_name("an actor", actor)
    if request.open == bool(add or remove):
        raise invalid("a change either names actors or opens the space", "do one of the two")
    access.require_can_write(call.who)
    access.require_space(call.who, request.name, all_owners=True)
    with call.change() as change:
        members = dict(policies.current(change.ledger).members)
        before = members.pop(request.name, None)
        if before is None and remove and not add:
            raise invalid("this space has no member list, and is open to all", "add those who should keep it")
        if not request.open:
            members[request.name] = ((before or frozenset()) | add) - remove
        policies.update(change.ledger, members=members)
        changes = [*(f"+{actor}" for actor in sorted(add)), *(f"-{actor}" for actor in sorted(remove))]
        change.note(Action.MEMBERS, f"{request.name}: {' '.join(changes) or 'open'}")
    return pb.UpdateSpaceResponse(space=_space(request.name, members.get(request.name)))


def list_spaces(request: pb.ListSpacesRequest, call: Call) -> pb.ListSpacesResponse:
    reader = call.reader()
    _, policy = policies.read(reader.db, reader.keyring, reader.faults)
    page, token = Pages(request, call, default=100).cut(sorted(policy.members))
    return pb.ListSpacesResponse(
        spaces=[_space(name, policy.members[name]) for name in page], next_page_token=token
    )


def remove_actor(request: pb.RemoveActorRequest, call: Call) -> pb.RemoveActorResponse:
    actor, tokens = request.actor, call.services.store.tokens
    limits.check_name("actor", actor)
    if actor == call.who.actor:
        raise invalid("an admin does not remove themselves", "have another admin do it")
    access.require_can_write(call.who)
    with call.change() as change:
        ended = tokens.revoke_owner(change.db, change.tenant, Owner(actor), request.include_issued)
        members = policies.current(change.ledger).members
        policies.update(change.ledger, members={space: names - {actor} for space, names in members.items()})
        change.note(Action.REMOVE_ACTOR, actor, ended, len(ended))
    return pb.RemoveActorResponse(
        revoked=len(ended), spaces=sorted(s for s in members if actor in members[s])
    )


def _space(name: str, members: frozenset[str] | None) -> pb.Space:
    return pb.Space(name=name, members=None if members is None else Names(names=sorted(members)))
