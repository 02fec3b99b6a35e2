"""DeepSeek Harness session logs: what the person typed, and the model's final text, in finished turns."""

import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from .lines import Row, Truncated, Turn, at_line

VERSIONS = (0, 4)
_TEXT_BYTES = 1024 * 1024
# The plugin has the same pattern. Code matches first, so a mood block quoted in code stays in the text.
_MOOD = re.compile(r"(```.*?```|`[^`\n]*`)|<mood>(?:(?!<mood>).){0,4000}?</mood>[ \t\r\n]*", re.DOTALL)


def is_header(values: dict[str, Any]) -> bool:
    return values.get("type") == "session" and "version" in values and "text" not in values


def turns(file: Path, header: Row, events: Iterator[Row], notes: list[str]) -> Iterator[Turn]:
    head = header.values
    if head["version"] not in VERSIONS or not isinstance(head.get("id"), str):
        what = f"this is not a DSH log of version {' or '.join(map(str, VERSIONS))} with a session id"
        raise at_line(file, header.line, what, "upgrade sealmem, or leave the file out")
    if head.get("origin") == "subagent" or head.get("delegationDepth"):
        notes.append(f"{file}: skipped a subagent's log")
        return
    conversation = _Conversation()
    try:
        for line, event in events:
            try:
                conversation.take(line, event)
            except (AttributeError, KeyError, TypeError):
                raise at_line(
                    file, line, "the event lacks a field that DSH writes", "leave the file out"
                ) from None
    except Truncated as truncated:
        notes.append(f"{file}: torn at line {truncated.line}; kept the turns that finished before it")
    # A Windows path takes both kinds of slash.
    space = PureWindowsPath(str(head.get("cwd") or "")).name.strip() or None
    for line, fields in conversation.finished:
        yield line, head["id"], {**fields, "space": space}


class _Conversation:
    def __init__(self) -> None:
        self.finished: list[tuple[int, dict[str, Any]]] = []
        self._typed: list[tuple[int, dict[str, Any]]] = []
        self._answer: list[tuple[int, dict[str, Any]]] = []

    def take(self, line: int, event: dict[str, Any]) -> None:
        kind, data = event.get("type"), event.get("data", {})
        if kind == "user/message" and data["source"]["kind"] == "user":
            self._typed += _said(line, event, data, "user")
        elif kind == "assistant/message":
            self._answer = _said(line, event, data["message"], "assistant") or self._answer
        elif kind in ("turn/start", "turn/end"):
            if kind == "turn/end" and data["reason"]["kind"] == "completed":
                self.finished += self._typed + self._answer
            self._typed, self._answer = [], []
        elif kind == "session/end-seed" and data.get("inherited"):
            # A fork starts with a copy of its parent, whose own log has those turns.
            self.finished = []


def _said(
    line: int, event: dict[str, Any], message: dict[str, Any], role: str
) -> list[tuple[int, dict[str, Any]]]:
    text = "\n".join(block["text"] for block in message["content"] if block["type"] == "text")
    if role == "assistant" and "<mood>" in text:
        text = _MOOD.sub(r"\1", text)
    keyed = ((message["id"] + f"#{n}" * (n > 1), part) for n, part in enumerate(_split(text), 1))
    return [
        (line, {"key": key, "text": part, "role": role, "occurred_at": event["time"]})
        for key, part in keyed
        if part.strip()
    ]


def _split(text: str) -> Iterator[str]:
    """Splits a text into the longest parts that a memory can hold, as the plugin does."""
    while text:
        yield (part := text[:_TEXT_BYTES].encode()[:_TEXT_BYTES].decode(errors="ignore"))
        text = text[len(part) :]
