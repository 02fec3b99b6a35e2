"""What Route gives of earlier conversations with an assistant."""

import xml.etree.ElementTree as ET
from itertools import cycle

import pytest

from support import backfill, conversation

pytestmark = pytest.mark.any_engine

LOG = "".join(
    f"2026-03-01T09:00:0{n}Z INFO GET /basket/thumbnail status=200 trace=7c1e9a{n}\n" for n in range(5)
)
TRACE = """Traceback (most recent call last):
  File "/srv/jobs/{}.py", line 9, in load
    rows = read(path)
{}
"""


def chat(session, *said, day=1):
    """The person and the assistant speak in turn."""
    turns = ({"text": text, "role": role} for text, role in zip(said, cycle(("user", "assistant"))))
    return conversation(session, *turns, occurred_at=f"2026-03-{day:02}")


def given(client, prompt, **options):
    context = client.route(prompt, **options).context
    return [entry.text for entry in ET.fromstring(context)] if context else []


@pytest.mark.parametrize(
    "paste",
    [
        LOG,
        f"```\n{LOG}```",
        TRACE.format("ledger", "OSError: disk quota exceeded"),
        "Dear tenants, the lifts in the north tower will be serviced on Monday, and the car park will close. "
        "Visitors should report to reception, where staff hand out badges and explain the fire drill. "
        "Deliveries go through the rear gate until further notice.",
    ],
)
def test_a_question_beside_a_paste_is_routed_on_the_question(alice, paste):
    alice.write(note := "Invoices are archived in the otter bucket")
    question = "Which bucket are invoices archived in?"
    assert given(alice, f"{paste}\n{question}") == given(alice, f"{question}\n{paste}") == [note]


def test_a_pasted_log_is_found_by_its_identifiers_and_not_by_its_words(alice):
    backfill(alice, chat("a", f"pods keep restarting\n{LOG}", "I raised the memory limit."))
    assert given(alice, "crop the basket thumbnail") == []
    assert len(given(alice, "trace 7c1e9a3")) == len(given(alice, "the pods are restarting")) == 2


def test_a_pasted_error_brings_the_fix_for_that_error_alone(alice):
    error, fix = "UnicodeDecodeError: invalid continuation byte", "That vendor writes GBK."
    backfill(alice, chat("a", TRACE.format("vendors", error), fix))
    assert fix in given(alice, "it broke\n" + TRACE.format("returns", error))
    assert given(alice, TRACE.format("vendors", "KeyError: 'rates'")) == []


def test_earlier_askings_do_not_crowd_out_the_answer(alice):
    answer = "The wiki lives on the marlin host, behind the office proxy"
    askings = cycle(["Which host is the wiki on?", "remind me which host the wiki is on"])
    later = (chat(f"s{n}", next(askings), "Let me check.", day=2) for n in range(400))
    backfill(alice, chat("first", answer), *later)
    assert given(alice, "which host is the wiki on?") == [answer]


def test_a_question_brings_the_reply_that_answered_it(alice):
    said = ["Which zone is the runner in?", "One moment.", "ok", "UTC.", "Paint the logo", "It is teal."]
    backfill(alice, chat("a", *said))
    assert given(alice, "the runner's zone") == [said[0], "UTC."]
    reply = alice.read("UTC").hits[0]
    assert reply.text not in given(alice, "the runner's zone", exclude_ids=[reply.id])


@pytest.mark.parametrize(
    ("order", "correction", "prompt"),
    [
        ("Set the upload timeout to 20 seconds", "No, make that 30", "what is the upload timeout?"),
        ("Set the thumbnail size to 200px", "too big, go with 120px", "what is the thumbnail size?"),
        ("上传超时设为 20 秒", "不对，改成 30", "上传超时是多少？"),
    ],
)
def test_a_turn_never_comes_without_its_correction(alice, order, correction, prompt):
    backfill(alice, chat("a", order, "Done.", correction, "Done.", "Paint the logo", "Done."))
    assert given(alice, prompt) == [order, correction]
    assert order not in given(alice, prompt, limit=1)


def test_a_later_change_is_given_and_is_read_last(alice):
    old, new = (
        "Releases ship on Tuesday once Priya approves the notes and signs the tag",
        "Releases moved to Thursday",
    )
    backfill(alice, chat("b", new, day=9), chat("a", old))
    prompt = "When do releases ship, and does Priya approve the notes and sign the tag?"
    assert given(alice, prompt) == [old, new]
    assert [v.reason for v in alice.route(prompt).verdicts] == ["relevant", "later_change"]


@pytest.mark.parametrize(
    "prompt", ["Give me an overview of Heron", "what do you know about Heron?", "介绍一下 Heron"]
)
def test_an_overview_gets_what_many_memories_say(alice, prompt):
    alice.write_many([{"text": f"Heron has part p{n}"} for n in range(300)])
    assert len(given(alice, prompt)) == 8


def test_chores_and_textbook_questions_get_no_turns(alice):
    said = ["run the tests", "All 12 tests pass.", "Fix the typo in the banner", "Fixed."]
    backfill(alice, chat("a", *said, "Sort the queue by priority", "The queue is a heap."))
    backfill(alice, chat("b", "remove the unused imports", "Removed four unused imports."))
    assert given(alice, "remove the unused variable") == []
    prompts = [
        "ok, go on",
        "run the tests again",
        "跑一下测试",
        "Fix the typo in the menu",
        "What is a skew heap?",
    ]
    assert [given(alice, prompt) for prompt in prompts] == [[]] * len(prompts)
    alice.write(note := "Run the tests with make check")
    assert given(alice, "run the tests") == [note]
