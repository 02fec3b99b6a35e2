"""Splitting a profile's section by the sessions that its lines came from, and joining it again."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct, msgpack
from msgspec.structs import replace

from ...model.memory import Line, Memory, Owner


class _Part(Struct):
    """Lines of the text and of `Compiled.lines`, by their numbers. The names here are the stored format."""

    text: dict[int, str] = {}
    lines: dict[int, Line] = {}


def split(memory: Memory) -> tuple[bytes, dict[Owner, bytes]]:
    """The memory without what it quotes from sessions, and each session's part."""
    if not (memory.compiled and memory.quoted_sessions):
        return msgpack.encode(memory), {}
    parts, sessions = defaultdict[str, _Part](_Part), defaultdict[str, set[str]](set)
    for number, line in enumerate(memory.compiled.lines):
        parts[line.session].lines[number] = line
        sessions[line.text].add(line.session)
    texts = zip(memory.text.splitlines(), memory.text.splitlines(keepends=True), strict=True)
    for number, (text, with_end) in enumerate(texts):
        for session in sessions.get(text, {""}):
            parts[session].text[number] = with_end
    rest = replace(memory, text="", compiled=replace(memory.compiled, lines=()))
    frame = msgpack.encode((rest, parts.pop("", _Part())))
    return frame, {Owner(memory.actor, session): msgpack.encode(part) for session, part in parts.items()}


def join(frame: bytes, parts: Iterable[bytes]) -> Memory:
    """The lines of a part that is missing are left out."""
    memory, whole = msgpack.decode(frame, type=tuple[Memory, _Part])
    assert memory.compiled
    for part in (msgpack.decode(one, type=_Part) for one in parts):
        whole.text |= part.text
        whole.lines |= part.lines
    text = "".join(text for _, text in sorted(whole.text.items()))
    lines = tuple(line for _, line in sorted(whole.lines.items()))
    return replace(memory, text=text or "-", compiled=replace(memory.compiled, lines=lines))
