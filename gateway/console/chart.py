"""The figures behind the activity chart. The template draws them."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple


class Activity(NamedTuple):
    days: list[tuple[date, int]]
    # The top of the axis.
    top: int
    total: int


def activity(counts: Mapping[str, int], today: date, span: int) -> Activity:
    """Charts the last `span` days. If those are empty, the chart ends at the latest day with activity."""
    end = date.fromisoformat(max(counts)) if counts else today
    if (today - end).days < span:
        end = max(end, today)
    dates = [end - timedelta(back) for back in reversed(range(min(span, end.toordinal())))]
    days = [(day, counts.get(day.isoformat(), 0)) for day in dates]
    return Activity(days, _round_up(max(count for _, count in days)), sum(count for _, count in days))


def _round_up(count: int) -> int:
    """Rounds up to a round, even number, so that the middle of the axis is a whole number too."""
    unit: int = 10 ** (len(str(count)) - 1)
    return next(step * unit for step in (2, 4, 6, 8, 10) if step * unit >= count)
