"""Files with a memory in each row: CSV, JSON and JSON Lines."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from itertools import islice
from typing import Any

from ..errors import invalid
from .records import TEXT_BYTES, TEXT_NAMES, Loaded, column

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
_WRAPPERS = ("memories", "items", "data", "results", "records", "entries", "facts")


def read_csv(name: str, text: str, into: Loaded) -> None:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * TEXT_BYTES))
    headers = [found for delimiter in _DELIMITERS if (found := _header(text, delimiter))]
    if not headers:
        what = f"{name}: none of its first {_TITLE_ROWS} rows is a header with a column of text"
        raise invalid(what, f"name that column one of: {', '.join(TEXT_NAMES)}")
    delimiter, start, names = max(headers, key=lambda found: len(set(found[2])))
    if twice := [one for one, count in Counter(filter(None, names)).items() if count > 1]:
        raise invalid(f"{name}, line {start}: two columns are called {twice[0]}", "rename one")
    rows, line = _reader(text, delimiter), 1
    try:
        for cells in rows:
            if line > start and "".join(cells).strip() and list(map(column, cells)) != names:
                _add_row(f"{name}, line {line}", names, cells, into)
            line = rows.line_num + 1
    except csv.Error as error:
        what = f"{name}, line {line}: it is not CSV ({error})"
        raise invalid(what, "put quotes around a cell that has any, and double those inside") from None


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )


def _header(text: str, delimiter: str) -> tuple[str, int, list[str]] | None:
    """Finds the header's line and columns. The widest row wins, since a title may be just "Memory"."""
    rows, found = _reader(text[:TEXT_BYTES], delimiter), []
    with suppress(csv.Error):
        for cells in islice(rows, _TITLE_ROWS):
            names = list(map(column, cells))
            if set(names).intersection(TEXT_NAMES):
                found.append((delimiter, rows.line_num, names))
                if len(set(names) - {""}) > 1:
                    return found[-1]
    return found[0] if found else None


def _add_row(where: str, names: list[str], cells: list[str], into: Loaded) -> None:
    if "".join(cells[len(names) :]).strip():
        what = f"{where}: it has {len(cells)} cells, and the header has {len(names)}"
        raise invalid(what, "put quotes around a text that holds the separator")
    values = dict.fromkeys(names, "") | {name: cell.strip() for name, cell in zip(names, cells, strict=False)}
    if values.pop("", None):
        into.ignored.add("(a column with no name)")
    into.add(where, values)


def read_json(name: str, text: str, into: Loaded, tolerant: bool = False, **fixed: Any) -> None:
    for where, value in json_values(name, text):
        with into.skipping_errors() if tolerant else nullcontext():
            into.add(where, as_object(where, value), **fixed)


def json_values(name: str, text: str) -> Iterator[tuple[str, Any]]:
    """Yields each value. For a line that is not JSON it yields the error, and goes on to the next."""
    lines = [(n, line) for n, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()]
    if not lines:
        return
    whole = _decode(text)
    if not isinstance(whole, Exception):
        yield from _items(name, whole, lines[0][0], by_line=name.lower().endswith(("jsonl", "ndjson")))
    elif any(isinstance(_decode(line), dict) for _, line in lines[:2]) and lines[0][1].strip() != "[":
        yield from ((f"{name}, line {number}", _decode(line)) for number, line in lines)
    else:
        yield f"{name}, line {getattr(whole, 'lineno', 1)}", whole


def as_object(where: str, value: Any) -> dict[str, Any]:
    if isinstance(value, Exception):
        cause = getattr(value, "msg", "it is nested too deep, or has too long a number")
        raise invalid(f"{where}: it is not valid JSON ({cause})", "fix or remove it")
    if not isinstance(value, dict | str):
        raise invalid(f"{where}: it is neither an object nor a text", "fix or remove it")
    return {"text": value} if isinstance(value, str) else value


def _decode(text: str) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        return error


def _items(name: str, whole: Any, line: int, by_line: bool) -> Iterator[tuple[str, Any]]:
    if isinstance(whole, dict):
        fields = {column(key): value for key, value in whole.items()}
        inner = next((fields[key] for key in _WRAPPERS if isinstance(fields.get(key), list | dict)), None)
        if not by_line and not any(isinstance(fields.get(key), str) for key in TEXT_NAMES):
            whole = whole if inner is None else inner
            if isinstance(whole, dict):
                yield from ((f"{name}, key {key[:60]!r}", _keyed(key, value)) for key, value in whole.items())
                return
    if isinstance(whole, list):
        yield from ((f"{name}, item {number}", value) for number, value in enumerate(whole, 1))
    else:
        yield f"{name}, line {line}", whole


def _keyed(key: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict) and set(TEXT_NAMES).intersection(map(column, value)):
        return {"key": key, **value}
    plain = value is None or isinstance(value, str)
    return {"key": key, "text": value if plain else json.dumps(value, ensure_ascii=False)}
