"""Each actor's choices about upkeep: the time zone, the schedule and how long turns stay."""

from datetime import tzinfo

from sealmem.v1 import upkeep_pb2 as pb
from sealmem.v1.types_pb2 import Names

from ...model.preferences import Preferences, schedule
from .. import wire
from ..call import Call

_MOST_DAYS = 36_500


def effective(call: Call, actor: str = "") -> Preferences:
    return call.accounts().preferences(actor or call.who.actor).over(call.services.settings.preferences)


def zone(call: Call) -> tzinfo:
    return wire.zone(effective(call).time_zone)


def get_preferences(request: pb.GetPreferencesRequest, call: Call) -> pb.GetPreferencesResponse:
    return pb.GetPreferencesResponse(
        preferences=_message(call.accounts().preferences(call.who.actor)),
        effective=_message(effective(call)),
    )


def set_preferences(request: pb.SetPreferencesRequest, call: Call) -> pb.SetPreferencesResponse:
    given = request.preferences
    wire.zone(given.time_zone)
    chosen = Preferences(
        given.time_zone,
        schedule(given.schedule.names) if given.HasField("schedule") else None,
        wire.bounded("turn_days", given.turn_days, 0, 1, _MOST_DAYS),
    )
    call.accounts().set_preferences(chosen)
    return pb.SetPreferencesResponse()


def _message(chosen: Preferences) -> pb.Preferences:
    tasks = None if chosen.schedule is None else Names(names=sorted(chosen.schedule))
    return pb.Preferences(time_zone=chosen.time_zone, schedule=tasks, turn_days=chosen.turn_days)
