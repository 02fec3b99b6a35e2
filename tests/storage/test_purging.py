"""What an engine keeps of deleted rows goes soon, and at little cost to others."""

import signal
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import psycopg
import pytest
from thief import live_bytes

from sealmem.storage.engine import purge_budget

import postgres
from replies import compiled, talk
from support import InProcess, eventually, need

SEALED = "SELECT sealed FROM memories UNION SELECT sealed FROM versions UNION SELECT sealed FROM undo"


def stored(server, sql="SELECT wrapped FROM keys"):
    return {value for (value,) in server.sql(sql)}


def left(server, values):
    loot = live_bytes(server)
    return [value for value in values if value in loot or value.hex().encode() in loot]


@pytest.mark.any_engine
def test_sqlite_keeps_nothing_of_what_is_removed(server, alice):
    first = alice.write("one").id
    alice.update(first, "two")
    alice.write_many([{"text": f"mood {n}", "layer": "mood"} for n in range(200)])
    talk(alice, "a", "The heron is in the pond")
    run = compiled(alice).run
    for remove in (
        lambda: alice.forget(first),
        lambda: alice.write("one mood too many", layer="mood"),
        lambda: alice.maintain("undo", apply=True, run=run),
        lambda: alice.erase_session("a"),
    ):
        before = stored(server, SEALED)
        remove()
        gone = before - stored(server, SEALED)
        assert gone
        eventually(lambda gone=gone: not left(server, gone), 5)


def test_a_purge_that_was_cut_off_is_done_after_the_restart(process):
    process.admin.session("a").write("heron", sensitivity="private")
    keys = stored(process)
    if process.database:
        reader = psycopg.connect(process.database)
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    else:
        reader = sqlite3.connect(process.home / "sealmem.db")
        reader.execute("BEGIN")
    with closing(reader):
        # While it reads, the engine has to keep the key.
        reader.execute("SELECT * FROM migrations").fetchall()
        process.admin.erase_session("a")
        process.stop(signal.SIGKILL)
        assert left(process, keys)
        # The reader stays connected, since SQLite's last connection would empty the log.
        reader.rollback()
        process.start()
        eventually(lambda: not left(process, keys), 10)


@pytest.mark.postgres
def test_postgres_is_purged_by_a_plain_user_behind_pgbouncer(cluster, new_database, tmp_path):
    direct = new_database()
    postgres.sql(direct, "CREATE ROLE plain LOGIN; GRANT ALL ON SCHEMA public TO plain")
    with (
        postgres.pgbouncer(need(postgres.find_pgbouncer(), "PgBouncer"), cluster) as through,
        InProcess(tmp_path / "home", through(direct).replace("sealmem@", "plain@")) as server,
    ):
        for n in range(30):
            server.admin.session(f"s{n}").write("heron", sensitivity="private")
        # From here on only the test's own queries use it.
        server.database = direct
        server.sql("ANALYZE")
        keys = stored(server)
        with psycopg.connect(direct) as holder:
            # An erasure does not wait for a table that is in use.
            holder.execute("SELECT FROM keys")
            for n in range(0, 30, 10):
                server.admin.erase_session(f"s{n}")
            assert len(left(server, keys)) == 30
        eventually(lambda: len(left(server, keys)) == 27)
        eventually(lambda: not server.sql("SELECT 1 FROM purges"))


def test_purges_take_a_small_share_of_the_time(monkeypatch):
    clock, pace, purged = [0.0], purge_budget.Pace(), 0
    monkeypatch.setattr(purge_budget, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    while clock[0] < 1000:
        with pace.turn() as mine, pace.turn() as second:
            assert not second
            if mine:
                purged += 1
                with pace.counted():
                    clock[0] += 0.1
        clock[0] += 0.1
    assert purged == pytest.approx(55, abs=1)
