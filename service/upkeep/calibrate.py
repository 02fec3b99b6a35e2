"""Calibrate: shift stated confidence towards what readers' votes show."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from ...model.memory import STANDING_LAYERS, TURN_LAYER, Memory
from ...model.plan import Edit, Step
from .running import Outcome
from .scope import Scope, SessionScope

LARGEST_OFFSET = 0.15
FEWEST_SAMPLES = 5
_LEFT_ALONE = frozenset({TURN_LAYER, *STANDING_LAYERS})


class Calibration(NamedTuple):
    samples: int = 0
    stated: float = 0
    observed: float = 0
    offset: float = 0


def measure(scope: Scope) -> Calibration:
    """The offset shows in shared memories, so no private one has a say in it."""
    samples = [
        (stated, len(memory.confirmed_by) / votes)
        for memory, stated in _stating(scope, scope.own, expired=True, superseded=True)
        if (votes := len(memory.confirmed_by) + len(memory.refuted_by)) and not memory.label.session_bound
    ]
    if not samples:
        return Calibration()
    stated, observed = map(fmean, zip(*samples, strict=True))
    offset = round(max(-LARGEST_OFFSET, min(observed - stated, LARGEST_OFFSET)), 2)
    return Calibration(len(samples), stated, observed, offset if len(samples) >= FEWEST_SAMPLES else 0)


def plan(scope: Scope, outcome: Outcome, measured: Calibration) -> Iterator[Step]:
    """The offset is added to what the writer stated, so running it again moves nothing further."""
    for where in scope.sessions:
        for memory, stated in _stating(scope, where):
            outcome.examined += 1
            shifted = round(max(0, min(stated + measured.offset, 1)), 4) if measured.offset else stated
            if measured.samples >= FEWEST_SAMPLES and shifted != memory.confidence and not memory.protected:
                after = replace(memory, confidence=float(shifted), stated_confidence=stated)
                yield Step(where.session, [Edit(memory, after)])


def _stating(scope: Scope, where: SessionScope, **conditions: bool) -> Iterator[tuple[Memory, float]]:
    for memory in scope.read(where.session, scope.ids(where, not_layers=_LEFT_ALONE, **conditions)):
        stated = memory.confidence if memory.stated_confidence is None else memory.stated_confidence
        if stated is not None:
            yield memory, stated
