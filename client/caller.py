"""The base of the SDK's client, which sends every call with a token over one channel."""

import copy
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any, Self, TypeVar, Unpack
from urllib.parse import quote

import grpc
from grpc_health.v1 import health_pb2

from sealmem.v1 import types_pb2

from . import affinity, discovery
from . import types as t
from .convert import build, parse
from .errors import Error, invalid
from .transport import Metadata, Tls, Transport

T = TypeVar("T")
Ttl = timedelta | float | None


class Caller:
    """Calls a server with a token. It is thread-safe, and clients made from it share its channel.

    `timeout` bounds a call with all its retries. Only a server that is unreachable or busy is tried
    again, and writes carry a request id, so none applies twice.
    """

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 5,
        tls: Tls | None = None,
    ) -> None:
        address = address or discovery.address()
        self._transport = Transport(address, retries, discovery.tls(server=address) if tls is None else tls)
        self.token = discovery.token(server=address) if token is None else token
        self._affinity = affinity.of(self.token)
        self.timeout = timeout
        # For a client made by `derive`, `session` or `issue`: the fields that were cut down.
        self.clamped: list[str] = []
        self._narrowing: Metadata = ()

    @property
    def address(self) -> str:
        return self._transport.address

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def healthy(self) -> bool:
        reply = self._transport.call("Check", health_pb2.HealthCheckRequest(), (), self.timeout)
        return bool(reply.status == reply.SERVING)

    def narrowed(self, **narrowing: Unpack[t.Narrowing]) -> Self:
        """A client with the same token, each of whose calls asks to be narrowed."""
        if self._narrowing:
            raise invalid("this client is already narrowed", "narrow the original once, or use derive")
        build(types_pb2.Rights, {name: value for name, value in narrowing.items() if name != "as_unit"})
        other = copy.copy(self)
        other._narrowing = tuple(
            (f"sealmem-{name.replace('_', '-')}", _header(value))
            for name, value in narrowing.items()
            if value is not None
        )
        return other

    def with_token(self, token: str) -> Self:
        other = copy.copy(self)
        other.token, other.clamped, other._narrowing = token, [], ()
        other._affinity = affinity.of(token)
        return other

    def _metadata(self) -> Metadata:
        if not (self.token.isascii() and self.token.isprintable()):
            raise Error(
                grpc.StatusCode.UNAUTHENTICATED, "TOKEN_INVALID", "this is not a token", "copy it again"
            )
        return (
            ("authorization", f"Bearer {self.token}"),
            (affinity.HEADER, self._affinity),
            *self._narrowing,
        )

    def _call(self, name: str, request: Any) -> Any:
        return self._transport.call(name, request, self._metadata(), self.timeout)

    def _grant(self, name: str, request_type: type[Any], narrowing: Mapping[str, Any], **values: Any) -> Self:
        rights = dict(narrowing)
        values |= {"as_unit": rights.pop("as_unit", None), "rights": build(types_pb2.Rights, rights)}
        grant = self._call(name, build(request_type, values)).grant
        other = self.with_token(grant.token)
        other.clamped = list(grant.clamped)
        if name != "Issue":
            # It is the same person's, and searches the same indexes.
            other._affinity = self._affinity
        return other

    def _pages(self, name: str, request: Any, field: str, item_type: type[T]) -> Iterator[T]:
        request.limit = 200
        while True:
            reply = self._call(name, request)
            yield from (parse(item, item_type) for item in getattr(reply, field))
            if not reply.next_page_token:
                return
            request.page_token = reply.next_page_token


def _header(value: Any) -> str:
    if isinstance(value, str | bool):
        return quote(str(value).lower(), safe="")
    return ",".join(quote(name, safe="") for name in value)
