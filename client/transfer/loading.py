"""Turns files into records. Another tool's store is recognized by its layout, other files by name."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from ..errors import invalid
from . import markdown, stores, tables
from .records import Loaded, Options

MOST_BYTES = 1024**3
_READERS: dict[str, Callable[[str, str, Loaded], None]] = {
    "markdown": markdown.read,
    "json": tables.read_json,
    "csv": tables.read_csv,
}
_SUFFIXES = {
    **dict.fromkeys((".md", ".markdown", ".txt"), "markdown"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
}
_COPIES = ("backups", "undo", "views")
FORMATS = (*_READERS, *stores.READERS)


def files_at(path: Path) -> dict[str, bytes]:
    """A file or a folder's files, by their relative names. Hidden ones are left out."""
    folder = path.is_dir()
    paths = (
        {file.relative_to(path).as_posix(): file for file in path.rglob("*")} if folder else {path.name: path}
    )
    found, room = {}, MOST_BYTES
    for name, file in paths.items():
        if folder and not (file.is_file() and "/." not in f"/{name}"):
            continue
        # A folder's other files are not read, since only their names help to recognize a store.
        wanted = not folder or file.suffix.lower() in _SUFFIXES
        try:
            if wanted and (room := room - file.stat().st_size) < 0:
                raise invalid(f"{path} holds more than 1 GiB", "import it in parts")
            found[name] = file.read_bytes() if wanted else b""
        except OSError as error:
            raise invalid(
                f"cannot read {file} ({error.strerror})", "check its path and permissions"
            ) from None
    return found


def load(files: Mapping[str, bytes], options: Options | None = None) -> Loaded:
    """Reads records. A fault in a plain file raises; one in another tool's store is noted and skipped."""
    into = Loaded(options or Options())
    chosen = into.options.format or stores.detect(files)
    if chosen and chosen not in FORMATS:
        raise invalid(f"there is no format {chosen!r}", f"use one of: {', '.join(FORMATS)}")
    used = set()
    for name, data in sorted(files.items()):
        path = PurePosixPath(name)
        if chosen in stores.READERS:
            with into.skipping_errors():
                if path.parts[0] in _COPIES or path.suffix == ".bak":
                    raise invalid(f"{name}: it is a copy", "")
                if not stores.READERS[chosen](name, _decode(name, data), into):
                    raise invalid(f"{name}: it is no part of a {chosen} store", "")
        elif format := chosen or _SUFFIXES.get(path.suffix.lower()):
            used.add(format)
            _READERS[format](name, _decode(name, data), into)
        elif len(files) == 1:
            raise invalid(f"{name} is of no known format", "name one with --format: markdown, json or csv")
        else:
            into.notes.append(f"{name}: it is of no known format; skipped")
    into.format = chosen or ", ".join(sorted(used))
    if into.ignored:
        into.notes.append(f"ignored the fields {', '.join(sorted(into.ignored)[:20])}")
    return into


def _decode(name: str, data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise invalid(f"{name}, line {line}: it is not UTF-8 or UTF-16", "save the file as UTF-8") from None
