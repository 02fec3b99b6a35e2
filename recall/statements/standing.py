"""All of a person's statements together: which count, what replaced what, and the firmest first.

All is worked out from the statements passed in, so those that a caller may not read change nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...model.memory import gist
from .claims import Claim, touching_terms
from .finder import Span
from .replacement import Relation, relation, replaced_parts
from .said import Said
from .scoring import ENOUGH
from .words import NAME, NUMBER

MOST_STATEMENTS = 2000
_FIRM = 3.5
_FIRMEST = 4.5
_THEME_BONUS = 3
# A statement is compared with this many of the latest that share each of its terms, which keeps time linear.
_COMPARED = 24
_LONGEST_CHAIN = 4


@dataclass(eq=False, repr=False)
class Statement:
    said: Said
    firmness: float
    successor: "Statement | None" = None
    relation: Relation = Relation.NONE
    # The end of its line of successors.
    latest: "Statement" = field(init=False)
    # Those that it may have replaced, oldest first. They are given with it.
    doubted: list["Statement"] = field(default_factory=list)
    replaced_parts: set[Claim] = field(default_factory=set)

    @property
    def holds(self) -> bool:
        return not self.said.dismissed and self.relation < Relation.SURE

    @cached_property
    def gist(self) -> str:
        return gist(self.said.span.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        return touching_terms(self.said.span.text)

    @property
    def chain(self) -> list["Statement"]:
        return [*self.doubted, self]


class Standing:
    def __init__(self, said: Sequence[Said]) -> None:
        said = _most_telling(said)
        self.themes = _themes(said)
        # Oldest first, with the replaced and the dismissed.
        self.statements: list[Statement] = []
        self._by_term: defaultdict[str, dict[Statement, None]] = defaultdict(dict)
        self.by_turn: dict[str, list[Statement]] = {}
        for one in said:
            self._take(Statement(one, _firmness(one.span, self.themes)))
        self._chain()
        # What is given, the firmest first and then the newest. Each brings its `chain`.
        self.entries = sorted(
            (one for one in reversed(self.statements) if one.holds and not one.successor), key=_rank
        )

    @cached_property
    def by_word(self) -> dict[str, list[Statement]]:
        found = defaultdict(list)
        for one in self.statements:
            for term in one.terms:
                found[term].append(one)
        return dict(found)

    def _take(self, new: Statement) -> None:
        span = new.said.span
        wanted = new.firmness >= ENOUGH or span.claim.changes or span.amends
        related = self._related(new) if wanted else []
        if new.firmness < ENOUGH and not related:
            return
        self.statements.append(new)
        self.by_turn.setdefault(new.said.memory_id, []).append(new)
        for old, how in related:
            # Dismissing it also silences the times it was said before, and brings back what it replaced.
            if how is Relation.REPEAT or not new.said.dismissed:
                self._replace(old, new, how)
        for term in () if new.said.dismissed else _keys(span):
            self._by_term[term][new] = None

    def _related(self, new: Statement) -> list[tuple[Statement, Relation]]:
        """All that it surely replaces, and the likeliest of those that it may."""
        if new.said.span.amends:
            return self._amended(new)
        found = [(old, how) for old in self._candidates(new) if (how := _in_all(old, new))]
        sure = [pair for pair in found if pair[1] >= Relation.SURE]
        unsure = [
            (old, how)
            for old, how in found
            if how is Relation.UNSURE
            and (not old.successor or _likeness(old, new) > _likeness(old, old.successor))
        ]
        unsure.sort(key=lambda pair: _likeness(pair[0], new))
        return sure + unsure[-1:]

    def _amended(self, new: Statement) -> list[tuple[Statement, Relation]]:
        shapes = {shape for shape, _ in new.said.span.claim.values}
        return [
            (old, Relation.UNSURE)
            for old in self.by_turn.get(new.said.follows, ())
            if old.holds and not old.successor and shapes & {shape for shape, _ in old.said.span.claim.values}
        ][-1:]

    def _candidates(self, new: Statement) -> list[Statement]:
        found: dict[Statement, None] = {}
        for term in _keys(new.said.span):
            found.update(zip(reversed(self._by_term.get(term, {})), [None] * _COMPARED, strict=False))
        return sorted(found, key=_order)

    def _replace(self, old: Statement, new: Statement, how: Relation) -> None:
        old.successor, old.relation = new, how
        new.firmness = max(new.firmness, old.firmness)
        if how >= Relation.SURE:
            for term in _keys(old.said.span):
                self._by_term[term].pop(old, None)

    def _chain(self) -> None:
        """Puts each doubted statement with the latest of its successors."""
        for one in reversed(self.statements):
            latest = one.latest = one.successor.latest if one.successor else one
            if one.relation is not Relation.UNSURE:
                continue
            if latest.holds and len(latest.chain) < _LONGEST_CHAIN:
                latest.doubted.insert(0, one)
                one.successor = latest
            else:
                # It stands alone, rather than be lost.
                one.successor, one.relation, one.latest = None, Relation.NONE, one


def _most_telling(said: Sequence[Said]) -> list[Said]:
    """In order of time. Past the bound, the weak go first and then the old."""
    kept = sorted(said, key=lambda one: (one.span.score >= ENOUGH, one.order))[-MOST_STATEMENTS:]
    return sorted(kept, key=lambda one: one.order)


def _order(one: Statement) -> tuple[int, int, int]:
    return one.said.order


def _likeness(one: Statement, other: Statement) -> float:
    these, those = one.said.span.claim.terms, other.said.span.claim.terms
    return len(these & those) / len(these | those)


def _rank(one: Statement) -> float:
    """A long entry must be firmer, since it takes the room of two."""
    return sum(len(link.said.span.text) for link in one.chain) / 80 - one.firmness


def _keys(span: Span) -> Iterable[str]:
    """Its terms, and the families of its values: "we use npm" and "we use pnpm" share no term."""
    return span.claim.terms | {shape for shape, _ in span.claim.values if shape.startswith("one of")}


def _in_all(old: Statement, new: Statement) -> Relation:
    """A statement of several parts is replaced once each part has been."""
    how, claim = _relation(old.said, new.said), old.said.span.claim
    if how is Relation.UNSURE and claim.parts and not new.said.dismissed and _may_settle(old.said, new.said):
        old.replaced_parts |= replaced_parts(claim, new.said.span.claim)
        if old.replaced_parts.issuperset(claim.parts) and not claim.compound:
            return Relation.SURE
    return how


def _may_settle(old: Said, new: Said) -> bool:
    """Nobody takes back another person's words, and a general rule does not simply undo a project's own."""
    return old.speaker == new.speaker and (bool(new.project) or not old.project)


def _relation(old: Said, new: Said) -> Relation:
    if old.project and new.project and old.project != new.project:
        return Relation.NONE
    how = relation(old.span.claim, new.span.claim)
    restored = old.restored_at is not None and new.occurred_at <= old.restored_at
    if (restored or old.memory_id == new.memory_id) and (how is not Relation.REPEAT or new.dismissed):
        return Relation.NONE
    if old.speaker != new.speaker and (old.span.travels or how is Relation.REPEAT):
        # "I" is someone else.
        return Relation.NONE
    return Relation.UNSURE if how is Relation.SURE and not _may_settle(old, new) else how


def _themes(said: Sequence[Said]) -> dict[str, float]:
    """The words that this person uses mostly in firm statements with an exact value, and what each adds."""
    firm = Counter(term for one in said if _is_exact_rule(one.span) for term in one.span.claim.subject)
    every = Counter(term for one in said for term in one.span.claim.subject)
    return {term: min(n, _THEME_BONUS) for term, n in firm.items() if n > 1 and 4 * n >= every[term]}


def _is_exact_rule(span: Span) -> bool:
    return span.score >= _FIRM and any(shape not in (NAME, NUMBER) for shape, _ in span.claim.values)


def _firmness(span: Span, themes: dict[str, float]) -> float:
    """Past a point, more cues make a sentence no surer."""
    return min(span.score, _FIRMEST) + max((themes.get(term, 0) for term in span.claim.subject), default=0)
