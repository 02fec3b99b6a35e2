from sealmem.client import transfer

from support import backfill, conversation, reason, texts


def test_a_forgotten_memory_is_gone_everywhere(server, alice):
    id = alice.write("heron one").id
    alice.update(id, "heron two")
    assert texts(alice, "heron") == ["heron two"]
    alice.forget(id)
    for _ in range(2):
        assert texts(alice, "heron") == texts(alice) == alice.route("heron").verdicts == []
        assert reason(alice.history, id) == "MEMORY_NOT_FOUND"
        assert transfer.export.memories(alice) == []
        server.restart()
    assert server.sql("SELECT id FROM memories UNION SELECT id FROM versions") == []


def test_protected_memories_need_override_and_a_batch_is_whole(alice):
    ids = [
        alice.write("x", **fields).id
        for fields in ({"importance": 0.69}, {"importance": 0.7}, {"layer": "persona"})
    ]
    assert reason(alice.forget, *ids[:2]) == reason(alice.forget, ids[2]) == "PROTECTED"
    assert len(texts(alice)) == 3
    assert alice.forget(*ids, ids[0], override=True).forgotten == 3


def test_erasing_a_session_destroys_its_key_and_all_it_sealed(server, alice, bob):
    chat = alice.session("a")
    backfill(alice, conversation("a", *(f"heron {n}" for n in range(1048))), conversation("b", "heron kept"))
    chat.write("heron turn", layer="contextual", sensitivity="internal")
    chat.write("heron secret", sensitivity="secret", importance=1)
    shared = chat.write("once private", sensitivity="private")
    chat.update(shared.id, "now shared", sensitivity="internal")
    chat.write("a note")
    assert texts(bob, "heron") == ["heron turn"]
    keys = set(server.sql("SELECT wrapped FROM keys"))

    erased = alice.erase_session("a")

    assert (erased.forgotten, erased.keys_destroyed, erased.tokens_revoked) == (1050, 1, 1)
    assert erased.surviving == {"internal": 1, "personal": 1}
    gone = keys - set(server.sql("SELECT wrapped FROM keys"))
    assert len(gone) == 1
    [(destroyed,)] = gone
    assert destroyed not in server.dump()
    assert (texts(alice, "heron"), texts(bob, "heron")) == (["heron kept"], [])
    assert [m.text for m in server.admin.history(shared.id, all_owners=True)] == ["now shared"]
    assert reason(chat.whoami) == "TOKEN_INVALID"
    assert server.admin.maintain("verify", all_owners=True).affected == 0


def test_a_late_capture_does_not_bring_a_session_back(server, alice):
    late = conversation("a", "heron")
    previews = list(alice.backfill([late]))
    alice.erase_session("a")
    server.restart()
    [receipt] = alice.backfill([late], previews)
    assert (receipt.erased, receipt.applied, receipt.added, texts(alice)) == (True, False, 0, [])
    assert reason(alice.session, "a") == "SESSION_ERASED"


def test_erasing_an_actor_leaves_everyone_else(server, admin, alice, bob):
    for person in (alice, bob):
        person.session("main").write("heron", sensitivity="private")
        person.write("heron")
    alice.write("team note", sensitivity="internal")
    assert reason(bob.erase_actor, "alice") == reason(admin.erase_actor, "alice") == "NOT_OWNER"
    assert (
        reason(admin.forget)
        == reason(admin.erase_actor, "")
        == reason(admin.erase_session, "")
        == "INVALID_FIELD"
    )

    erased = admin.erase_actor("alice", all_owners=True)

    assert (erased.forgotten, erased.keys_destroyed, erased.tokens_revoked) == (2, 2, 2)
    assert erased.surviving == {"internal": 1}
    assert len(texts(bob.session("main"))) == 3
    assert reason(alice.whoami) == "TOKEN_INVALID"
    again = admin.issue("alice")
    again.write("a fresh start")
    assert texts(again) == ["a fresh start", "team note"]


def test_a_narrow_token_erases_nothing(alice):
    for terms, why in [
        ({"clearance": "private"}, "CLEARANCE_TOO_LOW"),
        ({"layers_allow": ["fact"]}, "LAYER_DENIED"),
        ({"spaces_allow": ["x"]}, "SPACE_DENIED"),
        ({"sessions_read": ["b"]}, "SESSION_DENIED"),
    ]:
        narrow = alice.derive(**terms)
        assert reason(narrow.erase_session, "a") == reason(narrow.erase_actor, "alice") == why
    bound = alice.session("b")
    assert reason(bound.erase_session, "a") == reason(bound.erase_actor, "alice") == "SESSION_DENIED"
    assert bound.erase_session("b").tokens_revoked == 1
