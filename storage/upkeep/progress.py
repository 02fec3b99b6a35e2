"""How far compile has come through each thread of turns."""

from collections.abc import Collection

from ...model.memory import Label, Progress
from ..engine.database import chunks, marks
from ..reader import Reader


def read(reader: Reader, threads: Collection[Label]) -> dict[Label, Progress]:
    names = {thread: _name(reader, thread) for thread in threads}
    sql = "SELECT holder, sensitivity, space, summarized, mined FROM progress WHERE holder IN"
    stored = {
        row[:3]: Progress(*row[3:])
        for part in chunks(list({holder for holder, *_ in names.values()}))
        for row in reader.db.execute(f"{sql} ({marks(part)})", part)
    }
    return {thread: stored.get(name, Progress()) for thread, name in names.items()}


def write(change: Reader, thread: Label, reached: Progress) -> None:
    sql = """INSERT INTO progress VALUES (?, ?, ?, ?, ?) ON CONFLICT (holder, sensitivity, space)
             DO UPDATE SET summarized = excluded.summarized, mined = excluded.mined"""
    change.db.execute(sql, (*_name(change, thread), *reached))


def _name(reader: Reader, thread: Label) -> tuple[bytes, int, str]:
    return reader.keyring.name_of(thread.key_owner), int(thread.sensitivity), thread.space
