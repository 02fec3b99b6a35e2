"""Tells a person's own words from the code and output that they paste."""

import re
from typing import NamedTuple

_FENCES = ("```", "~~~")
# Only the start of a line is looked at, so the work is linear.
_LINE_START = 200
_OUTPUT = re.compile(
    r"""(?x)
    # Indented, and no item of a list.
    (?:\ {4}|\t)\s*[^\s*\d-]
    | \s*(?:
        # A log, by its time or its level.
        \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|[A-Z][a-z]{2}\ +\d+\ )?\d\d:\d\d:\d\d
        | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS)\b
        # A stack trace or an error.
        | Traceback\ \( | File\ " | at\ \S+(?:\ \(|\(|:\d) | Caused\ by: | goroutine\ \d
        | [\w.]*(?:Error|Exception): | (?:error|fatal|panic|warning)(?:\[\w+\]|\ TS\d+)?:
        # A package manager, a compiler, a shell or a diff.
        | npm\ (?:ERR|error|warn) | [\w./-]+\.\w+:\d+ | \$\ | >>>\ | @@\ | diff\ --git
        # Code.
        | (?:def|class|const|let|var|func|fn|\#include)\ \S*\s?[=({<:]
        | import\ [\w.]+(?:$|\ as\ ) | from\ \S+\ import\b
    )"""
)
_CODE = re.compile(r"[{};]\s*$|(?:[=(){}\[\]<>|\\][^=(){}\[\]<>|\\]{0,12}){4}")
_ERROR = re.compile(
    r"Error\b|Exception\b|ERR|(?i:\b(?:errors?|fatal|panic|denied|refused|failed|cannot|timed out|killed)\b)"
)
_FRAME = re.compile(r'\s*(?:at |File "|raise |throw )')
_MOST_ERRORS = 4


class Parts(NamedTuple):
    own: str
    pasted: str


def split(text: str, before: str = "") -> Parts:
    """`before` is what precedes `text`, where a fence may have opened."""
    fenced = sum(map(before.count, _FENCES)) % 2 == 1
    lines = text.split("\n")
    own: list[str] = []
    pasted: list[str] = []
    for line in lines:
        for number, piece in enumerate(re.split("`{3,}|~{3,}", line)):
            fenced ^= number > 0
            (pasted if fenced or _is_output(piece[:_LINE_START], len(lines)) else own).append(piece)
    return Parts("\n".join(own).strip(), "\n".join(pasted).strip())


def _is_output(line: str, lines: int) -> bool:
    if line.rstrip().endswith(("?", "？")):
        return False
    return bool(_OUTPUT.match(line) or (lines > 2 and _CODE.search(line)))


def errors(pasted: str) -> str:
    """The last lines that say what went wrong. Paths and frames are alike in every failure of a program."""
    lines = (line[:_LINE_START] for line in pasted.split("\n"))
    found = dict.fromkeys(line for line in lines if _ERROR.search(line) and not _FRAME.match(line))
    return "\n".join(list(found)[-_MOST_ERRORS:])
