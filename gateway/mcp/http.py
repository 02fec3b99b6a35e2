"""MCP over streamable HTTP. It keeps no sessions: each request stands on its own bearer token."""

import ipaddress
import re
import socket
from collections.abc import Sequence

import anyio
import grpc
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from sealmem.client import Client, Error
from sealmem.client.errors import invalid
from sealmem.gateway.mcp import render, server
from sealmem.gateway.mcp.callers import Upstream

PATH = "/mcp"

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HOST = r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)"
_BEARER = re.compile(r"bearer +([!-~]{1,512})", re.IGNORECASE)
_REFUSED = (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED)
# From the range that JSON-RPC leaves to servers.
_SERVER_ERROR = -32000


def parse_address(text: str, insecure: bool) -> tuple[str, int]:
    if not (match := re.fullmatch(_HOST + r":([0-9]{1,5})", text)) or int(match[2]) > 65535:
        raise invalid(f"{text} is not an address", "write it like 127.0.0.1:8000 or [::1]:8000")
    if not (insecure or _is_loopback(match[1])):
        what = f"{text} is beyond loopback, where tokens and memories would travel in the clear"
        raise invalid(what, "put a TLS proxy in front and pass --insecure")
    return match[1], int(match[2])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _security(hosts: Sequence[str], origins: Sequence[str]) -> TransportSecuritySettings:
    """A host is allowed on any port, since a forwarded one differs. No web page is, unless named."""
    for host in hosts:
        if not re.fullmatch(_HOST, host):
            raise invalid(f"{host} is not a host name", "give --allow-host a name, with no scheme or port")
    for origin in origins:
        if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_HOST}(:[0-9]+)?", origin):
            raise invalid(f"{origin} is not an origin", "write it like https://app.example, with no path")
    names = [name for host in (*_LOOPBACK, *hosts) for name in (host, f"{host}:*")]
    return TransportSecuritySettings(allowed_hosts=names, allowed_origins=list(origins))


class _Guard:
    """Checks Host and Origin, then the token, before any of the body is read."""

    def __init__(self, app: ASGIApp, upstream: Upstream, security: TransportSecuritySettings) -> None:
        self._app = app
        self._upstream = upstream
        self._security = TransportSecurityMiddleware(security)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = await self._security.validate_request(request) or await self._admit(request)
        await (refusal or self._app)(scope, receive, send)

    async def _admit(self, request: Request) -> Response | None:
        try:
            request.state.client = await anyio.to_thread.run_sync(self._authenticate, _token(request))
        except Error as error:
            return _refusal(error)
        # There is no stream to GET and no session to DELETE.
        return None if request.method == "POST" else Response(status_code=405, headers={"Allow": "POST"})

    def _authenticate(self, token: str) -> Client:
        client = self._upstream.client(token)
        client.whoami()
        return client


def _token(request: Request) -> str:
    if match := _BEARER.fullmatch(", ".join(request.headers.getlist("authorization"))):
        return match[1]
    hint = "send one `Authorization: Bearer TOKEN` header"
    raise Error(grpc.StatusCode.UNAUTHENTICATED, "TOKEN_MISSING", "the request carries no token", hint)


def _refusal(error: Error) -> Response:
    """As a JSON-RPC error, whose message a client can pass on."""
    if error.code in _REFUSED:
        detail = "" if error.reason == "TOKEN_MISSING" else ', error="invalid_token"'
        status, headers = 401, {"WWW-Authenticate": f'Bearer realm="sealmem"{detail}'}
    else:
        # The cause names paths and addresses, and this caller is not yet known.
        server.log.warning("cannot check a token: %s", error)
        hint = "try again, or check that `sealmem serve` is running; the log of `sealmem mcp` has the cause"
        error = Error(grpc.StatusCode.UNAVAILABLE, "UNAVAILABLE", "sealmem did not answer", hint)
        status, headers = 503, {"Retry-After": "1"}
    failure = {"code": _SERVER_ERROR, "message": render.failure(error)}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": failure}, status, headers)


def application(upstream: Upstream, hosts: Sequence[str], origins: Sequence[str]) -> Starlette:
    mcp = server.build(lambda context, work: work(context.request.state.client))  # type: ignore[union-attr]
    security = _security(hosts, origins)
    manager = StreamableHTTPSessionManager(
        mcp, json_response=True, stateless=True, security_settings=security
    )
    route = Route(PATH, _Guard(manager.handle_request, upstream, security))
    app = Starlette(routes=[route], lifespan=lambda _: manager.run())
    # A redirect would be built from a Host that nothing has checked.
    app.router.redirect_slashes = False
    return app


def serve_http(
    upstream: Upstream, address: str, insecure: bool, hosts: Sequence[str], origins: Sequence[str]
) -> None:
    host, port = parse_address(address, insecure)
    app = application(upstream, [host, *hosts], origins)
    # No access log: a client may put its token in the URL by mistake.
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=5)
    with _listen(host, port) as listener:
        server.log.info("serving MCP at http://%s:%d%s", host, listener.getsockname()[1], PATH)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except OSError as error:
        raise invalid(
            f"cannot listen on {host}:{port} ({error.strerror})", "choose another address"
        ) from None
    # Otherwise a reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
