"""Many clients for a long time, then one tenant's backfill beside another's reads. Exits 1 on any error.

Other flags go to `sealmem serve`.
"""

import argparse
import random
import sys
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import harness
from corpus import write_corpus
from timing import seconds, show

from sealmem.client import Client, Error

KEPT = 25
TENANTS = 4


def work(person: Client, texts: list[str], end: float, seed: int) -> Counter[str]:
    """The store stays the same size, since each write past the first few has its forget."""
    rng, mine, outcomes, chat = random.Random(seed), deque[str](), Counter[str](), person.session("chat")
    while time.monotonic() < end:
        text, level = rng.choice(texts), rng.choice(("internal", "personal", "private"))
        try:
            mine.append(chat.write(text, sensitivity=level, layer=rng.choice(("contextual", "fact"))).id)
            outcomes["lost"] += chat.get(mine[-1]).text != text
            chat.read(rng.choice(texts))
            chat.route(rng.choice(texts))
            chat.resume()
            if len(mine) > KEPT:
                chat.forget(mine.popleft())
            if rng.random() < 0.01:
                chat.maintain("compile", apply=True)
                person.revoke(chat.token)
                chat = person.session("chat")
            outcomes["rounds"] += 1
        except Error as error:
            outcomes[error.reason] += 1
    return outcomes


def soak(server: harness.Server, texts: list[str], clients: int, length: float) -> Counter[str]:
    admins = [server.operator.create_tenant(f"t{n}") for n in range(TENANTS)]
    people = [admins[n % TENANTS].issue(f"p{n}") for n in range(clients)]
    with ThreadPoolExecutor(clients) as pool:
        end = time.monotonic() + length
        running = [pool.submit(work, person, texts, end, n) for n, person in enumerate(people)]
        sizes = []
        for tenth in range(1, 11):
            time.sleep(length / 10)
            sizes.append(server.megabytes())
            show(f"resident memory after {tenth}0%", sizes[-1], "MB", sizes[0], "the first")
    return sum((one.result() for one in running), Counter())


def beside_a_backfill(server: harness.Server, turns: list[dict[str, str]]) -> None:
    reader, query = server.operator.create_tenant("reader"), turns[0]["text"]
    reader.write_many([{"text": turn["text"]} for turn in turns[:1000]])
    quiet = median(seconds(reader.read, query) for _ in range(200))
    write_corpus(server.folder / "corpus.jsonl", turns, 100_000)
    with ThreadPoolExecutor(1) as pool:
        loading, waits = pool.submit(server.backfill, server.folder / "corpus.jsonl", server.admin), []
        while not loading.done():
            waits.append(seconds(reader.read, query))
        loading.result()
    for name, value in (("median", median(waits)), ("99th percentile", quantiles(waits, n=100)[-1])):
        show(f"Read beside a backfill, {name}", 1000 * value, "ms", 1000 * quiet, "the quiet median")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="of NAME.memories.jsonl")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=600)
    args, flags = parser.parse_known_args()
    turns = [row for path, _ in harness.conversations(args.folder) for row in harness.rows(path)]
    with harness.server(flags) as server:
        outcomes = soak(server, [turn["text"] for turn in turns], args.clients, args.seconds)
        print(f"{outcomes.pop('rounds'):,} rounds of five or six calls; errors: {dict(outcomes) or 'none'}")
        beside_a_backfill(server, turns)
    sys.exit(bool(outcomes))


if __name__ == "__main__":
    main()
