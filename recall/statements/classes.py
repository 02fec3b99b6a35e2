"""The classes that an English word may belong to, guessed from its ending and a few closed lists."""

from ..text.words import STOP_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Remarks, vague words, and words that tie a sentence to the moment.
_EMPTY = _words("""
    ok okay yes yeah yep nope nah hmm oh oops ugh wow thanks thank thx ty sorry hi hello hey bye well good
    great nice fine cool perfect lovely bad wrong right better worse weird strange odd sure still already
    almost maybe now today tonight tomorrow yesterday later soon next last one ones thing things something
    anything nothing everything someone somebody else another looks seems sounds feels works makes says
    thinks wants needs got gets let may yet even never always like lot bit way much many less
""")
# At the start of a clause, these give an order.
_ORDERS = _words("""
    add analyse analyze answer apply ask bump calculate call change check clean close commit compare compute
    continue convert copy create debug define delete deploy describe design do draft draw drop edit explain
    export fetch find finish fix generate get give go help implement import improve increase insert install
    keep list load look make merge move open pick plot prepare print proceed pull push put read rebase redo
    reduce refactor remove rename repeat replace rerun reset restart restore retry return revert review
    rewrite run save say search see send set show skip solve sort split start stop suggest summarise
    summarize switch take tell translate try turn undo update upgrade use verify wait write
""")
# After "I" or "we", these tell of the moment, or of what the speaker thinks.
_MOMENTARY = _words("""
    think guess suppose believe mean see hear feel hope wish wonder know understand agree disagree want need
    wanna get go come try find notice remember forget expect assume suspect doubt bet say ask apologise
    apologize appreciate bid give continue start begin finish seem look receive keep talk miss promise
    realise realize recall imagine trust encourage recommend suggest love hate enjoy
""")
_PAST = _words("""
    ate became began bought broke broken brought built came caught chose chosen drew driven fell felt forgot
    found gave given gone grew heard held hid hidden kept knew known left lost made meant met paid ran said
    sat saw seen sent shown sold spent spoke stood taken taught thought threw told took understood went woke
    won wrote written
""")


def of(word: str) -> tuple[str, ...]:
    if not word.isascii() or word in STOP_WORDS or word in _EMPTY:
        return ("_s",) * is_plural(word)
    if word in _PAST or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed")):
        return ("_ed",)
    if is_plural(word):
        return "_s", "_n"
    if word.endswith("ing"):
        return "_ing", "_n"
    if word.endswith("ly") and word not in ("rely", "apply", "fly", "reply"):
        return ()
    return ("_n",) * (word not in _ORDERS) + ("_v",) * (word not in _MOMENTARY and "'" not in word)


def is_plural(word: str) -> bool:
    return len(word) > 3 and word[-1] == "s" and word[-2] not in "siu'" and word not in ("always", "does")
