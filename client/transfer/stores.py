"""Reads the folders of three memory plugins for DSH. Each reader says whether it recognized the file."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from .. import times
from ..errors import invalid
from . import markdown, tables
from .records import Loaded

Reader = Callable[[str, str, Loaded], bool]

_PERSIST_LAYERS = {"USER.md": "profile", "MEMORY.md": "manual", "vault.md": "knowledge"}
_PERSIST_NOTES = re.compile(r"(sessions|projects)/([^/]+)/memory\.md")
_LAN_LAYERS = {"memory.jsonl": "knowledge", "facts.jsonl": "fact", "experience.jsonl": "experience"}
_LAN_PERSONA = {"SOUL": "persona", "MOOD": "mood-contract"}
_PIN = re.compile(r"(?:[-*+]\s+)?(?:\[([^\]]{1,60})\](?!\()\s*)?(.*)")
_TREE_LAYERS = {"anchor": "pinned", "self": "persona"} | {
    name: name for name in ("structural", "knowledge", "contextual", "rejected", "unresolved", "goals")
}
_TREE_NAMES = {
    "effective_from": "valid_from",
    "effective_until": "valid_until",
    "non_applicable_conditions": "not_when",
}


def detect(files: Mapping[str, bytes]) -> str | None:
    if files.keys() & {"persona.md", "pinned.md", "facts.jsonl", "experience.jsonl"}:
        return "dsh-lan-memory"
    if files.keys() & _PERSIST_LAYERS or any(map(_PERSIST_NOTES.fullmatch, files)):
        return "dsh-persist"
    for name, data in files.items():
        path = PurePosixPath(name)
        named = f'"{path.stem}"'.encode(errors="replace") in data[:4096].replace(b"\0", b"")
        if path.parts[0] in _TREE_LAYERS and path.suffix == ".md" and named:
            return "dsh-memory"
    return None


def _persist(name: str, text: str, into: Loaded) -> bool:
    if name in _PERSIST_LAYERS:
        markdown.read(name, text, into, layer=_PERSIST_LAYERS[name])
    elif match := _PERSIST_NOTES.fullmatch(name):
        place = (
            {"session": match[2], "sensitivity": "private"} if match[1] == "sessions" else {"space": match[2]}
        )
        markdown.read(name, text, into, **place)
    elif name == "memory.json":
        tables.read_json(name, text, into, tolerant=True)
    else:
        return False
    return True


def _lan(name: str, text: str, into: Loaded) -> bool:
    if name in _LAN_LAYERS:
        for where, value in tables.json_values(name, text):
            with into.skipping_errors():
                into.add(where, _dated(where, tables.as_object(where, value), into), layer=_LAN_LAYERS[name])
    elif name == "pinned.md":
        for number, line in enumerate(text.splitlines(), 1):
            if line.strip() and not re.match(r"#+ ", line) and (pin := _PIN.match(line.strip())):
                into.add(f"{name}, line {number}", {"text": pin[2], "tags": [pin[1] or ""]}, layer="pinned")
    elif name == "persona.md":
        before, *parts = re.split(r"(?im)^##[ \t]*(SOUL|MOOD)[ \t]*$", markdown.tidy(text))
        for title, body in zip(parts[::2], parts[1::2], strict=True):
            into.add(
                f"{name}, {title}", {"text": body.strip()}, layer="persona", key=_LAN_PERSONA[title.upper()]
            )
        markdown.read(name, before, into, layer="persona")
    elif name == "memory.md":
        markdown.read(name, text, into, layer="profile")
    else:
        return False
    return True


def _dated(where: str, values: dict[str, Any], into: Loaded) -> dict[str, Any]:
    """Keeps a fact even if its `time`, which a model wrote, cannot be read."""
    try:
        times.parse(values.get("time") or times.EPOCH, into.options.day_first)
    except ValueError as error:
        into.notes.append(f"{where}: its time {error}, so created_at stands in")
        return values | {"time": None}
    return values


def _tree(name: str, text: str, into: Loaded) -> bool:
    folder = name.partition("/")[0]
    if folder not in _TREE_LAYERS or not name.endswith(".md"):
        return False
    values = markdown.read_header(name, text) or {"text": text.strip()}
    if values["text"].startswith("<!-- mdcg-enc:"):
        raise invalid(f"{name}: it is encrypted", "decrypt it with dsh-memory")
    values |= {new: value for old, new in _TREE_NAMES.items() if (value := values.pop(old, None))}
    level = str(values.get("sensitivity") or "personal").lower()
    if level in ("internal", "restricted"):
        level = "internal" if into.options.share else "personal"
    if not values.get("session") or values["session"] in ("unassigned", "unattributed"):
        values |= {"session": None, "unowned": level in ("private", "secret")}
    into.add(name, values, layer=_TREE_LAYERS[folder], sensitivity=level)
    return True


READERS: dict[str, Reader] = {"dsh-persist": _persist, "dsh-lan-memory": _lan, "dsh-memory": _tree}
