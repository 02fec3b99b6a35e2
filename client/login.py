"""A saved address and token, in a file that only its owner can read."""

import os
from pathlib import Path

import msgspec

from .errors import invalid
from .transport import Tls

_FILE = "login.json"


class Login(msgspec.Struct, frozen=True):
    address: str
    token: str
    ca: str | None = None
    cert: str | None = None
    key: str | None = None

    @property
    def tls(self) -> Tls:
        return Tls(self.ca, self.cert, self.key)


def load(home: Path) -> Login | None:
    try:
        return msgspec.json.decode((home / _FILE).read_bytes(), type=Login)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError):
        raise invalid(f"{home / _FILE} cannot be read", "run `sealmem login` again") from None


def save(home: Path, login: Login) -> Path:
    return write_secret(home / _FILE, msgspec.json.format(msgspec.json.encode(login)).decode())


def forget(home: Path) -> None:
    (home / _FILE).unlink(missing_ok=True)


def write_secret(path: Path, text: str) -> Path:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(0o600)
    draft.write_text(text + "\n", encoding="utf-8")
    return draft.replace(path)
