"""Whether a later claim replaces an earlier one."""

from enum import IntEnum

from .claims import Claim, Terms
from .words import AFFIXES, NAME, NUMBER, QUOTED

# Two values of one of these shapes often have nothing to do with each other.
_LOOSE = frozenset({NAME, NUMBER, QUOTED, "identifier", "path", "mention", "flag"})


class Relation(IntEnum):
    NONE = 0
    # It may replace it. Both are given, in order of time.
    UNSURE = 1
    SURE = 2
    # It says the same again.
    REPEAT = 3


def relation(old: Claim, new: Claim) -> Relation:
    if old.terms == new.terms and old.affirmed == new.affirmed:
        return Relation.REPEAT
    # Most pairs only share a word.
    opposed = new.retired or new.denied or old.retired or old.denied
    if not (new.changes or (old.values and new.values) or opposed):
        return Relation.NONE
    how = max(_of_one(before, after) for before in (old, *old.parts) for after in (new, *new.parts))
    whole = not old.compound and len(replaced_parts(old, new)) == len(old.parts)
    return how if whole else min(how, Relation.UNSURE)


def settles(old: Claim, new: Claim) -> bool:
    """Whether a doubtful replacement is sure, given that nothing else could be meant.

    A change was announced, it names no other thing of the same sort, and it reaches all of the old claim.
    """
    if not new.changes or old.compound or old.parts or _are_siblings(old, new):
        return False
    gone = (new.retired | new.denied) - new.affirmed
    shapes = {shape for shape, _ in new.values - old.values}
    swapped = {text for shape, text in old.values if shape in shapes}
    if not (gone and (gone <= old.affirmed or gone & (old.affirmed - old.subject))):
        named = (old.nouns & new.nouns or _shares_a_word(old, new)) and not _start_apart(old, new)
        if not (swapped and (named or any(shape == NAME for shape, _ in old.values & new.values))):
            return False
    return all(clause & (gone | swapped) or clause <= new.terms for clause in old.clauses)


def _are_siblings(old: Claim, new: Claim) -> bool:
    """As the staging database and the production one are, or a rule and its exception."""
    overlapping = ((one, other) for one in old.phrases for other in new.phrases if one & other)
    return _is_limited(old, new) or any(one - new.terms and other - old.terms for one, other in overlapping)


def _start_apart(old: Claim, new: Claim) -> bool:
    """As "the API runs on port 80" and "the dashboard now runs on port 81" do."""
    return bool(old.lead and new.lead) and old.lead not in new.terms and new.lead not in old.terms


def _is_limited(old: Claim, new: Claim) -> bool:
    """The new one holds only somewhere that the old one does not speak of."""
    return bool(new.scope) and new.scope.isdisjoint(old.terms)


def _shares_a_word(old: Claim, new: Claim) -> bool:
    """In Chinese, where a term is a character and a word has two."""
    shared = (one & other for one in old.phrases for other in new.phrases)
    return any(len(both) > 1 and not min(both).isascii() for both in shared)


def replaced_parts(old: Claim, new: Claim) -> set[Claim]:
    return {
        part for part in old.parts for after in new.parts or (new,) if _of_one(part, after) is Relation.SURE
    }


def _of_one(old: Claim, new: Claim) -> Relation:
    return max(_withdrawn(old, new), _allowed_again(old, new), _given_another_value(old, new))


def _withdrawn(old: Claim, new: Claim) -> Relation:
    """The new one denies, or gives up, what the old one affirmed."""
    for gone, explicit in ((new.retired, True), (new.denied, new.changes)):
        gone -= new.affirmed
        if not gone & old.affirmed:
            continue
        left, values = old.affirmed - new.terms, old.affirmed - old.subject
        if gone <= old.affirmed and not left and not _is_limited(old, new):
            return Relation.SURE
        if explicit and (gone <= old.affirmed or gone & values):
            # Whatever else the old one lays down must not be lost with it.
            whole = gone & values and not left & values and not old.denied and len(left) <= 3
            return Relation.SURE if whole and not _narrows(old, new) else Relation.UNSURE
        if gone <= values and old.subject & new.subject:
            return Relation.UNSURE
    return Relation.NONE


