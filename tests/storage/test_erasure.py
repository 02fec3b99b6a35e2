"""An erasure leaves nothing that the master key opens, and costs what the session held."""

import secrets
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from thief import Thief, from_backup, live_bytes, logged_bytes

from sealmem.model.memory import Compiled, Line, Memory, Owner
from sealmem.storage.crypto import nesting
from sealmem.storage.erasure import sections
from sealmem.storage.memories import removal

from replies import compiled, profile, says, talk
from support import InProcess, backfill, conversation, eventually, reason, texts

RELEASE = Path(__file__).parents[1] / "compatibility/0.1.0"
EVERY_KIND = {
    *(
        ("memories", name)
        for name in ("contextual", "summary", "fact", "proposal", "mood", "profile", "knowledge")
    ),
    *(("undo", name) for name in ("summary", "fact", "proposal", "profile")),
    ("versions", "fact"),
    ("previews", ""),
}


def master_key(server):
    return (server.home / "master.key").read_text().split()[0]


def live_a_session(ann, model, word):
    """The session has the word's name, and all that comes of it has the word."""
    talk(ann, word, f"I have {word}")
    backfill(ann, conversation(word, {"text": f"worried by {word}", "layer": "mood", "key": word}))
    ann.session(word).write(f"a private note on {word}", sensitivity="private")
    facts = (f"Ann has {word}", f"The {word} doctor is Quill", f"Pills help with {word}")
    says(model, *facts, summary=f"About {word}.", lesson=f"Ask about {word}")
    compiled(ann)
    ids = {m.text: m.id for m in ann.memories(layers=["fact"])}
    ann.update(ids[facts[1]], f"The {word} doctor is Reed", sensitivity="internal")
    ann.session("elsewhere").update(ids[facts[2]], sensitivity="private")
    talk(ann, word, f"More on {word}")
    says(model, summary=f"More about {word}.")
    ann.maintain("compile")
    compiled(ann)


def test_the_master_key_opens_nothing_of_an_erased_session(thinking, ann, model, tmp_path):
    thinking.restart(embedder=model.url, send_private=True)
    thief, master = Thief(), master_key(thinking)
    old_data, old_keyring, keyring = (tmp_path / name for name in ("old.data", "old.keyring", "keyring"))
    for word in ("zebrapox", "heronflu"):
        live_a_session(ann, model, word)
    ann.maintain("flush")
    thinking.sql("ANALYZE")
    thinking.operator.backup(old_keyring, old_data)
    thief.watch(thinking.sql)
    thief.take_rows(from_backup(old_data))
    before = list(thief.opened(master, live_bytes(thinking)))
    current = {id for table, _, id, plain in before if table == "memories" and b"zebrapox" in plain}
    guesses = [m.text for m in ann.memories() if "zebrapox" in m.text]
    assert thief.reads(b"zebrapox", master, live_bytes(thinking)) == EVERY_KIND
    assert current <= {id for table, _, id, _ in before if table == "vectors"}

    ann.erase_session("zebrapox")

    thinking.operator.backup(keyring)
    backups = old_data.read_bytes() + keyring.read_bytes()
    eventually(lambda: not thief.reads(b"zebrapox", master, live_bytes(thinking) + backups), 10)
    loot = live_bytes(thinking) + backups
    assert not current & {id for table, _, id, _ in thief.opened(master, loot) if table == "vectors"}
    thief.watch(thinking.sql)
    assert not thief.reads(b"zebrapox", master, loot)
    assert not any(thief.confirms("ann", text, master, loot) for text in guesses)
    # The same attack on a session that was not erased.
    assert thief.reads(b"heronflu", master, loot) == EVERY_KIND
    assert thief.confirms("ann", "Ann has heronflu", master, loot)

    # An older keyring, or PostgreSQL's log, has the key until the keys above it are retired.
    assert thief.reads(b"zebrapox", master, loot + old_keyring.read_bytes()) == EVERY_KIND
    (thinking.home / "master.key").write_text(f"{(new := secrets.token_hex(32))}\n{master}")
    assert "destroy every copy" in thinking.cli("keys", "retire").stderr
    thinking.operator.backup(keyring, overwrite=True)
    thief.watch(thinking.sql)
    loot += old_keyring.read_bytes() + keyring.read_bytes() + live_bytes(thinking) + logged_bytes(thinking)
    assert (thief.reads(b"zebrapox", new, loot), thief.reads(b"heronflu", new, loot)) == (set(), EVERY_KIND)

    (thinking.home / "master.key").write_text(new)
    thinking.stop()
    thinking.cli("restore", "--data", old_data, "--keyring", keyring, "--overwrite")
    thinking.start()
    assert "zebrapox" not in repr(list(thinking.admin.memories(all_owners=True)))
    assert ("- Ann has heronflu" in profile(ann)["key-facts"], profile(ann)["today"]) == (
        True,
        ["- More about heronflu."],
    )
    assert thinking.admin.maintain("verify", all_owners=True).affected == 0


