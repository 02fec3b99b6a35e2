"""One memory as a file describes it, whatever its fields are called and however they are spelled."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, get_args

from ...common.text import unicode_form
from .. import times
from ..errors import Error, invalid
from ..types import Level

MEMORY_ID = re.compile(r"m_[0-9a-f]{32}")
DEFAULTS = {"layer": "knowledge", "space": "default", "sensitivity": "personal"}
TEXT_BYTES = 1024 * 1024
# The text comes from the first of these fields that a record has.
TEXT_NAMES = ("text", "content", "memory", "fact", "body", "note", "value", "message", "内容")
_TAG_NAMES = ("tags", "tag", "labels", "category", "categories", "标签")
_WHEN_NAMES = ("occurred_at", "time", "timestamp", "date", "时间", "日期")
_NAMES = ("key", "space", "author", "role")
_PHRASES = ("applies_when", "not_when")
EDITABLE = (
    *("text", "layer", "sensitivity", *_NAMES, "tags", *_PHRASES),
    *("importance", "confidence", "occurred_at", "valid_from", "valid_until"),
)
# An export has these, and the server works them out again.
_DERIVED = ("state", "protected", "superseded_by", "confirmed", "refuted")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Options:
    format: str | None = None
    # These three replace what the files say, for new memories.
    layer: str | None = None
    space: str | None = None
    sensitivity: str | None = None
    # Keep dsh-memory's `internal` and `restricted` shared.
    share: bool = False
    # How to read 03/04/2026. None refuses it.
    day_first: bool | None = None


@dataclass
class Record:
    # Its file, and its line or number there.
    where: str
    # Some of EDITABLE, as `write` takes them.
    fields: dict[str, Any]
    carried: dict[str, Any]
    # The remaining fields describe the memory in the store that it was exported from.
    id: str = ""
    actor: str = ""
    session: str = ""
    checksum: str = ""
    supersedes: str = ""
    sources: list[str] = field(default_factory=list)


@dataclass
class Loaded:
    options: Options
    format: str = ""
    records: list[Record] = field(default_factory=list)
    # What was left out, and why.
    notes: list[str] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)

    def add(self, where: str, values: Mapping[str, Any], **fixed: Any) -> None:
        given = _Values(where, values, self.options.day_first).overlaid(fixed)
        name = next((name for name in TEXT_NAMES if name in given.left), None)
        if name is None and not set(TEXT_NAMES).intersection(map(column, values)):
            raise invalid(f"{where}: it has no text", f"name its field one of: {', '.join(TEXT_NAMES)}")
        if name is None:
            self.notes.append(f"{where}: skipped, since its text is empty")
            return
        self.records.append(_record(given, given.take(name, _text)))
        self.ignored.update(given.left.keys() - set(_DERIVED))

    @contextmanager
    def skipping_errors(self) -> Iterator[None]:
        """Notes an error and goes on, since the user cannot be asked to fix another tool's store."""
        try:
            yield
        except Error as error:
            self.notes.append(f"{error.message}; skipped")


def column(name: str) -> str:
    """Normalizes a field's name, so that `Created At`, `created-at` and `createdAt` are the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicode_form("NFKC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def content(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the editable fields that are not empty."""
    said = {name: value for name in EDITABLE if (value := fields.get(name)) not in (None, "", [])}
    if fields.get("importance_source") == "default" and said.get("importance") == 0.5:
        del said["importance"]
    return DEFAULTS | said


def checksum(fields: Mapping[str, Any]) -> str:
    """Hashes the content, so that an import can tell an edited file from one that is only out of date."""
    plain = json.dumps(content(fields), sort_keys=True, default=lambda at: at.astimezone(UTC).isoformat())
    return hashlib.sha256(plain.encode()).hexdigest()[:16]


