"""JSON Lines: one turn on each line."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sealmem.v1.types_pb2 import Draft

from ...common.text import unicode_form
from .lines import Row, Turn, at_line

_FIELDS = frozenset(Draft.DESCRIPTOR.fields_by_name) - {"supersedes", "sources"}
_SUFFIXES = re.compile(r"(?i)(\.(jsonl?|ndjson|txt|zstd?))+$")
_KNOWN = _FIELDS | {"id", "session"}


def turns(file: Path, rows: Iterable[Row], notes: list[str]) -> Iterator[Turn]:
    unknown: set[str] = set()
    repeats: Counter[str] = Counter()
    blank = []
    for line, values in rows:
        if not _KNOWN.issuperset(values):
            values = {name.strip().lower(): value for name, value in values.items()}
            unknown |= values.keys() - _KNOWN
        if not isinstance(text := values.get("text"), str):
            raise at_line(
                file,
                line,
                'it has no "text" string',
                "rows have: id, session, author, role, occurred_at, text",
            )
        if not text.strip():
            blank.append(line)
            continue
        fields = {name: value for name, value in values.items() if name in _FIELDS and value != ""}
        if isinstance(role := fields.get("role"), str):
            # The role is normalized because ranking looks for exactly "assistant".
            fields["role"] = unicode_form("NFKC", role).strip(" .").lower()
        session = _name(file, line, values, "session") or _SUFFIXES.sub("", file.name) or "imported"
        fields["key"] = _name(file, line, values, "key") or _name(file, line, values, "id")
        if not fields["key"]:
            fields["key"] = _made_key(session, values, repeats)
        yield line, session, fields
    if blank:
        notes.append(f"{file}: skipped {len(blank)} with empty text, the first on line {blank[0]}")
    if unknown:
        notes.append(f"{file}: ignored the fields {', '.join(sorted(unknown)[:20])}")


def _name(file: Path, line: int, values: dict[str, Any], field: str) -> str:
    value = values.get(field)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int | None):
        raise at_line(file, line, f"{field} is not a string or a whole number", "put it in quotes")
    return "" if value is None else str(value).strip()


def _made_key(session: str, values: dict[str, Any], repeats: Counter[str]) -> str:
    """Makes a key that is the same on every import, and differs for each repeat of a line."""
    said = repr([session, *(values.get(name) for name in ("author", "role", "occurred_at", "text"))])
    digest = hashlib.sha256(said.encode()).hexdigest()[:24]
    repeats[digest] += 1
    return f"{digest}-{repeats[digest]}"