@pytest.mark.any_engine
def test_a_retired_master_key_opens_no_new_tenant_key(server, alice):
    thief, old = Thief(), master_key(server)
    assert reason(server.operator.retire_keys) == "NO_NEW_KEY"
    assert server.operator.retire_keys(generate=True) == 3
    alice.write("heron")
    thief.watch(server.sql)
    assert not thief.reads(b"heron", old, server.dump())
    assert thief.reads(b"heron", master_key(server), server.dump())


@pytest.mark.any_engine
def test_rotation_replaces_the_inner_keys_too(thinking, ann, model):
    live_a_session(ann, model, "heronflu")
    old, contents = {id for (id,) in thinking.sql("SELECT id FROM keys")}, list(ann.memories())
    list(thinking.operator.rotate_data_keys())
    (thief := Thief()).watch(thinking.sql)
    thief.data_keys = {key for key in thief.data_keys if key[0] not in old}
    assert thief.reads(b"heronflu", master_key(thinking), thinking.dump()) == EVERY_KIND
    assert list(ann.memories()) == contents


@pytest.mark.any_engine
def test_a_compiled_memory_is_found_by_its_text_and_key(alice):
    chat = alice.session("a")
    [fact] = chat.write_many([{"text": "heron", "key": "k", "carried": {"compiled": True}}])
    assert chat.write("heron", dedupe=True).id == alice.get_by_key("k").id == fact.id


def test_rows_that_wait_to_be_deleted_are_gone_and_no_damage(server, admin, alice, cut_off):
    talk(alice, "a", *(f"The heron number {n} is in the pond" for n in range(450)))
    talk(alice, "b", "The egret is in the marsh today")
    compiled(alice)
    alice.session("a").write("a note")
    dead = [m.id for m in alice.memories() if m.session == "a" and m.text != "a note"]

    erased = alice.erase_session("a")

    [entry] = admin.audit(action="erase")
    assert (erased.forgotten, erased.surviving) == (451, {"personal": 1})
    assert (entry.count, sorted(entry.ids)) == (451, sorted(dead))
    assert len(server.sql("SELECT id FROM memories WHERE session = 'a'")) == 452
    assert (texts(alice, "heron"), {reason(alice.get, id) for id in dead[::50]}) == ([], {"MEMORY_NOT_FOUND"})
    assert admin.maintain("verify", all_owners=True).affected == server.services.store.faults.total() == 0
    assert alice.erase_session("a").forgotten == 0
    cut_off()
    server.restart()
    eventually(lambda: not server.sql("SELECT 1 FROM erasures"))
    for table in ("memories", "undo"):
        assert not {id for (id,) in server.sql(f"SELECT id FROM {table}")} & {*dead}
    assert (server.operator.tenants()[0].memories, alice.read().total) == (4, 4)
    assert (list(admin.audit(action="forget")), "egret" in repr(profile(alice))) == ([], True)


