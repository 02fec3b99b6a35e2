"""Rotation, backup and restore."""

import json
import secrets
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from sealmem.client import Injection
from sealmem.model.errors import Fault
from sealmem.storage.crypto.sealing import Unsealable, key_id

from support import InProcess, Process, backfill, conversation, eventually, reason, texts


def sealing_keys(server):
    tables = ("memories", "versions", "vectors")
    return {
        id for table in tables for (id,) in server.sql(f"SELECT DISTINCT substr(sealed, 2, 8) FROM {table}")
    }


def test_the_master_key_is_replaced_while_serving(server, alice):
    path, rival = server.home / "master.key", server.operator.create_tenant("rival")
    old, new = path.read_text(), secrets.token_hex(32)
    alice.write("heron")
    assert reason(server.operator.rotate_master_key) == "NO_NEW_KEY"
    path.write_text(f"{new}\n{old}")
    # Stopped before the rotation, it starts with both keys.
    server.restart()
    assert server.cli("keys", "rotate-master").stdout == "wrapped 4 keys again\n"
    late = server.operator.create_tenant("late")
    path.write_text(old)
    with pytest.raises(Fault, match="does not open"):
        server.restart()
    path.write_text(new)
    server.start()
    assert (texts(alice), texts(rival), texts(late)) == (["heron"], [], [])


def test_a_single_server_makes_its_own_new_master_key(server, engine):
    old = (server.home / "master.key").read_text().split()
    assert reason(server.operator.rotate_master_key, generate=True) == (
        "OK" if engine == "sqlite" else "NO_NEW_KEY"
    )
    keys = (server.home / "master.key").read_text().split()
    assert (keys[-1:], len(keys)) == (old, 2 if engine == "sqlite" else 1)
    assert server.restart(master_key=keys[0]).admin.whoami()


def test_new_data_keys_seal_everything_and_keys_still_match(server, alice, model):
    server.restart(embedder=model.url)
    chat = alice.session("a")
    for level in ("internal", "personal", "private"):
        for text in ("old", "red car"):
            id = chat.write(text, sensitivity=level, key="k").id
    chat.maintain("flush")
    before = sealing_keys(server)
    assert json.loads(server.cli("keys", "rotate-data", "--json").stdout) == {"resealed": 8}
    assert len(after := sealing_keys(server)) == 3
    assert not before & after
    server.restart()
    assert texts(chat, "automobile") == ["red car"] * 2
    assert [m.text for m in chat.history(id)] == ["red car", "old"]
    assert chat.write("red car", sensitivity="private", key="k", dedupe=True).id == id
    assert alice.erase_session("a").keys_destroyed == 2


def test_a_rotation_killed_halfway_is_finished_later(process):
    me = process.admin
    backfill(me, *(conversation(f"s{s}", *(f"turn {s} {n}" for n in range(30))) for s in range(300)))
    before, stored = sealing_keys(process), {m.id: m.text for m in me.memories()}
    next(progress := process.operator.rotate_data_keys())
    process.stop(signal.SIGKILL)
    progress.close()
    assert 0 < len(before & sealing_keys(process)) < len(before)
    process.start()
    assert {m.id: m.text for m in me.memories()} == stored
    with ThreadPoolExecutor(1) as pool:
        finishing = pool.submit(list, process.operator.rotate_data_keys())
        for id in list(stored)[::150]:
            stored[id] = me.update(id, "edited meanwhile").text
        finishing.result()
    assert not before & sealing_keys(process)
    assert process.sql("SELECT COUNT(*) FROM keys") == [(600,)]
    assert {m.id: m.text for m in me.memories()} == stored
    assert me.maintain("verify", all_owners=True).affected == 0


@pytest.fixture
def files(tmp_path):
    return {name: tmp_path / f"backup.{name}" for name in ("data", "keyring", "newest")}


@pytest.fixture
def spare(server, tmp_path, new_database):
    """A home with the master key and the tokens, and an empty database."""
    shutil.copytree(server.home, tmp_path / "spare", ignore=shutil.ignore_patterns("sealmem.db*", "address"))
    return Process(tmp_path / "spare", database=new_database())


def restore(target, data, keyring, *flags):
    return target.cli("restore", "--data", data, "--keyring", keyring, *flags, check=False)


def test_old_data_with_the_newest_keyring_brings_back_nothing_erased_or_revoked(
    server, admin, alice, bob, files, spare
):
    for name in ("gone", "kept"):
        alice.session(name).write(f"zebraquartz {name}", sensitivity="private")
        backfill(alice, conversation(name, f"zebraquartz {name} turn"))
    leaked = admin.issue("carol")
    server.cli("backup", "--data", files["data"], "--keyring", files["keyring"])
    assert not any(b"zebraquartz" in files[kind].read_bytes() for kind in ("data", "keyring"))
    assert files["data"].stat().st_mode & 0o777 == 0o600
    alice.erase_session("gone")
    admin.revoke(bob.token)
    leaked.rotate()
    list(server.operator.rotate_data_keys())
    late = server.operator.create_tenant("late")
    server.operator.backup(files["newest"])

    done = restore(spare, files["data"], files["newest"])

    assert done.stdout.split() == ["memories", "2", "erased", "since", "2", "damaged", "0"], done.stderr
    with spare:
        assert sorted(texts(spare.admin, all_owners=True)) == ["zebraquartz kept", "zebraquartz kept turn"]
        assert len(texts(spare.client(alice.token).session("kept"), "zebraquartz")) == 2
        assert reason(spare.client(alice.token).session, "gone") == "SESSION_ERASED"
        assert {reason(spare.client(c.token).whoami) for c in (bob, leaked)} == {"TOKEN_INVALID"}
        assert spare.client(late.token).write("x").created
        assert (spare.admin.verify_audit().broken_at, spare.operator.tenants()[0].memories) == (0, 2)


