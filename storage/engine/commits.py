"""Group commit: short writers that are queueing anyway share one transaction, and so one wait for the disk.

They still work one at a time. One that finishes while another waits leaves the transaction open, and the
next works in a savepoint of it. The last commits for all, and until then none of them returns.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Generic, TypeVar

from ...model import work
from ...model.errors import Fault, Reason
from ...model.taking_turns import Turns
from .database import Transaction, TransactionLost

T = TypeVar("T", bound=Transaction)

# These bound how long a writer waits for those that came after it. PostgreSQL slows past 64 savepoints.
MOST_WRITERS = 32
OPEN_SECONDS = 0.02
_LOOK_SECONDS = 0.05


class _Group(Generic[T]):
    def __init__(self, tx: T, stack: ExitStack) -> None:
        self.tx = tx
        self.writers = 1
        self.ended = threading.Event()
        self.failure: Fault | None = None
        self._stack = stack
        self._closes_at = time.monotonic() + OPEN_SECONDS

    @property
    def full(self) -> bool:
        return self.writers >= MOST_WRITERS or time.monotonic() >= self._closes_at

    def end(self, lost: BaseException | None) -> None:
        """Commit or, given the error that lost the transaction, roll back."""
        self.failure = Fault(Reason.STORE_UNAVAILABLE, "the database did not commit", "try again")
        try:
            with work.regardless(), self._stack:
                if lost:
                    raise lost
            self.failure = None
        except Fault as fault:
            self.failure = fault
        finally:
            self.ended.set()


class Commits(Generic[T]):
    """A queue of writers, for one tenant or for an engine that has one writer."""

    def __init__(self, what: str) -> None:
        self.turns = Turns(what)
        # Only the holder of the turn changes this.
        self._open: _Group[T] | None = None

    @contextmanager
    def alone(self, seconds: float = math.inf) -> Iterator[None]:
        """A turn with no transaction open, for work that may be long or that changes what is cached."""
        with self.turns.take(seconds):
            self._end()
            yield

    @contextmanager
    def shared(self, begin: Callable[[], AbstractContextManager[T]]) -> Iterator[T]:
        """Durable once left without an error. An error undoes this writer's work alone."""
        group = None
        try:
            with self.turns.take():
                try:
                    if group := self._open:
                        group.writers += 1
                        with group.tx.savepoint():
                            yield group.tx
                    else:
                        with ExitStack() as stack:
                            yield (tx := stack.enter_context(begin()))
                            if self.turns.wanted:
                                group = self._open = _Group(tx, stack.pop_all())
                except TransactionLost as lost:
                    self._end(lost.__cause__)
                finally:
                    if group and (group.full or not self.turns.wanted):
                        self._end()
        finally:
            # A refusal waits too, since it may rest on what an earlier writer has yet to commit.
            if group:
                self._wait_for(group)

    def _end(self, lost: BaseException | None = None) -> None:
        if group := self._open:
            self._open = None
            group.end(lost)

    def _wait_for(self, group: _Group[T]) -> None:
        while not group.ended.wait(_LOOK_SECONDS):
            # The writer for which the transaction was left open may have gone before its turn.
            with suppress(Fault), work.regardless(), self.turns.take(0):
                self._end()
        if failure := group.failure:
            raise Fault(failure.reason, failure.what, failure.hint, failure.retry_seconds)
