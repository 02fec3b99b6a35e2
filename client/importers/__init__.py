"""Reads conversations from files, for Backfill. The format is told from the content."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from sealmem.v1.types_pb2 import Draft

from ..convert import build
from ..errors import Error, invalid
from ..types import Conversation
from . import dsh, jsonl
from .lines import Row, Truncated, Turn, at_line, rows

_SUFFIXES = (".jsonl", ".ndjson", ".zstd", ".zst")
# The server's limit, checked here too so that a file past it is not read to its end.
_SESSION_TURNS = 100_000


class Loaded(NamedTuple):
    conversations: list[Conversation]
    # What was left out, and why.
    notes: list[str]


def load(path: Path, overrides: Mapping[str, Any] | None = None) -> Loaded:
    """Reads a file, or every log below a folder. `overrides` are fields to set on every turn."""
    sessions: dict[str, list[Draft]] = {}
    notes: list[str] = []
    fixed = build(Draft, overrides or {})
    for file in _files(path):
        try:
            for line, session, fields in _turns(file, notes):
                sessions.setdefault(session, []).append(_draft(file, line, fields, fixed))
                if len(sessions[session]) > _SESSION_TURNS:
                    raise at_line(
                        file, line, "its session passes a limit (100,000 turns)", "split the session"
                    )
        except OSError as error:
            raise invalid(
                f"cannot read {file} ({error.strerror})", "check its path and permissions"
            ) from None
    return Loaded([Conversation(*session) for session in sessions.items()], notes)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES and file.is_file())
    if not found:
        raise invalid(f"there is no log below {path}", f"its files should end in {' or '.join(_SUFFIXES)}")
    return found


def _turns(file: Path, notes: list[str]) -> Iterator[Turn]:
    content: Iterator[Row] = rows(file)
    try:
        first = next(content, None)
    except Truncated as truncated:
        if not truncated.compressed:
            raise
        # DSH crashed while it wrote its first frame.
        first = None
    if first is None:
        notes.append(f"{file}: empty")
    elif dsh.is_header(first.values):
        yield from dsh.turns(file, first, content, notes)
    else:
        yield from jsonl.turns(file, chain([first], content), notes)


def _draft(file: Path, line: int, fields: Mapping[str, Any], fixed: Draft) -> Draft:
    try:
        draft = build(Draft, fields)
    except Error as error:
        raise at_line(file, line, error.message, error.hint) from None
    draft.MergeFrom(fixed)
    return draft
