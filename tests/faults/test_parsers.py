"""Our own parsers either read their input or refuse it with an error of ours."""

import json
from datetime import UTC

import pytest
import zstandard
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sealmem.client import Error, importers, times, transfer
from sealmem.client.convert import build
from sealmem.recall.rank import query
from sealmem.v1.types_pb2 import Draft

from support import reason, scale

pytestmark = pytest.mark.any_engine
fuzzed = settings(max_examples=scale(100, 5000))

DATE_PARTS = [
    *"0129-/.: TZ+,年月日",
    "2026",
    "9999",
    "0000",
    "31",
    "Feb",
    "PM",
    "UTC",
    "GMT+8",
    "1e9",
    "²",
    "٣",
    "9" * 30,
]
DATES = st.lists(
    st.sampled_from([*DATE_PARTS, " ago", " days", "last ", "week", "前", "天"]), max_size=9
).map("".join)
NAMES = st.sampled_from(
    [
        *Draft.DESCRIPTOR.fields_by_name,
        *(
            "id",
            "session",
            "type",
            "version",
            "data",
            "content",
            "time",
            "created_at",
            "memories",
            "exact_text",
        ),
    ]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | DATES
VALUES = st.recursive(
    SCALARS | st.sampled_from(["\ud83d", "m_" + "0" * 32, "user/message", "turn/end", "private", 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)
ROWS = st.lists(
    st.dictionaries(NAMES, VALUES, max_size=4).map(lambda row: {"text": "x"} | row), min_size=1, max_size=3
)
SCRAPS = st.lists(
    st.sampled_from([*'\n\r\0",;[]{}:#-*&!>`\t ', "---\n", "text", "é", "\ufeff", "```", "1."]), max_size=25
)


def spellings(rows):
    header = "".join(f"{name}: {json.dumps(value)}\n" for name, value in rows[0].items())
    cells = "\n".join(",".join(map(json.dumps, line)) for line in (rows[0], rows[0].values()))
    return ["\n".join(map(json.dumps, rows)), json.dumps(rows), f"---\n{header}---\nx", cells]


@st.composite
def files(draw):
    text = draw(ROWS.map(spellings).flatmap(st.sampled_from) | SCRAPS.map("".join))
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8", "utf-16"])))
    at = draw(st.integers(0, len(data)))
    return draw(st.sampled_from([data, data, data[:at], data[:at] + draw(st.binary(max_size=3)) + data[at:]]))


def test_files_to_import(alice):
    names = ["a.md", "a.csv", "a.json", "a.jsonl", "facts.jsonl", "persona.md", "pinned.md", "self/a.md"]

    @fuzzed
    @given(files())
    def check(data):
        for name in names:
            options = transfer.Options("dsh-memory" if "/" in name else None)
            try:
                loaded = transfer.load({name: data}, options)
            except Error as error:
                assert name in error.message  # noqa: PT017
                continue
            for record in loaded.records:
                assert build(Draft, record.fields).text.strip()

    check()


def test_logs_to_backfill(tmp_path):
    @fuzzed
    @given(files(), st.booleans(), st.booleans(), st.integers(0, 3))
    def check(data, as_dsh, packed, lost):
        data = b'{"type": "session", "version": 4, "id": "s"}\n' * as_dsh + data
        data = zstandard.compress(data) if packed else data
        (tmp_path / "log").write_bytes(data[: len(data) - lost])
        assert reason(importers.load, tmp_path / "log") in ("OK", "INVALID_FIELD")

    check()


@fuzzed
@given(DATES | SCALARS)
def test_times(value):
    try:
        parsed = times.parse(value)
    except ValueError:
        return
    assert parsed.utcoffset() is not None


@fuzzed
@given(DATES, st.integers(0, 4 * 10**15))
def test_dates_in_queries(text, now):
    assert all(start < end for start, end in query.parse(text, now, UTC, None).spans)


def test_tokens_page_tokens_and_plans(alice):
    alice.write_many([{"text": "x"}] * 3)
    page, plan = alice.read(limit=1).next_page_token, alice.maintain("merge").plan

    @fuzzed
    @given(st.integers(1, 40), st.text(min_size=1, max_size=3), st.integers(0, 60))
    @example(1, ":", 0)
    def check(at, put, taken):
        def changed(good):
            return good[:at] + put + "B" * (taken > 0) * (taken + 1) + good[at + taken :]

        assert reason(alice.with_token(changed(alice.token)).whoami) == "TOKEN_INVALID"
        assert reason(alice.read, page_token=changed(page)) == "BAD_PAGE_TOKEN"
        assert reason(alice.maintain, "merge", apply=True, plan=changed(plan)) == "BAD_PLAN"

    check()
