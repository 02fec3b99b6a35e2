"""What a new conversation is given, beside two baselines, and what statements cost in a large store.

FOLDER has a folder for each set, of NAME.memories.jsonl with one of these beside it:

- NAME.tasks.jsonl: a `prompt`, the patterns that one entry `needs`, and those of each `stale` rule;
- NAME.prompts.jsonl: a `prompt`, its `space`, and the ids of its `evidence` and `stale` turns.

FOLDER/unrelated.jsonl has one-time requests, each a `prompt`. Other flags go to `sealmem serve`.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any
from xml.sax.saxutils import unescape

import baseline
import harness
from corpus import write_corpus
from timing import seconds, show

from sealmem.client import Client

Row = dict[str, Any]
# About what the markup of one entry takes.
MARKUP = 45
ROUNDS = 200


def entries(context: str) -> list[str]:
    return [unescape(text) for text in re.findall(r"(?s)<memory\b[^>]*>(.*?)</memory>", context)]


def fitting(texts: Iterable[str], room: int) -> Iterator[str]:
    for text in texts:
        if (size := len(text.encode()) + MARKUP) <= room:
            room -= size
            yield text


def quotes(entry: str, turn: str) -> bool:
    """Whether the entry is the turn, or has a part of it that says something."""
    said, part = (" ".join(text.split()).encode() for text in (turn, entry))
    pieces = (part[n : n + 30] for n in range(len(part) - 29))
    return said in part or (len(part) >= 12 and part in said) or any(piece in said for piece in pieces)


def judge(task: Row, found: list[str], turns: dict[str, str]) -> dict[str, bool]:
    def states(entry: str, patterns: list[str]) -> bool:
        return all(re.search(pattern, entry, re.IGNORECASE) for pattern in patterns)

    if "needs" in task:
        given = any(states(entry, task["needs"]) for entry in found)
        stale = any(states(e, old) and not states(e, task["needs"]) for e in found for old in task["stale"])
    else:
        given, stale = (
            any(quotes(e, turns[id]) for e in found for id in task[k]) for k in ("evidence", "stale")
        )
        stale &= not given
    return ({"given": given} if task.get("needs") or task.get("evidence") else {}) | (
        {"stale": stale} if task["stale"] else {}
    )


def conversation(
    me: Client, turns: list[Row], tasks: list[Row], scores: dict[str, dict[str, list[float]]]
) -> None:
    texts, by_id = [turn["text"] for turn in turns], {turn["id"]: turn["text"] for turn in turns}
    plain, chat = baseline.PlainBm25(texts), me.session("new")
    for task in tasks:
        start = chat.resume(space=task.get("space"), recent_turns=0)
        had = [one.id for one in start.memories] + [one.id for one in start.statements]
        routed = chat.route(task["prompt"], space=task.get("space"), exclude_ids=had)
        size = len((start.context + routed.context).encode())
        ways = {
            "sealmem": entries(start.context + routed.context),
            "newest turns": list(fitting(reversed(texts), size)),
            "BM25's top hits": list(fitting((texts[n] for n in plain.best(task["prompt"], 200)), size)),
        }
        for way, found in ways.items():
            for name, value in (judge(task, found, by_id) | {"bytes": size}).items():
                scores[way][name].append(value)
        if task.get("evidence") == []:
            scores["sealmem"]["silent"].append(not routed.context)


def following(server: harness.Server, folder: Path) -> None:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    states = Counter[str]()
    for path, _ in harness.conversations(folder):
        me = server.operator.create_tenant(f"t{len(server.operator.tenants())}")
        server.backfill(path, me)
        beside = (path.with_name(path.name.replace("memories", kind)) for kind in ("tasks", "prompts"))
        conversation(me, harness.rows(path), harness.rows(next(filter(Path.exists, beside))), scores)
        states.update(one.state for one in me.statements(all=True))
    print(f"{folder.name}: replaced for sure {states['replaced']}, unsure {states['doubted']}")
    for way, measures in scores.items():
        print(f"  {way:16}", *(f"{name} {mean(values):.3f}" for name, values in measures.items()), flush=True)


def one_time_requests(server: harness.Server, path: Path) -> None:
    me, asked = server.operator.create_tenant("once"), harness.rows(path)
    for n, row in enumerate(asked):
        me.session(f"s{n}").write(row["prompt"], layer="contextual", role="user")
    print(f"statements from {len(asked)} one-time requests: {me.statements_page().total}", flush=True)


def cost(server: harness.Server, turns: list[Row], size: int) -> None:
    corpus = server.folder / "corpus.jsonl"
    write_corpus(corpus, turns, size)
    server.backfill(corpus, server.admin)
    server.stop()
    server.start()
    chat = server.admin.session("new")
    indexing = seconds(chat.read, "anything")
    show("indexing, with the first search", indexing, "s")
    show("finding statements, at the first Resume", seconds(chat.resume), "s", indexing, "indexing")
    said = {"nothing": None, "a turn": "Run it again.", "a rule": "From now on, always label {} builds."}
    with baseline.echo() as echo:
        for what, text in said.items():
            samples = []
            for n in range(10 if what == "a rule" else ROUNDS):
                if text:
                    chat.write(text.format(f"kind{n}"), layer="contextual", role="user")
                samples.append((seconds(chat.resume), seconds(echo, "x")))
            resume, bare = (1000 * median(column) for column in zip(*samples, strict=True))
            show(f"Resume after {what}, median", resume, "ms", bare, "echo")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=100_000, help="turns in the large store")
    parser.add_argument("--only", choices=["quality", "cost"])
    args, flags = parser.parse_known_args()
    sets = sorted(path for path in args.folder.iterdir() if path.is_dir())
    with harness.server(flags) as server:
        if args.only != "cost":
            for folder in sets:
                following(server, folder)
            one_time_requests(server, args.folder / "unrelated.jsonl")
        if args.only != "quality":
            files = (path for folder in sets for path, _ in harness.conversations(folder))
            cost(server, [row for path in files for row in harness.rows(path)], args.size)


if __name__ == "__main__":
    main()
