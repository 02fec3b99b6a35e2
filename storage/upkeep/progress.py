"""How far compile has come through each thread of turns."""

from collections.abc import Collection

from ...common.batches import chunks
from ...model.memory import Label, Progress
from ..engine.database import marks
from ..memories.rows import Rows


def read(rows: Rows, threads: Collection[Label]) -> dict[Label, Progress]:
    names = {thread: _name(rows, thread) for thread in threads}
    sql = "SELECT holder, sensitivity, space, summarized, mined FROM progress WHERE holder IN"
    stored = {
        row[:3]: Progress(*row[3:])
        for part in chunks(list({owner for owner, *_ in names.values()}))
        for row in rows.db.execute(f"{sql} ({marks(part)})", part)
    }
    return {thread: stored.get(name, Progress()) for thread, name in names.items()}


def write(rows: Rows, thread: Label, reached: Progress) -> None:
    sql = """INSERT INTO progress VALUES (?, ?, ?, ?, ?) ON CONFLICT (holder, sensitivity, space)
             DO UPDATE SET summarized = excluded.summarized, mined = excluded.mined"""
    rows.db.execute(sql, (*_name(rows, thread), *reached))


def _name(rows: Rows, thread: Label) -> tuple[bytes, int, str]:
    return rows.keyring.name_of(thread.key_owner), int(thread.sensitivity), thread.space
