"""The console's pages on a large store, beside a small one. Other flags go to `sealmem serve`."""

import argparse
import re
from pathlib import Path
from statistics import median

import harness
import httpx
from corpus import write_corpus
from timing import seconds, show


def pages(url: str, token: str) -> dict[str, float]:
    with httpx.Client(base_url=url, headers={"origin": url}, follow_redirects=True, timeout=600) as browser:
        page = browser.post("/sign-in", data={"token": token, "next": "/memories"}).text
        form = {"csrf": re.findall('name="csrf" value="([^"]+)"', page)[0], "query": "family camping trip"}
        paths = {"memories": "/memories", "search": browser.post("/memories", data=form).url, "overview": "/"}
        return {
            name: 1000 * median(seconds(lambda p: browser.get(p).raise_for_status(), path) for _ in range(30))
            for name, path in paths.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="of NAME.memories.jsonl")
    args, flags = parser.parse_known_args()
    turns = [row for path, _ in harness.conversations(args.folder) for row in harness.rows(path)]
    with harness.server([*flags, "--console", "127.0.0.1:0"]) as server:
        measured = []
        for size in (1000, 100_000):
            client = server.operator.create_tenant(f"t{size}")
            write_corpus(server.folder / "corpus.jsonl", turns, size)
            server.backfill(server.folder / "corpus.jsonl", client)
            [url] = re.findall(r"console is at (\S+)", (server.folder / "log").read_text())
            measured.append(pages(url, client.token))
        for name, value in measured[1].items():
            show(f"{name} at 100,000, median", value, "ms", measured[0][name], "that at 1,000")


if __name__ == "__main__":
    main()
