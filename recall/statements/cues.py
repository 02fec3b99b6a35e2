"""What a cue is, and how much each kind counts. The cues themselves are in one table for each language.

A cue is a list of phrases, with commas between them. They are matched against a sentence's words, in lower
case, with contractions spelled out and fillers such as "really" left out. In a phrase:

    ^        is the start of a clause        $    is the end of one
    (a|b|)   is a, or b, or nothing          #    is a value: a number, an identifier, a name or a quotation
    _        is any one word                 …    is up to three words, or six Chinese characters

These stand for a class of English words, which `classes.py` guesses from the word alone:

    _n       may be a noun                   _v   may be a verb that tells of a habit
    _s       ends as a plural does           _ed  is a past form          _ing  is a gerund
"""

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    """Each has the words that explain it to a person, and what it adds to a sentence's score."""

    # Speech acts. A sentence needs one of these, and only its strongest counts.
    LASTING = "says that it holds from here on", 4
    SELF = "reports a taste, need or fact of the speaker", 3.5
    ALWAYS = "says always or never", 3
    TEAM = "reports what the team uses or decided", 2.5
    HABIT = "reports what the speaker does or does not do", 2.25
    PROHIBITION = "forbids something", 2
    SETTING = "gives a named thing its value, place or way", 1.5
    PRACTICE = "tells how to work", 1.5
    DUTY = "says what must be done", 1
    FACT = "states how things are", 0.5
    JOB = "asks for a piece of work", 0
    # These add to it, or take from it.
    EVERYWHERE = "holds in every project", 1.5
    OCCASION = "names a recurring occasion", 1.5
    GENERAL = "speaks of a whole class of things", 1
    CONTRAST = "chooses one thing over another", 1.5
    CHANGE = "announces a change", 1
    HERE = "is about this project", 1
    ARRANGEMENT = "says where, when or by whom things are done", 1
    MANNER = "is about how to address the speaker", 1
    POINTING = "points at the matter in hand", -1.5
    MUSING = "gives an opinion or an explanation", -1.5
    PREAMBLE = "announces rules and gives none", -3
    TROUBLE = "reports a fault", -2
    PASSING = "is for the moment only", -3
    # With one of these, a sentence is never a statement.
    QUESTION = "is a question", -99
    COURTESY = "is a courtesy or a remark on the conversation", -99
    SUPPOSED = "is only supposed, or is past", -99
    PLAYED = "sets up a role or a game", -99
    REPORTED = "reports what someone else says", -99
    # These do not score. They show how a turn or a sentence is built.
    OPENER = "opens a sentence and says nothing", 0
    REQUEST = "introduces a directive", 0
    ASKING = "asks for help", 0
    DELIVERABLE = "asks for one text or answer", 0
    HANDOVER = "hands over someone else's text", 0
    OWN_LIST = "introduces the speaker's own rules", 0
    BACK_REFERENCE = "leans on the sentence before", 0
    AMENDMENT = "corrects the turn before", 0
    REASON = "starts a reason or an example", 0
    DENIAL = "denies what follows", 0
    RETIREMENT = "gives up what follows", 0
    DEPARTURE = "gives up what comes before", 0
    SUBJECT = "starts with a noun that looks like a verb", 0
    ADDITION = "adds to what holds, and replaces nothing", 0

    def __init__(self, meaning: str, weight: float) -> None:
        self.meaning, self.weight = meaning, weight

    # Kinds are looked up for every sentence, and Enum's own hash is slow.
    __hash__ = object.__hash__


class Cue(NamedTuple):
    kind: Kind
    example: str
    phrases: str


_KINDS = list(Kind)
ACTS = frozenset(_KINDS[: _KINDS.index(Kind.JOB) + 1])
VETOES = frozenset({Kind.QUESTION, Kind.COURTESY, Kind.SUPPOSED, Kind.PLAYED, Kind.REPORTED})