def _narrows(old: Claim, new: Claim) -> bool:
    """Each names something that the other does not, so they may be about different things."""
    return bool(old.subject - new.terms and new.subject - old.terms) or _is_limited(old, new)


def _allowed_again(old: Claim, new: Claim) -> Relation:
    """The new one affirms what the old one denied."""
    gone = old.denied | old.retired
    if not gone or not gone <= new.affirmed:
        return Relation.NONE
    if new.affirmed <= old.terms and old.subject <= new.terms:
        return Relation.SURE
    return Relation.UNSURE if new.changes or old.subject & new.subject else Relation.NONE


def _given_another_value(old: Claim, new: Claim) -> Relation:
    before, after = old.values - new.values, new.values - old.values
    shapes = {shape for shape, _ in before} & {shape for shape, _ in after}
    shared = old.subject & new.subject
    if not shapes:
        return _restated(old, new)
    exact = bool(shapes - _LOOSE)
    if (old.adds or new.adds) and not new.changes and shapes.isdisjoint(AFFIXES):
        return Relation.NONE
    # With two differences, one of them is likely the subject: Python with spaces, Makefiles with tabs.
    if len(before) > 1 and len(after) > 1 and not new.changes:
        return Relation.NONE
    anchored = shared or old.values & new.values
    if not anchored and not (exact and not (old.subject and new.subject)):
        return Relation.NONE
    # Whatever else the old one lays down must not be lost with it.
    whole = (
        len(before) <= len(after) and all(shape in shapes for shape, _ in before) and old.denied <= new.terms
    )
    if old.subject == new.subject and (len(after) == len(before) or new.changes):
        return Relation.SURE if whole else Relation.UNSURE
    if _same_phrase(old, new) and (exact or new.changes):
        return (
            Relation.SURE
            if whole and new.subject <= old.subject and len(old.subject - new.subject) < 2
            else Relation.UNSURE
        )
    if not (old.subject and new.subject) or (exact and _nearly_one_subject(old, new)):
        return Relation.UNSURE
    near = exact or _mostly(shared, old, new) or old.phrases & new.phrases or _shares_a_word(old, new)
    near = near or any(shape == NAME for shape, _ in old.values & new.values)
    return Relation.UNSURE if new.changes and near else Relation.NONE


def _same_phrase(old: Claim, new: Claim) -> bool:
    """All that one of them names, the other names too. "Function" is not "function argument"."""
    fewer, more = sorted((old, new), key=lambda one: len(one.subject))
    return bool(fewer.subject) and fewer.subject <= more.subject and bool(fewer.phrases & more.phrases)


def _nearly_one_subject(old: Claim, new: Claim) -> bool:
    """One only says more: "arguments", and "function arguments"."""
    fewer, more = sorted((old, new), key=lambda one: len(one.subject))
    return fewer.subject <= more.subject and (len(fewer.subject) > 1 or bool(fewer.nouns & more.nouns))


def _restated(old: Claim, new: Claim) -> Relation:
    """A change is announced on the same subject, though no value takes another's place."""
    shared = old.subject & new.subject
    gone, come = old.phrases - new.phrases, new.phrases - old.phrases
    # One word that stands by itself gave way to another: "the default branch is now main".
    swapped = [len(phrase) for phrase in (*gone, *come)] == [1, 1] and len(gone) == 1
    if new.changes and shared and swapped and old.values == new.values and not (new.adds or old.denied):
        return Relation.SURE
    alike = (old.phrases & new.phrases or len(shared) > 1) and _mostly(shared, old, new)
    # It names the earlier choice, as "Dana's reviews now go to Raj" does.
    named = shared and any(shape == NAME and text in old.affirmed for shape, text in new.values)
    return Relation.UNSURE if new.changes and (alike or named) else Relation.NONE


def _mostly(shared: Terms, old: Claim, new: Claim) -> bool:
    return 2 * len(shared) >= min(len(old.subject), len(new.subject))
