"""Many tenants under a small cap on index memory. Other flags go to `sealmem serve`."""

import argparse
import re
import socket
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import harness
import httpx
from timing import seconds, show


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="of NAME.memories.jsonl")
    parser.add_argument("--tenants", type=int, default=1000)
    parser.add_argument("--each", type=int, default=100, help="memories in each")
    parser.add_argument("--cap", type=int, default=32, help="megabytes of index")
    args, flags = parser.parse_known_args()
    texts = cycle(row["text"] for path, _ in harness.conversations(args.folder) for row in harness.rows(path))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        metrics = f"127.0.0.1:{probe.getsockname()[1]}"
    with harness.server([*flags, "--index-megabytes", str(args.cap), "--metrics", metrics]) as server:
        clients = [server.operator.create_tenant(f"t{n}") for n in range(args.tenants)]
        for n, client in enumerate(clients):
            client.write_many([{"text": f"{text} tenant{n}"} for text in islice(texts, args.each)])
        show("resident memory before any search", server.megabytes(), "MB")
        cold, warm, indexed, resident = [], [], [], []
        for n, client in [*enumerate(clients)] * 2:
            cold.append(seconds(client.read, "family"))
            warm.append(seconds(client.read, "family"))
            if [hit.text.split()[-1] for hit in client.read(f"tenant{n}").hits] != [f"tenant{n}"] * min(
                args.each, 10
            ):
                raise SystemExit(f"tenant {n} did not get its own memories")
            if n % 20 == 0:
                gauge = re.findall(r"(?m)^sealmem_index_bytes (\S+)", httpx.get(f"http://{metrics}").text)
                indexed.append(float(gauge[0]) / 2**20)
                resident.append(server.megabytes())
        show("indexes, at most", max(indexed), "MB", args.cap, "the cap")
        show("resident memory, at most", max(resident), "MB")
        show("Read of an evicted tenant, median", 1000 * median(cold), "ms")
        show("Read of a loaded tenant, median", 1000 * median(warm), "ms")


if __name__ == "__main__":
    main()
