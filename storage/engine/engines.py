"""Which engine a database URL means."""

from pathlib import Path

from ...model.errors import Fault, Reason
from .database import Database
from .sqlite import SQLite


def is_postgres(url: str) -> bool:
    return url.startswith(("postgresql://", "postgres://"))


def connect(url: str, connections: int = 4, alone: bool = False, serving: bool = False) -> Database:
    """`alone`: no server may be using it. `serving`: this is a server, of which SQLite takes one."""
    if url.startswith("sqlite:///"):
        return SQLite(Path(url.removeprefix("sqlite:///")), hold=alone or serving)
    if not is_postgres(url):
        raise Fault(
            Reason.CANNOT_START,
            "the database URL is not one that sealmem knows",
            "use postgresql://… or sqlite:///PATH",
        )
    try:
        from .postgres import Postgres
    except ImportError:
        hint = "install the `postgres` extra: pip install '.[postgres]'"
        raise Fault(Reason.CANNOT_START, "PostgreSQL needs psycopg", hint) from None
    return Postgres(url, connections, alone)
