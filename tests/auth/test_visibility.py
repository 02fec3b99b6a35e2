"""Who gets which memory, by every way out."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from sealmem.client import Error

from support import backfill, conversation, reason, texts

LEVELS = ("public", "internal", "personal", "private", "secret")


def failure(call, *args, **kwargs):
    with pytest.raises(Error) as caught:
        call(*args, **kwargs)
    return caught.value.code, caught.value.reason, str(caught.value)


def test_every_way_out_shows_the_same_set(server, alice, bob):
    chat = alice.session("main")
    ids = {level: chat.write(f"heron {level}", sensitivity=level).id for level in LEVELS}
    readers = [
        (chat, 4),
        (alice.session("main"), 4),
        (alice.session("other"), 3),
        (alice, 3),
        (bob.session("main"), 2),
        (server.admin, 2),
        (chat.derive(clearance="public"), 1),
        (server.operator.create_tenant("rival", admin="alice").session("main"), 0),
    ]
    for reader, count in readers:
        expected = {ids[level] for level in LEVELS[:count]}
        assert {id for id in ids.values() if reason(reader.get, id) == "OK"} == expected
        assert {id for id in ids.values() if reason(reader.history, id) == "OK"} == expected
        assert {m.id for m in reader.memories()} == expected
        assert {m.id for m in reader.read("heron").hits} == expected
        assert {v.id for v in reader.route("heron").verdicts} == expected
        assert {m.id for m in reader.resume(layers=["knowledge"]).memories} == expected


def test_a_secret_comes_only_with_include_secret(admin, alice):
    chat = alice.session("a")
    secret = chat.write("heron", sensitivity="secret", key="k")
    assert chat.get(secret.id, include_secret=True).text == "heron"
    assert chat.get_by_key("k", sensitivity="secret", include_secret=True).id == secret.id
    assert texts(chat, "heron", include_secret=True) == ["heron"]
    assert reason(chat.get_by_key, "k", sensitivity="secret") == "MEMORY_NOT_FOUND"
    assert chat.update(secret.id, tags=["x"]).text == ""
    assert texts(alice.session("b"), "heron", include_secret=True) == []
    assert texts(chat.derive(clearance="private"), "heron", include_secret=True) == []
    assert texts(admin, "heron", all_owners=True) == []


def test_an_admin_sees_others_only_when_asking_and_within_clearance(admin, alice):
    private = alice.session("a").write("heron private", sensitivity="private")
    alice.write("heron personal")
    assert texts(admin, "heron") == []
    assert reason(admin.forget, private.id) == "MEMORY_NOT_FOUND"
    assert len(texts(admin, "heron", all_owners=True)) == 2
    assert texts(admin.derive(clearance="personal"), "heron", all_owners=True) == ["heron personal"]
    edited = admin.update(private.id, "egret", all_owners=True)
    assert (edited.actor, edited.session, texts(alice.session("a"), "egret")) == ("alice", "a", ["egret"])


def test_a_hidden_id_answers_exactly_as_a_missing_one(alice, bob):
    hidden = alice.write("heron").id
    calls = [
        bob.get,
        bob.history,
        bob.forget,
        lambda id: bob.update(id, "x"),
        lambda id: bob.write("x", supersedes=id),
        lambda id: bob.write("x", sources=[id]),
    ]
    before = [failure(call, hidden) for call in calls]
    alice.forget(hidden)
    assert [failure(call, hidden) for call in calls] == before
    assert {why for _, why, _ in before} == {"MEMORY_NOT_FOUND"}


def test_session_and_page_ids_mean_nothing_to_another_actor(alice, bob):
    backfill(alice, conversation("talk", "heron one", "heron two", sensitivity="internal"))
    token = alice.read(limit=1).next_page_token
    assert reason(bob.read, limit=1, page_token=token) == "BAD_PAGE_TOKEN"
    assert texts(bob, sessions=["talk"]) == bob.resume(sessions=["talk"]).recent == bob.sessions() == []
    assert {m.session for m in bob.memories()} == {""}
    assert bob.erase_session("talk").forgotten == 0
    assert len(texts(alice, sessions=["talk"])) == 2


def test_naming_bob_in_an_update_gives_him_nothing(alice, bob):
    memory = alice.write("heron")
    updated = alice.update(memory.id, author="bob", role="bob", tags=["actor:bob"], key="bob", space="bob")
    assert updated.actor == "alice"
    assert texts(bob) == texts(bob, "bob heron") == []


def test_sharing_a_note_leaks_neither_its_sources_nor_its_past(alice, bob):
    chat = alice.session("a")
    turn = chat.write("my salary is low", layer="contextual", sensitivity="private")
    note = chat.write("I hate the pay", sensitivity="private", sources=[turn.id])
    chat.update(note.id, "Review the pay bands", sensitivity="internal")
    seen = [
        bob.get(note.id),
        *bob.history(note.id),
        *bob.read("pay").hits,
        *bob.route("pay").hits,
        *bob.memories(),
    ]
    assert [(m.text, m.sources, m.session) for m in seen] == [("Review the pay bands", [], "")] * 5
    assert [m.sources for m in chat.history(note.id)] == [[turn.id]] * 2


def test_hiding_takes_a_memory_out_of_every_other_index(alice, bob):
    memory = alice.session("a").write("heron", sensitivity="internal")
    assert texts(bob, "heron") == ["heron"]
    assert reason(alice.update, memory.id, sensitivity="private") == "SESSION_REQUIRED"
    alice.session("b").update(memory.id, sensitivity="private")
    assert texts(bob, "heron") == texts(bob) == texts(alice.session("a"), "heron") == []
    assert texts(alice.session("b"), "heron") == ["heron"]


def test_tenants_and_chats_do_not_cross_on_one_channel(server, alice):
    writers = [server.admin, server.operator.create_tenant("rival"), alice.session("a"), alice.session("b")]

    def write(n):
        writers[n % 4].write(f"from {n % 4} number {n}", sensitivity="private" if n % 4 > 1 else "personal")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(400)))
    for number, writer in enumerate(writers):
        assert {m.text for m in writer.memories()} == {
            f"from {number} number {n}" for n in range(number, 400, 4)
        }
