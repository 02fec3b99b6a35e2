"""Running until SIGINT or SIGTERM."""

import logging
import os
import signal
import threading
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


def insist(seconds: float) -> None:
    """End the process after this long, even if a thread is stuck."""

    def end() -> None:
        logging.getLogger("sealmem").error("still not stopped after %s seconds, so ending at once", seconds)
        os._exit(1)

    timer = threading.Timer(seconds, end)
    timer.daemon = True
    timer.start()
