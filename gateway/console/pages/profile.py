"""The profile and persona editors, the latest mood, and the choices about upkeep."""

from zoneinfo import available_timezones

from starlette.responses import Response

from ....client import Memory, Preferences
from ....client.upkeep import MOOD_CONTRACT, PROFILE_SECTIONS
from ..routing import Routes
from ..visit import Visit, attempt
from .editing import as_sent
from .entry import load_zone

routes = Routes()
_ZONES = sorted(available_timezones())


@routes.get("/profile")
def show(v: Visit) -> Response:
    return v.page(
        "profile",
        sections=attempt(lambda: _sections(v)),
        persona=attempt(lambda: v.client.persona(space=v.get("space").strip() or None)),
        moods=attempt(lambda: v.client.read(limit=1, layers=["mood"], actors=[v.who.actor]).hits),
        preferences=attempt(v.client.preferences),
        effective=attempt(lambda: v.client.preferences(effective=True)),
        contract=MOOD_CONTRACT,
        zones=_ZONES,
    )


def _sections(v: Visit) -> list[Memory]:
    order = {key: place for place, key in enumerate(PROFILE_SECTIONS)}
    found = v.client.read(limit=200, layers=["profile"], actors=[v.who.actor]).hits
    return sorted(found, key=lambda one: (one.space != "default", one.space, order.get(one.key, len(order))))


@routes.post("/profile/section", show)
def section(v: Visit) -> Response:
    if v.get("text") != as_sent(v.client.get(v.get("id")).text):
        v.client.update(v.get("id"), v.get("text"), version=v.count("version"))
    return v.go("/profile", v.say("done.saved"))


@routes.post("/profile/persona", show)
def persona(v: Visit) -> Response:
    space = v.get("space").strip() or None
    contract = (v.get("contract").strip() or MOOD_CONTRACT) if v.get("mood") else ""
    v.client.set_persona(v.get("persona"), mood_contract=contract, space=space)
    return v.go("/profile", v.say("done.saved"), space=space)


@routes.post("/profile/preferences", show)
def preferences(v: Visit) -> Response:
    schedule = v.many("schedule") if v.get("which") == "some" else None
    v.client.set_preferences(Preferences(v.get("time_zone").strip(), schedule, v.count("turn_days")))
    load_zone(v.signin)
    return v.go("/profile", v.say("done.saved"))
