"""`kill -9` at random moments. Nothing acknowledged is lost or doubled, and the store verifies."""

import itertools
import re
import secrets
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sealmem.client import Client, Error
from sealmem.common.files import write_private
from sealmem.storage.engine import engines
from sealmem.storage.engine.database import marks, migrate, migrations

from support import backfill, conversation, scale, seeded

# For each kind of work and each engine.
KILLS = scale(1, 20)
NUMBERS = itertools.count()


def stored(client, **options):
    return Counter(memory.text for memory in client.memories(validity=False, **options))


def assert_sound(process):
    admin = process.admin
    assert (admin.maintain("verify", all_owners=True).affected, admin.verify_audit().broken_at) == (0, 0)
    assert [(process.operator.tenants()[0].memories,)] == process.sql("SELECT COUNT(*) FROM memories")
    assert process.database or process.sql("PRAGMA integrity_check") == [("ok",)]


def kill_during(process, rng, *jobs):
    """Each job is run again and again, with a client that does not retry, until the server dies."""

    def repeat(job):
        with pytest.raises(Error) as caught:
            any(job(client) for _ in itertools.count())
        assert caught.value.code.name == "UNAVAILABLE"

    with Client(process.address, process.admin.token, retries=0) as client, ThreadPoolExecutor() as pool:
        running = [pool.submit(repeat, job) for job in jobs]
        time.sleep(rng.uniform(0.1, 0.5))
        process.stop(signal.SIGKILL)
        for job in running:
            job.result()
    process.start()
    assert_sound(process)


def test_storing_segments(process):
    rng, gone = seeded(6), set()
    ids = [m.id for n in range(3) for m in process.admin.write_many([{"text": f"heron {n}"}] * 700)]

    def forget_and_store(client):
        # If its reply is lost, the loop below makes sure.
        gone.add(id := ids.pop(rng.randrange(len(ids))))
        client.forget(id)
        client.read("heron")
        client.maintain("flush")

    for _ in range(KILLS):
        process.admin.read("heron")
        process.admin.maintain("flush")
        assert process.sql("SELECT id FROM segments")
        kill_during(process, rng, forget_and_store)
        for id in gone.intersection(id for (id,) in process.sql("SELECT id FROM memories")):
            process.admin.forget(id)
        assert (process.admin.read().total, process.admin.maintain("status", all_owners=True).faults) == (
            len(ids),
            0,
        )


def test_writes(process):
    rng, kept, unsure = seeded(1), set(), {}

    def write(client):
        name = f"r{next(NUMBERS)}"
        unsure[name] = [{"text": f"{name} {part}"} for part in "abc"]
        first, *rest = client.write_many(unsure[name], request_id=name)
        kept.update(memory.text for memory in rest)
        unsure[name] = first.id
        client.forget(first.id, request_id=f"forget {name}")
        del unsure[name]

    for _ in range(KILLS):
        kill_during(process, rng, write, write, write)
        found = stored(process.admin)
        for name, left in unsure.items():
            if isinstance(left, list):
                assert len({found[item["text"]] for item in left}) == 1, "half a batch"
                kept.update(memory.text for memory in process.admin.write_many(left, request_id=name))
            else:
                process.admin.forget(left, request_id=f"forget {name}")
        unsure.clear()
        assert stored(process.admin) == Counter(kept)
    assert kept


def test_backfill(process):
    rng, sent, acknowledged = seeded(2), {}, set()

    def send(client):
        names = [f"s{next(NUMBERS)}" for _ in range(3)]
        sent.update({name: conversation(name, *(f"{name} {n}" for n in range(40))) for name in names})
        talks = [sent[name] for name in names]
        for receipt in client.backfill(talks, list(client.backfill(talks))):
            acknowledged.add(receipt.session)

    for _ in range(KILLS):
        kill_during(process, rng, send)
        sizes = {one.session: one.memories for one in process.admin.sessions()}
        assert (set(sizes.values()) <= {40}, acknowledged <= sizes.keys()) == (True, True)
        backfill(process.admin, *(talk for name, talk in sent.items() if name not in acknowledged))
        acknowledged.update(sent)
    assert stored(process.admin) == Counter(turn.text for talk in sent.values() for turn in talk.turns)


