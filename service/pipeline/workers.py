"""The threads that run calls. Calls that need no token have their own, so that health always answers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .admission import CALLS, HEAVY_CALLS

F = TypeVar("F", bound=Callable[..., Any])
# More than can be admitted, so that some are always free to refuse the rest.
_WORKERS = CALLS[0] + HEAVY_CALLS[0] + 32
_OPEN_WORKERS = 64
_LONGEST_QUEUE = 512


class Workers(ThreadPoolExecutor):
    def __init__(self) -> None:
        super().__init__(_WORKERS, "rpc")
        self._open = ThreadPoolExecutor(_OPEN_WORKERS, "open-rpc")

    @property
    def overwhelmed(self) -> bool:
        """gRPC's own limit on calls would refuse health checks too."""
        return self._work_queue.qsize() > _LONGEST_QUEUE

    def apart(self, handler: F) -> F:
        """Has gRPC run this handler on the threads for calls that need no token."""
        handler.experimental_thread_pool = self._open  # type: ignore[attr-defined]
        return handler

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._open.shutdown(wait, cancel_futures=cancel_futures)
        super().shutdown(wait, cancel_futures=cancel_futures)
