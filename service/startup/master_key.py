"""Where the master key comes from: the environment, or a file with one key on each line."""

import base64
import secrets
from functools import partial
from pathlib import Path

from ...common.files import write_private
from ...model.errors import Fault, Reason
from ...storage.crypto.master import Masters
from ...storage.crypto.sealing import Key
from ...storage.engine import engines
from .settings import Settings

_KEY_BYTES = 32


def _path(settings: Settings) -> Path:
    return settings.master_key_file or settings.home / "master.key"


def masters(settings: Settings) -> Masters:
    return Masters(partial(load, settings))


def load(settings: Settings) -> list[Key]:
    text, source = settings.master_key, "SEALMEM_MASTER_KEY"
    if not text:
        source = str(path := _path(settings))
        if not path.exists():
            hint = "put it back, or set SEALMEM_MASTER_KEY; without it no memory can be read"
            raise Fault(Reason.CANNOT_START, f"the master key {path} is missing", hint)
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    return [_parse(word, source) for word in text.replace(",", " ").split() or [""]]


def create_if_missing(settings: Settings) -> None:
    """Only for an empty store, and only in the home: a named file that is missing is a mistake."""
    if not (settings.master_key or settings.master_key_file or _path(settings).exists()):
        write_private(_path(settings), secrets.token_hex(_KEY_BYTES))


def generate(settings: Settings) -> None:
    """Put a new key above the old ones, which stay: the store and its backups still need them."""
    hint = "put a new key on the first line of every server's key file, then rotate without generating"
    if settings.master_key or engines.is_postgres(settings.database):
        raise Fault(
            Reason.NO_NEW_KEY, "a key made here would not reach the environment or other replicas", hint
        )
    path = _path(settings).resolve()
    try:
        write_private(
            path, f"{secrets.token_hex(_KEY_BYTES)}\n{path.read_text(encoding='utf-8-sig').strip()}"
        )
    except OSError as error:
        raise Fault(Reason.NO_NEW_KEY, f"the key file cannot be written ({error.strerror})", hint) from None


def _parse(word: str, source: str) -> Key:
    try:
        secret = bytes.fromhex(word) if len(word) == 2 * _KEY_BYTES else base64.b64decode(word, validate=True)
    except ValueError:
        secret = b""
    if len(secret) != _KEY_BYTES:
        hint = "it must be 32 bytes in hex or base64, as from `openssl rand -hex 32`"
        raise Fault(Reason.CANNOT_START, f"{source} does not hold a master key", hint)
    return Key.master(secret)
