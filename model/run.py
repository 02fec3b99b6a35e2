"""One run of upkeep, which can be undone for a while."""

import os
import re
from typing import NamedTuple

from .memory import DAY, SECOND, now
from .preferences import SCHEDULED_TASKS

RUNS_KEPT = 10
UNDO_LIFETIME = 30 * DAY
PREVIEW_LIFETIME = 3600 * SECOND


def first_id(at: int) -> str:
    """Run ids sort by time, and this sorts before all from `at` on."""
    return f"r_{at:014x}"


class Run(NamedTuple):
    id: str
    task: str

    @classmethod
    def begin(cls, task: str) -> "Run":
        return cls(first_id(now()) + os.urandom(4).hex(), task)

    @property
    def sound(self) -> bool:
        """These columns are not authenticated, and decide only how copies are grouped."""
        return bool(re.fullmatch("r_[0-9a-f]{22}", self.id)) and self.task in SCHEDULED_TASKS

    @property
    def at(self) -> int:
        return int(self.id[2:16], 16)
