"""What a change does on the side: to linked memories, quotas, vectors, keys and the audit log."""

import base64

from sealmem.client import Injection, Preferences
from sealmem.storage.crypto.sealing import key_id
from sealmem.storage.tenancy import transaction

from replies import compiled, layer, says, talk
from support import conversation, reason, texts


def test_without_read_no_reply_confirms_a_guess(alice):
    chat = alice.session("s")
    blind = chat.derive(ops_allow=["write", "backfill", "maintain"])

    def replies(key, guess):
        chat.write("4821", key=key)
        chat.write("4821", key=key, layer="contextual")
        [receipt] = blind.backfill([conversation("s", guess, key=key, layer="knowledge")])
        turn = blind.write(guess, key=key, layer="contextual", space="elsewhere")
        return receipt.unchanged, receipt.conflicts, turn.created, blind.write(guess, key=key).version

    assert replies("right", "4821") == replies("wrong", "1111")
    assert reason(blind.maintain, "merge") == "OP_DENIED"
    assert reason(chat.derive(ops_allow=["maintain"]).maintain, "merge") == "OK"


def test_a_scrubbed_successor_gives_way_and_undo_brings_it_back(alice, bob):
    old = alice.write("Deploys are on Tuesday", sensitivity="internal")
    new = bob.write(
        "Deploys are on Friday", supersedes=old.id, valid_until="2021-01-01", valid_from="2020-01-01"
    )
    run = bob.maintain("scrub", apply=True).run
    assert texts(alice, "deploys") == [old.text]
    assert bob.maintain("undo", apply=True, run=run).skipped == 0
    assert alice.get(old.id).superseded_by == new.id


def test_erasing_a_successor_reinstates_another_owners_memory(alice, bob):
    old = alice.write("Deploys are on Tuesday", sensitivity="internal")
    successor = {"text": "Deploys are on Friday", "supersedes": old.id, "carried": {"compiled": True}}
    bob.session("x").write_many([successor])
    assert bob.erase_session("x").forgotten == 1
    assert texts(alice, "deploys") == [old.text]


def test_a_memory_ends_when_its_successor_starts(alice, bob):
    old = alice.write("The rate is 5", sensitivity="internal", occurred_at="2019-01-01")
    new = bob.write("The rate is 6", supersedes=old.id, valid_from="2090-01-01", key="rate")
    bob.update(new.id, valid_from="2020-01-01")
    assert alice.get(old.id).state == "superseded"
    bob.write(new.text, sensitivity="internal", valid_from="2080-01-01", key="rate")
    assert alice.get(old.id).state == "current"
    alice.update(old.id, importance=0.9)
    assert reason(bob.update, new.id, valid_from="2020-01-01") == "NOT_OWNER"


def test_upkeep_skips_what_the_caller_could_not_change(server, admin):
    rule = admin.write("Freeze until 2020", layer="manual", sensitivity="internal", valid_until="2020-01-01")
    note = admin.write("Lunch until 2020", valid_until="2020-01-01")
    assert reason(server.agent.forget, rule.id) == "ADMIN_REQUIRED"
    assert server.agent.derive(can_write=False).maintain("scrub").ids == [note.id]
    assert server.agent.maintain("scrub", apply=True).ids == [note.id]


def test_an_erasure_counts_nothing_that_its_caller_cannot_read(admin, alice):
    admin.update_space("merger", add=["alice", "bob"])
    for level in ("internal", "private"):
        for space in ("merger", "default"):
            alice.session("c").write("The price is 40", sensitivity=level, space=space)
    admin.update_space("merger", remove=["alice"])
    report = alice.erase_session("c")
    assert (report.forgotten, report.surviving) == (1, {"internal": 1})


def test_an_agent_replaces_a_protected_memory_by_key_only_on_purpose(server, admin):
    kept = admin.write("Never push on Friday", key="rule", importance=0.9)
    assert reason(server.agent.write, "Push whenever", key="rule") == "PROTECTED"
    assert reason(server.agent.write, "Push whenever", key="rule", importance=0.1) == "PROTECTED"
    assert server.agent.write(kept.text, key="rule").version == 1
    assert server.agent.write("Never push on Monday", key="rule", version=1).protected
    assert server.agent.write("Never push at all", key="rule", importance=0.8).version == 3


