"""Server CPU for several jobs, on a store of the usual size and one ten times as large.

A job that grows in line with the store has a ratio of about 10, and one that does not depend on it about 1.
Other flags go to `sealmem serve`.
"""

import argparse
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from typing import Any

import harness
from timing import show

from sealmem.client import Client, Conversation
from sealmem.client.transfer import export
from sealmem.v1.types_pb2 import Draft

TURNS = 30
# The server's CPU time is counted in hundredths of a second, so a short job is repeated for this long.
LEAST_SECONDS = 0.5


def add_sessions(client: Client, names: list[str]) -> None:
    """Each has a token, and one private turn among its personal ones."""
    levels = ["SENSITIVITY_PRIVATE", *["SENSITIVITY_PERSONAL"] * (TURNS - 1)]
    turns = [
        Draft(text=f"turn {n} about the deploy", key=str(n), sensitivity=s) for n, s in enumerate(levels)
    ]
    talks = [Conversation(name, turns) for name in names]
    list(client.backfill(talks, list(client.backfill(talks))))
    for name in names:
        client.session(name)


def milliseconds(server: harness.Server, job: Callable[[], Any], most: int = 1000) -> float:
    before = server.cpu_seconds()
    for runs in range(1, most + 1):
        job()
        if server.cpu_seconds() - before >= LEAST_SECONDS or runs == most:
            break
    return 1000 * (server.cpu_seconds() - before) / runs


def measure(server: harness.Server, size: int) -> dict[str, float]:
    client, numbers = server.operator.create_tenant(f"t{size}"), count()
    add_sessions(client, [f"s{n}" for n in range(size)])
    first = client.write("first", key="edited")
    for _ in range(size // 100):
        middle = datetime.now(UTC)
        client.write_many([{"text": f"value {n}", "key": "edited"} for n in range(100)])
    # This loads the indexes.
    client.maintain("status", all_sessions=True)
    jobs: dict[str, Callable[[], Any]] = {
        "history": lambda: client.history(first.id),
        "get as of a time": lambda: client.get(first.id, as_of=middle),
        "list tokens": client.tokens,
        "list sessions": client.sessions,
        "status of all sessions": lambda: client.maintain("status", all_sessions=True),
        "export": lambda: export.memories(client),
        "derive and revoke a token": lambda: client.revoke(client.derive().token),
    }
    costs = {name: milliseconds(server, job) for name, job in jobs.items()}
    costs["erase a session"] = milliseconds(server, lambda: client.erase_session(f"s{next(numbers)}"), 50)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--hundreds", type=int, default=3, help="of sessions, tokens and versions, usually")
    args, flags = parser.parse_known_args()
    with harness.server(["--calls-per-second", "0", *flags]) as server:
        usual, large = (measure(server, args.hundreds * size) for size in (100, 1000))
    for name, cost in usual.items():
        show(name, large[name], "ms", cost, "the usual size")


if __name__ == "__main__":
    main()
