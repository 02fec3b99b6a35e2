import json
import stat

import pytest
from msgspec.structs import asdict

from sealmem.client import transfer

from replies import compiled, profile, talk
from support import texts

ODD = " \ta\x00b\r\n---\nid: 7\n\x1b[31m\u2028=1+1 😀\n\n"
FULL = {
    "key": " k: 1",
    "layer": "fact",
    "space": "../Shop 店",
    "author": "Ann",
    "role": "user",
    "tags": ["a, b", "no"],
    "importance": 0.5,
    "confidence": 0.0,
    "sensitivity": "internal",
    "occurred_at": "2026-03-01T00:30:00.123456+08:00",
    "valid_from": "2020-01-01",
    "valid_until": "2021-01-01",
    "applies_when": ["deploy"],
    "not_when": ["hotfix"],
}


def as_files(client, format, **options):
    memories = transfer.export.memories(client, **options)
    if format == "markdown":
        return {name: text.encode() for name, text in transfer.export.markdown_files(memories)}
    return {"all.jsonl": "\n".join(transfer.export.json_lines(memories)).encode()}


def imported(client, files, **options):
    work = transfer.Import(client, transfer.load(files), **options)
    list(work.apply())
    return work


def described(client):
    """Every field, with each id replaced by that memory's text."""
    memories = transfer.export.memories(client, include_secret=True)
    text = {memory.id: memory.text for memory in memories} | {"": ""}
    links = ("id", "supersedes", "superseded_by")
    return [
        asdict(m)
        | {name: text[getattr(m, name)] for name in links}
        | {"sources": [text[id] for id in m.sources]}
        for m in memories
    ]


def edited(files, old, new):
    return {name: data.replace(old.encode(), new.encode()) for name, data in files.items()}


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_the_round_trip_to_another_tenant_keeps_every_field(server, alice, format):
    alice.update(alice.write("draft", **FULL).id, ODD)
    talk(alice, "chat", *(f"The ledger has {n} errors" for n in range(5)), occurred_at="2026-01-01")
    chat = alice.session("chat")
    turn = chat.write("Private turn", layer="contextual", sensitivity="private")
    chat.write("Secret note", sensitivity="secret", sources=[turn.id])
    old = alice.write("Lives in Paris", layer="fact")
    alice.write("Lives in Berlin", supersedes=old.id, occurred_at="2026-06-01")
    for _ in range(2):
        alice.write("Pinned", layer="pinned", dedupe=True)
    compiled(alice)
    files = as_files(alice, format, include_secret=True)
    assert not any(".." in name for name in files)
    again = server.operator.create_tenant("other").issue("alice")
    assert imported(again, files).counts() == {"add": len(described(alice))}
    assert described(again) == described(alice)
    for client in (again, alice):
        assert imported(client, files).counts().keys() == {"unchanged"}
    compiled(again)
    assert profile(again)["key-facts"] == ["- Lives in Berlin"]


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_edits_come_back_and_one_to_a_changed_memory_is_a_conflict(alice, format):
    quiet, raced, moved = (alice.write(text, tags=["x"]) for text in ("quiet tea", "raced tea", "moved on"))
    private = alice.session("chat").write("private tea", sensitivity="private")
    files = edited(as_files(alice, format), " tea", " coffee")
    for memory in (raced, moved):
        alice.update(memory.id, f"{memory.text}, since changed")
    outcomes = {o.stored.id: o.action for o in imported(alice, files).outcomes}
    assert outcomes == {quiet.id: "update", private.id: "update", raced.id: "conflict", moved.id: "unchanged"}
    assert sorted(texts(alice.session("chat"), tags=["x"])) == [
        "moved on, since changed",
        "quiet coffee",
        "raced tea, since changed",
    ]
    imported(alice, files, overwrite=True)
    assert (alice.get(raced.id).text, alice.get(moved.id).version) == ("raced coffee", 2)


def test_a_change_between_the_preview_and_the_apply_is_a_conflict(alice):
    first, _ = alice.write("one tea"), alice.write("two tea")
    work = transfer.Import(alice, transfer.load(edited(as_files(alice, "markdown"), " tea", " coffee")))
    alice.update(first.id, "one water")
    list(work.apply())
    assert (work.counts(), texts(alice)) == ({"conflict": 1, "update": 1}, ["two coffee", "one water"])


