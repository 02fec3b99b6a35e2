"""What storage knows of a stored part of a search index."""

from typing import NamedTuple


class Stored(NamedTuple):
    id: str
    # It has the audience's rows whose revision is after the first of these, and up to the second.
    after: int
    upto: int
    # Of the analyzer that made it.
    version: str
    passages: int
    # How much work its vectors and statements stand for.
    extras: int