@pytest.mark.any_engine
def test_an_actor_who_comes_back_meanwhile_loses_nothing_new(server, admin, alice, cut_off):
    shared = {"sensitivity": "internal", "carried": {"compiled": True}}
    alice.write_many([{"text": "old"}, {"text": "old and compiled", **shared}])
    assert alice.erase_actor("alice").forgotten == 2
    again = admin.issue("alice")
    again.write_many([{"text": "new"}, {"text": "new and compiled", **shared}])
    cut_off()
    eventually(lambda: not server.sql("SELECT 1 FROM erasures"))
    assert (sorted(texts(again)), server.operator.tenants()[0].memories) == (["new", "new and compiled"], 2)
    assert again.erase_actor("alice").forgotten == 2


@pytest.mark.postgres
def test_another_replica_stops_using_a_destroyed_key_at_once(server, alice, tmp_path, cut_off):
    talk(alice, "a", "heron")
    with InProcess(shutil.copytree(server.home, tmp_path / "other"), server.database) as other:
        assert texts(other.client(alice.token), "heron") == ["heron"]
        alice.erase_session("a")
        assert texts(other.client(alice.token), "heron") == []


@pytest.mark.any_engine
def test_an_erasure_opens_nothing_of_other_sessions_and_deletes_a_little_at_a_time(alice, monkeypatch):
    alice.write_many([{"text": f"note {n}"} for n in range(300)])
    talk(alice, "a", *(f"turn {n}" for n in range(500)))
    opened, removed, unseal, remove = [], [], nesting.unseal, removal.remove
    monkeypatch.setattr(nesting, "unseal", lambda *args: opened.append(args) or unseal(*args))
    monkeypatch.setattr(removal, "remove", lambda c, ids: removed.append(len(ids)) or remove(c, ids))
    alice.erase_session("empty")
    assert opened == []
    alice.erase_session("a")
    assert (len(opened), removed) == (500, [50] * 10)


@given(st.lists(st.tuples(st.sampled_from(["- a", "- b", ""]), st.sampled_from(["", "s", "t"]))), st.data())
def test_a_section_is_joined_as_it_was_split(lines, data):
    pieces = st.sampled_from(["- a", "- b", "own", "\n", "\r", "\u2028"])
    text = "".join(data.draw(st.lists(pieces, min_size=1)))
    origin = Compiled(lines=(Line("- c", "m", "s"), *(Line(line, "m", session) for line, session in lines)))
    section = Memory(id="m", text=text, actor="ann", occurred_at=0, created_at=0, compiled=origin)
    frame, parts = sections.split(section)
    assert sections.join(frame, parts.values()) == section
    del parts[Owner("ann", "s")]
    assert b"- c" not in frame + b"".join(parts.values())


def released(tmp_path, database=""):
    return InProcess(shutil.copytree(RELEASE / "home", tmp_path / "home"), database)


def compiled_by_the_release(server):
    [summary, *_] = (
        m for m in server.admin.memories(all_owners=True, layers=["summary"]) if m.sensitivity == "personal"
    )
    return summary, summary.text.splitlines()[0].encode()


@pytest.mark.parametrize("converted", [False, True])
def test_what_the_first_release_compiled_goes_with_its_session(tmp_path, cut_off, converted):
    with released(tmp_path) as server:
        summary, words = compiled_by_the_release(server)
        thief, master = Thief(), master_key(server)
        if converted:
            cut_off()
            eventually(lambda: not server.sql("SELECT 1 FROM unconverted"))
            assert server.admin.get(summary.id, all_owners=True).text == summary.text
        thief.watch(server.sql)
        assert ("memories", "summary") in thief.reads(words, master, server.dump())
        server.admin.erase_session(summary.session, actor=summary.actor, all_owners=True)
        assert words.decode() not in repr(list(server.admin.memories(all_owners=True)))
        # Rows from before the conversion, as in an old backup, still open.
        assert bool(thief.reads(words, master, server.dump())) == (not converted)
        server.operator.backup(keyring := tmp_path / "keyring")
        server.stop()
        server.cli("restore", "--data", RELEASE / "backup.data", "--keyring", keyring, "--overwrite")
        assert words.decode() not in repr(list(server.start().admin.memories(all_owners=True)))
        assert server.admin.maintain("verify", all_owners=True).affected == 0
        assert not server.sql("SELECT 1 FROM undo WHERE id = ?", summary.id)
