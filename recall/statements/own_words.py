"""Which sentences of a turn are the person's own, and which they pasted, quoted or handed over."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from . import sentences
from .cues import Kind
from .sentences import Sentence

# Whoever types more than this in one turn is pasting.
MOST_CHARACTERS = 4000
_LINE = re.compile(r"[^\n\r\u2028\u2029]+")
_BULLET = re.compile(r"\s{0,8}(?:[-*•]\s|\d{1,2}[.)]\s|\d{1,2}、)")
# What opens a block of someone else's text, which runs to its closing mark or to the end of the turn.
_OPENING = re.compile(r"""`{3,}|~{3,}|"{3}|'{3}|^\s*<(?P<tag>[A-Za-z][\w-]{0,40})[^<>]{0,200}>|^\s*["“「]""")
_CLOSING = {"“": "”", "「": "」"}
_NOT_PROSE = re.compile(
    r"\s*(?:[>|│$#%]|//|/\*|--\s|\[?\d{4}-\d\d-\d\d|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL)\b|\w*(?:Error|Exception):)"
    r"|\t| {4}"
)
# The head of a mail, a line of a chat log, or a rule across the page.
_PASTE_FOLLOWS = re.compile(
    r"(?i)\s*(?:(?:from|to|subject|cc|system|assistant|user|human|发件人|主题)[:：]|dear\s|(?:hi|hello)\s(?:team|all|everyone)\b|[-=_]{3,}|\[\d\d?:\d\d)"
)
_COMMENT = re.compile(r"//|/\*|<!--|#\s|>")
_FENCED, _CODE = "is fenced or quoted", "is quoted, or looks like code or a log"
_HANDED_OVER = "is text that was handed over"
_COLON = re.compile(r":(?=\s|$)|：")


class Foreign(NamedTuple):
    """Text that is not the person's own."""

    text: str
    why: str


def parts(text: str) -> Iterator[Sentence | Foreign]:
    room, handed_over = MOST_CHARACTERS, False
    for line in _lines(text):
        if isinstance(line, Foreign):
            # What was announced has come, and had its own end.
            handed_over = handed_over and line.why != _FENCED
            yield line
            continue
        start, end = line
        if handed_over or _PASTE_FOLLOWS.match(text, start, end):
            yield Foreign(text[start:], _HANDED_OVER)
            return
        if (room := room - (end - start)) < 0:
            yield Foreign(text[start:], f"comes after the first {MOST_CHARACTERS} characters of prose")
            return
        last = start + len(text[start:end].rstrip())
        for sentence in sentences.split(text[start:end], start):
            if (cut := _handover(sentence)) and last > sentence.start + cut:
                yield sentences.read(sentence.text[:cut], sentence.start, start)
                yield Foreign(text[sentence.start + cut :], _HANDED_OVER)
                return
            if _COMMENT.match(sentence.text):
                yield Foreign(text[sentence.start : end], _CODE)
                break
            yield sentence
            if {Kind.HANDOVER, Kind.REPORTED} <= sentence.kinds and text[sentence.end :].strip():
                # As after "I got this from a vendor."
                yield Foreign(text[sentence.end :], _HANDED_OVER)
                return
            handed_over = handed_over or bool(cut) or _announces(sentence)


def _lines(text: str) -> Iterator[tuple[int, int] | Foreign]:
    at = 0
    while line := _LINE.search(text, at):
        start, at = line.span()
        if block := _block(text, start, at):
            if text[start : block[0]].strip():
                yield start, block[0]
            yield Foreign(text[block[0] : block[1]], _FENCED)
            # The rest of the closing line goes with the block, so that no line is read twice.
            rest = _LINE.match(text, block[1])
            at = rest.end() if rest else block[1]
        elif bullet := _BULLET.match(line[0]):
            yield start + bullet.end(), at
        elif _NOT_PROSE.match(line[0]) or line[0].rstrip().endswith(("{", "}", ");")):
            yield Foreign(line[0], _CODE)
        elif line[0].strip():
            yield start, at


def _block(text: str, start: int, end: int) -> tuple[int, int] | None:
    if not (opening := _OPENING.search(text[start:end])):
        return None
    mark = opening[0].strip()
    closing = f"</{opening['tag']}>" if opening["tag"] else _CLOSING.get(mark, mark)
    closed = text.find(closing, start + opening.end())
    return start + opening.start(), len(text) if closed < 0 else closed + len(closing)


def _handover(sentence: Sentence) -> int:
    """Where someone else's text starts, after a colon. 0 if it does not."""
    if not (colon := _COLON.search(sentence.text)):
        return 0
    lead = sentences.read(sentence.text[: colon.start()]).kinds
    if lead & {Kind.OWN_LIST, Kind.LASTING, Kind.ALWAYS} and Kind.REPORTED not in lead:
        return 0
    ends_line = colon.end() == len(sentence.text) and not lead & {Kind.HERE, Kind.EVERYWHERE, Kind.OCCASION}
    return colon.end() if ends_line or lead & {Kind.HANDOVER, Kind.REPORTED} else 0


def _announces(sentence: Sentence) -> bool:
    """As "Proofread the following." does for the lines below it."""
    return Kind.HANDOVER in sentence.kinds and not sentence.kinds & {Kind.OWN_LIST, Kind.LASTING, Kind.ALWAYS}
