import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rank_bm25 import BM25Plus

from sealmem.auth.caller import Caller
from sealmem.model.errors import Fault, Reason
from sealmem.model.filter import Filter
from sealmem.recall.index.building import _Builder
from sealmem.recall.rank.lexical import Lexical
from sealmem.recall.rank.ranking import WEIGHTS
from sealmem.recall.text import analysis
from sealmem.storage.feed import Feed

from support import backfill, conversation, reason, texts


def keys(client, query, **options):
    return [hit.key for hit in client.read(query, **options).hits]


@pytest.mark.parametrize("size", [1, 2, 60])
def test_the_lexical_score_is_bm25plus_over_what_the_caller_reads(server, alice, size):
    rng, words = random.Random(size), ["heron", "egret", "stork", "crane", "ibis", "rail"]
    notes = [" ".join(["heron", *rng.choices(words, k=rng.randint(0, 12))]) for _ in range(size)]
    ids = [alice.write(note, sensitivity=rng.choice(["internal", "personal"])).id for note in notes]
    alice.write("heron heron ibis", layer="fact")
    gone = alice.write("heron egret")
    alice.read("heron")
    alice.forget(gone.id)
    store, query = server.services.store, ["heron", "ibi", "absent"]
    reader = store.reader(Caller(store.authenticate(alice.derive(layers_allow=["knowledge"]).token)))
    selections = server.services.indexes.select(reader, Filter())
    lexical = Lexical(selections, query)
    ours = {
        id: lexical.scores(m).of(heads)[0]
        for m in lexical.matches
        for id in ids
        if len(heads := m.part.find([id]))
    }
    expected = BM25Plus([analysis.terms(note) for note in notes], delta=0).get_scores(query)
    assert np.allclose([ours[id] for id in ids], expected, rtol=1e-12)
    assert expected.min() > 0


def test_an_index_that_kept_up_ranks_as_a_new_one_does(alice):
    backfill(
        alice, *(conversation(f"s{s}", *(f"heron w{n % (s + 2)}" for n in range(300))) for s in range(4))
    )

    def ranked():
        return [(hit.id, hit.score) for hit in alice.read("heron w1", limit=50).hits]

    for change in (
        lambda id: alice.forget(id),
        lambda _: backfill(alice, conversation("new", "heron heron")),
    ):
        change(ranked()[0][0])
        kept_up = ranked()
        alice.maintain("reindex", apply=True)
        assert ranked() == kept_up


def test_explain_adds_up_to_the_score(alice):
    backfill(alice, conversation("a", "where is the heron?", "by the lake", author="Ann"))
    for hit in alice.read("Ann's heron", explain=True).hits:
        assert hit.signals.keys() <= WEIGHTS.keys()
        assert sum(hit.signals.values()) == pytest.approx(hit.score)
    assert hit.signals.keys() >= {"author", "session"}
    assert alice.read("heron").hits[0].signals == {}


def test_a_reply_is_found_by_its_question_wherever_it_was_stored(alice):
    turns = ["hello", "Which database do we use?", "Postgres 16.", "thanks", "bye", "far away"]
    talk = conversation("a", *({"text": t, "occurred_at": 1_700_000_000 + n} for n, t in enumerate(turns)))
    for some in (talk.turns[3:], talk.turns[:2], talk.turns[2:3]):
        backfill(alice, talk._replace(turns=some))
        alice.read("database")
    assert texts(alice, "database")[:2] == turns[1:3]
    assert "far away" not in texts(alice, "database")
    alice.forget(alice.read("postgres").hits[0].id)
    assert set(texts(alice, "database")) == {"hello", turns[1], "thanks", "bye"}


@pytest.mark.parametrize(
    ("query", "winner", "loser"),
    [
        ("What did Ann say of the heron?", {"author": "Ann"}, {"author": "Ben"}),
        ("heron", {"role": "user"}, {"role": "assistant"}),
        (
            "the heron on 8 May 2023",
            {"occurred_at": "2023-05-08T23:00Z"},
            {"occurred_at": "2023-05-09T01:00Z"},
        ),
        ("2023年5月的 heron", {"occurred_at": "2023-05-20"}, {"occurred_at": "2024-05-20"}),
        ("heron", {"importance": 0.9}, {}),
        ("heron", {"occurred_at": "2025-01-02"}, {"occurred_at": "2025-01-01"}),
        ("when did the heron come?", {"text": "heron yesterday"}, {"text": "heron outside"}),
    ],
)
def test_each_signal_decides_between_equals(alice, query, winner, loser):
    # The loser is stored later, so it would win a tie.
    backfill(
        alice,
        *(conversation(k, {"text": "heron", "key": k, **f}) for k, f in (("win", winner), ("lose", loser))),
    )
    assert keys(alice, query) == ["win", "lose"]


