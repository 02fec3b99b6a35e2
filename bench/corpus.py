"""Corpora of any size, made from a folder of conversations."""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import harness

SESSION_TURNS = 50
QUERIES = 600
# A made-up word's rank has a Pareto tail, so the vocabulary grows as this power of the size (Heaps' law).
_GROWTH = 0.7
_MADE_UP_WORDS = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="of NAME.memories.jsonl and NAME.questions.jsonl")
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument(
        "--growing", action="store_true", help="add made-up words, so that the vocabulary grows"
    )


def _made_up(rng: random.Random) -> str:
    rank = int(100 * rng.paretovariate(1 / _GROWTH - 1))
    spelling = random.Random(rank)
    return "".join(spelling.choices(ascii_lowercase, k=spelling.randint(6, 10)))


def _varied(text: str, rng: random.Random, words: int) -> str:
    return " ".join([text, *(_made_up(rng) for _ in range(words))])


def source(folder: Path) -> list[dict[str, Any]]:
    return [row for memories, _ in harness.conversations(folder) for row in harness.rows(memories)]


def repeated(turns: list[dict[str, Any]], size: int, growing: bool = False) -> Iterator[dict[str, Any]]:
    """The turns over and over, each with a word of its own, as rows for `sealmem backfill`."""
    rng = random.Random(0)
    for n, turn in enumerate(islice(cycle(turns), size)):
        text = _varied(f"{turn['text']} ref{n}", rng, _MADE_UP_WORDS if growing else 0)
        yield turn | {"id": str(n), "session": f"s{n // SESSION_TURNS}", "text": text}


def queries(folder: Path, growing: bool) -> list[str]:
    rows = [row for _, questions in harness.conversations(folder) for row in harness.rows(questions)]
    rng = random.Random(1)
    return [_varied(row["question"], rng, int(growing)) for row in rows[:QUERIES]]


def write_corpus(path: Path, turns: list[dict[str, Any]], size: int, growing: bool = False) -> list[str]:
    """Returns the texts."""
    texts = []
    with path.open("w", encoding="utf-8") as out:
        for turn in repeated(turns, size, growing):
            texts.append(turn["text"])
            print(json.dumps(turn), file=out)
    return texts
