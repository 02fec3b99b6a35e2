"""Working through a long list a part at a time."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def chunks(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """By default, parts that fit in one SQL statement's parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))
