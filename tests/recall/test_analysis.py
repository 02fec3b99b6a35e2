from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealmem.recall.text import analysis, dates

from support import texts

pytestmark = pytest.mark.any_engine

PAIRS = [
    ("我们周五迁移支付数据库", "数据库"),
    ("改了配置", "配置"),
    ("我喜欢喝茶", "茶"),
    ("父进程watchdog单层", "watchdog"),
    ("東京タワーに行きました", "ﾀﾜｰ"),
    ("내일 서울에서 회의가 있습니다", "서울"),
    ("ฉันชอบกินข้าวผัด", "ข้าวผัด"),
    ("मुझे किताबें पसंद हैं", "किताबें"),
    ("Встреча в МОСКВЕ", "москве"),
    ("Meet at the Cafe\u0301 Zürich", "CAFÉ zurich"),
    ("Hauptstraße", "HAUPTSTRASSE"),
    ("ＰｏｓｔｇｒｅＳＱＬ", "postgresql"),
    ("She was deploying", "deploys"),
    ("He bought kayaks", "buy"),
    ("Melanie’s dog", "melanie"),
    ("call getUserName first", "get_user_name"),
    ("set MAX_RETRY_COUNT", "retry"),
    ("the HTTPServer class", "server"),
    ("see src/auth/tokens.py:42", "tokens.py"),
    ("pinned to v3.11.7", "3.11"),
    ("built on libfoo-1.2.9", "1.2.9"),
    ("written in C++", "c++"),
    ("written in C#", "C#"),
    ("shipped 🎉", "🎉"),
    ("to be or not to be", "not to be"),
    ("heron", '-heron* OR "(x" AND title:[a TO'),
]


def test_each_query_finds_its_memory_first(alice):
    decoys = ["pinned to v3.12.1 and 11.3", "written in C", "数字和配方"]
    alice.write_many([{"text": text} for text in (*(text for text, _ in PAIRS), *decoys)])
    assert [texts(alice, query)[:1] for _, query in PAIRS] == [[text] for text, _ in PAIRS]


def test_a_notes_key_and_tags_find_it(alice):
    alice.write("helix", key="favourite-editor", tags=["tooling"])
    assert texts(alice, "editor") == texts(alice, "tooling") == ["helix"]


@given(st.text("ab \n.。", max_size=300), st.integers(2, 50))
def test_passages_are_the_whole_text_within_their_size(text, size):
    parts = analysis.passages(text, size)
    assert "".join(parts) == text
    assert max(map(len, parts)) <= size


# A Wednesday.
NOW = int(datetime(2026, 3, 18, 20, tzinfo=UTC).timestamp()) * 10**6


def days(query, zone=UTC):
    spans = dates.find(query, NOW, zone).spans
    return [" ".join(str(datetime.fromtimestamp(edge / 1e6, zone).date()) for edge in span) for span in spans]


@pytest.mark.parametrize(
    ("queries", "span"),
    [
        (
            ["2023-05-08", "on 8 May, 2023?", "May 8th 2023", "2023年5月8日", "在2023/5/8那天"],
            "2023-05-08 2023-05-09",
        ),
        (["in December 2023", "Dec. 2023", "2023年十二月"], "2023-12-01 2024-01-01"),
        (["in 2025", "last year", "去年", "2025年"], "2025-01-01 2026-01-01"),
        (["Yesterday's bug", "昨天", "a day ago", "last Tuesday"], "2026-03-17 2026-03-18"),
        (["the day before yesterday", "前天", "two days ago", "两天前"], "2026-03-16 2026-03-17"),
        (["last week", "上周", "上个星期"], "2026-03-09 2026-03-16"),
        (["上周五"], "2026-03-13 2026-03-14"),
        (["last month", "上个月", "今年2月"], "2026-02-01 2026-03-01"),
        (["3 months ago", "三个月前"], "2025-12-01 2026-01-01"),
        (["in the last 3 days", "past three days", "最近三天"], "2026-03-15 2026-03-19"),
    ],
)
def test_dates_are_read(queries, span):
    assert [days(query) for query in queries] == [[span]] * len(queries)


def test_a_date_without_a_year_is_any_recent_one():
    assert days("on 29 February") == ["2020-02-29 2020-03-01", "2024-02-29 2024-03-01"]


def test_today_is_the_callers():
    assert days("today", ZoneInfo("Asia/Shanghai")) == ["2026-03-19 2026-03-20"]


@pytest.mark.parametrize(
    "query", ["may I march on?", "port 2023", "2023-13-45", "python 3.11", "the last week of term"]
)
def test_other_words_are_no_date(query):
    assert days(query) == []


@given(
    st.lists(st.sampled_from([*"0129 -/年月日十前上周", "9999", "2023", "may", "last", "years ago", "past"]))
)
def test_no_query_breaks_the_date_reader(pieces):
    assert all(
        start < end for start, end in dates.find("".join(pieces), NOW, ZoneInfo("Asia/Shanghai")).spans
    )
