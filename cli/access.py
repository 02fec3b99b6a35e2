"""The commands for tokens, sessions and tenants."""

import sys
from typing import Annotated, Any

import typer
from msgspec.structs import asdict
from typer import Argument, Option

from sealmem.cli import options, output
from sealmem.cli.options import Connection, connected, narrowing
from sealmem.client import Client, discovery

app = typer.Typer()
token = typer.Typer(help="Issue, narrow, list and revoke tokens.", no_args_is_help=True)
tenant = typer.Typer(help="Create and list tenants, as the operator.", no_args_is_help=True)
app.add_typer(token, name="token")
app.add_typer(tenant, name="tenant")


@app.command()
@connected
def whoami(to: Connection) -> None:
    """Show who the token is and what it may do."""
    who = to.client().whoami()
    if to.json:
        return output.as_json(who)
    rights = {
        name: "all" if value is None else "none" if value == [] else value
        for name, value in asdict(who.rights).items()
    }
    return output.record(asdict(who) | {"rights": None} | rights)


@app.command()
@connected
def health(to: Connection) -> None:
    """Exit 0 if the server is serving. It needs no token."""
    serving = Client(to.address or discovery.address(to.home), "", timeout=to.timeout, retries=0).healthy()
    status = "serving" if serving else "not serving"
    output.as_json({"status": status}) if to.json else output.say(status)
    raise typer.Exit(not serving)


@app.command()
@connected
def sessions(to: Connection, all_owners: options.AllOwners = False) -> None:
    """List sessions, latest first."""
    found = to.client().sessions(all_owners=all_owners)
    rows = ((s.actor, s.session, s.memories, s.last_at) for s in found)
    return (
        output.as_json(found) if to.json else output.table(("actor", "session", "readable", "latest"), rows)
    )


def _show_token(made: Client, json: bool) -> None:
    """Standard output gets the token alone, so that a script can capture it."""
    if made.clamped:
        output.note(f"cut down to what the preset and this token allow: {', '.join(made.clamped)}")
    if json:
        return output.as_json({"token": made.token, "principal": made.whoami(), "clamped": made.clamped})
    return output.say(made.token)


@token.command()
@connected
@narrowing
def issue(to: Connection, terms: dict[str, Any], actor: Annotated[str, Option(help="Whose it is.")]) -> None:
    """Print a new token for anyone in the tenant: a member's, unless a preset says otherwise."""
    _show_token(to.client().issue(actor, **terms), to.json)


@token.command()
@connected
@narrowing
def derive(to: Connection, terms: dict[str, Any]) -> None:
    """Print a narrower token that ends with this one. With --session it is bound to that session."""
    client = to.unbound()
    _show_token(
        client.derive(**terms) if to.session is None else client.session(to.session, **terms), to.json
    )


@token.command("list")
@connected
def list_tokens(to: Connection, all_owners: options.AllOwners = False) -> None:
    """List this token and those derived from it, or with --all-owners the whole tenant's."""
    found = to.client().tokens(all_owners=all_owners)
    rows = (
        (t.token_id, t.actor, t.session, t.rights.clearance, t.rights.can_admin, t.parent_id, t.expires_at)
        for t in found
    )
    headers = ("id", "actor", "session", "clearance", "admin", "parent", "expires")
    return output.as_json(found) if to.json else output.table(headers, rows)


@token.command()
@connected
def revoke(
    to: Connection,
    id: Annotated[str, Argument(help="The token's id. - reads the token itself from standard input.")],
    include_issued: Annotated[bool, Option("--include-issued", help="Also end all that it issued.")] = False,
) -> None:
    """End a token and all derived from it."""
    revoked = to.client().revoke(
        sys.stdin.readline().strip() if id == "-" else id, include_issued=include_issued
    )
    return output.as_json({"revoked": revoked}) if to.json else output.say(f"revoked {revoked}")


@tenant.command()
@connected
def create(
    to: Connection, name: str, admin: Annotated[str, Option(help="The first admin's name.")] = "admin"
) -> None:
    """Create a tenant, and print its admin's token."""
    _show_token(to.unbound(operator=True).create_tenant(name, admin=admin), to.json)


@tenant.command("list")
@connected
def list_tenants(to: Connection) -> None:
    """List the tenants."""
    found = to.unbound(operator=True).tenants()
    return (
        output.as_json(found)
        if to.json
        else output.table(("name", "created"), ((t.name, t.created_at) for t in found))
    )
