"""Characters that must not reach a terminal, a prompt or Unicode's normaliser as they are."""

import re
import unicodedata
from typing import Literal

# Control characters other than tab and newline, marks that reorder text, halves of surrogate pairs,
# and the invisible tag characters. deploy/plugin/text.js has the same set.
HIDDEN = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
# Every combining mark is in this class. No language stacks thirty of them.
_STACK = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30})")


def unicode_form(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize` in linear time. That sorts a stack of accents in quadratic time."""
    return "".join(unicodedata.normalize(form, piece) for piece in _STACK.split(text))
