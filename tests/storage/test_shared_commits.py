"""Short writes that are queueing share a commit, and each keeps every promise of a write."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from sealmem.client import Client
from sealmem.model import work
from sealmem.model.errors import Fault, Reason
from sealmem.storage.engine import commits
from sealmem.storage.engine.sqlite import SQLite

from support import eventually, reason, texts

INSERT, NUMBERS = "INSERT INTO migrations VALUES (?)", "SELECT number FROM migrations WHERE number >= 1000"


class Leaving(work.Work):
    gone = False

    def seconds_left(self):
        return 0 if self.gone else 60


@pytest.fixture(autouse=True)
def _no_hurry(monkeypatch):
    monkeypatch.setattr(commits, "OPEN_SECONDS", 60)


@pytest.fixture
def store(server):
    return server.services.store


def in_line(hold, turns, *calls):
    """Queue the calls in this order, let them go, and return their futures once all have ended."""
    with ThreadPoolExecutor(len(calls)) as pool, hold:
        futures = []
        for call in calls:
            futures.append(pool.submit(call))
            eventually(lambda: sum(map(len, list(turns()._waiting.values()))) >= len(futures))
    return futures


def of_one_tenant(store, *calls):
    return in_line(store.transaction("default"), lambda: store.queues._queues["default"].turns, *calls)


def writer(store, number, then=lambda tx: None, shared=True):
    def write():
        with work.doing(Leaving("default")), store.queues.transaction("default", shared) as tx:
            tx.execute(INSERT, (number,))
            then(tx)

    return write


def committed(db):
    return sorted(number for (number,) in db.execute(NUMBERS))


def reasons(futures):
    return [error.reason.name if (error := future.exception()) else "OK" for future in futures]


def test_writes_share_a_commit_and_a_refused_one_takes_nothing_with_it(server, store, alice, monkeypatch):
    client, shared, begin = Client(server.address, alice.token, retries=0), [], store.db.transaction
    monkeypatch.setattr(
        store.db, "transaction", lambda **how: shared.append(how.get("shared")) or begin(**how)
    )
    outcomes = of_one_tenant(
        store,
        lambda: reason(client.write, "heron", request_id="once"),
        lambda: reason(client.write_many, [{"text": "otter"}, {"text": "vole", "sensitivity": "private"}]),
        lambda: reason(client.write, "heron", request_id="once"),
        lambda: reason(client.write, "crane"),
    )
    assert [one.result() == "OK" for one in outcomes] == [True, False, True, True]
    assert shared.count(True) == 1
    assert sorted(texts(alice)) == ["crane", "heron"]
    assert store.db.execute("SELECT memories FROM ledgers WHERE tenant = 'default'") == [(2,)]


def test_nothing_is_visible_or_acknowledged_before_the_commit(store):
    returned, seen = threading.Event(), []

    def first():
        writer(store, 1000)()
        returned.set()

    def look(_):
        seen.extend([returned.wait(0.2), committed(store.db)])

    assert reasons(of_one_tenant(store, first, writer(store, 1001, look))) == ["OK", "OK"]
    assert seen == [False, []]
    assert committed(store.db) == [1000, 1001]


def test_a_key_that_is_not_yet_committed_is_not_cached(server, store, alice):
    client = Client(server.address, alice.token, retries=0)
    # The replay opens the row of the first, and with it the key that the first has made.
    first, again = of_one_tenant(store, *[lambda: client.write("heron", request_id="once")] * 2)
    assert first.result().id == again.result().id
    assert not store.key_cache.keys


def leave(tx):
    work.current().gone = True
    tx.execute("SELECT 1")


def break_a_constraint(tx):
    tx.execute(INSERT, (1,))


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(("fail", "why"), [(leave, "CANCELLED"), (break_a_constraint, "DAMAGED")])
def test_a_writer_that_fails_undoes_only_its_own_work(store, place, fail, why):
    writers = [writer(store, 1000 + n, *[fail] * (n == place)) for n in range(3)]
    assert reasons(of_one_tenant(store, *writers)) == [why if n == place else "OK" for n in range(3)]
    assert committed(store.db) == [1000 + n for n in range(3) if n != place]


def test_leaving_in_the_middle_of_a_statement_keeps_the_others_work(store):
    def leave_while_waiting(tx):
        if not tx.FOR_UPDATE:
            leave(tx)
        threading.Timer(0.2, setattr, (work.current(), "gone", True)).start()
        tx.execute("SELECT pg_sleep(60)")

    writers = writer(store, 1000), writer(store, 1001, leave_while_waiting), writer(store, 1002)
    assert reasons(of_one_tenant(store, *writers)) == ["OK", "CANCELLED", "OK"]
    assert committed(store.db) == [1000, 1002]


def test_a_lost_transaction_fails_all_who_were_in_it_and_nobody_after(store):
    def lose(tx):
        tx.execute("SELECT pg_terminate_backend(pg_backend_pid())" if tx.FOR_UPDATE else "ROLLBACK")

    # The second is refused for a row that is never committed, so that is not what it is told.
    writers = writer(store, 1000), writer(store, 1000), writer(store, 1001, lose), writer(store, 1002)
    assert reasons(of_one_tenant(store, *writers)) == ["STORE_UNAVAILABLE"] * 3 + ["OK"]
    assert committed(store.db) == [1002]


def test_long_work_and_a_full_group_start_after_a_commit(store, monkeypatch):
    monkeypatch.setattr(commits, "MOST_WRITERS", 2)
    seen = []
    writers = [
        writer(store, 1000 + n, lambda _: seen.append(len(committed(store.db))), shared=n != 3)
        for n in range(5)
    ]
    assert reasons(of_one_tenant(store, *writers)) == ["OK"] * 5
    assert seen == [0, 0, 2, 3, 4]


def test_a_write_commits_though_the_writer_that_it_waited_for_has_gone(store, monkeypatch):
    monkeypatch.setattr(commits.Turns, "wanted", True)
    writer(store, 1000)()
    assert committed(store.db) == [1000]


class TestTenantsOnSQLite:
    @pytest.fixture
    def db(self, tmp_path):
        db = SQLite(tmp_path / "db")
        with db.transaction() as tx:
            tx.execute("CREATE TABLE migrations (number BIGINT PRIMARY KEY)")
        yield db
        db.close()

    def run(self, db, *steps):
        def write(number, step):
            with work.doing(Leaving(f"tenant {number}")), db.transaction(shared=True) as tx:
                tx.execute(INSERT, (number,))
                step(tx)

        calls = [lambda pair=pair: write(*pair) for pair in enumerate(steps, 1000)]
        return reasons(in_line(db._writing.alone(), lambda: db._writing.turns, *calls))

    def test_they_share_a_commit(self, db):
        seen = []
        assert self.run(db, id, leave, lambda _: seen.append(committed(db))) == ["OK", "CANCELLED", "OK"]
        assert (seen, committed(db)) == ([[]], [1000, 1002])

    def test_a_commit_that_fails_is_acknowledged_to_nobody(self, db, monkeypatch):
        begin = db._begin

        @contextmanager
        def failing():
            with begin() as tx:
                yield tx
                raise Fault(Reason.DISK_FULL, "the disk is full", "free some space")

        monkeypatch.setattr(db, "_begin", failing)
        assert (self.run(db, id, id), committed(db)) == (["DISK_FULL"] * 2, [])
