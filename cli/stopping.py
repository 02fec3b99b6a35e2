"""Running until SIGINT or SIGTERM."""

import signal
import time
from collections.abc import Callable


def catch() -> Callable[[], None]:
    """Catches both from now on, and returns a function that waits for one."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))

    def wait() -> None:
        # A signal may land on any thread, and its handler runs only once this one wakes.
        while not signals:
            time.sleep(0.1)

    return wait
