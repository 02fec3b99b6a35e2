import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sealmem.model import work
from sealmem.model.errors import Fault
from sealmem.service.models import local_embedder

from support import eventually, need, texts


@pytest.fixture
def me(server, model):
    server.restart(embedder=model.url, embedder_model="mock", embedder_key="k")
    return server.admin.session("a")


def flushed(client):
    assert client.maintain("flush").pending == 0
    return client


def test_without_an_embedder_the_reply_says_so(admin):
    admin.write("car")
    assert (admin.read("automobile").semantic, admin.route("car").semantic, texts(admin, "automobile")) == (
        "off",
        "off",
        [],
    )


def test_meaning_finds_what_words_miss(server, me, model):
    me.write_many([{"text": "red car"}, {"text": "green tea"}, {"text": "filler " * 400 + "\n\nmy doctor"}])
    page = flushed(me).read("automobile", explain=True)
    assert (page.semantic, [hit.text for hit in page.hits]) == ("used", ["red car"])
    assert "meaning" in page.hits[0].signals
    assert [hit.text for hit in me.route("automobile").hits] == ["red car"]
    assert me.route("Mongolia").hits == []
    assert {(r["path"], r["model"], r["authorization"]) for r in model.requests} == {
        ("/v1/embeddings", "mock", "Bearer k")
    }
    server.restart()
    assert texts(flushed(me), "automobile") == ["red car"]
    assert model.embedded().count("red car") == 1


def test_an_authors_name_is_embedded_as_they_would_say_it(me, model, bob):
    me.write("tea", author="Ann Lee")
    bob.write("tea", author="Ben")
    me.read("Did Ann sell Ann's car to Ben?")
    assert "Did I sell my car to Ben?" in model.embedded()


def test_vectors_are_sealed_and_follow_their_memory(server, me, model):
    id = me.write("car").id
    flushed(me)
    vector = np.array(model.vector("car"), np.float32)
    assert np.rint(vector / np.linalg.norm(vector) * 2048).astype("<i2").tobytes()[:16] not in server.dump()
    me.update(id, "doctor")
    assert (texts(flushed(me), "automobile"), texts(me, "physician")) == ([], ["doctor"])
    me.forget(id)
    assert (texts(me, "physician"), server.sql("SELECT id FROM vectors")) == ([], [])


def test_a_moved_vector_is_refused(server, me):
    car, _ = me.write("car"), me.write("tea")
    flushed(me)
    server.sql("UPDATE vectors SET sealed = (SELECT sealed FROM vectors WHERE id = ?)", car.id)
    assert texts(me, "automobile") == ["car"]
    assert server.admin.maintain("status", all_owners=True).faults == 1


def test_a_write_never_waits_and_a_late_vector_of_old_text_is_dropped(me, model):
    entered, release = threading.Event(), threading.Event()

    def hold(body):
        if "car" in body["input"]:
            entered.set()
            release.wait(30)

    model.interfere = hold
    id = me.write("car").id
    assert entered.wait(30)
    me.update(id, "doctor")
    assert (texts(me, "doctor"), me.maintain("status").pending) == (["doctor"], 1)
    release.set()
    assert (texts(flushed(me), "automobile"), texts(me, "physician")) == ([], ["doctor"])


def test_secrets_never_leave_and_private_only_if_allowed(server, me, model):
    for level in ("personal", "private", "secret"):
        me.write(f"{level} car", sensitivity=level)
    flushed(me)
    assert [text for text in model.embedded() if text.endswith(" car")] == ["personal car"]
    server.restart(send_private=True)
    flushed(me)
    assert [text for text in model.embedded() if text.endswith(" car")] == ["personal car", "private car"]


@pytest.mark.parametrize(
    "reply",
    [(429, b""), (200, b"<html>"), (200, b'{"data": []}'), (200, b'{"data": [{"embedding": [NaN]}]}')],
)
def test_a_failing_embedder_leaves_search_by_words_and_catches_up(me, model, reply):
    model.interfere = lambda body: reply
    me.write("red car")
    pages = [me.read("car") for _ in range(20)]
    assert {(page.semantic, page.hits[0].text) for page in pages} == {("failed", "red car")}
    assert len(model.requests) < 10
    model.interfere = lambda body: None
    eventually(lambda: texts(flushed(me), "automobile") == ["red car"])


def test_one_refused_text_holds_up_no_other_and_texts_go_in_batches(me, model):
    model.interfere = lambda body: (400, b"") if "poison" in body["input"] else None
    me.write_many([{"text": text} for text in ("poison", "car", *(f"n{n}" for n in range(70)))])
    assert texts(flushed(me), "automobile")[0] == "car"
    assert texts(me, "poison") == ["poison"]
    assert max(len(request["input"]) for request in model.requests) == 32


@pytest.mark.parametrize("size", [256, 128])
def test_another_model_under_the_same_name_is_noticed(server, me, model, size):
    me.write("red car")
    flushed(me)
    server.stop()
    model.seed, model.size = 1, size
    server.start()
    assert texts(flushed(me), "automobile") == ["red car"]
    assert model.embedded().count("red car") == 2


@pytest.fixture(scope="module")
def minilm():
    """The real model's folder, downloaded if need be."""
    try:
        local_embedder.LocalEmbedder(local_embedder.DEFAULT_MODEL)
    except Fault as fault:
        need(None, f"the model {local_embedder.DEFAULT_MODEL} ({fault.what})")
    return local_embedder.fetch(local_embedder.DEFAULT_MODEL, ["tokenizer.json"]).parent


@pytest.mark.model
@pytest.mark.any_engine
@pytest.mark.parametrize("by", ["name", "folder"])
def test_the_real_model_finds_a_preference_by_its_meaning(server, minilm, by):
    me = server.restart(embedder="local", embedder_model=str(minilm) if by == "folder" else "").admin
    notes = [
        "user likes spaces over tabs",
        "Deploys are on Tuesday",
        "The cat is called Miso",
        "user drinks oolong tea",
    ]
    me.write_many([{"text": note} for note in notes])
    question = "What is my indentation preference?"
    assert texts(flushed(me), question)[0] == notes[0]
    assert [hit.text for hit in me.route(question).hits] == notes[:1]
    assert me.route("What is the capital of Mongolia?").hits == []


@pytest.mark.model
def test_tenants_take_turns_at_the_local_model(minilm, monkeypatch):
    monkeypatch.setattr(local_embedder, "_SLOTS", 1)
    embedder, order, release = local_embedder.LocalEmbedder(str(minilm)), [], threading.Event()
    real = embedder._one
    embedder._one = lambda text: order.append(text) or (release.wait(30) and real(text))

    def embed(tenant):
        with work.doing(work.Work(tenant)):
            embedder.embed([tenant] * 3, urgent=False)

    with ThreadPoolExecutor(5) as pool:
        for tenant in ["loud"] * 4 + ["quiet"]:
            pool.submit(embed, tenant)
        eventually(lambda: sum(map(len, embedder._turns._waiting.values())) == 4)
        release.set()
    assert (len(order), "quiet" in order[:3]) == (15, True)


def test_a_folder_without_a_model_stops_the_start(server, tmp_path):
    with pytest.raises(Fault, match="did not load"):
        server.restart(embedder="local", embedder_model=str(tmp_path))
