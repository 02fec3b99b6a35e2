"""Takes credentials out of turns, which are stored without anyone having chosen to."""

import re

from msgspec.structs import replace

from . import work
from .memory import TURN_LAYER, Memory
from .principal import TOKEN_PREFIX

MARK = "[redacted]"
# One search passes over at most this many characters, since no other thread runs meanwhile.
_STRIDE = 4096

# Each pattern runs only on text that has one of its cues, and removes its group `it`.
_RULES = [
    (cues, re.compile(f"(?s:.{{0,{_STRIDE}}}?){pattern}", re.ASCII))
    for cues, pattern in (
        (
            ("private key",),
            # The end line may be missing from a key that was cut short.
            r"(?P<it>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,})*+))",
        ),
        (("://",), r"://[^\s:/?#]{0,256}:(?!\[redacted\]@)(?P<it>[^\s/]{1,256})@"),
        ((TOKEN_PREFIX,), rf"(?P<it>{TOKEN_PREFIX}[\w-]{{43}})"),
        (
            ("sk-", "k_live_", "k_test_", "glpat-", "github_pat_", "xox", "pypi-"),
            r"(?<![\w-])(?P<it>(?:sk-|[sr]k_(?:live|test)_|glpat-|github_pat_|xox[abeprs]-|pypi-)"
            r"(?=[\w-]*[0-9A-Z])[\w-]{20,})",
        ),
        (
            ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "npm_"),
            r"\b(?P<it>(?:gh[pousr]|hf|npm)_[A-Za-z0-9]{30,})",
        ),
        (("akia", "asia", "aiza"), r"\b(?P<it>A[KS]IA[0-9A-Z]{16}\b|AIza[\w-]{35})"),
        (("eyj",), r"(?<![\w-])(?P<it>eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]+)"),
        (("bearer",), r"(?i:bearer) (?P<it>(?=[a-zA-Z._~+/-]{0,256}\d)[\w.~+/-]{16,}=*)"),
        (("authorization",), r"(?i:authorization[\"']?: ?[\"']?basic) (?P<it>[A-Za-z0-9+/]{8,}=*)"),
        (
            # A value has a digit and is not called or indexed, so code that only names a secret stays whole.
            ("key", "secret", "token", "passw", "密码", "密钥"),
            r"(?i:(?:api|access|secret|private|master)[_ -]?key|secret|token|passw(?:or)?d|密码|密钥)[\"']?"
            r" {0,4}[:=：] {0,4}[\"']?(?P<it>(?=[^\s\d\"']{0,64}\d)[\w+/=.!@#$%^&*~-]{8,512}+)(?![(\[])",
        ),
    )
]
_CUES = [(cue, pattern) for cues, pattern in _RULES for cue in cues]


def _around(pattern: re.Pattern[str], text: str) -> list[str]:
    """What is left of the text before, between and after the pattern's credentials."""
    parts, kept_from, at = [], 0, 0
    while at < len(text):
        work.check()
        if match := pattern.match(text, at):
            parts.append(text[kept_from : match.start("it")])
            kept_from = match.end("it")
        at = match.end() if match else at + _STRIDE
    return [*parts, text[kept_from:]]


def redact(text: str) -> tuple[str, int]:
    """The text with MARK for each credential, and how many there were."""
    lowered, total = text.lower(), 0
    cues = work.checked(_CUES) if len(text) > _STRIDE else _CUES
    for pattern in {pattern: None for cue, pattern in cues if cue in lowered}:
        parts = _around(pattern, text)
        text, total = MARK.join(parts), total + len(parts) - 1
    return text, total


def redact_turn(memory: Memory) -> tuple[Memory, int]:
    """A note in any other layer was written on purpose, and stays verbatim."""
    if memory.layer != TURN_LAYER:
        return memory, 0
    text, count = redact(memory.text)
    return replace(memory, text=text) if count else memory, count
