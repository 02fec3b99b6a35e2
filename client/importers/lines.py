"""JSON objects, one to a line, from a file that may be compressed or in any Unicode encoding."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import grpc
import msgspec
import zstandard

from ..errors import Error, invalid

LONGEST_LINE = 64 * 1024 * 1024
MOST_LINES = 5_000_000
LARGEST_UNPACKED = 1024**3
# Real logs unpack to tens of times their size. A file past both limits is a decompression bomb.
_ALWAYS_UNPACKED, _LARGEST_RATIO = 8 * 1024**2, 100
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SURROGATE = re.compile("[\ud800-\udfff]")


class Row(NamedTuple):
    line: int
    values: dict[str, Any]


# A line number, a session, and the fields of a Draft.
Turn = tuple[int, str, dict[str, Any]]


class Truncated(Error):
    """The file stops in the middle of a line or a frame."""

    def __init__(self, file: Path, line: int, compressed: bool) -> None:
        message, hint = f"{file}, line {line}: it is cut short, or is not JSON", "fix or remove it"
        super().__init__(grpc.StatusCode.INVALID_ARGUMENT, "INVALID_FIELD", message, hint)
        self.line = line
        self.compressed = compressed


def at_line(file: Path, line: int, what: str, hint: str) -> Error:
    return invalid(f"{file}, line {line}: {what}", hint)


def rows(file: Path) -> Iterator[Row]:
    with file.open("rb") as raw:
        compressed = raw.peek(4)[:4] == _ZSTD_MAGIC
        # A log has many zstd frames. Reading one at a time saves those that come before a damaged one.
        stream: Any = (
            io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(raw, closefd=False))
            if compressed
            else raw
        )
        number = 0
        try:
            text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), "surrogateescape")
            for number, line in _lines(file, text, compressed):
                if not line.isspace():
                    yield Row(number, _object(file, number, line, compressed))
            if compressed and not _ends_whole(raw):
                raise Truncated(file, number + 1, compressed)
        except zstandard.ZstdError:
            raise Truncated(file, number + 1, compressed) from None
        except UnicodeError:
            raise at_line(file, number + 1, "it is not Unicode text", "save the file as UTF-8") from None


def _ends_whole(raw: IO[bytes]) -> bool:
    """Whether the last frame is complete. The fast stream reader does not report a cut-off frame."""
    raw.seek(0)
    decompressor, frame = zstandard.ZstdDecompressor(), None
    # Small pieces, since each may unpack to 32,000 times its size.
    while data := raw.read(1024):
        while data:
            frame = frame or decompressor.decompressobj()
            frame.decompress(data)
            data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    return frame is None


def _lines(file: Path, text: IO[str], compressed: bool) -> Iterator[tuple[int, str]]:
    size, most = 0, min(_ALWAYS_UNPACKED + _LARGEST_RATIO * file.stat().st_size, LARGEST_UNPACKED)
    for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
        size += len(line)
        if len(line) == LONGEST_LINE or number > MOST_LINES or (compressed and size > most):
            what = "the file passes a limit (64 MiB a line, 5,000,000 lines; unpacked, 1 GiB or 100-fold)"
            raise at_line(file, number, what, "split it, or unpack it first")
        yield number, line


def _object(file: Path, number: int, line: str, compressed: bool) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        value = _parse_leniently(file, number, line, compressed)
    if not isinstance(value, dict):
        raise at_line(file, number, "it is not a JSON object", "put one object on each line")
    return value


def _parse_leniently(file: Path, number: int, line: str, compressed: bool) -> Any:
    """Parses a line, replacing lone surrogates that JavaScript escaped. Invalid UTF-8 is refused."""
    try:
        value = json.loads(line.lstrip("\ufeff"))
        repaired = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError):
        if not line.endswith("\n"):
            raise Truncated(file, number, compressed) from None
        raise at_line(file, number, "it is not valid JSON", "put one whole object on each line") from None
    if _SURROGATE.search(line):
        raise at_line(file, number, "it is not UTF-8", "save the file as UTF-8")
    return repaired