def test_a_session_about_the_subject_lifts_its_turns(alice):
    filler = ["one", "two", "three"]
    backfill(alice, conversation("a", "heron", *filler, "lake"), conversation("b", "heron", *filler, "town"))
    assert [hit.session for hit in alice.read("heron lake").hits if hit.text == "heron"] == ["a", "b"]


def test_the_assistant_is_not_held_back_when_asked_for_or_alone(alice):
    backfill(
        alice,
        conversation("a", {"text": "my bird?", "role": "user"}, {"text": "a heron", "role": "assistant"}),
    )
    assert texts(alice, "heron")[0] == "a heron"
    assert "assistant" not in alice.read("which heron did you suggest?", explain=True).hits[0].signals


def test_a_note_does_not_lose_to_chatter_for_having_no_neighbours(alice):
    alice.write("deploy day is Tuesday")
    backfill(alice, conversation("a", *["is my deploy day Friday?"] * 9))
    assert texts(alice, "what is the deploy day?")[0] == "deploy day is Tuesday"


def test_a_small_tenant_gets_its_page_beside_a_large_one(server, alice):
    backfill(server.operator.create_tenant("large"), conversation("a", *["heron"] * 20_000))
    backfill(server.admin, conversation("a", *["heron"] * 2000))
    alice.write_many([{"text": f"a heron among many other birds {n}"} for n in range(30)])
    assert len(texts(alice, "heron", limit=20)) == 20


def test_a_filter_reaches_below_the_best_matches(alice):
    backfill(alice, conversation("a", *(f"heron heron {n}" for n in range(3000))))
    alice.write("a heron among many other words of no use", tags=["mine"])
    assert len(texts(alice, "heron", tags=["mine"])) == 1


def test_a_very_long_query_goes_by_its_rarest_words(alice):
    alice.write_many([{"text": "heron"}, {"text": "egret"}])
    assert texts(alice, " ".join(f"w{n}" for n in range(9000)) + " heron") == ["heron"]


def test_a_write_adds_to_the_index_and_never_rebuilds_it(alice, monkeypatch):
    alice.write_many([{"text": f"heron {n}"} for n in range(50)])
    alice.read("heron")
    added, add = [], _Builder.add
    monkeypatch.setattr(_Builder, "add", lambda self, at, one: added.append(one) or add(self, at, one))
    alice.update(alice.write("egret").id, "stork")
    assert texts(alice, "egret stork") == [m.text for m in added] == ["stork"]


def test_an_index_of_mostly_forgotten_rows_is_loaded_anew(server, alice):
    ids = [m.id for _ in range(2) for m in alice.write_many([{"text": f"heron {n}"} for n in range(600)])]
    alice.read("heron")
    full = server.services.indexes.bytes
    alice.forget(*ids[1:1000])
    alice.forget(*ids[1000:])
    assert texts(alice, "heron") == ["heron 0"]
    assert server.services.indexes.bytes < full / 4


def test_evicted_indexes_come_back(server):
    server.restart(index_megabytes=1)
    people = [server.admin.issue(f"p{n}") for n in range(8)]
    for n, person in enumerate(people):
        person.write_many([{"text": f"heron p{n} w{m}"} for m in range(400)])
    for n, person in [*enumerate(people)] * 2:
        assert texts(person, "w7") == [f"heron p{n} w7"]
        assert server.services.indexes.bytes <= 2**20


def test_a_cold_load_holds_up_no_other_tenant_or_actor(server, alice, bob, monkeypatch):
    others = [bob, server.operator.create_tenant("other")]
    for client, text in ((alice, "slow"), *((other, "heron") for other in others)):
        client.write(text)
    loading, release, add = threading.Event(), threading.Event(), _Builder.add

    def held_add(self, revision, memory):
        if memory.text == "slow":
            loading.set()
            release.wait(60)
        add(self, revision, memory)

    monkeypatch.setattr(_Builder, "add", held_add)
    with ThreadPoolExecutor(40) as pool:
        waiting = [pool.submit(texts, alice, "slow") for _ in range(40)]
        assert loading.wait(30)
        try:
            assert [texts(other, "heron") for other in others] == [["heron"]] * 2
        finally:
            release.set()
    assert {tuple(future.result()) for future in waiting} == {("slow",)}


def test_a_load_that_fails_halfway_leaves_nothing_behind(alice, monkeypatch):
    id = alice.write_many([{"text": "heron"}] * 2)[0].id
    changed = Feed.changed

    def failing(*args):
        for row in changed(*args):
            yield row
            raise Fault(Reason.DISK_FULL, "failed", "retry")

    with monkeypatch.context() as patch:
        patch.setattr(Feed, "changed", failing)
        assert reason(alice.read) == "DISK_FULL"
    alice.forget(id)
    assert alice.read().total == 1
