"""The PostgreSQL engine, for any number of replicas. Needs the `postgres` extra."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg import errors
from psycopg_pool import ConnectionPool

from ...model import work
from ...model.errors import Fault, Reason
from ...model.turns import Turns
from .database import SCAN_ROWS, Row

_APPLICATION = "sealmem"
_WAIT_SECONDS = 5
_SESSION = """
    SET synchronous_commit = on;
    SET default_transaction_isolation = 'read committed';
    -- A replica that hangs in a transaction must not hold its tenant for ever.
    SET idle_in_transaction_session_timeout = '2min';
    -- Every query has its index, but a plan made while a table was empty would not use it.
    SET enable_seqscan = off;
    SET jit = off
"""
_IN_USE = "SELECT 1 FROM pg_stat_activity WHERE application_name = %s AND datname = current_database()"
_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "connect_timeout": _WAIT_SECONDS,
    "keepalives_idle": 30,
    "tcp_user_timeout": 30_000,
}


@lru_cache(maxsize=2048)
def _dialect(sql: str) -> bytes:
    return sql.replace("?", "%b").encode()


def _lock_id(name: str) -> int:
    return zlib.crc32(f"{_APPLICATION} {name}".encode())


def _fault(error: psycopg.Error) -> Fault:
    # The error's own text may quote a row.
    name = type(error).__name__
    if isinstance(error, errors.DiskFull):
        return Fault(Reason.DISK_FULL, "the database's disk is full", "free some space, then try again")
    if isinstance(error, errors.IntegrityError | errors.DataCorrupted | errors.IndexCorrupted):
        return Fault(Reason.DAMAGED, f"the database is damaged ({name})", "restore it from a backup")
    return Fault(
        Reason.STORE_UNAVAILABLE, f"the database failed ({name})", "check PostgreSQL, then try again"
    )


class _Connection:
    FOR_UPDATE = " FOR UPDATE"

    def __init__(self, raw: psycopg.Connection[Row]) -> None:
        self.raw = raw
        self._cursor = raw.cursor(binary=True)

    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        work.check()
        cursor = self._cursor.execute(_dialect(sql), params or None)
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        work.check()
        if len(rows := list(rows)) == 1:
            self._cursor.execute(_dialect(sql), rows[0])
        elif rows:
            self._cursor.executemany(_dialect(sql), rows)

    def scan(self, table: str) -> Iterator[list[Row]]:
        with self.raw.cursor("scan", binary=True) as cursor:
            cursor.execute(f"SELECT * FROM {table}".encode())
            while rows := cursor.fetchmany(SCAN_ROWS):
                yield rows
                work.check()


class Postgres:
    def __init__(self, url: str, connections: int = 16, alone: bool = False) -> None:
        """`alone`: refuse if a server is using this database."""
        try:
            with psycopg.connect(url, **_OPTIONS) as probe:
                in_use = probe.execute(_IN_USE, (_APPLICATION,)).fetchone()
                encoding = probe.info.parameter_status("server_encoding")
        except psycopg.Error as error:
            # Only a failure to connect is quoted: the text of any other may hold the URL's password.
            cause = str(error).splitlines()[0] if isinstance(error, psycopg.OperationalError) else "a bad URL"
            raise Fault(
                Reason.CANNOT_START, f"cannot reach PostgreSQL ({cause})", "check --database"
            ) from None
        if encoding != "UTF8":
            raise Fault(Reason.CANNOT_START, f"the database's encoding is {encoding}", "create it with UTF8")
        if alone and in_use:
            raise Fault(
                Reason.CANNOT_START, "another sealmem is using this database", "stop every replica first"
            )
        self._turns = Turns("the database", connections, max(connections * 3 // 4, 2))
        self._pool: ConnectionPool[psycopg.Connection[Row]] = ConnectionPool(
            url,
            kwargs={**_OPTIONS, "application_name": _APPLICATION},
            min_size=1,
            max_size=connections,
            open=True,
            configure=self._configure,
            timeout=_WAIT_SECONDS,
            # After this the next call starts again, so a long outage is not followed by a long back-off.
            reconnect_timeout=_WAIT_SECONDS,
        )

    @staticmethod
    def _configure(raw: psycopg.Connection[Row]) -> None:
        raw.execute(_SESSION)

    @contextmanager
    def _connection(self) -> Iterator[_Connection]:
        try:
            raw = self._pool.getconn()
        except psycopg.Error as error:
            raise _fault(error) from None
        try:
            yield _Connection(raw)
        except psycopg.Error as error:
            if raw.broken:
                # After a restart the idle ones are dead too, and each would fail a call of its own.
                self._pool.drain()
            raise _fault(error) from None
        finally:
            with suppress(psycopg.Error):
                raw.rollback()
            self._pool.putconn(raw)

    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        # Here the work may pause, since it holds no connection yet.
        work.check()
        with self._turns.take(_WAIT_SECONDS), self._connection() as connection:
            return connection.execute(sql, params)

    @contextmanager
    def transaction(self, exclusive: bool = False) -> Iterator[_Connection]:
        with self._turns.take(_WAIT_SECONDS), self._connection() as connection:
            connection.execute("BEGIN")
            if exclusive:
                connection.execute("SELECT pg_advisory_xact_lock(?::bigint)", (_lock_id("exclusive"),))
            yield connection
            connection.raw.commit()

    @contextmanager
    def snapshot(self) -> Iterator[_Connection]:
        with self._turns.take(_WAIT_SECONDS), self._connection() as connection:
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield connection

    @contextmanager
    def job(self, name: str) -> Iterator[bool]:
        with self._connection() as connection:
            [(mine,)] = connection.execute("SELECT pg_try_advisory_lock(?::bigint)", (_lock_id(name),))
            try:
                yield mine
            finally:
                if mine:
                    with work.regardless():
                        connection.execute("SELECT pg_advisory_unlock(?::bigint)", (_lock_id(name),))

    def ddl(self, sql: str) -> str:
        # Byte order, as in SQLite. It is also faster, and outlives an upgrade of the C library.
        return sql.replace(" BLOB", " BYTEA").replace(" TEXT", ' TEXT COLLATE "C"')

    def purge(self) -> None:
        with work.regardless():
            self.execute("VACUUM keys, tenants, store")

    def ping(self) -> None:
        self.execute("SELECT 1")

    def close(self) -> None:
        self._pool.close()
