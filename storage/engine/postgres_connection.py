"""One connection to PostgreSQL: its statements, its errors, and how long it waits for an answer."""

import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus

from ...model import work
from ...model.errors import Fault, Reason
from .database import SCAN_ROWS, Row, TransactionLost

T = TypeVar("T")

_LONGEST_STATEMENT_SECONDS = 600
_CANCEL_SECONDS = 1


def unavailable(what: str = "does not answer") -> Fault:
    return Fault(Reason.STORE_UNAVAILABLE, f"the database {what}", "check PostgreSQL, then try again")


def held() -> Fault:
    return Fault(Reason.TOO_BUSY, "another replica holds the tenant", "try again shortly", 0.5)


def fault(error: psycopg.Error) -> Fault:
    # The error's own text may quote a row.
    name = type(error).__name__
    if isinstance(error, errors.DiskFull):
        return Fault(Reason.DISK_FULL, "the database's disk is full", "free some space, then try again")
    if isinstance(error, errors.IntegrityError | errors.DataCorrupted | errors.IndexCorrupted):
        return Fault(Reason.DAMAGED, f"the database is damaged ({name})", "restore it from a backup")
    if isinstance(error, errors.LockNotAvailable):
        return held()
    return unavailable(f"failed ({name})")


class Within(work.Work):
    """The engine's own work, which ends after so many seconds whatever the caller does."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._end = time.monotonic() + seconds

    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def check(self) -> None:
        if not self.seconds_left():
            raise unavailable()


class Impatient(psycopg.Connection[Row]):
    """Gives up on a statement, and closes, once its caller has gone or the database is found to hang.

    PostgreSQL's own timeouts cannot do this, since a server that hangs does not apply them.
    """

    hung = threading.Event()
    longest: float = _LONGEST_STATEMENT_SECONDS
    # While its transaction holds other callers' work, one that leaves only has its statement cancelled.
    shared = False

    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        """psycopg does all its waiting here, and wakes ten times a second."""
        try:
            return super().wait(self._watched(gen), *args, **options)
        except Fault:
            # A closed connection alone would leave the statement running, or queueing for a lock.
            self._cancel()
            self.pgconn.finish()
            raise

    def _cancel(self) -> None:
        if psycopg.capabilities.has_cancel_safe() and not self.hung.is_set():
            with suppress(psycopg.Error):
                self.cancel_safe(timeout=_CANCEL_SECONDS)

    def _watched(self, gen: PQGen[T]) -> PQGen[T]:
        began = time.monotonic()
        try:
            wanted = next(gen)
            while True:
                if not (ready := (yield wanted)):
                    if self.hung.is_set() or time.monotonic() - began > self.longest:
                        raise unavailable()
                    if not self.shared:
                        work.check()
                    elif not work.current().seconds_left():
                        self._cancel()
                wanted = gen.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


@lru_cache(maxsize=2048)
def _dialect(sql: str) -> bytes:
    return sql.replace("?", "%b").encode()


class Connection:
    FOR_UPDATE = " FOR UPDATE"

    def __init__(self, raw: Impatient) -> None:
        self.raw = raw
        raw.longest = _LONGEST_STATEMENT_SECONDS
        self._cursor = raw.cursor(binary=True)

    def allow_long_statements(self) -> None:
        self.raw.longest = math.inf

    def script(self, *statements: str) -> Row | None:
        """Several statements in one round trip. Returns the first row of the last."""
        cursor = self.raw.execute(";".join(statements).encode(), prepare=False)
        while cursor.nextset():
            pass
        return cursor.fetchone() if cursor.pgresult and cursor.pgresult.nfields else None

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

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """It is not released, which saves a round trip: its name stands for the latest."""
        self._or_lost("SAVEPOINT writer")
        self.raw.shared = True
        try:
            yield
            if self.raw.pgconn.transaction_status != TransactionStatus.INTRANS:
                raise unavailable("failed")
        except BaseException as error:
            self._or_lost("ROLLBACK TO writer")
            if isinstance(error, psycopg.Error):
                work.check()
                raise fault(error) from None
            raise
        finally:
            self.raw.shared = False

    def _or_lost(self, sql: str) -> None:
        try:
            with work.regardless():
                self.script(sql)
        except (psycopg.Error, Fault) as error:
            raise TransactionLost from error

    def purge_later(self, table: str) -> None:
        self.execute("INSERT INTO purges VALUES (?)", (table,))

    def delete_unheld(self, table: str, where: str, params: Sequence[Any]) -> None:
        unheld = f"SELECT ctid FROM {table} WHERE {where} FOR UPDATE SKIP LOCKED"
        self.execute(f"DELETE FROM {table} WHERE ctid = ANY(ARRAY({unheld}))", params)

    def scan(self, table: str) -> Iterator[list[Row]]:
        with self.raw.cursor("scan", binary=True) as cursor:
            cursor.execute(f"SELECT * FROM {table}".encode())
            while rows := cursor.fetchmany(SCAN_ROWS):
                yield rows
                work.check()
