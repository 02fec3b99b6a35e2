"""A disk that is full, and a database file that is damaged."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from sealmem.client import Error
from sealmem.model.errors import Fault

import postgres
from support import InProcess, eventually, reason, scale, seeded, texts


@pytest.fixture
def disk():
    """A real file system of 32 MB. PostgreSQL's user cannot enter pytest's folders."""
    with tempfile.TemporaryDirectory(prefix="sealmem-disk-") as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "sealmem", folder]).returncode:
            pytest.skip("needs the right to mount a tmpfs")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def database_on_disk(request, disk, engine):
    if engine == "sqlite":
        yield f"sqlite:///{disk}/db"
        return
    cluster = request.getfixturevalue("cluster")
    (disk / "tables").mkdir()
    shutil.chown(disk / "tables", cluster.folder.owner())
    postgres.sql(cluster.url("postgres"), f"CREATE TABLESPACE small LOCATION '{disk}/tables'")
    postgres.sql(cluster.url("postgres"), "CREATE DATABASE cramped TABLESPACE small")
    yield cluster.url("cramped")
    cluster.drop(cluster.url("cramped"))
    postgres.sql(cluster.url("postgres"), "DROP TABLESPACE small")


def test_a_full_disk_refuses_writes_serves_reads_and_recovers(tmp_path, disk, database_on_disk):
    rng, kept = seeded(1), []
    with InProcess(tmp_path / "home", database=database_on_disk) as server:
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 2**20))
        for size in (100_000, 1000, 10):
            while (outcome := reason(server.admin.write, text := rng.randbytes(size).hex())) == "OK":
                kept.append(text)
            assert outcome == "DISK_FULL"
        assert [memory.text for memory in server.admin.memories()] == kept[::-1]
        (disk / "ballast").unlink()
        kept.append(server.admin.write("room again").text)
        admin = server.restart().admin
        assert [memory.text for memory in admin.memories()] == kept[::-1]
        assert eventually(lambda: admin.verify_audit()).broken_at == 0


DAMAGE = {
    "emptied": lambda data, rng: b"",
    "cut short": lambda data, rng: data[: rng.randrange(1, len(data) // 2)],
    "overwritten": lambda data, rng: rng.randbytes(len(data)),
    "a page zeroed": lambda data, rng: (
        data[: (at := 4096 * rng.randrange(len(data) // 4096))] + bytes(4096) + data[at + 4096 :]
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_file_is_reported_and_never_reset(tmp_path, kind):
    rng, notes = seeded(2), [f"note {n} " * 20 for n in range(150)]
    with InProcess(tmp_path / "whole") as server:
        server.admin.write_many([{"text": text} for text in notes])
    for number in range(scale(3, 100)):
        home = shutil.copytree(tmp_path / "whole", tmp_path / str(number))
        damaged = DAMAGE[kind]((home / "sealmem.db").read_bytes(), rng)
        (home / "sealmem.db").write_bytes(damaged)
        try:
            with InProcess(home) as server:
                server.admin.timeout = 2
                outcome = "whole" if texts(server.admin, limit=200) == notes[::-1] else "lost in silence"
        except Fault as fault:
            outcome = fault.reason.name
            assert (home / "sealmem.db").read_bytes() == damaged or kind == "emptied"
        except Error as error:
            outcome = error.reason
        assert outcome in ("whole", "DAMAGED", "CANNOT_START"), number
        assert (home / "master.key").read_bytes() == (tmp_path / "whole/master.key").read_bytes()
