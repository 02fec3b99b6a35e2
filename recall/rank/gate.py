"""Whether a prompt needs memory at all, and which part of it to search by."""

import re
from typing import NamedTuple

from ..text import analysis, cues, pasted, turns
from ..text.spelling import normalize
from ..text.words import SMALL_TALK, SMALL_TALK_ZH

# Some memory must cover this much of a prompt, or the prompt is about something else.
_USUAL = 0.35
# It speaks of "we" or "again", so it counts on a shared past.
_OUR_OWN = 0.24
# A long prompt, an error message or a small edit shares some words with many memories.
_HALF = 0.5
# A textbook question or a job complete in itself can be met with no history.
_NEARLY_ALL = 0.7

_SHORT_PROMPT = 200
_LONG_PROMPT = 400
_SMALL_TALK_TERMS = frozenset(analysis.content_terms(" ".join(SMALL_TALK)))
_GO_ON = r"(?i:\b(?:carry on|(?:one more|another|other) time)\b)|好[嘞滴]"
_SMALL_PHRASES = re.compile("|".join([_GO_ON, *sorted(SMALL_TALK_ZH, key=len, reverse=True)]))
_CHORE_ZH = re.compile("|".join([*sorted(filter(analysis.unspaced, cues.CHORES)), "[下再跑吧把化遍次]"]))
_CHORES = _SMALL_TALK_TERMS | cues.CHORES
_NO_SUBJECT = _CHORES | cues.FRAMING | cues.EVERYDAY | cues.TROUBLE
_SELF_CONTAINED = re.compile(
    r"""(?ix) \W*(?:(?:please|can\ you|could\ you|now|ok|just)\W+){0,2}
    (?: (?:write|create|make|generate|implement|give|show)\ (?:me\ )?an?\ (?!.*\b(?:for|to|in|of)\ the\b)
      | what(?:'?s|\ is|\ are)\ (?:an?|the\ (?:differences?|best\ way|\w+\ complexity|syntax))\b
      | (?:explain|how\ (?:do\ i|do\ you|to|can\ i|does\ an?))\ (?!.*\bthe\ (?!difference))
      | (?:rename|reformat|indent|sort|convert|translate|capitali[sz]e|fix\ (?:the|this|that|a)\ typo)\b
      | make\ (?:it|this|that)\b | you\ are\ (?:an?|given)\b | act\ as\b
      | (?:请|帮我|给我){0,2}(?:写一|解释|翻译|重命名|什么是) | .{0,40}有什么区别 )"""
)
_SHARED_PAST = re.compile(
    r"(?i)\b(?:we|our|again|earlier|last time|as usual|overview|recap|rundown|this (?:project|repo))\b"
    r"|我们|咱们|上次|之前|项目"
)
_SENTENCE = re.compile(r"[^.!?。！？\n]*(?:\.(?=\S)[^.!?。！？\n]*)*[.!?。！？\n]?")


class Subject(NamedTuple):
    """A part of a prompt to search by."""

    text: str
    # The coverage at which it counts as on topic.
    needs: float
    pasted: bool = False
    # It is an errand, such as "run the tests". A note may say how, but earlier errands are of no use.
    chore: bool = False


def smart(prompt: str) -> tuple[bool, str]:
    """The decision and its reason. It stops only what is surely empty; coverage judges the rest."""
    empty = (
        len(prompt) < _SHORT_PROMPT
        and not _beyond(_SMALL_PHRASES.sub(" ", normalize(prompt)), _SMALL_TALK_TERMS)
        and not analysis.name_terms(prompt)
    )
    return (False, "small_talk") if empty else (True, "has_subject")


def _beyond(text: str, terms: frozenset[str]) -> set[str]:
    return {term for term in analysis.content_terms(text) if term not in terms and term[0].isalnum()}


def subjects(prompt: str) -> list[Subject]:
    """In the order to try them: the person's own words, their last question, and the error they pasted."""
    own, output = pasted.split(prompt)
    found = []
    # Beside a paste, a word or two only point at it.
    if not output or len(_beyond(own, _NO_SUBJECT)) >= (1 if turns.asks(own) else 2):
        found.append(Subject(own, _needs(own), chore=_is_chore(own)))
        if len(own) > _SHORT_PROMPT and (question := _last_question(own)):
            found.append(Subject(question, _NEARLY_ALL))
    if errors := pasted.errors(output):
        found.append(Subject(errors, _HALF, pasted=True))
    return found or [Subject(prompt, _NEARLY_ALL, pasted=True)]


def _is_chore(text: str) -> bool:
    if len(text) > _SHORT_PROMPT or turns.asks(text) or not analysis.content_terms(text):
        return False
    return not _beyond(_CHORE_ZH.sub(" ", _SMALL_PHRASES.sub(" ", normalize(text))), _CHORES)


def _needs(text: str) -> float:
    start = normalize(text[:_SHORT_PROMPT])
    if _SHARED_PAST.search(start):
        return _OUR_OWN if len(text) <= _SHORT_PROMPT else _HALF
    if _SELF_CONTAINED.match(start):
        return _NEARLY_ALL
    return _HALF if len(text) > _LONG_PROMPT or turns.orders_small_edit(text) else _USUAL


def _last_question(text: str) -> str:
    """Pasted prose looks like the person's own, but what they ask comes before or after it."""
    ends = (*_SENTENCE.findall(text[:_SHORT_PROMPT])[:1], *_SENTENCE.findall(text[-_SHORT_PROMPT:])[1:])
    asked = [one for one in ends if one.endswith(("?", "？")) and _beyond(one, _NO_SUBJECT)]
    return asked[-1].strip() if asked else ""