class _Values:
    def __init__(self, where: str, values: Mapping[str, Any], day_first: bool | None) -> None:
        self.where = where
        self.left = {column(name): value for name, value in values.items() if not _blank(value)}
        self._day_first = day_first

    def overlaid(self, fixed: Mapping[str, Any]) -> "_Values":
        self.left |= {name: value for name, value in fixed.items() if not _blank(value)}
        return self

    def take(self, name: str, read: Callable[[Any], Any]) -> Any:
        if (value := self.left.pop(name, None)) is None:
            return None
        try:
            return read(value)
        except (ValueError, OverflowError) as error:
            shown = f" {str(value)[:60]!r}" if isinstance(value, str | float | int) else ""
            ambiguous = isinstance(error, times.Ambiguous)
            hint = "say which with --day-first or --month-first" if ambiguous else "fix it"
            raise invalid(f"{self.where}: {name}{shown} {error}", hint) from None

    def time(self, value: Any) -> datetime:
        return times.parse(value, self._day_first)


def _record(given: _Values, text: str) -> Record:
    take = given.take
    carried = {name: take(name, given.time) for name in ("created_at", "updated_at", "superseded_at")}
    id = take("id", _name) or ""
    exported = bool(MEMORY_ID.fullmatch(id))
    fields = {
        "text": text,
        **{name: take(name, _name if exported else _trimmed) for name in _NAMES},
        **{name: take(name, _phrases) for name in _PHRASES},
        **{name: take(name, _fraction) for name in ("importance", "confidence")},
        **{name: take(name, given.time) for name in ("valid_from", "valid_until")},
        "layer": take("layer", _layer),
        "sensitivity": take("sensitivity", _level),
        "tags": list(dict.fromkeys(tag for name in _TAG_NAMES for tag in take(name, _phrases) or ())),
        "occurred_at": next(filter(None, (take(n, given.time) for n in _WHEN_NAMES)), carried["created_at"]),
        "importance_source": take("importance_source", _name),
    }
    if not exported:
        fields["key"] = fields["key"] or id.strip()
    carried |= {name: take(name, _count) for name in ("version", "seen") if exported}
    carried |= {name: take(name, _flag) for name in ("compiled", "unowned")}
    return Record(
        given.where,
        content(fields),
        {name: value for name, value in carried.items() if value},
        id * exported,
        **{name: take(name, _trimmed) or "" for name in ("actor", "session", "checksum", "supersedes")},
        sources=take("sources", _phrases) or [] if exported else [],
    )


def _blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _name(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        raise ValueError("is not text")
    return _SURROGATE.sub("\ufffd", str(value))


def _trimmed(value: Any) -> str:
    return _name(value).strip()


def _text(value: Any) -> str:
    if len((text := _name(value)).encode()) > TEXT_BYTES:
        raise ValueError("is longer than 1 MiB")
    return text


def _layer(value: Any) -> str:
    if not re.fullmatch("[a-z][a-z0-9_-]{0,63}", layer := _word(value)):
        raise ValueError("is not a name of a-z, 0-9, - and _")
    return layer


def _level(value: Any) -> str:
    if (level := _word(value)) not in get_args(Level):
        raise ValueError(f"is not one of: {', '.join(get_args(Level))}")
    return level


def _word(value: Any) -> str:
    return unicode_form("NFKC", _name(value)).strip().rstrip(".").lower()


def _phrases(value: Any) -> list[str]:
    if isinstance(value, list):
        return [phrase for phrase in map(_name, value) if phrase.strip()]
    parts = re.split("[,;|，；、]", re.sub(r"^\[(.*)\]$", r"\1", _trimmed(value), flags=re.DOTALL))
    return [phrase for part in parts if (phrase := part.strip().strip("\"'").strip())]


def _fraction(value: Any) -> float:
    """Reads a number from 0 to 1. In that range a comma can only be a decimal separator."""
    number = _word(value).replace(",", ".")
    try:
        share = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    except ValueError:
        raise ValueError("is not a number") from None
    if not 0 <= share <= 1:
        raise ValueError("is not from 0 to 1")
    return share


def _count(value: Any) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", count := _word(value)):
        raise ValueError("is not a whole number from 1")
    return int(count)


def _flag(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "yes", "1")
