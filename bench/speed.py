"""Speed and memory through gRPC, beside a bare echo and rank-bm25. Other flags go to `sealmem serve`."""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import baseline
import chart
import corpus
import harness
from timing import in_turn, seconds, show, show_spread

from sealmem.client import Client

AT_ONCE = 16
ROUNDS = 3
FORGETS = 100


def each_of(call: Callable[[Any], Any], inputs: list[Any], threads: int) -> float:
    """Milliseconds for each input, when this many threads share them."""
    with ThreadPoolExecutor(threads) as pool:
        return 1000 * seconds(lambda: list(pool.map(call, inputs))) / len(inputs)


def readers(me: Client, echo: Callable[[str], Any], queries: list[str]) -> None:
    rounds = [[each_of(call, queries, AT_ONCE) for call in (me.read, echo)] for _ in range(ROUNDS)]
    read, echoed = map(median, zip(*rounds, strict=True))
    show(f"{AT_ONCE} readers, for each Read", read, "ms", echoed, f"echo with {AT_ONCE}")


def writers(server: harness.Server, texts: list[str]) -> None:
    """In tenants of their own, which leaves the corpus as it is."""
    tenants = [server.operator.create_tenant(f"writer-{n}") for n in range(AT_ONCE)]
    ways: dict[str, tuple[int, Callable[[int], Any]]] = {
        "1 writer": (1, lambda n: tenants[0].write(texts[n])),
        f"{AT_ONCE} writers of one tenant": (AT_ONCE, lambda n: tenants[0].write(texts[n])),
        f"{AT_ONCE} writers of {AT_ONCE} tenants": (AT_ONCE, lambda n: tenants[n % AT_ONCE].write(texts[n])),
    }
    numbers = list(range(len(texts)))
    rounds = [[each_of(call, numbers, threads) for threads, call in ways.values()] for _ in range(ROUNDS)]
    rates = [1000 / median(times) for times in zip(*rounds, strict=True)]
    for name, rate in zip(ways, rates, strict=True):
        show(name, rate, "/s", rates[0], "1 writer")


def forget_then_search(me: Client, queries: list[str], echo: float) -> None:
    """Each forgets the best hit, and searches again."""
    forgets, searches = [], []
    for query in queries[:FORGETS]:
        # The queries were written too, and those lie in no stored segment.
        for hit in me.read(query, limit=1, layers=["contextual"]).hits:
            forgets.append(1000 * seconds(lambda id: me.forget(id, override=True), hit.id))
            searches.append(1000 * seconds(me.read, query))
    both = list(map(sum, zip(forgets, searches, strict=True)))
    show("Forget, median", median(forgets), "ms", echo, "echo")
    show("Forget and the next Read, median", median(both), "ms", echo, "echo")
    show("Forget and the next Read, worst", max(both), "ms", echo, "echo")


def route_after_a_kill(server: harness.Server, query: str, echo: float) -> None:
    server.admin.maintain("flush")
    server.kill()
    server.start()
    show("first Route after kill -9", 1000 * seconds(server.admin.route, query), "ms", echo, "echo")
    show("resident memory after it", server.megabytes(), "MB")


def neighbour_during_cold_load(server: harness.Server, query: str) -> None:
    other = server.operator.create_tenant("neighbour")
    other.write(query)
    quiet = median(seconds(other.read, query) for _ in range(200))
    with ThreadPoolExecutor(1) as pool:
        loading, waits = pool.submit(server.admin.read, query), []
        while not waits or not loading.done():
            waits.append(seconds(other.read, query))
    show("another tenant's Read meanwhile, median", 1000 * median(waits), "ms", 1000 * quiet, "when quiet")
    show("another tenant's Read meanwhile, worst", 1000 * max(waits), "ms")


def plain_bm25(texts: list[str], queries: list[str], echo: float) -> float:
    start = time.perf_counter()
    plain = baseline.PlainBm25(texts)
    show("rank-bm25's build", time.perf_counter() - start, "s")
    search = 1000 * median(seconds(plain.best, query) for query in queries[:20])
    show("rank-bm25 search, median", search, "ms", echo, "echo")
    return search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    corpus.add_arguments(parser)
    parser.add_argument("--chart", type=Path, help="write the medians here, as SVG")
    args, flags = parser.parse_known_args()
    queries = corpus.queries(args.folder, args.growing)
    with harness.server(flags) as server, baseline.echo() as echo:
        me, path = server.admin, server.folder / "corpus.jsonl"
        texts = corpus.write_corpus(path, corpus.source(args.folder), args.size, args.growing)
        load = seconds(server.backfill, path, me)
        me.read(queries[0])
        me.maintain("flush")
        calls = {"echo": echo, "Write": me.write, "Read": me.read, "Route": me.route}
        medians = show_spread(in_turn(calls, queries), "echo")
        show("Backfill, for each row", 1000 * load / args.size, "ms", medians["echo"], "echo")
        readers(me, echo, queries)
        show("resident memory", server.megabytes(), "MB")
        stored = server.operator.tenants()[0]
        show("sealed bytes, for each memory", stored.bytes / stored.memories, "B")
        writers(server, queries)
        route_after_a_kill(server, queries[0], medians["echo"])
        server.stop()
        server.start()
        neighbour_during_cold_load(server, queries[0])
        forget_then_search(server.admin, queries, medians["echo"])
    medians["rank-bm25 search"] = plain_bm25(texts, queries, medians["echo"])
    if args.chart:
        args.chart.write_text(
            chart.bars(f"Median milliseconds at {args.size:,} memories", medians), encoding="utf-8"
        )


if __name__ == "__main__":
    main()
