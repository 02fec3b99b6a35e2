"""Getting destroyed keys out of PostgreSQL's files.

VACUUM only marks a dead row's space as free, so the table is written again. CLUSTER does that within a
transaction, which can bound its wait for the lock even behind a pooler, and needs only the table's owner.
"""

from .postgres_connection import Connection

# The tables that hold wrapped keys.
TABLES = ("keys", "tenants", "store", "segments")
# Whoever needs the table queues behind the purge, so it soon gives up and tries again later.
LOCK_SECONDS = 0.1
# CLUSTER keeps the rows that an older transaction or a standby may still read. `relfrozenxid` is then that
# transaction, and the notes of those that deleted rows since stay for another try.
_DONE = """DELETE FROM purges WHERE name = '{0}'
           AND age(xmin) > (SELECT age(relfrozenxid) FROM pg_class WHERE oid = '{0}'::regclass)"""


def rewrite(connection: Connection, table: str) -> None:
    connection.script(f"LOCK TABLE {table}", f"CLUSTER {table} USING {table}_pkey", _DONE.format(table))
