"""Someone who has the master key, and whatever bytes a server has left behind."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sealmem.storage.crypto import nesting
from sealmem.storage.crypto.sealing import Key, Unsealable
from sealmem.storage.engine.tables import TABLES, sealed_by
from sealmem.storage.memories import columns

import postgres


def from_backup(path):
    def sql(statement):
        with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
            return db.execute(statement).fetchall()

    return sql


def live_bytes(server):
    """Every file of the database, and PostgreSQL's statistics. Its write-ahead log is left out."""
    if not server.database:
        return server.dump()
    statistics = server.sql("SELECT histogram_bounds::text, most_common_vals::text FROM pg_stats")
    server.sql("CHECKPOINT")
    [(folder,)] = server.sql(
        "SELECT current_setting('data_directory') || '/base/' || oid FROM pg_database"
        " WHERE datname = current_database()"
    )
    found = [repr(statistics).encode()]
    for path in Path(folder).iterdir():
        with suppress(FileNotFoundError):
            found.append(path.read_bytes())
    return b"".join(found)


def logged_bytes(server):
    return postgres.write_ahead_log(server.database) if server.database else b""


class Thief:
    """They are given every sealed row that there ever was, and need to find only the wrapped keys."""

    def __init__(self):
        self.tenant_keys, self.data_keys, self.rows = set(), set(), set()

    def watch(self, sql):
        self.tenant_keys.update(sql("SELECT name, wrapped FROM tenants"))
        self.data_keys.update(sql("SELECT id, holder, created_at, wrapped FROM keys"))
        self.take_rows(sql)

    def take_rows(self, sql):
        for table in sealed_by("data key"):
            with suppress(sqlite3.OperationalError):
                self.rows.update(
                    (table.name, row) for row in sql(f"SELECT {table.columns} FROM {table.name}")
                )

    def keys(self, master_key, loot):
        def found(wrapped):
            return wrapped in loot or wrapped.hex().encode() in loot

        master, roots, keys = Key.master(bytes.fromhex(master_key)), [], {}
        for name, wrapped in self.tenant_keys:
            with suppress(Unsealable):
                roots += [master.unwrap(wrapped, "tenant", name)] * found(wrapped)
        for *clear, wrapped in self.data_keys:
            for root in roots if found(wrapped) else ():
                with suppress(Unsealable):
                    keys[clear[0]] = root.unwrap(wrapped, *clear)
        return keys

    def opened(self, master_key, loot):
        """Each row that opens: its table, any layer, its id and all that they can read of it."""
        keys = self.keys(master_key, loot)
        for table, row in self.rows:
            if nest := nesting.unseal(row[-1], TABLES[table].context + row[:-1], keys.get):
                layer = row[columns.LAYER] if len(row) > columns.SEALED else ""
                yield table, layer, row[0], nest.plain + b"".join(part for _, part in nest.parts)

    def reads(self, word, master_key, loot):
        return {(table, layer) for table, layer, _, plain in self.opened(master_key, loot) if word in plain}

    def confirms(self, actor, text, master_key, loot):
        """Whether a digest tells them that a guess at a memory's text is right."""
        digests = {columns.fingerprint(key, actor, text) for key in self.keys(master_key, loot).values()}
        return any(digests & {*row} for _, row in self.rows)
