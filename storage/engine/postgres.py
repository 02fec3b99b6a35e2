"""The PostgreSQL engine, for any number of replicas. Needs the `postgres` extra.

It relies on nothing that outlasts a transaction, so that a pooler such as PgBouncer may stand in between.
"""

import itertools
import math
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.sql import quote
from psycopg_pool import ConnectionPool, PoolTimeout

from ...model import work
from ...model.errors import Fault, Reason
from ...model.taking_turns import Turns
from . import postgres_purge
from .database import Row
from .postgres_connection import Connection, Impatient, Within, fault, held, unavailable
from .postgres_probe import WAIT_SECONDS, probe
from .purge_budget import Pace

# Beyond those for calls: one for the health check, and one for each background job's lock.
_SPARE_CONNECTIONS = 4
# Every query has its index, but a plan prepared while a table was empty would not use it.
_PLANNING = "SET enable_seqscan = off; SET jit = off"
# A replica that hangs in a transaction must not hold its tenant, or a job, for ever.
_HOLD = "SET LOCAL idle_in_transaction_session_timeout = '2min'"
_JOB_HOLD = "SET LOCAL idle_in_transaction_session_timeout = '30s'"
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on; {_HOLD}"
# A writer waits this long for its tenant at a time. In between, others have its connection.
_TRY_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 0.5


def _lock_id(name: str) -> int:
    return zlib.crc32(f"sealmem {name}".encode())


def _lock_timeout(seconds: float) -> str:
    return f"SET LOCAL lock_timeout = {0 if seconds == math.inf else math.ceil(seconds * 1000)}"


