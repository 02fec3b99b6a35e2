"""What a turn does in its conversation: it asks, corrects the turn before, or only keeps the talk going."""

import re

from . import analysis
from .spelling import normalize
from .words import ACKNOWLEDGEMENTS, SMALL_TALK, SMALL_TALK_ZH

# A longer turn has a subject of its own.
SHORT_TURN = 160

_CHATTER = frozenset(analysis.content_terms(" ".join(SMALL_TALK | SMALL_TALK_ZH | ACKNOWLEDGEMENTS)))
_CHATTER_ZH = re.compile(
    "|".join(sorted((w for w in SMALL_TALK_ZH | ACKNOWLEDGEMENTS if not w.isascii()), key=len, reverse=True))
)
_OPENER = r"(?:(?:so|and|but|ok|okay|hey|hmm|oh|please|quick one|quick question)\W{1,3}){0,2}"
_QUESTION = re.compile(
    _OPENER + r"(?:(?:what|where|who|how)'?s|which|how (?:many|much|long|often)|(?:remind|tell) me"
    r"|(?:what|when|where|who|why|how)(?: \w+)? (?:is|are|was|were|do|does|did|should|can)(?<!we do)"
    r"|(?:do|does|did|can|could|is|are|should) (?:we|you|i|there))\b",
    re.IGNORECASE,
)
_QUESTION_ZH = re.compile(
    "[吗嗎呢]$|什[么麼]|怎[么麼]|哪[里裡个個儿些天]|多少|是[谁誰]|[几幾][点點号號]|[来來][着著]$"
)
_YES_OR_NO = re.compile(r"(?:yes|yep|no|nope|是的|不是|不行)(?:[,.!，。]|$)", re.IGNORECASE)
_CORRECTION = re.compile(
    _OPENER + r"(?:(?:no|nope|wait|sorry|oops|correction)\s?[,.:;!—–-]|no wait|actually\b|rather\b|instead\b"
    r"|(?:let's )?(?:make|change|set|bump|raise|lower|drop|switch|move) (?:it|that|them|those)\b"
    r"|(?:scratch|scrap|forget|undo|revert) that\b|i meant?\b|my (?:bad|mistake)\b|on second thought"
    r"|(?:that|it) should (?:be|have been)\b|that's (?:wrong|too|not)\b|not \S+,"
    r"|不[，,对對是]|[错錯]了|[说說][错錯]|等等|等一下|算了|(?:还是|還是)|[应應][该該]是|(?:那就?)?[改换換][成为為到用])",
    re.IGNORECASE,
)


def asks(text: str) -> bool:
    """Whether it has a question, with or without the mark."""
    if "?" in text or "？" in text:
        return True
    if len(text) > SHORT_TURN:
        return False
    return bool(_QUESTION.match(text) or (not text.isascii() and _QUESTION_ZH.search(text)))


def corrects(text: str) -> bool:
    """Whether it amends what its speaker has just said, as "No, make that 30" does."""
    return len(text) <= SHORT_TURN and bool(_CORRECTION.match(text) or "instead" in text[-9:])


def is_chatter(text: str) -> bool:
    """Whether it says nothing to remember, as "Thanks" and "Let me check" do. "Yes" is an answer."""
    if len(text) > SHORT_TURN // 2 or _YES_OR_NO.match(text):
        return False
    plain = text if text.isascii() else _CHATTER_ZH.sub(" ", normalize(text))
    return analysis.has_only(plain, _CHATTER)
