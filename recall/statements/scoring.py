"""How firmly a sentence lays something down: its speech act, its cues, and the turn around it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.words import STOP_WORDS
from .classes import is_plural
from .cues import ACTS, VETOES, Kind
from .sentences import Sentence
from .words import AFFIXES, BREAK, NAME, NUMBER

# A sentence with this score is a statement. One with `WEAK` is, if the person's other statements bear it out.
ENOUGH, WEAK = 2.0, 0.5
_SHORT_TURN, _MEDIUM_TURN, _LONG_SENTENCE = 160, 400, 35
_DEFINITE = frozenset({"the", "these", "those", "some", "both", "my", "its", "their"})
# With one of these, "write tests" is a way of working, and no request for a piece of work.
_STANDING = frozenset({Kind.LASTING, Kind.ALWAYS, Kind.OCCASION, Kind.EVERYWHERE})
_DIRECTIVES = frozenset({Kind.JOB, Kind.PRACTICE, Kind.DUTY, Kind.PROHIBITION})
_REPORTS = frozenset({Kind.FACT, Kind.SETTING, Kind.TEAM})
# With one of these, a sentence needs no verb.
_TERSE = frozenset(
    {Kind.OCCASION, Kind.EVERYWHERE, Kind.MANNER, Kind.CHANGE, Kind.ARRANGEMENT, Kind.CONTRAST}
    | {Kind.RETIREMENT, Kind.DEPARTURE}
)
_ADDRESS = frozenset({"you", "your"})

Reason = tuple[str, float]


class Setting(NamedTuple):
    """What the whole turn says about each of its sentences."""

    size: int
    job: bool
    pasted: bool
    own_list: bool
    played: bool
    # It asks for a thing to be handed over, rather than for work on a project.
    one_off: bool


def setting(own: Sequence[Sentence], pasted: bool) -> Setting:
    own_list = any(Kind.OWN_LIST in one.kinds and one.text[-1] in ":：" for one in own)
    size = sum(len(one.text.encode()) for one in own)
    job = not own_list and (pasted or any(map(asks_for_work, own)))
    kinds = frozenset[Kind]().union(*(one.kinds for one in own))
    return Setting(size, job, pasted, own_list, Kind.PLAYED in kinds, Kind.DELIVERABLE in kinds)


def asks_for_work(sentence: Sentence) -> bool:
    kinds = sentence.kinds
    if kinds & _STANDING or Kind.COURTESY in kinds:
        return False
    said = [word.text for word in sentence.words]
    if Kind.ASKING in kinds:
        # "I want to give you feedback on your work" asks for nothing.
        return Kind.REQUEST in kinds or Kind.QUESTION in kinds or _ADDRESS.isdisjoint(said[2:])
    # In "Migrations must be safe: add the column first", the work is only how to keep the rule.
    order = [
        m
        for m in sentence.matches
        if m.kind in _DIRECTIVES and (m.kind is Kind.JOB or Kind.REQUEST not in kinds)
    ]
    if not order or order[0].kind is not Kind.JOB or Kind.GENERAL in kinds:
        return False
    verb = order[0].start
    return said[verb : verb + 2] != ["make", "sure"] and (verb < 2 or said[verb - 1] != "and")


def reasons(sentence: Sentence, turn: Setting) -> list[Reason]:
    """What speaks for and against it. The score is their sum."""
    if veto := _veto(sentence) or (Kind.PLAYED if turn.played else None):
        return [(veto.meaning, veto.weight)]
    acts = sentence.kinds & ACTS
    listed = turn.own_list and sentence.text[-1] not in ":："
    if not (acts or listed or sentence.kinds & _TERSE):
        return [("neither directs nor reports anything", 0)]
    act = max(acts, key=lambda kind: kind.weight, default=Kind.FACT)
    if act is Kind.JOB and sentence.kinds & _STANDING:
        act = Kind.PRACTICE
    exact = any(word.shape not in ("", NAME, NUMBER) for word in sentence.words)
    idle = {Kind.PREAMBLE} if exact else set()
    idle |= {Kind.PASSING} if _starts_today(sentence) else set()
    idle |= {Kind.MUSING, Kind.TROUBLE} if act in (Kind.SELF, Kind.ALWAYS, Kind.HABIT) else set()
    others = sorted(sentence.kinds - ACTS - VETOES - idle, key=lambda kind: (-kind.weight, kind.name))
    found = [(kind.meaning, float(kind.weight)) for kind in (act, *others) if kind.weight or kind is act]
    if sentence.kinds & {Kind.REQUEST, Kind.DUTY} and Kind.GENERAL in sentence.kinds:
        found.append(("asks for something in every case", 0.5))
    found += [("is in a list of the speaker's own rules", 2.0)] * listed
    return [*found, *_form(sentence, act), *_surroundings(sentence, act, turn)]


def _starts_today(sentence: Sentence) -> bool:
    """The "today" of "as of today" is not for the moment."""
    ends = {match.end for match in sentence.matches if match.kind is Kind.LASTING}
    return all(match.end in ends for match in sentence.matches if match.kind is Kind.PASSING)


def _veto(sentence: Sentence) -> Kind | None:
    kinds = sentence.kinds
    # "Could you always ... from now on?" is a request, whatever its punctuation.
    polite = Kind.REQUEST in kinds and bool(kinds & {Kind.LASTING, Kind.ALWAYS})
    if sentence.text[-1] in "?？" and not polite:
        return Kind.QUESTION
    vetoes = kinds & VETOES - ({Kind.QUESTION} if polite else set())
    if vetoes == {Kind.COURTESY} and _firm_before_courtesy(sentence):
        return None
    return min(vetoes, key=lambda kind: kind.name, default=None)


def _firm_before_courtesy(sentence: Sentence) -> bool:
    """As in "Always import it, even if you think that I do not mean it"."""
    first = min(match.start for match in sentence.matches if match.kind is Kind.COURTESY)
    firm = (Kind.LASTING, Kind.ALWAYS, Kind.SELF, Kind.TEAM, Kind.SETTING)
    return any(match.kind in firm and match.end <= first for match in sentence.matches)


def _form(sentence: Sentence, act: Kind) -> Iterator[Reason]:
    shapes = {word.shape for word in sentence.words} - {""}
    # Unquoted, "-l" is a flag and "src/" a folder.
    if any(word.shape in AFFIXES and {"_", "'"}.intersection(word.text) for word in sentence.words):
        yield "gives a pattern for names", 2
    elif shapes - {NAME, NUMBER}:
        yield "names an exact value", 1
    elif shapes:
        yield "has a name or a number", 0.5
    if Kind.GENERAL not in sentence.kinds and act is not Kind.SELF and _has_bare_plural(sentence):
        yield Kind.GENERAL.meaning, 0.5
    if len(sentence.words) > _LONG_SENTENCE and act is not Kind.SELF and sentence.text.isascii():
        yield "is long", -1


def _has_bare_plural(sentence: Sentence) -> bool:
    definite = False
    for word in sentence.words:
        if word.text in STOP_WORDS or word.text == BREAK:
            definite = word.text in _DEFINITE
        elif is_plural(word.text) and not definite:
            return True
    return False


def _stands_out(sentence: Sentence, act: Kind) -> bool:
    """In a turn of a few sentences: a report about the speaker or the team, or a rule for a whole class."""
    owed = Kind.GENERAL in sentence.kinds and bool(sentence.kinds & {Kind.DUTY, Kind.REQUEST, Kind.ALWAYS})
    return owed or act in (Kind.TEAM, Kind.HABIT)


def _surroundings(sentence: Sentence, act: Kind, turn: Setting) -> Iterator[Reason]:
    """In a turn that asks for a piece of work, "must" and "do not" are that job's terms."""
    if act in (Kind.LASTING, Kind.SELF) or sentence.kinds & {Kind.EVERYWHERE, Kind.HERE}:
        return
    addressed = Kind.GENERAL in sentence.kinds and any(word.text == "your" for word in sentence.words)
    brief = turn.size <= _SHORT_TURN and not turn.pasted
    if turn.job and brief:
        if act is not Kind.TEAM:
            yield (
                "may be a term of the job that this turn asks for",
                -1.5 if turn.one_off else -0.5 if act is Kind.ALWAYS else -1,
            )
    elif turn.job:
        yield (
            "is a term of the job that this turn asks for",
            -4 if turn.pasted else -1.5 if addressed else -2.5,
        )
    elif not brief and turn.size <= _MEDIUM_TURN and _stands_out(sentence, act):
        yield "is one of several sentences", -0.25 if act is Kind.HABIT else -0.5
    elif not brief:
        yield "is one of many sentences", -0.5 if act is Kind.ALWAYS else -1.5 if act in _REPORTS else -1
    elif act in _DIRECTIVES or act in (Kind.FACT, Kind.SETTING):
        yield "is most of what the turn says", 0.5
