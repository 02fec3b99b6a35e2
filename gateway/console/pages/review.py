"""Review: proposed lessons, facts to promote, upkeep with its previews, and undo."""

from itertools import groupby

import grpc
from starlette.responses import Response

from ....client import Hit, Report
from ..routing import Routes
from ..views import LEVELS
from ..visit import Visit, attempt, split

routes = Routes()
_TASKS = ("merge", "scrub", "compile", "calibrate", "undo")
# A page covers few sessions, because each must be opened to read its private facts.
_SESSIONS = 8
_SHOWN = 20


@routes.get("/review")
def suggestions(v: Visit) -> Response:
    start, names = v.count("start"), [one.session for one in v.client.sessions() if one.has_private]
    shown = names[start : start + _SESSIONS]
    return v.page(
        "review",
        lessons=attempt(lambda: _waiting(v, "proposal", ["", *shown])),
        facts=attempt(lambda: _waiting(v, "fact", shown)),
        start=start,
        size=_SESSIONS,
        sessions=len(names),
    )


def _waiting(v: Visit, layer: str, sessions: list[str]) -> list[tuple[str, Hit]]:
    """Returns the memories that await review, each with its session if it is private."""
    return [
        (name, hit)
        for name in sessions
        for hit in v.signin.session(name, listed=True)
        .read(
            limit=_SHOWN,
            layers=[layer],
            actors=[v.who.actor],
            sensitivities=["private"] if name else LEVELS[:3],
        )
        .hits
    ]


@routes.post("/review", suggestions)
def decide(v: Visit) -> Response:
    choices = {"accept": v.acting.accept, "dismiss": v.acting.dismiss, "promote": v.acting.promote}
    if (choice := v.get("choice")) not in choices:
        raise v.refuse("bad_form")
    if v.acting.get(v.get("id")).version != v.count("version"):
        raise v.refuse("changed_meanwhile", grpc.StatusCode.ABORTED)
    choices[choice](v.get("id"))
    return v.go("/review", v.say(f"done.{choice}"), start=v.count("start"))


def _task(v: Visit) -> str:
    if v.get("task") not in _TASKS:
        raise v.refuse("no_page", grpc.StatusCode.NOT_FOUND)
    return v.get("task")


def _maintain(v: Visit, apply: bool = False) -> Report:
    ids = split(",".join(v.many("ids"))) if apply and v.get("apply") == "ticked" else None
    if ids == []:
        raise v.refuse("none_ticked")
    return v.long_running.maintain(
        _task(v),
        apply=apply,
        all_sessions=v.reaches_sessions,
        plan=v.get("plan") if apply else None,
        ids=ids,
        run=v.get("run"),
    )


def _page(v: Visit, report: Report | None) -> Response:
    changes = report.changes if report else []
    return v.page(
        "upkeep",
        task=_task(v),
        report=report,
        clusters=[list(members) for _, members in groupby(changes, lambda change: change.cluster)],
        status=v.client.maintain("status", all_sessions=v.reaches_sessions),
    )


@routes.get("/review/{task}")
def upkeep(v: Visit) -> Response:
    """Shows an upkeep task. Following a link never previews compile, which may send turns to a model."""
    waits = _task(v) == "compile" or (_task(v) == "undo" and not v.get("run"))
    return _page(v, None if waits else _maintain(v))


@routes.post("/review/{task}", upkeep)
def run(v: Visit) -> Response:
    if not v.get("apply"):
        return _page(v, _maintain(v))
    report = _maintain(v, apply=True)
    note = v.say("done.undone" if _task(v) == "undo" else "done.applied", n=report.affected)
    if report.skipped:
        note += " " + v.say("done.skipped", n=report.skipped)
    if report.model_error:
        note += " " + v.say("upkeep.model_error", why=report.model_error)
    return v.go(f"/review/{_task(v)}", note)
