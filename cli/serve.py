"""`sealmem serve`."""

import gc
import logging
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from ..client import discovery
from ..service.pipeline import logs
from ..service.startup.settings import DEFAULT_ADDRESS, Settings
from . import console as web
from . import options, stopping

app = typer.Typer()
log = logging.getLogger("sealmem")
# The options that are not the service's settings.
_OWN = ("log_", "console")


def _setting(name: str, help: str, lowest: int | None = None) -> Any:
    return Option(f"--{name}", help=help, envvar=f"SEALMEM_{name.upper().replace('-', '_')}", min=lowest)


Database = Annotated[
    str, _setting("database", "postgresql://… or sqlite:///PATH. Default: SQLite, in the home.")
]
MasterKeyFile = Annotated[Path | None, _setting("master-key-file", "Default: master.key in the home.")]


@app.command()
def serve(
    home: options.Home = None,
    listen: Annotated[str, _setting("listen", "HOST:PORT, or unix:PATH.")] = DEFAULT_ADDRESS,
    database: Database = "",
    database_connections: Annotated[int, _setting("database-connections", "To PostgreSQL.", 4)] = 16,
    insecure: Annotated[bool, _setting("insecure", "Allow listening beyond loopback without TLS.")] = False,
    tls_cert: Annotated[
        Path | None, _setting("tls-cert", "Serve TLS with this PEM certificate chain.")
    ] = None,
    tls_key: Annotated[Path | None, _setting("tls-key", "The certificate's private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, _setting("tls-client-ca", "Require clients signed by this.")
    ] = None,
    master_key_file: MasterKeyFile = None,
    index_megabytes: Annotated[int, _setting("index-megabytes", "The memory for search indexes.")] = 2048,
    embedder: Annotated[str, _setting("embedder", "none, local, or an OpenAI-compatible URL.")] = "none",
    embedder_model: Annotated[str, _setting("embedder-model", "Its name or, for local, a folder.")] = "",
    send_private: Annotated[
        bool, _setting("send-private", "Let remote models see private memories.")
    ] = False,
    chat_url: Annotated[str, _setting("chat-url", "An OpenAI-compatible URL, to compile and judge.")] = "",
    chat_model: Annotated[str, _setting("chat-model", "The chat model's name.")] = "",
    chat_seconds: Annotated[float, _setting("chat-seconds", "How long compile waits for it.", 1)] = 60,
    upkeep: Annotated[
        str, _setting("upkeep", "Apply these by schedule, of: compile,merge,scrub,calibrate.")
    ] = "",
    turn_days: Annotated[int, _setting("turn-days", "Scrub removes older turns. 0 is never.", 0)] = 0,
    audit_days: Annotated[
        int, _setting("audit-days", "How long audit entries stay. 0 is for ever.", 0)
    ] = 365,
    quota_memories: Annotated[int, _setting("quota-memories", "For each tenant. Default 10,000,000.", 0)] = 0,
    quota_megabytes: Annotated[int, _setting("quota-megabytes", "For each tenant. Default 51,200.", 0)] = 0,
    calls_per_second: Annotated[
        float, _setting("calls-per-second", "For each actor. 0 is no limit.", 0)
    ] = 2000,
    metrics: Annotated[str, _setting("metrics", "Serve Prometheus metrics on HOST:PORT.")] = "",
    traces: Annotated[bool, _setting("traces", "Send OpenTelemetry traces over OTLP/HTTP.")] = False,
    console: Annotated[str, _setting("console", "Serve the web console on HOST:PORT.")] = "",
    console_hosts: Annotated[str, _setting("console-hosts", "The names it is reached by, as A,B.")] = "",
    log_format: Annotated[Literal["text", "json"], _setting("log-format", "")] = "text",
    log_level: Annotated[
        Literal["debug", "info", "warning"], _setting("log-level", "debug logs every call.")
    ] = "info",
) -> None:
    """Run the service. The first run creates the master key and the first tokens."""
    home = discovery.home(home)
    settings = Settings(**{name: value for name, value in locals().items() if not name.startswith(_OWN)})
    # Imported here, so that the other commands start quickly.
    from ..service.startup.server import Server

    logs.configure(log_level, log_format == "json")
    # A call gives up the interpreter lock dozens of times. Beside a thread that is loading an index,
    # each of those would cost it the default 5 ms.
    sys.setswitchinterval(0.0005)
    wait = stopping.catch()
    with ExitStack() as stack:
        # Before the store is touched, so that a bad option changes nothing.
        site = web.site_beside(settings, console, options.names(console_hosts) or [], stack)
        server = stack.enter_context(Server(settings))
        # Keeps the collector from walking the imports, and an index that is loading, again and again.
        gc.freeze()
        gc.set_threshold(50_000)
        log.info("listening on %s", server.address)
        if (home / "token").exists():
            log.info("the admin's token is in %s", home / "token")
        if site:
            web.serve_beside(site, server.address, home, stack)
        wait()
        log.info("stopping")
