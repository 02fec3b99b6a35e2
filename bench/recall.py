"""Recall and routing through gRPC, beside plain rank-bm25. Other flags go to `sealmem serve`."""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import harness
from baseline import PlainBm25

QUIET = "Route quiet on unrelated"
KEPT = "Route keeps Read's top 5"


def share(keys: Iterable[str], evidence: list[str]) -> float:
    return len(set(keys) & set(evidence)) / len(evidence)


def measure(server: harness.Server, folder: Path, unrelated: list[str]) -> dict[str, list[float]]:
    results: dict[str, list[float]] = defaultdict(list)
    for memories, questions in harness.conversations(folder):
        client = server.operator.create_tenant(f"t{len(server.operator.tenants())}")
        server.backfill(memories, client)
        turns = harness.rows(memories)
        plain = PlainBm25([turn["text"] for turn in turns])
        for row in harness.rows(questions):
            question, evidence = row["question"], [str(id) for id in row["evidence"]]
            keys = [hit.key for hit in client.read(question).hits]
            results["rank-bm25 recall@10"].append(
                share((str(turns[n]["id"]) for n in plain.best(question)), evidence)
            )
            results["sealmem recall@10"].append(share(keys, evidence))
            if share(keys[:5], evidence):
                results[KEPT].append(share((hit.key for hit in client.route(question).hits), evidence) > 0)
        results[QUIET] += [not client.route(prompt).hits for prompt in unrelated]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "folders", nargs="+", type=Path, help="of NAME.memories.jsonl and NAME.questions.jsonl"
    )
    parser.add_argument(
        "--unrelated", type=Path, help="prompts that need none of the memories, one to a line"
    )
    args, flags = parser.parse_known_args()
    unrelated = args.unrelated.read_text(encoding="utf-8").splitlines() if args.unrelated else []
    with harness.server(flags) as server:
        for folder in args.folders:
            print(folder.name)
            for name, values in measure(server, folder, unrelated).items():
                if values:
                    print(f"  {name:26} {mean(values):.3f}  ({len(values)})", flush=True)


if __name__ == "__main__":
    main()
