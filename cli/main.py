"""The entry point, and the one place where errors are printed."""

import io
import json
import os
import sys
from importlib.metadata import version as installed_version
from typing import Annotated

import typer

from sealmem.cli import (
    access,
    backfill,
    console,
    demo,
    dsh,
    maintain,
    mcp,
    memories,
    offline,
    operator,
    output,
    review,
    serve,
    team,
    transfer,
)
from sealmem.client import Error
from sealmem.model.errors import Fault

# Typer's own tracebacks would print local variables, which hold tokens and text.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (
    serve,
    console,
    demo,
    memories,
    backfill,
    transfer,
    maintain,
    review,
    access,
    team,
    operator,
    offline,
    mcp,
):
    app.add_typer(module.app)
app.add_typer(dsh.app, name="dsh")


def _version(asked: bool) -> None:
    if asked:
        output.say(installed_version("sealmem"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print it.")
    ] = False,
) -> None:
    """Shared memory for AI agents, with real privacy.

    Commands find the server and a token in SEALMEM_HOME, or use SEALMEM_ADDRESS and SEALMEM_TOKEN.
    """


def main() -> None:
    os.umask(0o077)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that is not UTF-8 gets escapes, rather than a traceback.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Error as error:
        _fail(error.reason, error.message, error.hint)
    except Fault as fault:
        _fail(fault.reason.name, fault.what, fault.hint)
    except OSError as error:
        _fail("SYSTEM_ERROR", str(error), "check the path, its permissions and the free space")


def _fail(reason: str, what: str, hint: str) -> None:
    if "--json" in sys.argv:
        output.note(json.dumps({"error": what, "reason": reason, "hint": hint}))
    else:
        output.note(f"error: {what}\nhint: {hint}")
    sys.exit(1)
