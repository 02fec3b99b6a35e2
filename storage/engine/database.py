"""What storage asks of a database engine. All other modules here are written against this alone."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.resources import files
from typing import Any, Protocol

from ...model.errors import Fault, Reason

Row = tuple[Any, ...]
SCAN_ROWS = 200


class TransactionLost(Exception):
    """Going back to a savepoint failed, so the whole transaction must go. Its cause is the engine's error."""


class Queries(Protocol):
    def execute(self, sql: str, params: Sequence[Any] = ()) -> list[Row]:
        """Run one statement, with `?` for each parameter. Engine errors come out as a Fault.

        It raises instead if the caller of the current work has gone.
        """


class Snapshot(Protocol):
    def scan(self, table: str) -> Iterator[list[Row]]:
        """Every row, some at a time."""


class Transaction(Queries, Protocol):
    # Ends a SELECT whose rows no other transaction may take until this one ends.
    FOR_UPDATE: str

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def savepoint(self) -> AbstractContextManager[None]:
        """An error within it, or the caller's leaving, undoes only what was done within it."""

    def purge_later(self, table: str) -> None:
        """Note that this transaction destroys keys in the table. The note outlasts a crash."""

    def delete_unheld(self, table: str, where: str, params: Sequence[Any]) -> None:
        """Delete the matching rows, but for those that it would have to wait for."""


class Database(Queries, Protocol):
    """Its own `execute` reads committed data, outside any transaction."""

    # An SQL expression whose text changes whenever the database may have gone back in time.
    ORIGIN: str

    def transaction(
        self,
        exclusive: bool = False,
        tenant: str | None = None,
        patience: float = math.inf,
        shared: bool = False,
    ) -> AbstractContextManager[Transaction]:
        """Durable once left without an error. No two `exclusive` ones overlap, on any replica.

        Nor do two for one `tenant`. It raises TOO_BUSY after waiting `patience` seconds for another replica.
        A `shared` one is short, and an engine with one writer may commit it together with others.
        """

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """The database at one moment, while others go on writing."""

    def job(self, name: str) -> AbstractContextManager[bool]:
        """True for one replica at a time. The others get False at once."""

    def ddl(self, sql: str) -> str:
        """A migration's statement in this engine's dialect."""

    def purge(self) -> None:
        """Drop what the engine still keeps of deleted rows, even if the caller has gone.

        It does so only if that is quick and has not been done too often, so a job calls it each second.
        """

    def ping(self) -> str:
        """The database's origin. Raise if it is out of reach."""

    def close(self) -> None: ...


def marks(items: Sequence[Any]) -> str:
    return ",".join("?" * len(items))


def migrations() -> list[str]:
    scripts = sorted(files("sealmem.storage").joinpath("migrations").iterdir(), key=lambda f: f.name)
    return [script.read_text(encoding="utf-8") for script in scripts]


def migrate(db: Database, scripts: Sequence[str]) -> None:
    """Apply the scripts that the store has not seen: all of them, or none."""
    with db.transaction(exclusive=True) as tx:
        tx.execute("CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)")
        [(done,)] = tx.execute("SELECT COALESCE(MAX(number), 0) FROM migrations")
        if done > len(scripts):
            raise Fault(
                Reason.CANNOT_START,
                f"the store has format {done}, and this sealmem knows formats up to {len(scripts)}",
                "upgrade sealmem",
            )
        for number, script in enumerate(scripts[done:], done + 1):
            for statement in filter(str.strip, script.split(";\n")):
                tx.execute(db.ddl(statement))
            tx.execute("INSERT INTO migrations VALUES (?)", (number,))
