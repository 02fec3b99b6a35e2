"""All of a person's statements together: which count, what replaced what, and the firmest first.

All is worked out from the statements passed in, so those that a caller may not read change nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from operator import attrgetter

from ...model.memory import gist
from .claims import Claim, touching_terms
from .comparisons import Comparisons, is_settled, may_settle
from .finder import Span
from .replacement import Relation, replaced_parts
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
    # In order of time.
    place: int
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
    def __init__(self, said: Sequence[Said], earlier: "Standing | None" = None) -> None:
        """`earlier` only saves time: a comparison of the very same statements is not made again."""
        self._comparisons: Comparisons = Comparisons(earlier._comparisons if earlier else None)
        said = _most_telling(said)
        self.themes = _themes(said)
        # Oldest first, with the replaced and the dismissed.
        self.statements: list[Statement] = []
        self._by_term: defaultdict[str, dict[Statement, None]] = defaultdict(dict)
        self.by_turn: dict[str, list[Statement]] = {}
        for place, one in enumerate(said):
            self._take(Statement(one, _firmness(one.span, self.themes), place))
        self._comparisons.finish()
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
        olds = self._candidates(new)
        related = self._comparisons.related([old.said for old in olds], new.said)
        found = [(olds[at], _in_all(olds[at], new, how)) for at, how in related]
        sure = [pair for pair in found if pair[1] >= Relation.SURE]
        if len(found) == 1 and not sure and is_settled(found[0][0].said, new.said):
            return [(found[0][0], Relation.SURE)]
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
        found: set[Statement] = set()
        for term in _keys(new.said.span):
            found.update(islice(reversed(self._by_term.get(term, {})), _COMPARED))
        return sorted(found, key=attrgetter("place"))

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


def _likeness(one: Statement, other: Statement) -> float:
    these, those = one.said.span.claim.terms, other.said.span.claim.terms
    return len(these & those) / len(these | those)


def _rank(one: Statement) -> float:
    """A long entry must be firmer, since it takes the room of two."""
    return sum(len(link.said.span.text) for link in one.chain) / 80 - one.firmness


def _keys(span: Span) -> Iterable[str]:
    """Its terms, and the families of its values: "we use npm" and "we use pnpm" share no term."""
    return span.claim.terms | {shape for shape, _ in span.claim.values if shape.startswith("one of")}


def _in_all(old: Statement, new: Statement, how: Relation) -> Relation:
    """A statement of several parts is replaced once each part has been."""
    claim = old.said.span.claim
    if how is Relation.UNSURE and claim.parts and not new.said.dismissed and may_settle(old.said, new.said):
        old.replaced_parts |= replaced_parts(claim, new.said.span.claim)
        if old.replaced_parts.issuperset(claim.parts) and not claim.compound:
            return Relation.SURE
    return how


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
