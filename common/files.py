"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path at which to build a file or folder. It moves to `path` if the block succeeds.

    Until then it is in a temporary folder that only its owner can enter.
    """
    with tempfile.TemporaryDirectory(prefix=".sealmem-", dir=path.absolute().parent) as scratch:
        draft = Path(scratch, "new")
        yield draft
        _sync(draft)
        draft.replace(path)
        _sync(path.parent)


def write_private(path: Path, text: str) -> None:
    """Writes the text and a newline to a file that only its owner can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.touch(0o600)
        draft.write_text(text + "\n", encoding="utf-8")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
