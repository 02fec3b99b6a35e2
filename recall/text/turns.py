"""What a turn does in its conversation: it asks, corrects, orders a small edit, or keeps the talk going."""

import re

from . import analysis, cues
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
# With a number, these alone give a new value for something just said: "too big, go with 120".
_NEW_VALUE = _CHATTER.union(
    cues.EVERYDAY,
    analysis.content_terms("""
        big small high low long short many much few slow fast enough maybe prefer
        ms second minute hour day week px mb gb percent 秒 分钟 小时 天 次 太 大 小 多 少 长 短 用
    """),
)
_NUMBER = re.compile(r"\d[\d.,]*")
_SMALL_EDIT = re.compile(
    _OPENER
    + r"(?:(?:can you|could you|now|just|also) )?(?:add|remove|delete|drop|bump|update|change|make|move"
    r"|fix|rename|cent(?:er|re)|align|sort|indent|format|tidy|clean|extract|inline|wrap|comment)\b\D*$"
    r"|(?:请|帮我)*(?:把\D{1,12}[改删加换]|改[成为]|加[个一上]|删[掉除]|改[个一]|去掉)\D{0,10}$",
    re.IGNORECASE,
)
_DID_IT = re.compile(r"[A-Z][a-z]+ed\b|Done|Made|已")
_A_FEW_WORDS = 60


def asks(text: str) -> bool:
    """Whether it has a question, with or without the mark."""
    if "?" in text or "？" in text:
        return True
    if len(text) > SHORT_TURN:
        return False
    return bool(_QUESTION.match(text) or (not text.isascii() and _QUESTION_ZH.search(text)))


def corrects(text: str) -> bool:
    """Whether it amends what its speaker has just said, as "No, make that 30" does."""
    if len(text) > SHORT_TURN:
        return False
    if _CORRECTION.match(text) or "instead" in text[-9:]:
        return True
    if len(text) > _A_FEW_WORDS or not _NUMBER.search(text):
        return False
    return all(
        term in _NEW_VALUE or (analysis.unspaced(term) and len(term) > 1)
        for term in analysis.content_terms(_NUMBER.sub(" ", text))
    )


def orders_small_edit(text: str) -> bool:
    """Whether it is an errand with no value or name to remember, as "remove the unused imports" is."""
    if not _brief_and_nameless(text) or not _SMALL_EDIT.match(text):
        return False
    return sum(not analysis.unspaced(term) for term in analysis.content_terms(text)) <= 4


def reports_small_edit(text: str) -> bool:
    """Whether it is a brief report of work done, as "Removed four imports" is."""
    return _brief_and_nameless(text) and bool(_DID_IT.match(text))


def _brief_and_nameless(text: str) -> bool:
    """With a name, as in "drop Redis", a brief order may be a decision."""
    return len(text) <= _A_FEW_WORDS and text[1:] == text[1:].lower()


def is_chatter(text: str) -> bool:
    """Whether it says nothing to remember, as "Thanks" and "Let me check" do. "Yes" is an answer."""
    if len(text) > SHORT_TURN // 2 or _YES_OR_NO.match(text):
        return False
    plain = text if text.isascii() else _CHATTER_ZH.sub(" ", normalize(text))
    return analysis.has_only(plain, _CHATTER)
