"""Running until SIGINT or SIGTERM."""

import signal
import time
from collections.abc import Callable


def catch() -> Callable[[], None]:
    """Starts catching both signals, and returns a function that waits for either."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))

    def wait() -> None:
        # A signal may land on any thread, and its handler runs only once this one wakes.
        while not signals:
            time.sleep(0.1)

    return wait
