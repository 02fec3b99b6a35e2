"""Whose token a tool runs with, and how far it is narrowed. Everything here blocks."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import grpc

from ...client import Client, Error, discovery

Work = Callable[[Client], str]

# Clearance `private` at most, no `can_admin` and no `curate`. The server applies it to each call.
_PRESET = "agent"
_SESSION_TTL = timedelta(hours=1)


class Upstream:
    """The connection to sealmem. It holds no token, and follows a server that restarts on another port."""

    def __init__(self, home: Path | None, address: str | None, timeout: float) -> None:
        # The only part of the home that is read, so the rest need not be mounted.
        self._folder = discovery.home(home) / "agent"
        self._address = address
        self._timeout = timeout
        self._client: Client | None = None

    def own_token(self) -> str:
        """The token of a stdio server: SEALMEM_TOKEN, or else the home's agent token."""
        return discovery.token(self._folder, server=self._address)

    def client(self, token: str) -> Client:
        """Returns a client for this token, narrowed to what a model may do."""
        address, client = self._address or discovery.address(self._folder), self._client
        if client is None or client.address != address:
            # The old client is left open for calls under way, and is freed when the last of them ends.
            client = self._client = Client(address, "", timeout=self._timeout)
        return client.with_token(token).narrowed(as_unit=_PRESET)


class LocalCaller:
    """The one caller of a stdio server. It connects on first use, so sealmem may start later."""

    def __init__(self, upstream: Upstream, session: str | None, ttl: timedelta = _SESSION_TTL) -> None:
        self._upstream = upstream
        self._session = session
        self._ttl = ttl
        self._lock = threading.Lock()
        # The bound token that was opened here, and the token it was opened with.
        self._bound = self._parent = ""

    def run(self, work: Work) -> str:
        token = self._upstream.own_token()
        if self._session is None:
            return work(self._upstream.client(token))
        bound = self._bind(token, self._session)
        try:
            return work(self._upstream.client(bound))
        except Error as error:
            if error.code is not grpc.StatusCode.UNAUTHENTICATED:
                raise
        # A call that was refused changed nothing, so it is safe to repeat.
        return work(self._upstream.client(self._bind(token, self._session, ended=bound)))

    def _bind(self, token: str, session: str, ended: str = "") -> str:
        with self._lock:
            if self._parent == token and self._bound != ended:
                return self._bound
        # This runs outside the lock, so that calls to a stuck server time out together and not in turn.
        parent = self._upstream.client(token)
        if parent.whoami().session == session:
            return token
        bound = parent.session(session, ttl=self._ttl).token
        with self._lock:
            self._parent, self._bound = token, bound
        return bound

    def close(self) -> None:
        """Revoke the bound token. If sealmem is away, it expires by itself."""
        if self._bound:
            with suppress(Error):
                client = self._upstream.client(self._bound)
                client.timeout = 1
                client.revoke(self._bound)
