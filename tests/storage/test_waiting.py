"""Writers take turns by tenant, and work stops at its next statement once its caller has gone."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sealmem.client import Client, Error
from sealmem.model import work
from sealmem.model.errors import Fault
from sealmem.storage.engine.sqlite import SQLite

from support import eventually, texts


class Leaving(work.Work):
    gone = False

    def seconds_left(self):
        return 0 if self.gone else 60


def test_sqlites_writer_serves_tenants_in_rotation(tmp_path):
    db, order = SQLite(tmp_path / "db"), []

    def write(tenant):
        with work.doing(work.Work(tenant)), db.transaction():
            order.append(tenant)

    with ThreadPoolExecutor(5) as pool, work.doing(work.Work("busy")), db.transaction():
        for tenant in ["busy"] * 4 + ["quiet"]:
            pool.submit(write, tenant)
            time.sleep(0.05)
    db.close()
    assert order == ["quiet"] + ["busy"] * 4


def test_a_writer_leaves_the_queue_with_its_caller(server):
    store, hasty = server.services.store, Client(server.address, server.admin.token, timeout=0.3, retries=0)
    with store.transaction("default"):
        with pytest.raises(Error, match=r"(?i)deadline|time"):
            hasty.write("late")
        eventually(lambda: not store.queues._queues["default"].turns.wanted)
    assert texts(server.admin) == []
    eventually(lambda: not store.queues._queues)


@pytest.mark.parametrize("statement", ["execute", "many"])
def test_abandoned_work_stops_at_its_next_statement_and_is_rolled_back(server, statement):
    db, insert = server.services.store.db, "INSERT INTO migrations VALUES (?)"

    def write():
        with db.transaction() as tx:
            tx.execute(insert, (1000,))
            call.gone = True
            getattr(tx, statement)(insert, (1001,) if statement == "execute" else [(1001,)])

    with work.doing(call := Leaving("default")):
        with pytest.raises(Fault, match="cancelled"):
            write()
        with pytest.raises(Fault, match="cancelled"):
            db.execute("SELECT 1")
    with db.transaction() as tx:
        assert tx.execute("SELECT 1 FROM migrations WHERE number >= 1000") == []


def test_an_erasure_is_cleaned_up_even_if_its_caller_leaves_at_the_commit(server, alice, monkeypatch):
    db, purged = server.services.store.db, threading.Event()
    purge = db.purge

    def purge_late():
        if threading.current_thread().name == "job":
            return
        eventually(lambda: not work.current().seconds_left())
        purge()
        purged.set()

    alice.session("a").write("heron", sensitivity="private")
    monkeypatch.setattr(db, "purge", purge_late)
    with pytest.raises(Error):
        Client(server.address, alice.token, timeout=1, retries=0).erase_session("a")
    assert purged.wait(10)


def test_an_index_that_outlasts_its_caller_is_still_loaded(server, alice, monkeypatch):
    """Otherwise callers with short deadlines would start a large one again and again."""
    alice.write("heron")
    indexes, feed = server.services.indexes, server.services.indexes.feed
    monkeypatch.setattr(indexes, "feed", lambda *key: time.sleep(0.5) or feed(*key))
    with pytest.raises(Error):
        Client(server.address, alice.token, timeout=0.3, retries=0).read("heron")
    eventually(lambda: any(entry.part.size > 1 for entry in indexes._entries.values()))
