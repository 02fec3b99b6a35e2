"""PostgreSQL that hangs, goes back in time or is held by a frozen replica, directly and behind PgBouncer."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psycopg
import pytest

from sealmem.client import Client
from sealmem.model import work
from sealmem.model.errors import Fault
from sealmem.model.memory import DAY, now
from sealmem.storage.engine import postgres as engine
from sealmem.storage.engine import postgres_probe
from sealmem.storage.engine.postgres_connection import Within
from sealmem.storage.ops import sweeping

import postgres
from support import InProcess, Process, backfill, conversation, eventually, need, reason, texts

pytestmark = pytest.mark.postgres
either_way = pytest.mark.parametrize("way", ["direct", "pooled"])


@pytest.fixture(scope="module")
def own():
    """Not the shared cluster, since these tests stop it."""
    with closing(postgres.Postgres(need(postgres.find_programs(), "PostgreSQL"), "fsync=off")) as cluster:
        yield cluster


@pytest.fixture
def way():
    return "pooled"


@pytest.fixture
def url(own, way):
    direct = own.new_database()
    if way == "direct":
        yield direct
    else:
        with postgres.pgbouncer(need(postgres.find_pgbouncer(), "PgBouncer"), own) as through:
            yield through(direct)
    own.give_back(direct)


def once(server, client, seconds=20):
    return Client(server.address, client.token, timeout=seconds, retries=0)


@contextmanager
def holding(url, *statements):
    """As a replica does that freezes in a transaction."""
    with closing(psycopg.connect(url, prepare_threshold=None)) as peer:
        for statement in statements:
            peer.execute(statement)
        yield


def answers(url):
    with suppress(psycopg.OperationalError):
        return postgres.sql(url, "SELECT 1")


def waiting_for_locks(url):
    return postgres.sql(url, "SELECT 1 FROM pg_locks WHERE NOT granted")


@either_way
def test_a_hang_ends_calls_and_health_and_both_recover(own, url, tmp_path, monkeypatch):
    with InProcess(tmp_path / "home", url) as server:
        server.admin.write("heron")
        me = once(server, server.admin)
        with monkeypatch.context() as patch, own.hanging():
            patch.setattr(engine, "WAIT_SECONDS", 0.5)
            assert reason(me.read, "heron") == "STORE_UNAVAILABLE"
            eventually(lambda: not me.healthy())
            assert reason(me.write, "egret") == "STORE_UNAVAILABLE"
            with pytest.raises(Fault, match="does not answer"):
                server.server.jobs.sweep()
        eventually(me.healthy)
        assert texts(me) == ["heron"]


@pytest.mark.parametrize("way", ["direct"])
def test_sigterm_ends_a_server_whose_database_hangs(own, url, tmp_path, model):
    with (
        Process(tmp_path / "home", "--embedder", model.url, database=url) as server,
        ThreadPoolExecutor() as pool,
    ):
        server.admin.write("heron")
        server.admin.read("heron")
        with own.hanging():
            call = pool.submit(reason, once(server, server.admin, 60).write, "egret")
            time.sleep(0.3)
            assert (server.stop(), call.result()) == (0, "STORE_UNAVAILABLE")


def test_a_failover_to_a_lagging_standby_is_noticed_however_far_others_have_written(
    own, url, tmp_path, model
):
    with InProcess(tmp_path / "one", url, embedder=model.url) as one:
        me = one.admin
        me.write("early note")
        forgotten = me.write("forgotten note").id
        own.take_standby()
        me.forget(forgotten)
        list(one.operator.rotate_data_keys())
        me.update_space("default", add=["somebody"])
        for n in range(3):
            me.write(f"lost note {n}", space="other")
        me.maintain("flush")
        assert len(texts(me, "note")) == 3
        shutil.copytree(one.home, tmp_path / "two")
        own.fail_over()
        eventually(lambda: answers(url))
        with InProcess(tmp_path / "two", url) as two:
            fresh = [two.admin.write(f"fresh note {n}").text for n in range(15)]
            expected = sorted(["early note", "forgotten note", *fresh])
            assert (sorted(texts(me, "note", limit=50)), me.read().total) == (expected, 17)
            # It is sealed with a key that the standby has, or the other replica could not open it.
            assert two.client(me.derive().token).get(me.write("last").id).text == "last"
        eventually(lambda: set(fresh) <= set(model.embedded()))
        assert me.maintain("status").faults == 0


@pytest.mark.parametrize("way", ["direct"])
def test_a_copy_put_back_without_a_restart_is_noticed(own, url, tmp_path):
    name, cluster = url.rpartition("/")[2], own.url("postgres")
    with InProcess(tmp_path / "home", url) as server:
        server.admin.write("early note")
        server.stop()
        postgres.sql(cluster, f"CREATE DATABASE copy TEMPLATE {name}")
        me = server.start().admin
        me.write("lost note")
        assert len(texts(me, "note")) == 2
        own.drop(url)
        postgres.sql(cluster, f"ALTER DATABASE copy RENAME TO {name}")
        me.write("fresh note")
        assert sorted(texts(me, "note")) == ["early note", "fresh note"]


@either_way
def test_held_tenants_stop_nobody_else_and_are_come_back_to(url, tmp_path, model, monkeypatch):
    monkeypatch.setattr("sealmem.storage.store._JOB_PATIENCE_SECONDS", 0.1)
    with InProcess(tmp_path / "home", url, database_connections=4, embedder=model.url) as server:
        *held, free = (server.operator.create_tenant(f"t{n}") for n in range(5))

        def logged(action):
            return {name for (name,) in server.sql("SELECT tenant FROM audit WHERE action = ?", action)}

        for tenant in (*held, free):
            tenant.write("note")
        locks = (
            f"SELECT 1 FROM {t} WHERE tenant IN ('t0', 't1', 't2', 't3') FOR UPDATE"
            for t in ("ledgers", "requests")
        )
        with ThreadPoolExecutor(8) as pool, holding(url, *locks):
            hasty = list(pool.map(lambda one: reason(once(server, one, 0.3).write, "late"), held))
            assert "OK" not in hasty
            patient = [pool.submit(reason, one.write, "patient") for one in held * 2]
            for tenant in (*held, free):
                assert texts(once(server, tenant, 3), "note") == ["note"]
            assert eventually(lambda: logged("read")) == {"t4"}
            assert once(server, free, 3).write("more").created
            assert (free.maintain("flush").pending, free.healthy()) == (0, True)
            with monkeypatch.context() as patch:
                patch.setattr(sweeping, "now", lambda: now() + 400 * DAY)
                with pytest.raises(Fault, match="try again"):
                    server.server.jobs.sweep()
            assert logged("write") == {"t0", "t1", "t2", "t3"}
            assert ("t4",) not in server.sql("SELECT tenant FROM requests")
        assert [one.result() for one in patient] == ["OK"] * 8
        eventually(lambda: logged("read") >= {"t0", "t1", "t2", "t3"})
        assert texts(held[0]) == ["patient", "patient", "note"]


@either_way
def test_a_wait_for_any_lock_ends_with_its_caller_and_leaves_others_a_connection(url):
    def stuck():
        with work.doing(Within(1.5)), pytest.raises(Fault):
            db.execute("SELECT 1 FROM locked")

    with closing(engine.Postgres(url, 4)) as db, ThreadPoolExecutor(6) as pool:
        db.execute("CREATE TABLE locked ()")
        with holding(url, "LOCK locked"):
            calls = [pool.submit(stuck) for _ in range(6)]
            eventually(lambda: len(waiting_for_locks(url)) == 3)
            with work.doing(work.Work("quiet")):
                assert (db.execute("SELECT 1"), any(call.done() for call in calls)) == ([(1,)], False)
            for call in calls:
                call.result(10)
            eventually(lambda: not waiting_for_locks(url))


def test_a_job_stays_with_a_live_replica_and_leaves_a_frozen_one(url, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "_JOB_HOLD", engine._JOB_HOLD.replace("30s", "1s"))
    with closing(engine.Postgres(url)) as one, closing(engine.Postgres(url)) as two:
        one.execute("CREATE TABLE ledgers ()")

        def taken_over():
            with two.job("sweep") as theirs:
                return theirs

        def run_and_freeze():
            with one.job("sweep") as mine:
                for _ in range(15):
                    one.ping()
                    assert (mine, taken_over()) == (True, False)
                    time.sleep(0.1)
                eventually(taken_over)

        with pytest.raises(Fault, match="database failed"):
            run_and_freeze()


def test_everything_works_through_pgbouncer_and_leaves_nothing_in_its_sessions(url, tmp_path):
    with InProcess(tmp_path / "home", url) as server, ThreadPoolExecutor(6) as pool:

        def use(number):
            me = server.operator.create_tenant(f"t{number}")
            backfill(me, conversation("old", "one", "two"))
            for n in range(7):
                assert texts(me, me.write(f"word{n}").text) == [f"word{n}"]
            me.erase_session("old")
            return me.read().total

        assert list(pool.map(use, range(6))) == [7] * 6
        server.server.jobs.sweep()
        with server.services.store.db.snapshot() as snapshot:
            assert sum(map(len, snapshot.scan("memories"))) == 42
    left = (
        "SELECT name FROM pg_prepared_statements UNION SELECT name FROM pg_settings WHERE source = 'session'"
    )
    # PgBouncer goes round its connections, and itself sets each client's name.
    assert {row for _ in range(8) for row in postgres.sql(url, left)} <= {("application_name",)}
    assert postgres.sql(url, "SELECT 1 FROM pg_locks WHERE locktype = 'advisory'") == []


def test_a_server_behind_pgbouncer_counts_as_using_the_database_until_it_stops(url, tmp_path, monkeypatch):
    monkeypatch.setattr(postgres_probe, "_WATCH_SECONDS", 0.5)
    monkeypatch.setattr("sealmem.service.jobs.clock.PULSE_SECONDS", 0.02)
    with InProcess(tmp_path / "home", url), pytest.raises(Fault, match="another sealmem"):
        engine.Postgres(url, alone=True)
    engine.Postgres(url, alone=True).close()