def test_a_backup_taken_under_load_is_of_one_moment(server, admin, files, spare):
    with ThreadPoolExecutor(1) as pool:
        taking = pool.submit(server.operator.backup, files["keyring"], files["data"])
        for n in range(10_000):
            admin.session(f"s{n}").write_many([{"text": "x", "sensitivity": "private"}] * 2)
            if taking.done():
                break
        taking.result()
    assert "erased since   0" in restore(spare, files["data"], files["keyring"]).stdout
    with spare:
        assert spare.admin.read(all_owners=True).total % 2 == 0
        assert spare.admin.verify_audit().broken_at == 0


def test_a_restore_verifies_first_and_never_overwrites_unasked(server, admin, files, tmp_path):
    data, keyring, older = files.values()
    server.operator.backup(older)
    admin.write("in the backup")
    server.operator.backup(keyring, data)
    assert reason(server.operator.backup, keyring, data) == "INVALID_FIELD"
    admin.write("later")
    assert "another sealmem" in restore(server, data, keyring, "--overwrite").stderr
    assert restore(server, data, keyring, "--check").returncode == 0
    server.stop()
    whole, flipped, cut = data.read_bytes(), tmp_path / "flipped", tmp_path / "cut"
    flipped.write_bytes(whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:])
    cut.write_bytes(whole[:-1])
    for pair, message in [
        ((flipped, keyring), "was changed"),
        ((cut, keyring), "not a whole data file"),
        ((keyring, data), "not a whole keyring file"),
        ((data, older), "older than the data"),
    ]:
        assert message in restore(server, *pair, "--overwrite").stderr
    assert "already holds a store" in restore(server, data, keyring).stderr
    assert len(texts(server.start().admin)) == 2
    server.stop()
    assert restore(server, data, keyring, "--overwrite").returncode == 0
    assert texts(server.start().admin) == ["in the backup"]


@pytest.mark.postgres
def test_one_command_moves_sqlite_to_postgres(tmp_path, new_database):
    with InProcess(tmp_path / "home") as server:
        chat, url = server.admin.issue("alice").session("a"), new_database()
        id = chat.write("one", sensitivity="private", key="k").id
        chat.write("a\0茶", sensitivity="private", key="k")
        before = chat.history(id)
        assert "another sealmem" in server.cli("move", "--to", url, check=False).stderr
        server.stop()
        server.cli("move", "--to", url)
        assert "already holds" in server.cli("move", "--to", url, check=False).stderr
        (server.home / "sealmem.db").unlink()
        server.database = url
        server.start()
        assert (chat.history(id), texts(chat, "茶")) == (before, ["a\0茶"])
        assert server.admin.verify_audit().broken_at == 0


def test_after_both_rotations_the_old_keys_open_nothing_new(server, alice):
    chat = alice.session("a")
    chat.set_injection(Injection(route=False))
    chat.write("before", sensitivity="private")
    leaked = server.services.store.keyring("default").root
    list(server.operator.rotate_data_keys())
    under = ("wrapped FROM keys", "sealed FROM tokens", "injection FROM sessions", "policy FROM tenants")
    assert not any(
        key_id(sealed) == leaked.id for rows in under for (sealed,) in server.sql(f"SELECT {rows}")
    )
    [(id, holder, created_at, wrapped), *_] = server.sql("SELECT id, holder, created_at, wrapped FROM keys")
    with pytest.raises(Unsealable):
        leaked.unwrap(wrapped, id, holder, created_at)
    for _ in range(2):
        assert (texts(chat), chat.injection().route, server.admin.verify_audit().broken_at) == (
            ["before"],
            False,
            0,
        )
        server.restart()


def test_restoring_in_place_keeps_the_databases_later_erasures(server, alice, files):
    alice.session("a").write("heron", sensitivity="private")
    server.operator.backup(files["keyring"], files["data"])
    alice.erase_session("a")
    server.stop()
    assert "would undo erasures" in restore(server, files["data"], files["keyring"], "--overwrite").stderr
    server.cli("restore", "--data", files["data"], "--overwrite")
    assert texts(server.start().admin, all_owners=True) == []


@pytest.mark.any_engine
def test_an_erasure_during_a_backup_is_purged_after_it(server, alice):
    alice.session("a").write("heron", sensitivity="private")
    [(wrapped,)] = server.sql("SELECT wrapped FROM keys")
    with server.services.store.db.snapshot():
        alice.erase_session("a")
    eventually(lambda: wrapped not in server.dump())