class Postgres:
    # A restart, a promoted standby and a recovery change the first part. A restored dump changes the second.
    ORIGIN = "concat(extract(epoch FROM pg_postmaster_start_time()), pg_relation_filepath('ledgers'))"

    def __init__(self, url: str, connections: int = 16, alone: bool = False) -> None:
        """`alone`: refuse if a server is using this database."""
        options, self._pooled = probe(url, alone)
        self._turns = Turns("the database", connections, max(connections * 3 // 4, 2))
        # Set from a ping that got no answer until one that does.
        self._hung = threading.Event()
        self._pace = Pace()
        self._jobs: set[Connection] = set()
        self._jobs_lock = threading.Lock()
        self._pool = ConnectionPool(
            url,
            connection_class=Impatient,
            kwargs=options,
            min_size=1,
            max_size=connections + _SPARE_CONNECTIONS,
            open=True,
            configure=self._configure,
            timeout=WAIT_SECONDS,
            # After this the next call starts again, so a long outage is not followed by a long back-off.
            reconnect_timeout=WAIT_SECONDS,
        )

    def _configure(self, raw: Impatient) -> None:
        if not self._pooled:
            with work.doing(Within(WAIT_SECONDS)):
                raw.execute(_PLANNING)

    @contextmanager
    def _spare(self, hung: threading.Event) -> Iterator[Connection]:
        """A connection, without waiting for a turn. It stops waiting for answers when `hung` is set."""
        if hung.is_set():
            raise unavailable()
        try:
            raw = self._pool.getconn()
        except psycopg.Error as error:
            raise (unavailable() if isinstance(error, PoolTimeout) else fault(error)) from None
        raw.hung = hung
        try:
            yield Connection(raw)
        except psycopg.Error as error:
            if raw.broken:
                # After a restart the idle ones are dead too, and each would fail a call of its own.
                self._pool.drain()
            raise fault(error) from None
        finally:
            if raw.pgconn.transaction_status != TransactionStatus.IDLE:
                with suppress(psycopg.Error, Fault), work.doing(Within(WAIT_SECONDS)):
                    raw.rollback()
            self._pool.putconn(raw)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        # Here the work may pause, since it holds no connection yet.
        work.check()
        with self._turns.take(2 * WAIT_SECONDS), self._spare(self._hung) as connection:
            yield connection

    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        with self._connection() as connection:
            return connection.execute(sql, params)

    @contextmanager
    def transaction(
        self,
        exclusive: bool = False,
        tenant: str | None = None,
        patience: float = math.inf,
        shared: bool = False,
    ) -> Iterator[Connection]:
        with ExitStack() as stack:
            connection = self._begin(stack, tenant, patience)
            if exclusive:
                # A migration may build an index on a large table.
                connection.allow_long_statements()
                connection.execute("SELECT pg_advisory_xact_lock(?::bigint)", (_lock_id("exclusive"),))
            yield connection
            with work.regardless():
                connection.raw.commit()

    def _begin(self, stack: ExitStack, tenant: str | None, patience: float) -> Connection:
        end, script = time.monotonic() + patience, [_BEGIN, _lock_timeout(patience)]
        if tenant is not None:
            lock = f"SELECT FROM ledgers WHERE tenant = {quote(tenant)} FOR UPDATE"
            script[1:1] = _lock_timeout(_TRY_SECONDS), lock
        for attempt in itertools.count():
            with ExitStack() as trying:
                connection = trying.enter_context(self._connection())
                with suppress(psycopg.errors.LockNotAvailable):
                    connection.script(*script)
                    stack.push(trying.pop_all())
                    return connection
            if time.monotonic() >= end:
                break
            time.sleep(min(attempt * _TRY_SECONDS / 2, _LONGEST_PAUSE_SECONDS))
        raise held()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self._connection() as connection:
            connection.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", _HOLD)
            yield connection

    @contextmanager
    def job(self, name: str) -> Iterator[bool]:
        """The lock is an idle transaction's. `ping` keeps it alive, so a frozen replica loses it."""
        with self._spare(self._hung) as connection:
            with work.doing(Within(WAIT_SECONDS)):
                lock = f"SELECT pg_try_advisory_xact_lock({_lock_id(name)})"
                mine = connection.script(_BEGIN, _JOB_HOLD, lock) == (True,)
            with self._jobs_lock:
                self._jobs.add(connection)
            try:
                yield mine
            finally:
                with self._jobs_lock:
                    self._jobs.remove(connection)
            # A rollback would also drop the connection's prepared statements.
            with work.doing(Within(WAIT_SECONDS)):
                connection.raw.commit()

    def ddl(self, sql: str) -> str:
        # Byte order, as in SQLite. It is also faster, and outlives an upgrade of the C library.
        return sql.replace(" BLOB", " BYTEA").replace(" TEXT", ' TEXT COLLATE "C"')

    def purge(self) -> None:
        with work.regardless(), self._pace.turn() as mine:
            noted = self.execute("SELECT DISTINCT name FROM purges") if mine else []
            for table in (name for name in postgres_purge.TABLES if (name,) in noted):
                try:
                    with self.transaction(patience=postgres_purge.LOCK_SECONDS) as tx, self._pace.counted():
                        postgres_purge.rewrite(tx, table)
                except Fault as error:
                    if error.reason is not Reason.TOO_BUSY:
                        raise

    def ping(self) -> str:
        with work.doing(limit := Within(WAIT_SECONDS)):
            try:
                with self._spare(threading.Event()) as connection:
                    [(origin,)] = connection.execute(f"SELECT {self.ORIGIN}")
            except Fault:
                if limit.seconds_left():
                    raise
                self._hung.set()
                # If it was the network that failed, the idle connections will never answer either.
                self._pool.drain()
                raise unavailable() from None
        self._hung.clear()
        self._keep_jobs()
        return str(origin)

    def _keep_jobs(self) -> None:
        with self._jobs_lock:
            for connection in self._jobs:
                with suppress(psycopg.Error, Fault), work.doing(Within(WAIT_SECONDS)):
                    connection.script("SELECT")

    def close(self) -> None:
        self._pool.close(timeout=1)
