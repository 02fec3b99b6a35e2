"""How often an engine may hold everybody up to drop what it keeps of deleted rows."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

SHARE, BURST_SECONDS = 1 / 200, 0.5


class Pace:
    """Purges get a share of the time. A rare one is done at once, and many are done together later."""

    def __init__(self) -> None:
        self._alone = threading.Lock()
        # When the time that purges have taken is paid off.
        self._paid_at = -float("inf")

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether one may start. It never waits."""
        mine = self._alone.acquire(blocking=False)
        try:
            yield mine and self._paid_at - time.monotonic() < BURST_SECONDS / SHARE
        finally:
            if mine:
                self._alone.release()

    @contextmanager
    def counted(self) -> Iterator[None]:
        """For the part of a turn during which others wait."""
        began = time.monotonic()
        try:
            yield
        finally:
            self._paid_at = max(self._paid_at, began) + (time.monotonic() - began) / SHARE
