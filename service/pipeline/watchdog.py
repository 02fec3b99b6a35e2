"""Ends the calls that hold a worker for nothing: idle ones, and streams whose token has ended."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import grpc

from ...model.errors import Fault
from ...model.principal import Principal

T = TypeVar("T")
# How long the server waits for a client to send the next message, or to take the next reply.
IDLE_SECONDS = 60.0
LOOK_SECONDS = 1


class Watched:
    def __init__(self, context: grpc.ServicerContext, who: Principal | None) -> None:
        self.context = context
        self.who = who
        self.waiting_since: float | None = None

    def received(self, messages: Iterator[T]) -> Iterator[T]:
        while True:
            self.waiting_since = time.monotonic()
            message, self.waiting_since = next(messages, None), None
            if message is None:
                return
            yield message

    def sent(self, replies: Iterable[T]) -> Iterator[T]:
        for reply in replies:
            self.waiting_since = time.monotonic()
            yield reply
            self.waiting_since = None


class Watchdog:
    def __init__(self, authenticate_again: Callable[[Principal], object]) -> None:
        self._authenticate_again = authenticate_again
        self._calls: set[Watched] = set()
        self._stopping = threading.Event()
        threading.Thread(target=self._run, name="watchdog", daemon=True).start()

    def close(self) -> None:
        self._stopping.set()

    @contextmanager
    def watch(self, context: grpc.ServicerContext, who: Principal | None = None) -> Iterator[Watched]:
        """With `who`, the call also ends when that token does."""
        self._calls.add(watched := Watched(context, who))
        try:
            yield watched
        finally:
            self._calls.remove(watched)

    def _run(self) -> None:
        while not self._stopping.wait(LOOK_SECONDS):
            for call in self._calls.copy():
                since = call.waiting_since
                if (since and time.monotonic() - since > IDLE_SECONDS) or self._token_has_ended(call.who):
                    # A worker that waits for its client can be woken in no other way.
                    call.context.cancel()

    def _token_has_ended(self, who: Principal | None) -> bool:
        try:
            if who:
                self._authenticate_again(who)
        except Fault as fault:
            return fault.reason.status == "UNAUTHENTICATED"
        return False
