"""`sealmem maintain`."""

from enum import StrEnum, auto
from typing import Annotated

import typer
from msgspec.structs import asdict
from typer import Argument, Option

from sealmem.cli import options, output
from sealmem.cli.options import Connection, connected

app = typer.Typer()


class Task(StrEnum):
    STATUS = auto()
    FLUSH = auto()
    VERIFY = auto()
    REINDEX = auto()
    SCRUB = auto()


# For each task, the report's fields that matter, and what to call them.
_SHOWN = {
    Task.STATUS: {
        "examined": "memories",
        **{n: n for n in ("layers", "sensitivities", "spaces", "pending", "embedder")},
    },
    Task.FLUSH: {"pending": "pending"},
    Task.VERIFY: {"examined": "examined", "affected": "damaged", "ids": "ids"},
    Task.REINDEX: {"examined": "memories", "applied": "rebuilt"},
    Task.SCRUB: {"examined": "examined", "affected": "expired", "ids": "ids", "applied": "forgotten"},
}


@app.command()
@connected
def maintain(
    to: Connection,
    task: Annotated[Task, Argument()] = Task.STATUS,
    apply: Annotated[bool, Option("--apply", help="Make the change, rather than preview it.")] = False,
    all_owners: options.AllOwners = False,
) -> None:
    """Count, check and clean up memories. Exits 1 if verify finds damage, or flush runs out of time."""
    report = to.client().maintain(task, apply=apply, all_owners=all_owners)
    if to.json:
        output.as_json(report)
    else:
        values = asdict(report)
        output.record(
            {title: values[name] for name, title in _SHOWN[task].items()} | {"faults": report.faults or None}
        )
        if task in (Task.REINDEX, Task.SCRUB) and report.affected and not apply:
            output.note("this was a preview; add --apply to do it")
    if (task is Task.VERIFY and report.affected) or (task is Task.FLUSH and report.pending):
        raise typer.Exit(1)
