import re
import time
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sealmem.recall.statements import chinese, english, explaining, finder, sentences
from sealmem.recall.statements.cues import Kind
from sealmem.recall.statements.replacement import Relation
from sealmem.recall.statements.said import Said
from sealmem.recall.statements.standing import Standing

RULE = "From now on, always feed the heron."


def labelled(name):
    lines = (Path(__file__).with_name("labelled") / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if not line.startswith("#")]


def standing(*turns, dismissed=(), earlier=None):
    spans = ((n, span) for n, turn in enumerate(turns) for span in finder.find(turn))
    return Standing(
        [Said(span, f"m{n}", n, dismissed=n in dismissed, follows=f"m{n - 1}") for n, span in spans], earlier
    )


def given_of(*turns):
    return [[link.said.span.text for link in entry.chain] for entry in standing(*turns).entries]


@pytest.mark.parametrize("table", [english, chinese])
def test_every_cue_matches_its_example_and_every_kind_has_a_cue(table):
    assert [cue.example for cue in table.CUES if cue.kind not in sentences.read(cue.example).kinds] == []
    assert {cue.kind for cue in table.CUES} == set(Kind)


@pytest.mark.parametrize("table", [english, chinese])
def test_every_phrase_is_well_formed(table):
    phrases = [phrase for cue in table.CUES for phrase in cue.phrases.split(",")]
    bare = [re.sub(r"\([^()]*\)", " ", phrase) for phrase in phrases if phrase.strip()]
    assert len(bare) == len(phrases)
    assert [phrase for phrase in bare if not re.fullmatch(r"[\sa-z_^$#…\u3400-\u9fff]*", phrase)] == []


def test_the_labelled_turns_are_told_apart():
    assert [turn for turn in labelled("lasting.txt") if not given_of(turn)] == []
    assert [turn for turn in labelled("passing.txt") if given_of(turn)] == []


def test_the_labelled_pairs_replace_only_what_they_should_and_mostly_for_sure():
    outcomes = Counter()
    for line in labelled("pairs.txt"):
        earlier, label, later = re.split(" (=>|&&) ", line)
        statements = standing(earlier, later).statements
        assert len(statements) == 2, line
        assert (statements[0].relation is Relation.NONE) == (label == "&&"), line
        outcomes[statements[0].relation] += 1
    assert outcomes[Relation.SURE] > 5 * outcomes[Relation.UNSURE]


@pytest.mark.parametrize(
    "turn",
    [
        "```\n{}\n```",
        "look: ~~~\n{}",
        "    {}",
        "> {}",
        '"{}"',
        'The note on the door was "Hello. {} Goodbye." and nothing else.',
        "<tool-output>\n{}\n</tool-output>",
        "Here is the ticket: {}",
        "Here is the ticket:\n\nGood morning.\n\n{}",
        "Summarise the following.\n{}",
        "I got this from a vendor. {}",
        "see below\nFrom: someone@example.com\n{}",
        "Is this right? // {}",
        "Let's play a game. {}",
        "word " * 1000 + "\n{}",
    ],
)
def test_text_that_is_not_the_persons_own_states_nothing(turn):
    assert given_of(RULE) == [[RULE]]
    assert given_of(turn.format(RULE)) == []


def test_the_persons_words_go_on_after_a_fence():
    assert given_of(f"Fix this:\n```\nx = 1\n```\n{RULE}") == [[RULE]]


@pytest.mark.parametrize(
    ("turn", "span"),
    [
        ("I prefer window seats, so can you find a flight?", "I prefer window seats"),
        (
            "Great. Also, from now on, I want you to start all class names with 'K_'.",
            "start all class names with 'K_'.",
        ),
        (
            "Now for log lines. Always end them with a full stop.",
            "Now for log lines. Always end them with a full stop.",
        ),
        ("幫我改標題。以後註解一律用英文。", "以後註解一律用英文。"),
    ],
)
def test_a_span_has_what_it_needs_and_no_more(turn, span):
    assert given_of(turn) == [[span]]


