"""What erasing costs as the session and the store grow, and how long another tenant's write waits for it."""

import argparse
import statistics
import time
from concurrent.futures import Future, ThreadPoolExecutor

import harness
from timing import seconds, show

from sealmem.client import Client, Conversation
from sealmem.v1.types_pb2 import Draft


def fill(client: Client, sessions: dict[str, int]) -> None:
    conversations = [
        Conversation(name, [Draft(key=str(n), text=f"turn {n} about the deploy") for n in range(turns)])
        for name, turns in sessions.items()
    ]
    list(client.backfill(conversations, list(client.backfill(conversations))))


def writes_during(busy: Future[float] | Future[None], quiet: Client) -> list[float]:
    """The milliseconds that each took, in rising order."""
    waits = [1000 * seconds(lambda: quiet.write("a note"))]
    while not busy.done():
        waits.append(1000 * seconds(lambda: quiet.write("a note")))
    busy.result()
    return sorted(waits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--sessions", type=int, default=2000)
    args, flags = parser.parse_known_args()
    with harness.server(flags) as server, ThreadPoolExecutor(1) as pool:
        busy, quiet, smallest = server.admin, server.operator.create_tenant("quiet"), 0.0
        for size in (1000, 10_000):
            for _ in range(size // 1000 - bool(smallest)):
                busy.write_many([{"text": f"note {n}"} for n in range(1000)])
            names = [f"empty-{size}-{n}" for n in range(20)]
            each = 1000 * statistics.median(seconds(lambda n=n: busy.erase_session(n)) for n in names)
            show(
                f"an empty session, beside {size:,} notes",
                each,
                "ms",
                smallest := smallest or each,
                "the first",
            )
        fill(busy, {"large": args.turns} | {f"s{n}": 1 for n in range(args.sessions)})
        idle = statistics.median(writes_during(pool.submit(time.sleep, 2), quiet))
        loads = {
            f"{args.turns:,} turns": lambda: busy.erase_session("large"),
            f"{args.sessions:,} sessions": lambda: [
                busy.erase_session(f"s{n}") for n in range(args.sessions)
            ],
        }
        for name, load in loads.items():
            waits = writes_during(erasing := pool.submit(seconds, load), quiet)
            show(f"erasing {name}", erasing.result(), "s")
            for what, share in (("median", 0.5), ("99th percentile", 0.99), ("longest", 1)):
                show(
                    f"  another tenant's write, {what}",
                    waits[int(share * (len(waits) - 1))],
                    "ms",
                    idle,
                    "idle",
                )


if __name__ == "__main__":
    main()