def test_upkeep(process):
    rng, me, kept, sessions = seeded(3), process.admin, [], []

    def tend(client):
        for task in ("compile", "merge", "scrub"):
            if (run := client.maintain(task, apply=True).run) and task != "compile":
                client.maintain("undo", apply=True, run=run)

    for _ in range(KILLS):
        kept += (texts := [f"note {next(NUMBERS)}" for _ in range(250)])
        me.write_many(
            [{"text": text} for text in texts * 2] + [{"text": "old", "valid_until": "2020-01-01"}] * 250
        )
        sessions += (names := [f"s{next(NUMBERS)}" for _ in range(rng.randint(1, 30))])
        backfill(me, *(conversation(name, f"we spoke in {name}") for name in names))
        kill_during(process, rng, tend)
        found = stored(me, layers=["knowledge"])
        assert {found[text] for text in kept} <= {1, 2}
        for task in ("compile", "merge", "scrub"):
            me.maintain(task, apply=True)
        assert stored(me, layers=["knowledge"]) == Counter(kept)
        assert stored(me, layers=["summary"]) == Counter(f"we spoke in {name}" for name in sessions)


def test_rotation(process):
    rng = seeded(4)
    backfill(process.admin, *(conversation(f"s{s}", *(f"{s} {n}" for n in range(20))) for s in range(20)))
    before = stored(process.admin)

    def rotate_data(client):
        list(client.with_token(process.operator.token).rotate_data_keys())

    def rotate_master(client):
        if process.database:
            keys = process.home / "master.key"
            write_private(keys, f"{secrets.token_hex(32)}\n{keys.read_text().strip()}")
        client.with_token(process.operator.token).rotate_master_key(generate=not process.database)

    for _ in range(KILLS):
        kill_during(process, rng, rotate_data, rotate_master)
        assert stored(process.admin) == before


MIGRATE = """
import sys, time
from sealmem.storage.engine import database, engines
db = engines.connect(sys.argv[1])
print(flush=True)
start = time.monotonic()
database.migrate(db, database.migrations())
print(time.monotonic() - start, flush=True)
time.sleep(60)
"""


def go_back_to_format_3(url):
    """That of release 0.1.0. The rows stay, without the columns that came later."""
    old, created = migrations()[:3], re.compile(r"CREATE TABLE (\w+)")
    with closing(sqlite3.connect(":memory:")) as blank, closing(engines.connect(url)) as db:
        blank.executescript(";".join(s for s in "".join(old).split(";\n") if "PostgreSQL only" not in s))
        rows = {}
        for table in created.findall("".join(old)):
            columns = ", ".join(name for _, name, *_ in blank.execute(f"PRAGMA table_info({table})"))
            rows[table] = db.execute(f"SELECT {columns} FROM {table}")
        with db.transaction() as tx:
            for table in ("migrations", *created.findall("".join(migrations()))):
                tx.execute(f"DROP TABLE IF EXISTS {table}")
        migrate(db, old)
        with db.transaction() as tx:
            for table, row in ((table, row) for table, some in rows.items() for row in some):
                tx.execute(f"INSERT INTO {table} VALUES ({marks(row)})", row)


def test_migration(process):
    rng, url = seeded(5), process.database or f"sqlite:///{process.home}/sealmem.db"
    process.admin.write("heron")

    def migrate_again(wait):
        go_back_to_format_3(url)
        with subprocess.Popen([sys.executable, "-c", MIGRATE, url], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            result = wait(child)
            child.kill()
        return result

    process.stop()
    usual = migrate_again(lambda child: float(child.stdout.readline()))
    for _ in range(KILLS):
        migrate_again(lambda _: time.sleep(rng.uniform(0, usual)))
        process.start()
        assert_sound(process)
        assert (stored(process.admin), process.admin.maintain("status").runs) == ({"heron": 1}, [])
        process.stop()
