"""The server's folder: its master key, its first tokens and its address."""

import base64
import os
import secrets
from pathlib import Path

from sealmem.model.errors import Fault, Reason
from sealmem.service.settings import Settings
from sealmem.storage import store
from sealmem.storage.database import Database, migrate, migrations
from sealmem.storage.sealing import Key
from sealmem.storage.sqlite import SQLite
from sealmem.storage.store import Store

# The agent's token has a folder of its own, which is all that a sidecar's neighbour mounts.
TOKEN_FILES = {"operator": "operator-token", "agent": "agent/token", "admin": "token"}
ADDRESS_FILES = ("agent/address", "address")
_KEY_BYTES = 32


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, durably, and for the owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def open_store(settings: Settings) -> Store:
    home = settings.home
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = _database(settings)
    try:
        migrate(db, migrations())
        empty = store.is_empty(db)
        if empty and (home / TOKEN_FILES["admin"]).exists():
            what = f"the database is empty, but {home} has the tokens of one that was not"
            raise Fault(Reason.CANNOT_START, what, "restore or name the right database, or use a new --home")
        master = _master_key(settings, may_create=empty)
        if empty:
            store.found(db, master, lambda tokens: _stage(home, tokens))
        opened = Store(db, master)
        _publish(home)
    except BaseException:
        db.close()
        raise
    return opened


def _database(settings: Settings) -> Database:
    url = settings.database
    if not url:
        return SQLite(settings.home / "sealmem.db")
    if url.startswith("sqlite:///"):
        return SQLite(Path(url.removeprefix("sqlite:///")))
    raise Fault(Reason.CANNOT_START, "--database is not a URL that sealmem knows", "use sqlite:///PATH")


def _stage(home: Path, tokens: dict[str, str]) -> None:
    """Written before the store's first commit and renamed after it, so a crash at any point is harmless."""
    for name, token in tokens.items():
        write_private(home / f"{TOKEN_FILES[name]}.new", token)


def _publish(home: Path) -> None:
    for name in TOKEN_FILES.values():
        if (staged := home / f"{name}.new").exists():
            staged.replace(home / name)


def _master_key(settings: Settings, may_create: bool) -> Key:
    if settings.master_key:
        return _parse_key(settings.master_key, "SEALMEM_MASTER_KEY")
    path = settings.master_key_file or settings.home / "master.key"
    if not path.exists():
        if not may_create or settings.master_key_file:
            hint = "put it back, or set SEALMEM_MASTER_KEY; without it no memory can be read"
            raise Fault(Reason.CANNOT_START, f"the master key {path} is missing", hint)
        write_private(path, secrets.token_hex(_KEY_BYTES))
    return _parse_key(path.read_text(encoding="ascii", errors="replace"), str(path))


def _parse_key(text: str, source: str) -> Key:
    text = text.strip()
    try:
        secret = bytes.fromhex(text) if len(text) == 2 * _KEY_BYTES else base64.b64decode(text, validate=True)
    except ValueError:
        secret = b""
    if len(secret) != _KEY_BYTES:
        hint = "it must be 32 bytes in hex or base64, as from `openssl rand -hex 32`"
        raise Fault(Reason.CANNOT_START, f"{source} does not hold a master key", hint)
    return Key.master(secret)
