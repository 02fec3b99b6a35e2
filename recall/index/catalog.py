"""What the numbers in a partition's columns stand for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...model.memory import SUMMARY_LAYER, Category, Label
from ..text import analysis
from .arrays import Array
from .codes import Codes

# Code 0 is for passage 0, which stands for none. Removed passages get its category. Nobody may read it.
_NO_LABEL: Any = Label("", "", 0, "", "")  # type: ignore[arg-type]
_BYTES_OF_AN_ENTRY = 600


class Catalog:
    """It is only added to, so searches share it."""

    def __init__(self) -> None:
        self.categories: Codes[Category] = Codes()
        self.threads: Codes[Label] = Codes()
        self.speakers: Codes[tuple[str, str]] = Codes()
        # The speakers whose author's name has this term.
        self.authors: dict[str, list[int]] = {}
        # The threads of each (actor, session) that hold its turns, or their summary.
        self.turn_threads: dict[tuple[str, str], list[int]] = {}
        self.actors: set[str] = set()
        # How many passages have been given numbers.
        self.passages = 1
        self.categories[_NO_LABEL.category], self.threads[_NO_LABEL], self.speakers["", ""]

    @property
    def bytes(self) -> int:
        return _BYTES_OF_AN_ENTRY * (len(self.threads) + len(self.speakers))

    def of_labels(self, labels: Sequence[Label]) -> Array:
        """Two rows: the thread of each, and its category."""
        for label in labels:
            if label not in self.threads:
                self.actors.add(label.actor)
                if label.turn or (label.session and label.layer == SUMMARY_LAYER):
                    self.turn_threads.setdefault(label[:2], []).append(self.threads[label])
        return np.array([(self.threads[label], self.categories[label.category]) for label in labels]).T

    def of_speakers(self, speakers: Sequence[tuple[str, str]]) -> Array:
        for author, role in speakers:
            # An author called "user" is no name that a query could mean.
            if (author, role) not in self.speakers and author.lower() != role.lower():
                code = self.speakers[author, role]
                for term in analysis.content_terms(author):
                    self.authors.setdefault(term, []).append(code)
        return np.array([self.speakers[speaker] for speaker in speakers])
