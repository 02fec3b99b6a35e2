"""Whether a prompt needs memory at all."""

import re

from ..text import analysis
from ..text.words import SMALL_TALK, SMALL_TALK_ZH

_SMALL_TALK_TERMS = frozenset(analysis.content_terms(" ".join(SMALL_TALK)))
_SMALL_TALK_ZH = re.compile("|".join(sorted(SMALL_TALK_ZH, key=len, reverse=True)))


def smart(prompt: str) -> tuple[bool, str]:
    """The decision and its reason. It stops only what is surely empty; coverage judges the rest."""
    if len(prompt) < 200:
        terms = analysis.content_terms(_SMALL_TALK_ZH.sub(" ", prompt))
        if all(term in _SMALL_TALK_TERMS or not term[0].isalnum() for term in terms):
            return False, "small_talk"
    return True, "has_subject"