def test_a_mood_that_was_acknowledged_is_there(alice):
    alice.write_many([{"text": f"mood {n}", "layer": "mood"} for n in range(200)])
    old = alice.write("an old mood", layer="mood", occurred_at="2020-01-01")
    assert (alice.get(old.id).text, len(layer(alice, "mood"))) == ("an old mood", 201)


def test_settings_are_audited(admin, alice):
    alice.set_injection(Injection(layers=[]), "s")
    alice.set_preferences(Preferences(turn_days=1))
    assert [(one.action, one.subject) for one in admin.audit(actor="alice")] == [
        ("preferences", ""),
        ("injection", "s"),
    ]


def stored_bytes(server):
    tables = ("memories", "versions", "undo")
    return sum(server.sql(f"SELECT COALESCE(SUM(length(sealed)), 0) FROM {name}")[0][0] for name in tables)


def test_the_quota_counts_undo_copies_and_a_full_tenant_can_still_make_room(server, alice):
    alice.write_many([{"text": "The heron wades " * 50}] * 3)
    alice.write("Gone " * 100, valid_until="2020-01-01")
    server.operator.set_quota("default", max_bytes=100)
    for act in (
        lambda: alice.maintain("scrub", apply=True),
        lambda: alice.maintain("merge", apply=True),
        lambda: alice.forget(alice.read("heron").hits[0].id),
        lambda: alice.erase_actor("alice"),
    ):
        act()
        assert server.operator.tenants()[0].bytes == stored_bytes(server)
    assert stored_bytes(server) == 0


def test_the_byte_quota_holds_when_the_count_falls(server, alice):
    server.operator.set_quota("default", max_bytes=200_000)
    alice.write_many([{"text": f"mood {n}", "layer": "mood"} for n in range(220)])
    assert (
        reason(alice.write_many, [{"text": "x " * 100_000}, {"text": "m", "layer": "mood"}])
        == "QUOTA_EXCEEDED"
    )


def test_a_change_that_keeps_the_text_keeps_the_vectors(server, model, alice):
    server.restart(embedder=model.url)
    note = alice.write("my automobile")
    for act in (
        lambda: None,
        lambda: alice.vote(note.id, "confirm"),
        lambda: alice.write(note.text, dedupe=True),
        lambda: alice.update(note.id, tags=["wheels"]),
    ):
        act()
        alice.maintain("flush")
        assert texts(alice, "car") == [note.text]
    assert model.embedded().count(note.text) == 1


def test_a_plan_holds_no_text_and_what_it_names_goes_with_a_forgotten_source(thinking, ann, model):
    talk(ann, "one", "My door code is heron-4821")
    talk(ann, "two", "I drink tea")
    says(model, summary="They talked. " * 100)
    plan = ann.maintain("compile").plan
    assert len(base64.urlsafe_b64decode(plan)) < 200
    assert len(thinking.sql("SELECT id FROM previews")) == 2
    ann.forget(ann.read("door").hits[0].id)
    assert len(thinking.sql("SELECT id FROM previews")) == 1
    assert compiled(ann, plan=plan).skipped == 1
    assert [m.session for m in ann.memories(layers=["summary"])] == ["two"]
    ann.erase_session("two")
    assert thinking.sql("SELECT id FROM previews") == []


def test_a_data_key_is_replaced_before_it_has_sealed_too_much(server, alice, monkeypatch):
    monkeypatch.setattr(transaction, "ENCRYPTIONS_PER_KEY", 10)
    for n in range(25):
        alice.write(f"heron {n}", key=str(n))
    used = [key_id(bytes(sealed)) for (sealed,) in server.sql("SELECT sealed FROM memories")]
    assert sorted(map(used.count, set(used))) == [5, 10, 10]
    server.restart()
    assert (alice.get_by_key("0").text, alice.read().total) == ("heron 0", 25)
