"""Each conversation's choice of what Resume and Route give it."""

from sealmem.v1 import access_pb2 as pb
from sealmem.v1.types_pb2 import Names

from ...auth import decisions as access
from ...model import limits
from ...model.injection import Injection
from ...model.memory import Owner
from ...storage.reader import Reader
from ...storage.tenancy import sessions
from .. import wire
from ..call import Call


def chosen(reader: Reader) -> Injection:
    """That of the caller's own session. An unbound token gets everything."""
    return sessions.injection(reader, Owner(reader.caller.principal.actor, reader.caller.principal.session))


def get_injection(request: pb.GetInjectionRequest, call: Call) -> pb.GetInjectionResponse:
    return pb.GetInjectionResponse(
        injection=_message(sessions.injection(call.reader(), _owner(request.session, call)))
    )


def set_injection(request: pb.SetInjectionRequest, call: Call) -> pb.SetInjectionResponse:
    owner, given = _owner(request.session, call), request.injection
    layers = wire.names("layers", given.layers.names) if given.HasField("layers") else None
    for layer in layers or ():
        limits.check_layer(layer)
    choice = Injection(
        layers, given.recent or not given.HasField("recent"), given.route or not given.HasField("route")
    )
    with call.change() as change:
        sessions.set_injection(change, owner, choice)
    return pb.SetInjectionResponse(injection=_message(choice))


def _owner(session: str, call: Call) -> Owner:
    owner = Owner(call.who.actor, session or call.who.session)
    limits.check_name("session", owner.session)
    access.require_session(call.who, owner.session)
    return owner


def _message(choice: Injection) -> pb.Injection:
    layers = None if choice.layers is None else Names(names=sorted(choice.layers))
    return pb.Injection(layers=layers, recent=choice.recent, route=choice.route)
