"""Speed and memory through gRPC, beside a bare echo and rank-bm25. Other flags go to `sealmem serve`."""

import argparse
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import baseline
import chart
import harness

QUERIES = 600
READERS = 16
SESSION_TURNS = 50


def seconds(call: Callable[..., Any], *args: Any) -> float:
    start = time.perf_counter()
    call(*args)
    return time.perf_counter() - start


def show(name: str, value: float, unit: str, base: float = 0, of: str = "") -> None:
    print(f"{name:40} {value:10.2f} {unit:3}" + (f" {value / base:7.2f} x {of}" if base else ""), flush=True)


def write_corpus(path: Path, turns: list[dict[str, Any]], size: int) -> list[str]:
    """The turns over and over, each with a word of its own."""
    texts = []
    with path.open("w", encoding="utf-8") as out:
        for n, turn in enumerate(islice(cycle(turns), size)):
            texts.append(f"{turn['text']} ref{n}")
            print(
                json.dumps(turn | {"id": str(n), "session": f"s{n // SESSION_TURNS}", "text": texts[-1]}),
                file=out,
            )
    return texts


def calls(server: harness.Server, queries: list[str]) -> dict[str, float]:
    """Median milliseconds. The calls take turns, so that all meet the same machine."""
    me = server.admin
    with baseline.echo() as echo, ThreadPoolExecutor(READERS) as pool:
        each: dict[str, Callable[[str], Any]] = {
            "echo": echo,
            "Write": me.write,
            "Read": me.read,
            "Route": me.route,
        }
        samples = [{name: seconds(call, query) for name, call in each.items()} for query in queries]
        medians = {name: 1000 * median(sample[name] for sample in samples) for name in each}
        for name, value in medians.items():
            show(f"{name}, median", value, "ms", medians["echo"], "echo")
        show("Read, 99th percentile", 1000 * quantiles((s["Read"] for s in samples), n=100)[-1], "ms")
        rounds = [
            {n: seconds(lambda n: list(pool.map(each[n], queries)), n) for n in ("echo", "Read")}
            for _ in range(5)
        ]
        busy = {name: 1000 * median(one[name] for one in rounds) / len(queries) for name in ("echo", "Read")}
        show(f"{READERS} readers, for each Read", busy["Read"], "ms", busy["echo"], f"echo with {READERS}")
    return medians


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="of NAME.memories.jsonl and NAME.questions.jsonl")
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--chart", type=Path, help="write the medians here, as SVG")
    args, flags = parser.parse_known_args()
    files = harness.conversations(args.folder)
    turns = [row for memories, _ in files for row in harness.rows(memories)]
    queries = [row["question"] for _, questions in files for row in harness.rows(questions)][:QUERIES]
    with harness.server(flags) as server:
        texts = write_corpus(server.folder / "corpus.jsonl", turns, args.size)
        load = seconds(server.backfill, server.folder / "corpus.jsonl", server.admin)
        medians = calls(server, queries)
        show("Backfill, for each row", 1000 * load / args.size, "ms", medians["echo"], "echo")
        show("resident memory", server.megabytes(), "MB")
        show(
            "sealed bytes, for each memory",
            (stored := server.operator.tenants()[0]).bytes / stored.memories,
            "B",
        )
        server.stop()
        start = time.perf_counter()
        plain = baseline.PlainBm25(texts)
        build = time.perf_counter() - start
        medians["rank-bm25 search"] = 1000 * median(seconds(plain.best, query) for query in queries[:20])
        show("rank-bm25 search, median", medians["rank-bm25 search"], "ms", medians["echo"], "echo")
        server.start()
        show(
            "first search after a restart",
            seconds(server.admin.read, queries[0]),
            "s",
            build,
            "rank-bm25's build",
        )
        server.stop()
        server.start()
        neighbour_during_cold_load(server, queries[0])
    if args.chart:
        args.chart.write_text(
            chart.bars(f"Median milliseconds at {args.size:,} memories", medians), encoding="utf-8"
        )


if __name__ == "__main__":
    main()
