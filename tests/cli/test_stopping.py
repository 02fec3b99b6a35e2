"""Stopping has a time limit."""

import subprocess
import sys


def test_a_thread_that_is_stuck_does_not_keep_the_process_alive():
    program = """
import threading
from sealmem.cli import stopping
threading.Thread(target=threading.Event().wait).start()
stopping.insist(0.1)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.returncode, "ending at once" in done.stderr) == (1, True)
