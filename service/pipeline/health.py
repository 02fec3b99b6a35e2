"""gRPC's standard health service.

The library's own sends to its watchers while it holds a lock that ending a watch needs, so two watchers
could stop the whole server. This one holds no lock while it sends, and takes only a few workers.
"""

import threading
from collections.abc import Iterable, Iterator

import grpc
from grpc_health.v1 import health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

MOST_WATCHERS = 32


class Health(health_pb2_grpc.HealthServicer):
    def __init__(self, services: Iterable[str]) -> None:
        self._names = {"", *services}
        self._well, self._closed = True, False
        self._changed = threading.Condition()
        self._watchers = threading.Semaphore(MOST_WATCHERS)

    def set(self, well: bool) -> None:
        with self._changed:
            self._well = well and not self._closed
            self._changed.notify_all()

    def close(self) -> None:
        """From now on it answers NOT_SERVING, and each watch ends once it has said so."""
        self._closed = True
        self.set(False)

    def _answer(self, service: str) -> HealthCheckResponse:
        if service not in self._names:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if self._well else "NOT_SERVING")

    def Check(self, request: HealthCheckRequest, context: grpc.ServicerContext) -> HealthCheckResponse:
        if request.service not in self._names:
            context.abort(grpc.StatusCode.NOT_FOUND, "this server has no such service")
        return self._answer(request.service)

    def Watch(
        self, request: HealthCheckRequest, context: grpc.ServicerContext
    ) -> Iterator[HealthCheckResponse]:
        if not self._watchers.acquire(blocking=False):
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "too many are watching; use Check instead")
        try:
            context.add_callback(self._wake)
            sent = None
            while context.is_active():
                with self._changed:
                    if (answer := self._answer(request.service)) == sent:
                        if self._closed:
                            return
                        self._changed.wait(1)
                        continue
                yield (sent := answer)
        finally:
            self._watchers.release()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
