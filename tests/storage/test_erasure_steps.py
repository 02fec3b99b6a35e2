"""What holds between an erasure's two steps, and what must not keep either from ending."""

import shutil
from pathlib import Path

import pytest

from sealmem.model.errors import Fault, Reason
from sealmem.model.memory import Owner
from sealmem.storage import follow_up
from sealmem.storage.erasure import conversion
from sealmem.v1.access_pb2 import ListSessionsRequest

from replies import compiled, says, talk
from support import InProcess, eventually, reason, texts

RELEASE = Path(__file__).parents[1] / "compatibility/0.1.0"
SHARED_TURN = {"layer": "contextual", "sensitivity": "internal"}
COMPILED = {"carried": {"compiled": True}}


def damage_key(server, actor, session):
    name = server.services.store.keyring("default").name_of(Owner(actor, session))
    server.sql("UPDATE keys SET wrapped = ? WHERE holder = ?", b"\x01" * 101, name)


def test_an_erased_memory_cannot_be_named_while_its_row_waits(admin, alice, cut_off):
    turn, fact = alice.session("a").write_many(
        [{"text": "turn", **SHARED_TURN}, {"text": "fact", **COMPILED}]
    )
    kept = alice.write("kept")
    note = alice.write("note", sources=[turn.id, fact.id, kept.id])
    alice.erase_session("a")
    assert list(alice.get(note.id).sources) == [kept.id]
    for id in (turn.id, fact.id):
        assert reason(alice.write, "late", sources=[id]) == "MEMORY_NOT_FOUND"
        assert reason(admin.forget, id, all_owners=True) == "MEMORY_NOT_FOUND"


@pytest.mark.any_engine
def test_what_a_returning_actor_writes_is_not_taken_for_erased(admin, alice, cut_off):
    alice.write("old")
    alice.erase_actor("alice")
    again = admin.issue("alice")
    note = again.session("b").write("note", sources=[(new := again.write("new")).id])
    assert (list(again.get(note.id).sources), again.erase_session("b").surviving) == (
        [new.id],
        {"personal": 1},
    )


@pytest.mark.any_engine
def test_no_page_of_sessions_names_an_erased_one(alice, cut_off):
    for name in "abc":
        talk(alice, name, "hello")
    first = alice._call("ListSessions", ListSessionsRequest(limit=1))
    alice.erase_session("b")
    second = alice._call("ListSessions", ListSessionsRequest(limit=2, page_token=first.next_page_token))
    assert [one.session for one in (*first.sessions, *second.sessions)] == ["c", "a"]
    assert [one.session for one in alice.sessions()] == ["c", "a"]


@pytest.mark.any_engine
def test_merge_copies_no_tag_to_where_it_would_outlast_its_session(alice):
    alice.write("The heron wades", tags=["own"])
    alice.write("The heron wades", tags=["written"])
    alice.session("a").write_many([{"text": "The heron wades", "tags": ["zebrapox"], **COMPILED}])
    assert alice.maintain("merge", apply=True).affected == 2
    alice.erase_session("a")
    assert [list(memory.tags) for memory in alice.memories()] == [["own", "written"]]


@pytest.mark.any_engine
def test_an_erasure_is_reported_even_if_its_rows_must_wait(alice, monkeypatch):
    def busy(*_):
        raise Fault(Reason.STORE_UNAVAILABLE, "the database failed", "try again")
        yield

    alice.write("note")
    monkeypatch.setattr(follow_up, "steps_of", busy)
    assert alice.erase_actor("alice").forgotten == 1


@pytest.mark.any_engine
def test_a_damaged_key_does_not_keep_a_profile_from_being_erased(thinking, ann, model):
    for name in "ab":
        talk(ann, name, f"I like {name}")
        says(model, f"Ann likes heron {name}")
        compiled(ann)
    damage_key(thinking, "ann", "b")
    ann.erase_session("a")
    assert "heron a" not in repr(list(ann.memories()))


def test_a_damaged_key_stops_neither_the_conversion_nor_an_erasure(tmp_path, cut_off):
    with InProcess(shutil.copytree(RELEASE / "home", tmp_path / "home")) as server:
        summaries = server.admin.memories(all_owners=True, layers=["summary"])
        summary = next(one for one in summaries if one.sensitivity == "personal")
        whose = {"actor": summary.actor, "all_owners": True}
        damage_key(server, summary.actor, summary.session)
        server.admin.erase_session("another", **whose)
        assert server.admin.get(summary.id, all_owners=True).text == summary.text
        server.admin.erase_session(summary.session, **whose)
        assert reason(server.admin.get, summary.id, all_owners=True) == "MEMORY_NOT_FOUND"
        cut_off()
        eventually(lambda: not server.sql("SELECT 1 FROM unconverted UNION SELECT 1 FROM erasures"))


def test_an_erasure_converts_a_little_in_each_transaction(tmp_path, cut_off, monkeypatch):
    transactions, convert = [], conversion.convert
    monkeypatch.setattr(conversion, "AT_ONCE", 1)
    monkeypatch.setattr(conversion, "convert", lambda *args: transactions.append(args[0]) or convert(*args))
    with InProcess(shutil.copytree(RELEASE / "home", tmp_path / "home")) as server:
        summary = next(iter(server.admin.memories(all_owners=True, layers=["summary"])))
        server.admin.erase_session(summary.session, actor=summary.actor, all_owners=True)
        assert len(set(transactions)) == len(transactions) > 1


def test_no_index_counts_or_ranks_what_waits_to_be_deleted(admin, alice, cut_off):
    talk(alice, "a", *(f"heron {n}" for n in range(20)))
    alice.session("a").write_many([{"text": "heron", "sensitivity": "internal", **COMPILED}])
    alice.write("a heron stood in the pond all day")
    assert (alice.read().total, admin.read(all_owners=True).total) == (22, 22)
    alice.erase_session("a")
    assert (alice.read().total, admin.read(all_owners=True).total) == (1, 1)
    assert texts(alice, "heron", limit=1) == ["a heron stood in the pond all day"]
