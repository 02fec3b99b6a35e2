"""`sealmem backfill`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..client import Client, Conversation, Error, Receipt, importers
from . import options, output
from .options import Connection, connected

app = typer.Typer()

_COUNTS = ("added", "unchanged", "conflicts", "forgotten", "redacted")
_LISTED_SESSIONS = 20


@app.command()
@connected
def backfill(
    to: Connection,
    path: Annotated[Path, Argument(help="A DSH log or a JSON Lines file, or a folder of them.")],
    space: Annotated[
        str | None, Option(help="Put every turn here.", show_default="DSH's folder name")
    ] = None,
    sensitivity: options.Sensitivity = None,
    preview: Annotated[bool, Option("--preview", help="Only show what would be stored.")] = False,
    yes: options.Yes = False,
) -> None:
    """Import past conversations. It previews first, and is safe to repeat."""
    client = to.client()
    conversations, notes = importers.load(path, {"space": space, "sensitivity": sensitivity})
    for note in notes:
        output.note(note)
    receipts = _run("previewing", client.backfill(conversations), conversations)
    if not to.json:
        _show(receipts)
    if (added := sum(receipt.added for receipt in receipts)) and not preview:
        output.confirm(f"Store {added:,} turns?", yes)
        receipts = _apply(client, conversations, receipts)
        output.note(f"stored {sum(receipt.added for receipt in receipts):,} turns")
        _wait_for_vectors(client)
    else:
        output.note("nothing was stored" if added else "nothing new to store")
    if to.json:
        totals = {name: sum(getattr(receipt, name) for receipt in receipts) for name in _COUNTS}
        output.as_json(
            {"applied": any(r.applied for r in receipts), **totals, "sessions": receipts, "notes": notes}
        )


def _apply(client: Client, conversations: list[Conversation], previews: list[Receipt]) -> list[Receipt]:
    todo = [number for number, receipt in enumerate(previews) if receipt.added]
    chosen = [conversations[number] for number in todo]
    applied = _run("storing", client.backfill(chosen, [previews[number] for number in todo]), chosen)
    receipts = dict(zip(todo, applied, strict=True))
    return [receipts.get(number, preview) for number, preview in enumerate(previews)]


def _run(title: str, stream: Iterator[Receipt], conversations: Sequence[Conversation]) -> list[Receipt]:
    receipts = []
    with output.progress() as progress:
        task = progress.add_task(title, total=sum(len(c.turns) for c in conversations))
        for receipt, conversation in zip(stream, conversations, strict=True):
            receipts.append(receipt)
            progress.advance(task, len(conversation.turns))
    return receipts


def _show(receipts: list[Receipt]) -> None:
    rows = [(r.session + " (erased)" * r.erased, *(getattr(r, name) for name in _COUNTS)) for r in receipts]
    total = (f"all {len(rows):,} sessions", *(sum(getattr(r, name) for r in receipts) for name in _COUNTS))
    output.table(("session", "new", *_COUNTS[1:]), rows[:_LISTED_SESSIONS] + [total] * (len(rows) > 1))
    for receipt in receipts:
        if receipt.conflicts:
            keys = ", ".join(receipt.conflict_keys[:10])
            output.note(f"conflict in {receipt.session}: the stored text differs, and stays, for {keys}")


def _wait_for_vectors(client: Client) -> None:
    """Waits until the imported turns are embedded, so that the next search finds them by meaning too."""
    try:
        with output.progress() as progress:
            progress.add_task("embedding", total=None)
            last = None
            while (pending := client.maintain("flush").pending) and pending != last:
                last = pending
    except Error as error:
        if error.reason != "OP_DENIED":
            output.note(f"did not wait for background work: {error.message}")
        return
    if pending:
        output.note(f"{pending:,} still wait for the embedder; their words already find them")