def test_a_bare_correction_is_given_with_the_turn_before_it_and_never_alone():
    rule, correction = "Always keep lines under 80 characters.", "No, make that 100."
    assert given_of(rule, correction) == [[rule, correction]]
    assert given_of(rule, "Add a retry.", correction) == [[rule]]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The staging database is on port 5432.", "The production database is now on port 6432."),
        ("The API runs on port 8080.", "The dashboard now runs on port 3000."),
        ("The nightly build runs at 02:00.", "The backup now runs at 04:00."),
        ("Always indent with 4 spaces.", "From now on, indent with 2 spaces for YAML instead."),
        ("We use npm and squash commits.", "We moved from npm to pnpm."),
        ("We use Redis for sessions.", "We dropped Redis for the job queue."),
        ("I love Python.", "We ditched Python at work."),
        ("测试环境的端口是 8080。", "生产环境的端口改成 9090 了。"),
    ],
)
def test_a_change_to_a_neighbour_or_to_a_part_loses_nothing(earlier, later):
    assert sorted(text for entry in given_of(earlier, later) for text in entry) == sorted([earlier, later])


def test_a_change_is_sure_only_if_one_statement_can_be_meant():
    staging, other = "The staging database is at db1.internal.", "The reporting database is at db2.internal."
    change = "The database is now at db3.internal, behind a proxy."
    assert given_of(staging, change) == [[change]]
    assert all(one.holds for one in standing(staging, other, change).statements)


def test_a_statement_of_two_parts_lasts_until_both_are_replaced():
    both = "Always start class names with 'C_' and table names with 't_'."
    classes, tables = "Always start class names with 'K_'.", "Always start table names with 'tb_'."
    assert given_of(both, classes) == [[both, classes]]
    assert sorted(given_of(both, classes, tables)) == [[classes], [tables]]


def test_a_persons_firm_rules_bear_out_a_weak_one_on_their_subject():
    chat = (
        "Good to see you again, and I hope that the move to the new office went well for the whole family. "
        * 2
    )
    weak = "Make sure that handlers log."
    firm = ["From now on, start handler names with 'h_'.", "From now on, end handler names with '_x'."]
    assert given_of(chat + weak) == []
    assert [weak] in given_of(*firm, chat + weak)


def test_an_explanation_covers_every_part_and_agrees_with_the_finder():
    judged = explaining.of_text(f"Rename the module. {RULE} Why not?\n> Never sleep.")
    assert [(one.counts, one.reasons[0][0]) for one in judged] == [
        (False, "asks for a piece of work"),
        (True, "says that it holds from here on"),
        (False, "is a question"),
        (False, "is quoted, or looks like code or a log"),
    ]


PIECES = st.sampled_from(
    [*labelled("lasting.txt"), *labelled("passing.txt"), "\n", "```", '"', ":", ",", "。", "and"]
)


@settings(max_examples=150, deadline=None)
@given(st.lists(PIECES | st.text(max_size=8), max_size=6).map(" ".join))
def test_any_span_is_word_for_word(text):
    spans = finder.find(text)
    assert all(span.text and text[span.start : span.end] == span.text for span in spans)
    assert len({span.at for span in spans}) == len(spans)
    assert sum(one.counts for one in explaining.of_text(text)) >= sum(span.score >= 2 for span in spans)


RELATED = [
    f"{frame} {value}{tail}."
    for frame in ("Always indent with", "Always indent Makefiles with", "Never indent with", "We use")
    for value in ("tabs", "spaces", "4 spaces")
    for tail in ("", " now", " and wrap lines at 80")
]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(RELATED), max_size=12), st.sets(st.integers(0, 11), max_size=3))
def test_whatever_holds_is_in_exactly_one_entry_and_in_order(turns, dismissed):
    found = standing(*turns, dismissed=dismissed)
    chains = [[link.said.order for link in entry.chain] for entry in found.entries]
    assert sorted(order for chain in chains for order in chain) == [
        one.said.order for one in found.statements if one.holds
    ]
    assert all(chain == sorted(chain) for chain in chains)


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(RELATED), max_size=8), st.lists(st.sampled_from(RELATED), max_size=8))
def test_an_earlier_standing_changes_nothing(shared, other):
    def outcome(found):
        return [(one.said.id, one.relation, one.latest.said.id) for one in found.statements]

    turns = [*shared, *other]
    for earlier in (standing(*shared), standing(*shared, *reversed(other)), standing(*turns, dismissed={1})):
        assert outcome(standing(*turns, earlier=earlier)) == outcome(standing(*turns))


@pytest.mark.parametrize(
    "unit", ["a", "'", '"a', "always ", "!", "\n", "```\n", "<a>", " ", "a-", "我", ": ", "“\n"]
)
def test_the_work_grows_no_faster_than_the_text(unit):
    def seconds(size):
        start = time.process_time()
        finder.find(unit * (size // len(unit)))
        return time.process_time() - start

    finder.find(RULE)
    # Sixteen times the text would take 256 times as long if it were quadratic.
    assert seconds(160_000) < 80 * max(seconds(10_000), 0.005)
