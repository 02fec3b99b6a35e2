"""Finding the server and a token: from the environment, or else in the server's home."""

import os
from pathlib import Path

import grpc

from sealmem.client.errors import Error
from sealmem.client.transport import Tls


def home(given: Path | None = None) -> Path:
    return (given or Path(os.environ.get("SEALMEM_HOME") or "~/.sealmem")).expanduser()


def address(folder: Path | None = None) -> str:
    hint = "start the server with `sealmem serve`, or set SEALMEM_ADDRESS"
    return _find("SEALMEM_ADDRESS", home(folder) / "address", grpc.StatusCode.UNAVAILABLE, hint)


def token(folder: Path | None = None, operator: bool = False) -> str:
    variable, name = ("SEALMEM_OPERATOR_TOKEN", "operator-token") if operator else ("SEALMEM_TOKEN", "token")
    return _find(variable, home(folder) / name, grpc.StatusCode.UNAUTHENTICATED, f"set {variable}")


def tls() -> Tls:
    return Tls(*(os.environ.get(f"SEALMEM_{name}") for name in ("TLS_CA", "CLIENT_CERT", "CLIENT_KEY")))


def _find(variable: str, path: Path, code: grpc.StatusCode, hint: str) -> str:
    try:
        return os.environ.get(variable, "").strip() or path.read_text(errors="replace").strip()
    except OSError as error:
        raise Error(code, "NOT_CONFIGURED", f"cannot read {path} ({error.strerror})", hint) from None
