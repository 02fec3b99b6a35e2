"""One channel to a server, with deadlines and retries."""

import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import grpc
from grpc_health.v1 import health_pb2_grpc

from sealmem.v1 import access_pb2_grpc, admin_pb2_grpc, memory_pb2_grpc

from .affinity import Detour
from .errors import Error, from_rpc, invalid

Metadata = tuple[tuple[str, str], ...]

TLS_SCHEME = "tls://"
_OPTIONS = (
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Otherwise a new client inherits the back-off of an older one to the same address.
    ("grpc.use_local_subchannel_pool", 1),
    # A call on a dead connection fails in time for a retry. The server allows twice as many pings.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
)
_THIS_MACHINE = ("127.", "localhost:", "[::1]:", "0.0.0.0:")
_FIRST_PAUSE = 0.05
# These are not retried: a repeat could create a token that nobody receives, or fail after a success.
_NOT_REPEATED = frozenset({"Issue", "CreateTenant", "RotateToken", "RotateMasterKey"})


class Tls(NamedTuple):
    """PEM files for a `tls://` address. With no `ca`, gRPC's bundled public roots are trusted."""

    ca: Path | str | None = None
    cert: Path | str | None = None
    key: Path | str | None = None


def _channel(address: str, tls: Tls) -> grpc.Channel:
    if not address.startswith(TLS_SCHEME):
        if any(tls) and not address.startswith("unix:"):
            # Whoever gave certificates does not expect the token to travel in the clear.
            raise invalid(
                f"TLS files are set, but {address} is a plain address", f"write {TLS_SCHEME}{address}"
            )
        # A proxy named in the environment must not be handed a token that is meant for this machine.
        proxied = not address.lower().startswith(_THIS_MACHINE)
        return grpc.insecure_channel(address, (*_OPTIONS, ("grpc.enable_http_proxy", int(proxied))))
    if bool(tls.cert) != bool(tls.key):
        raise invalid("a client certificate and its key go together", "give both, or neither")
    try:
        ca, cert, key = (Path(path).read_bytes() if path else None for path in tls)
    except OSError as error:
        raise invalid(f"cannot read {error.filename} ({error.strerror})", "check the path") from None
    return grpc.secure_channel(
        address.removeprefix(TLS_SCHEME), grpc.ssl_channel_credentials(ca, key, cert), _OPTIONS
    )


class Transport:
    def __init__(self, address: str, retries: int, tls: Tls) -> None:
        self.address = address
        self._retries = retries
        self._detour = Detour()
        self._channel = _channel(address, tls)
        stubs: tuple[Any, ...] = (
            memory_pb2_grpc.MemoryServiceStub,
            access_pb2_grpc.AccessServiceStub,
            admin_pb2_grpc.AdminServiceStub,
            health_pb2_grpc.HealthStub,
        )
        self._methods = {name: method for stub in stubs for name, method in vars(stub(self._channel)).items()}

    def call(self, name: str, request: Any, metadata: Metadata, timeout: float) -> Any:
        deadline, attempt = time.monotonic() + timeout, 0
        while True:
            try:
                return self._methods[name](
                    request, metadata=self._detour.applied(metadata), timeout=deadline - time.monotonic()
                )
            except grpc.RpcError as failure:
                error = self._error(failure)
            error.request_id = getattr(request, "request_id", "")
            if (name in _NOT_REPEATED and not error.retry_seconds) or not self.pause(
                error, attempt, deadline
            ):
                raise error
            attempt += 1

    def stream(self, name: str, requests: Any, metadata: Metadata, timeout: float) -> Iterator[Any]:
        replies = self._methods[name](requests, metadata=self._detour.applied(metadata), timeout=timeout)
        try:
            yield from replies
        except grpc.RpcError as failure:
            raise self._error(failure) from None
        finally:
            replies.cancel()

    def _error(self, failure: grpc.RpcError) -> Error:
        error = from_rpc(failure, self.address)
        self._detour.after(error.code)
        return error

    def pause(self, error: Error, attempt: int, deadline: float) -> bool:
        """Wait before the next attempt. False, at once, if there should be none."""
        seconds = error.retry_seconds + _FIRST_PAUSE * 2**attempt * random.uniform(0.75, 1.25)
        passing = error.code is grpc.StatusCode.UNAVAILABLE or error.retry_seconds > 0
        if not passing or attempt >= self._retries or time.monotonic() + seconds >= deadline:
            return False
        time.sleep(seconds)
        return True

    def close(self) -> None:
        self._channel.close()
