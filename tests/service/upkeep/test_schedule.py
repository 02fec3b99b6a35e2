from datetime import UTC, datetime, timedelta

import pytest

from sealmem.client.types import Preferences
from sealmem.service.jobs import clock as jobs

from replies import layer, profile, says, talk
from support import InProcess, eventually, reason

NOON = datetime(2030, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def tick(thinking, clock):
    def at(**later):
        clock(NOON + timedelta(**later))
        thinking.server.jobs.upkeep.tick()

    at()
    return at


def test_nothing_runs_unless_it_is_enabled(ann, model, tick):
    talk(ann, "chat", *"abcdefg")
    ann.write("old", valid_until="2020-01-01")
    for days in range(3):
        tick(days=days)
    assert (model.requests, ann.maintain("status").layers) == ([], {"contextual": 7, "knowledge": 1})


def test_compile_runs_after_six_turns_or_when_idle_and_rolls_the_day(thinking, ann, model, tick):
    ann.set_preferences(Preferences(schedule=["compile"]))
    talk(thinking.admin.issue("bob"), "chat", *"abcdefg")
    says(model, summary="Letters.")
    talk(ann, "chat", *"abcde")
    tick(minutes=1)
    assert model.requests == []
    talk(ann, "chat", "f")
    tick(minutes=2)
    assert (len(model.requests), profile(ann)) == (1, {"today": ["- Letters."]})
    talk(ann, "chat", "g")
    for minutes, requests in ((3, 1), (12, 1), (14, 2), (15, 2), (30, 2)):
        tick(minutes=minutes)
        assert len(model.requests) == requests
    tick(hours=12, minutes=1)
    assert (len(model.requests), profile(ann)) == (2, {"this-week": ["- 2030-03-01: Letters."]})
    assert [run.task for run in ann.maintain("status").runs] == ["compile"] * 3


def test_a_failing_model_is_asked_less_and_less_often(ann, model, tick):
    ann.set_preferences(Preferences(schedule=["compile"]))
    talk(ann, "chat", *"abcdef")
    model.interfere = lambda _: (429, b"")
    for seconds, requests in ((0, 1), (30, 1), (70, 2), (140, 2), (200, 3)):
        talk(ann, "chat", f"more {seconds}")
        tick(seconds=seconds)
        assert len(model.requests) == requests
    model.interfere = lambda _: None
    says(model)
    tick(minutes=8)
    assert ann.maintain("status").pending_turns == 0


def test_clean_up_runs_daily_for_all_but_those_who_opt_out(thinking, ann, tick):
    thinking.restart(upkeep="merge,scrub,calibrate")
    bob = thinking.admin.issue("bob")
    bob.set_preferences(Preferences(schedule=[]))
    chats = [client.session("chat", ttl=timedelta(days=3)) for client in (ann, bob)]
    for chat in chats:
        chat.write_many([{"text": "twice", "sensitivity": "private"}] * 2)
        chat.write("brief", valid_until=NOON + timedelta(hours=1))
    for hours, left in ((0.1, ["brief", "twice"]), (2, ["brief", "twice"]), (13, ["twice"])):
        tick(hours=hours)
        assert layer(chats[0], "knowledge", validity=False) == left
    assert len(layer(chats[1], "knowledge", validity=False)) == 3
    assert reason(chats[0].set_preferences, Preferences(schedule=["scrub"])) == "SESSION_DENIED"
    assert reason(ann.set_preferences, Preferences(schedule=["undo"])) == "INVALID_FIELD"


def test_the_server_keeps_the_schedule_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "UPKEEP_SECONDS", 0.05)
    with InProcess(tmp_path / "home", upkeep="compile") as server:
        talk(server.admin, "chat", *(f"The ledger has {n} errors" for n in range(6)))
        assert "ledger" in eventually(lambda: layer(server.admin, "summary"))[0]
