"""Markdown: one memory below a header of fields, or notes with a memory in each paragraph and list item."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml
from markdown_it import MarkdownIt

from ..errors import invalid
from .records import Loaded

_HEADED = re.compile(r"\s*---[ \t]*\n(?=[^\s:][^\n:]*:)(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_ENTRY_START = re.compile(r"\n(?=[^\s\-\]}])")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])")
# This header field holds the text when an editor might alter it on saving.
_EXACT = "exact_text"


class Block(NamedTuple):
    line: int
    heading: str
    text: str


def render(fields: Mapping[str, Any], text: str) -> str:
    """Each line of the header is `name: JSON`."""
    values = {**fields, _EXACT: text} if text != tidy(text) else fields
    header = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items())
    return f"---\n{header}---\n{tidy(text)}\n"


def tidy(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip()


def read(name: str, text: str, into: Loaded, **fixed: Any) -> None:
    if (values := read_header(name, text)) is not None:
        into.add(name, values, **fixed)
        return
    for line, heading, body in blocks(text):
        into.add(f"{name}, line {line}", {"text": body, "tags": [heading[:60]]}, **fixed)


def read_header(name: str, text: str) -> dict[str, Any] | None:
    """The header's fields and the text. None if there is no header."""
    if not (match := _HEADED.match(text := re.sub(r"\r\n?", "\n", text))):
        if re.match(r"\s*---[ \t]*\n\w+:", text):
            raise invalid(f"{name}, line 1: its header is not closed", "end it with a line of ---")
        return None
    values, line = {}, text.count("\n", 0, match.start(1)) + 1
    for entry in _ENTRY_START.split(match[1]):
        if not entry.startswith("#"):
            try:
                field, value = entry.split(":", 1)
                values[field] = _value(value)
            except (ValueError, yaml.YAMLError, RecursionError):
                what = f"{name}, line {line}: this is not a field of a header"
                raise invalid(what, 'write it like tags: ["a", "b"], with text in quotes') from None
        line += entry.count("\n") + 1
    body, exact = tidy(text[match.end() :]), values.pop(_EXACT, None)
    return values | {"text": exact if isinstance(exact, str) and tidy(exact) == body else body}


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        # This loader makes only strings, lists and maps, so `no` and `1.10` stay as they were typed.
        return yaml.load(text, yaml.BaseLoader)


def blocks(text: str) -> Iterator[Block]:
    """Splits notes into memories. Code, and what follows a colon, stay with the paragraph before them."""
    lines, heading, held = re.split(r"\r\n?|\n", text), "", None
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    for number, token in enumerate(tokens):
        if not token.map or token.level > (token.type == "list_item_open"):
            continue
        start, end = token.map
        source = "\n".join(lines[start:end]).strip("\n")
        continues = token.type in ("fence", "code_block") or (held and held.text.endswith((":", "：")))
        if held and continues and token.level == 0 and token.type != "heading_open":
            held = held._replace(text=f"{held.text}\n{source}".rstrip())
            lines[start:end] = [""] * len(lines[start:end])
            continue
        if token.type.endswith("list_open") or not source.strip():
            continue
        if held:
            yield held
        held = None
        if token.type == "heading_open":
            heading = tokens[number + 1].content
        elif token.type != "hr" and not re.fullmatch(r"\s*<!--(?:(?!-->).)*-->\s*", source, re.DOTALL):
            if token.level:
                source = textwrap.dedent(_MARKER.sub(lambda marker: " " * len(marker[0]), source, 1))
            held = Block(start + 1, heading, source.strip())
    if held:
        yield held
