"""The first look at a PostgreSQL database: whether it can be used, and whether a pooler is in between."""

import time
from typing import Any

import psycopg

from ...model.errors import Fault, Reason
from .database import Row

WAIT_SECONDS = 5
_DIRECT, _POOLED = "sealmem", "sealmem through a pooler"
_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "connect_timeout": WAIT_SECONDS,
    "keepalives_idle": 30,
    "tcp_user_timeout": 30_000,
    # A pooler would prepare a statement on one of its connections, and run it on another.
    "prepare_threshold": None,
}
_SESSIONS = "SELECT 1 FROM pg_stat_activity WHERE application_name = %s AND datname = current_database()"
# Every server checks the database once a second.
_WATCH_SECONDS = 3


def probe(url: str, alone: bool) -> tuple[dict[str, Any], bool]:
    """The options to connect with, and whether there is a pooler. `alone`: no server may be using it."""
    try:
        with psycopg.connect(url, **_OPTIONS) as raw:
            # A pooler greets its clients with a process id of its own making.
            pooled = raw.execute("SELECT pg_backend_pid()").fetchone() != (raw.info.backend_pid,)
            encoding = raw.info.parameter_status("server_encoding")
            in_use = alone and _in_use(raw, pooled)
    except psycopg.Error as error:
        # Only a failure to connect is quoted: the text of any other may hold the URL's password.
        cause = str(error).splitlines()[0] if isinstance(error, psycopg.OperationalError) else "a bad URL"
        raise Fault(Reason.CANNOT_START, f"cannot reach PostgreSQL ({cause})", "check --database") from None
    if encoding != "UTF8":
        raise Fault(Reason.CANNOT_START, f"the database's encoding is {encoding}", "create it with UTF8")
    if in_use:
        raise Fault(Reason.CANNOT_START, "another sealmem is using this database", "stop every replica first")
    if pooled:
        return {**_OPTIONS, "application_name": _POOLED}, True
    return {**_OPTIONS, "application_name": _DIRECT, "prepare_threshold": 5}, False


def _in_use(raw: psycopg.Connection[Row], pooled: bool) -> bool:
    if raw.execute(_SESSIONS, (_DIRECT,)).fetchone():
        return True
    if not pooled and not raw.execute(_SESSIONS, (_POOLED,)).fetchone():
        return False
    # A pooler's connections keep the name of a client that has gone, so only those that stir count.
    # The transaction keeps this connection from the servers, whose traces it would otherwise wipe.
    with raw.transaction():
        time.sleep(_WATCH_SECONDS)
        stirred = f"{_SESSIONS} AND pid <> pg_backend_pid() AND (state <> 'idle' OR state_change > now())"
        return bool(raw.execute(stirred, (_POOLED,)).fetchone())
