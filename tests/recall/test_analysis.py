import sys
import unicodedata
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealmem.common.text import unicode_form
from sealmem.recall.text import analysis, dates, turns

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
    ("Резервные копии хранятся в холодной комнате", "резервная копия"),
    ("Οι λογαριασμοί πληρώθηκαν", "λογαριασμός"),
    ("وصلت السيارات أمس", "سيارة"),
    ("लड़कियों का स्कूल", "लड़की"),
    ("發票寄給財務", "发票"),
    ("电脑坏了", "電腦"),
    ("We saw The Who at Leeds", "The Who"),
    ("Ask IT for a laptop", "IT"),
    ("Her favourite film is Us", "us"),
    ("heron", '-heron* OR "(x" AND title:[a TO'),
]


def test_each_query_finds_its_memory_first(alice):
    decoys = ["pinned to v3.12.1 and 11.3", "written in C", "数字和配方", "Who took it? The cat."]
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


def test_no_stack_of_marks_reaches_the_quadratic_normaliser(monkeypatch):
    normalize, longest = unicodedata.normalize, []
    marks = [c for c in map(chr, range(sys.maxunicode)) if unicodedata.combining(normalize("NFKD", c)[0])]
    monkeypatch.setattr(unicodedata, "normalize", lambda f, t: longest.append(len(t)) or normalize(f, t))
    for mark in marks:
        analysis.terms("a" + mark * 200)
    assert 0 < max(longest) <= 31


@given(st.text(max_size=25))
def test_ordinary_text_is_normalised_as_unicode_says(text):
    assert unicode_form("NFKC", text) == unicodedata.normalize("NFKC", text)


@pytest.mark.parametrize(
    ("does", "these", "not_these"),
    [
        (
            turns.asks,
            ["ready?", "so what's the port", "remind me of it", "端口是多少"],
            ["What a day", "Do it"],
        ),
        (
            turns.corrects,
            ["No, make that 30", "use red instead", "不对，是 30"],
            ["No tabs here", "Make a cake"],
        ),
        (
            turns.is_chatter,
            ["Let me check that.", "I don't know", "好的，我查一下"],
            ["UTC.", "Check the oil"],
        ),
    ],
)
def test_what_a_turn_does(does, these, not_these):
    assert [text for text in (*these, *not_these) if does(text)] == these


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
        (
            [
                "2025-07-25/26",
                "2025-07-25..07-26",
                "25-26 July 2025",
                "July 25th to 26th, 2025",
                "2025年7月25日至26日",
            ],
            "2025-07-25 2025-07-27",
        ),
        (["2025-07-31/01"], "2025-07-31 2025-08-02"),
        (["2025-07-25 - 10:30"], "2025-07-25 2025-07-26"),
        (["上周五"], "2026-03-13 2026-03-14"),
        (["last month", "上个月", "今年2月"], "2026-02-01 2026-03-01"),
        (["3 months ago", "三个月前"], "2025-12-01 2026-01-01"),
        (["in the last 3 days", "past three days", "最近三天"], "2026-03-15 2026-03-19"),
    ],
)
def test_dates_are_read(queries, span):
    assert [days(query) for query in queries] == [[span]] * len(queries)


def test_a_range_between_two_dates_has_the_days_between_them():
    for query in ("2025-07-30 to 2025-08-02", "between 30 July and 2 August 2025", "2025年7月30日到8月2日"):
        assert "2025-07-31 2025-08-02" in days(query)
    assert "2025-07-31 2025-08-02" not in days("on 2025-07-30 and 2025-08-02")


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
