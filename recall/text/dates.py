"""Dates that a query names, in English or Chinese, as spans of time."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

from ...model.memory import DAY, SECOND

# A date with no year may mean any of this many recent years.
_YEARS_BACK = 8
_MOST_DATES = 4
_LONGEST_RANGE = 62
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DIGITS_ZH = {"两": 2, **{digit: value for value, digit in enumerate("一二三四五六七八九", 1)}}
_UNITS_ZH = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_NAMED = {
    "day before yesterday": ("day", 2),
    "大前天": ("day", 3),
    "前天": ("day", 2),
    **dict.fromkeys(("yesterday", "last night", "昨天", "昨晚", "昨日"), ("day", 1)),
    **dict.fromkeys(("today", "this morning", "tonight", "今天", "今早", "今晚", "今日"), ("day", 0)),
    "前年": ("year", 2),
    "去年": ("year", 1),
    "今年": ("year", 0),
}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_TO = r" ?(?:[-–—~/&]|\.\.\.?|to|through|thru|until|till|and|[至到和、]) ?(?:the )?"
# The last day of a range. What follows shows that it is no count, time or other date.
_LAST = r"(?P<last>\d{1,2})(?:st|nd|rd|th)?\b(?![-/:.]\d| ?(?:[ap]m|月))"
_COUNT_ZH = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
_WEEK_ZH = "周|星期|礼拜"

Days = tuple[date, date]
Reader = Callable[[re.Match[str], date], list[Days]]


class Dates(NamedTuple):
    # Each from a start up to, not including, an end.
    spans: list[tuple[int, int]]
    # The query without the words that named them.
    rest: str


class _Named(NamedTuple):
    """Where a query names a date, and the spans that it may mean."""

    start: int
    end: int
    spans: list[tuple[int, int]]


def _number(text: str) -> int:
    if text.isdigit():
        return int(text)
    if text in _NUMBERS:
        return max(_NUMBERS.index(text), 1)
    if text[:3] in _MONTHS:
        return _MONTHS.index(text[:3]) + 1
    tens, ten, ones = text.rpartition("十")
    return (_DIGITS_ZH.get(tens, 1) * 10 if ten else 0) + _DIGITS_ZH.get(ones, 0)


def _period(unit: str, day: date, back: int = 0) -> Days:
    """The day, week, month or year that lies `back` before the one of `day`."""
    if unit in ("day", "week"):
        length = timedelta(1 if unit == "day" else 7)
        start = day - back * length - timedelta(day.weekday() if unit == "week" else 0)
        return start, start + length
    if unit == "year":
        return date(day.year - back, 1, 1), date(day.year - back + 1, 1, 1)
    first = day.year * 12 + day.month - 1 - back
    return date(first // 12, first % 12 + 1, 1), date((first + 1) // 12, (first + 1) % 12 + 1, 1)


def _absolute(match: re.Match[str], today: date) -> list[Days]:
    found = {name: text for name, text in match.groupdict().items() if text}
    unit = next(name for name in ("day", "month", "year") if name in found)
    if "year" not in found:
        years = list(range(today.year - _YEARS_BACK, today.year + 1))
    else:
        years = [
            today.year - _NAMED[found["year"] + "年"][1] if found["year"] in "前去今" else int(found["year"])
        ]
    periods = []
    for year in years:
        try:
            day = date(year, _number(found.get("month", "1")), _number(found.get("day", "1")))
        except ValueError:
            continue
        periods.append(_range(day, found) if "last" in found else _period(unit, day))
    return periods


def _range(first: date, found: dict[str, str]) -> Days:
    """From a day to the last one of its range, which may lie in the next month."""
    last = _number(found["last"])
    month = _number(found.get("last_month", "0"))
    days = (first + timedelta(ahead) for ahead in range(_LONGEST_RANGE if month or last > first.day else 8))
    end = next((day for day in days if day.day == last and month in (0, day.month)), first)
    return first, end + timedelta(1)


def _named(match: re.Match[str], today: date) -> list[Days]:
    unit, back = _NAMED[match[0]]
    return [_period(unit, today, back)]


def _ago(match: re.Match[str], today: date) -> list[Days]:
    return [_period(_UNITS_ZH.get(match["unit"], match["unit"]), today, _number(match["count"]))]


def _past(match: re.Match[str], today: date) -> list[Days]:
    days = {"day": 1, "week": 7, "month": 31, "year": 366}[_UNITS_ZH.get(match["unit"], match["unit"])]
    return [(today - timedelta(days * _number(match["count"] or "1")), today + timedelta(1))]


def _last(match: re.Match[str], today: date) -> list[Days]:
    back = match["which"].count("上") + (match["which"] == "last")
    start, end = _period(_UNITS_ZH.get(match["unit"], match["unit"]), today, back)
    if weekday := match.groupdict().get("weekday"):
        return [_period("day", start + timedelta(_DIGITS_ZH.get(weekday, 7) - 1))]
    return [(start, end)]


def _weekday(match: re.Match[str], today: date) -> list[Days]:
    return [_period("day", today, (today.weekday() - _WEEKDAYS.index(match["weekday"])) % 7 or 7)]


_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})"
_UNIT = "(?P<unit>day|week|month|year)"
_UNIT_ZH = f"个?(?P<unit>{'|'.join(_UNITS_ZH)})"
# Most specific first: what one pattern has read, the later ones do not see.
_READERS: list[tuple[re.Pattern[str], Reader]] = [
    (re.compile(pattern, re.ASCII), reader)
    for pattern, reader in (
        (
            rf"\b{_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?)"
            rf"(?:{_TO}(?:(?P<last_month>\d\d?)[-/])?{_LAST})?)?(?!\d)",
            _absolute,
        ),
        (rf"\b{_DAY}(?:{_TO}{_LAST})? (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _absolute),
        (rf"\b{_MONTH} {_DAY}(?:{_TO}{_LAST})?(?:,? ?{_YEAR})?", _absolute),
        (rf"\b{_MONTH},? (?:of )?{_YEAR}", _absolute),
        (rf"\b(?:in|during|of|last|since|early|late|mid)[ -]{_MONTH}", _absolute),
        (rf"\b(?:in|during|of|spring|summer|autumn|fall|winter) {_YEAR}\b", _absolute),
        (
            rf"(?:(?P<year>\d{{4}}|[前去今]) ?年 ?)?(?P<month>{_COUNT_ZH}) ?月份?"
            rf"(?: ?(?P<day>{_COUNT_ZH}) ?(?:[日号]?{_TO}(?P<last>{_COUNT_ZH}) ?)?[日号])?",
            _absolute,
        ),
        (rf"{_YEAR} ?年", _absolute),
        ("|".join(rf"\b{name}\b" if name.isascii() else name for name in _NAMED), _named),
        (rf"\b{_COUNT} {_UNIT}s? ago\b", _ago),
        (rf"(?P<count>{_COUNT_ZH}) ?{_UNIT_ZH}[以之]?前", _ago),
        (
            rf"\b(?:past|last(?= \w+ (?:day|week|month|year)s)|the last)(?: {_COUNT})? {_UNIT}s?\b(?! of)",
            _past,
        ),
        (rf"(?:最近|过去) ?(?P<count>{_COUNT_ZH}) ?{_UNIT_ZH}", _past),
        (r"\b(?P<which>last|this) (?P<unit>week|month|year)\b(?! of)", _last),
        (rf"(?P<which>上上|上|这|本)个?(?P<unit>{_WEEK_ZH})(?P<weekday>[一二三四五六日天])?", _last),
        (r"(?P<which>上上|上|这|本)个?(?P<unit>月)", _last),
        (rf"\blast (?P<weekday>{'|'.join(_WEEKDAYS)})\b", _weekday),
    )
]
_RANGE = re.compile(r"[-–—~/至到]|\.\.\.?|(?:to|through|thru|until|till)(?: the)?")
# Every pattern above holds one of these, so most queries are spared them all.
_HINT = re.compile(
    r"\d|day|week|year|month|night|morning|[天日晚早周期拜月年]|\b(?:" + "|".join(_MONTHS) + ")"
)


def find(query: str, now: int, zone: tzinfo) -> Dates:
    rest = query.lower()
    if not _HINT.search(rest):
        return Dates([], query)
    today = datetime.fromtimestamp(now / SECOND, zone).date()
    named: list[_Named] = []
    for pattern, read in _READERS:
        for match in list(pattern.finditer(rest))[: _MOST_DATES - len(named)]:
            try:
                found = [(_start(first, zone), _start(end, zone)) for first, end in read(match, today)]
            except (ValueError, OverflowError):
                continue
            if found:
                named.append(_Named(*match.span(), found))
                rest = rest[: match.start()] + " " * len(match[0]) + rest[match.end() :]
    spans = [span for one in named for span in one.spans]
    for first, second in pairwise(sorted(named)):
        word = rest[first.end : second.start].strip()
        if _RANGE.fullmatch(word) or (word == "and" and rest[: first.start].rstrip().endswith("between")):
            spans += _between(first.spans, second.spans)
    return Dates(spans, rest if spans else query)


def _between(firsts: list[tuple[int, int]], lasts: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The time between two dates. One with no year takes the year that makes that shorter than a year."""
    gaps = [(end, start) for _, end in firsts for start, _ in lasts if end < start]
    return [(start, end) for start, end in gaps if len(firsts) == len(lasts) == 1 or end - start < 360 * DAY]


def _start(day: date, zone: tzinfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp()) * SECOND
