"""A real PostgreSQL server on loopback, in a folder of its own."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_programs():
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    return next(
        (
            p.parent
            for p in [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), *on_path]
        ),
        None,
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, programs, *settings):
        self._programs = programs
        self._names = itertools.count()
        self._emptied = []
        self.port = free_port()
        self._options = " ".join(
            f"-c {s}"
            for s in (
                f"port={self.port}",
                "listen_addresses=127.0.0.1",
                "unix_socket_directories=",
                *settings,
            )
        )
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self._user = "nobody" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="sealmem-postgres-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run(
            "initdb", "--no-sync", "--auth=trust", "--username=sealmem", "--encoding=UTF8", "--no-locale"
        )
        self.start()

    def _run(self, program, *args):
        command = [self._programs / program, "-D", self.folder / "data", *args]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", self._options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database):
        return f"postgresql://sealmem@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        if self._emptied:
            return self._emptied.pop()
        name = f"test{next(self._names)}"
        sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def give_back(self, url):
        """Emptying a database is much quicker than dropping it and making another."""
        others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        sql(
            url,
            f"SELECT pg_terminate_backend(pid, 5000) FROM {others};"
            "DROP SCHEMA public CASCADE; CREATE SCHEMA public",
        )
        self._emptied.append(url)

    def drop(self, url):
        sql(self.url("postgres"), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


def sql(url, statement, *params):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement.replace("?", "%s"), params or None)
        return cursor.fetchall() if cursor.description else []


def dump(url):
    """Every page of the database's tables and indexes, dead rows included."""
    sql(url, "CHECKPOINT")
    [(data,)] = sql(url, "SHOW data_directory")
    files = "SELECT pg_relation_filepath(oid) FROM pg_class WHERE oid >= 16384 AND relfilenode <> 0"
    return b"".join(Path(data, path).read_bytes() for (path,) in sql(url, files))


def write_ahead_log(url):
    [(data,)] = sql(url, "SHOW data_directory")
    return b"".join(path.read_bytes() for path in Path(data, "pg_wal").iterdir() if path.is_file())
