import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sealmem.client import Client
from sealmem.service.models import endpoint

import providers
from replies import says, talk
from support import eventually, reason, texts


def tenants(server):
    return server.operator.create_tenant("loud"), server.operator.create_tenant("quiet")


def flushed(client):
    assert client.maintain("flush").pending == 0
    return client


def hold(model, when):
    """Keeps the requests that `when` picks until the returned event is set, and lists them."""
    held, release = [], threading.Event()

    def interfere(body):
        if when(str(body)):
            held.append(body)
            release.wait(30)

    model.interfere = interfere
    return held, release


def test_one_tenants_compiles_hold_up_no_judge_and_no_other_tenant(serve, model, monkeypatch):
    monkeypatch.setattr(endpoint, "SLOW_SLOTS", (2, 1))
    loud, quiet = tenants(serve(chat=True))
    talk(loud, "chat", "loud words")
    talk(quiet, "chat", "quiet words")
    held, release = hold(model, lambda body: "loud words" in body)
    with ThreadPoolExecutor(3) as pool:
        previews = [pool.submit(loud.maintain, "compile") for _ in range(3)]
        eventually(lambda: held)
        assert [me.route("heron", gate="judge").gate_reason for me in (loud, quiet)] == ["judged"] * 2
        says(model)
        assert (quiet.maintain("compile").examined, len(held)) == (1, 1)
        release.set()
        assert [preview.result().examined for preview in previews] == [1] * 3


def test_a_call_that_runs_out_of_time_hangs_up_on_the_model(serve, model, monkeypatch):
    monkeypatch.setattr("sealmem.service.models.chat.JUDGE_SECONDS", 600)
    server = serve(chat=True)
    held, release = hold(model, bool)
    with Client(server.address, server.admin.token, timeout=1, retries=0) as hasty:
        assert reason(hasty.route, "heron", gate="judge") != "OK"
    assert held
    eventually(lambda: model.connected() == 0, 10)
    release.set()


def test_a_stopping_server_hangs_up_on_the_embedder(serve, model):
    server = serve(embedder=True)
    held, release = hold(model, lambda body: "red car" in body)
    server.admin.write("red car")
    eventually(lambda: held)
    assert model.connected() == 1
    server.stop()
    eventually(lambda: model.connected() == 0, 5)
    release.set()


def test_a_text_that_the_embedder_is_slow_on_delays_no_other_tenant(serve, model):
    loud, quiet = tenants(serve(embedder=True))
    held, release = hold(model, lambda body: "slow text" in body)
    loud.write("slow text")
    eventually(lambda: held)
    quiet.write("red car")
    eventually(lambda: texts(quiet, "automobile") == ["red car"], 10)
    assert loud.maintain("status").pending == 1
    release.set()


def test_a_large_memory_goes_in_slices_between_other_tenants_notes(serve, model, monkeypatch):
    monkeypatch.setattr("sealmem.service.jobs.embedding._REMOTE_WORKERS", 1)
    loud, quiet = tenants(serve(embedder=True, embedder_batch=4))
    held, release = hold(model, lambda body: "filler" in body)
    loud.write(f"{'filler' * 160}\n\n" * 40 + "doctor " * 100)
    eventually(lambda: held)
    quiet.write("red car")
    release.set()
    assert (len(flushed(loud).read("physician").hits), texts(flushed(quiet), "automobile")) == (
        1,
        ["red car"],
    )
    batches = [request["input"] for request in model.requests if request["input"][0][:3] in ("fil", "red")]
    assert batches.index(["red car"]) == 1
    assert sum(map(len, batches)) == 41


@pytest.mark.parametrize("change", ["forget", "hide"])
def test_the_rest_of_a_large_memory_is_not_sent_once_it_is_gone(serve, model, change):
    me = serve(embedder=True, embedder_batch=4).admin.session("chat")
    held, release = hold(model, lambda body: "filler" in body)
    id = me.write("filler " * 5000).id
    eventually(lambda: held)
    me.forget(id) if change == "forget" else me.update(id, sensitivity="secret")
    me.write("car")
    release.set()
    flushed(me)
    assert len(held) == 1


@pytest.mark.parametrize(
    "refusal", [None, (403, b"<html>"), (200, b'{"data": [{"embedding": [NaN]}]}')], ids=["500", "403", "NaN"]
)
def test_a_refused_passage_or_query_stops_nobody(serve, model, caplog, refusal):
    llama_cpp = providers.llama_cpp(model)
    model.interfere = lambda body: (reply := llama_cpp(body)) and (refusal or reply)
    loud, quiet = tenants(serve(embedder=True))
    long = "鹭" * 990
    loud.write_many([{"text": text} for text in ("tea", long, f"{long}\n\n{'doctor ' * 9}", "milk")])
    quiet.write("red car")
    assert len(flushed(loud).read("physician").hits) == 1
    for _ in range(5):
        assert loud.read(long).semantic == "failed"
        assert texts(flushed(quiet), "automobile") == ["red car"]
    assert (caplog.text.count("only its words find"), "鹭" in caplog.text) == (2, False)


@pytest.mark.parametrize("status", [400, 500])
def test_an_embedder_that_refuses_everything_condemns_no_text(serve, model, caplog, status):
    me = serve(embedder=True).admin
    me.read("car")
    model.interfere = lambda _: (status, b"")
    me.write("red car")
    eventually(lambda: "rests" in caplog.text)
    assert me.maintain("status").pending == 1
    model.interfere = lambda _: None
    assert texts(flushed(me), "automobile") == ["red car"]


def test_a_text_that_fails_by_chance_is_sent_again(serve, model):
    failures = iter([(500, b"")] * 2)
    model.interfere = lambda body: next(failures, None) if "red car" in body["input"] else None
    me = serve(embedder=True).admin
    me.write("red car")
    assert texts(flushed(me), "automobile") == ["red car"]


def test_batches_shrink_for_a_provider_that_takes_only_ten(serve, model):
    model.interfere = providers.dashscope(model)
    server = serve(embedder=True)
    server.admin.write_many([{"text": "long " * 5000}, *({"text": f"n{n}"} for n in range(40))])
    flushed(server.admin)
    assert server.sql("SELECT COUNT(*) FROM vectors") == [(41,)]