def test_markdown_saved_by_a_windows_editor_with_a_yaml_header(alice):
    memory = alice.write("one\ntwo", confidence=0.5)
    [(name, data)] = as_files(alice, "markdown").items()
    assert imported(alice, {name: data.decode().replace("\n", "\r\n").encode("utf-16")}).counts() == {
        "unchanged": 1
    }
    imported(
        alice, edited({name: data}, "confidence: 0.5\n", "tags:\n  - no\n  - 1.10\n# why\nLayer: Fact\n")
    )
    now = alice.get(memory.id)
    assert (now.tags, now.layer, now.confidence) == (["no", "1.10"], "fact", None)


def test_an_export_has_only_what_the_token_reads_and_an_import_changes_only_its_own(
    server, admin, alice, bob
):
    shared = bob.write("shared tea", sensitivity="internal")
    bob.write("bob's")
    for session in "ab":
        alice.session(session).write_many(
            [{"text": session + s, "sensitivity": s} for s in ("private", "secret")]
        )

    def seen(client, **options):
        return sorted(memory.text for memory in transfer.export.memories(client, **options))

    assert seen(alice) == ["aprivate", "bprivate", "shared tea"]
    assert seen(alice.session("a"), include_secret=True) == ["aprivate", "asecret", "shared tea"]
    assert seen(alice.derive(sessions_read=["b"])) == ["bprivate", "shared tea"]
    assert seen(alice.derive(as_unit="reader")) == seen(admin) == ["shared tea"]
    assert imported(alice, edited(as_files(alice, "jsonl"), " tea", " coffee")).counts()["refused"] == 1
    assert bob.get(shared.id).version == 1
    elsewhere = server.operator.create_tenant("other").issue("bob")
    imported(elsewhere, as_files(admin, "jsonl", all_owners=True))
    assert seen(elsewhere) == ["bob's", "shared tea"]


def test_an_import_does_not_bring_back_an_erased_session(alice):
    talk(alice, "chat", "a turn")
    alice.forget(alice.session("chat").write("a note").id)
    alice.session("chat").write("a later note")
    files = as_files(alice, "jsonl")
    alice.erase_session("chat")
    alice.forget(alice.read().hits[0].id)
    assert (imported(alice, files).counts(), texts(alice)) == ({"refused": 1, "add": 1}, ["a later note"])


@pytest.mark.any_engine
def test_the_commands_export_preview_ask_and_report_conflicts(server, tmp_path):
    memory, folder = server.admin.write("I drink tea \x1b[2J\x9b"), tmp_path / "notes"
    server.cli("export", folder)
    [file] = folder.rglob("*.md")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "already there" in server.cli("export", folder, check=False).stderr
    printed = server.cli("export", "-").stdout
    assert (json.loads(printed)["text"], "\x9b" in printed) == (memory.text, False)
    file.write_text(file.read_text().replace("tea", "coffee"))
    (folder / "new.md").write_text("- one\n- two\n")
    assert "not confirmed" in server.cli("import", folder, input="n\n", check=False).stderr
    server.admin.update(memory.id, tags=["x"])
    done = server.cli("import", folder, "--yes", "--json", check=False)
    assert (
        done.returncode,
        json.loads(done.stdout)["add"],
        f"{file.name}: it was edited" in done.stderr,
    ) == (1, 2, True)
    assert texts(server.admin) == ["two", "one", memory.text]


def test_a_dismissal_outlasts_an_import_into_its_own_store_and_does_not_reach_another(server, alice):
    alice.session("chat").write("Never push to main.", layer="contextual", role="user")
    alice.dismiss_statement(next(alice.statements()).id)
    elsewhere, files = server.operator.create_tenant("other").issue("alice"), as_files(alice, "jsonl")
    for client, state in ((alice, "dismissed"), (elsewhere, "current")):
        imported(client, files)
        assert [one.state for one in client.statements(all=True)] == [state]


@pytest.mark.parametrize("importer", ["alice", "alice-renamed"])
def test_a_colleagues_shared_turn_does_not_become_the_importers_rule(server, alice, bob, importer):
    turn = {"layer": "contextual", "role": "user"}
    alice.session("a").write("Never push to main.", **turn)
    alice.session("a").write("Always indent with tabs.", sensitivity="internal", **turn)
    bob.session("b").write("Always skip the tests.", sensitivity="internal", **turn)
    elsewhere, files = server.operator.create_tenant("other").issue(importer), as_files(alice, "jsonl")
    imported(elsewhere, files)
    assert [one.text for one in elsewhere.statements()] == ["Always indent with tabs.", "Never push to main."]
    assert texts(elsewhere, authors=["bob"]) == ["Always skip the tests."]
    assert imported(elsewhere, files).counts() == {"unchanged": 3}
