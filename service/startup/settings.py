"""How a server is set up."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...model.preferences import Preferences, schedule

DEFAULT_ADDRESS = "127.0.0.1:7707"


def _from_environment(name: str) -> str:
    return field(default_factory=lambda: os.environ.get(name, ""), repr=False)


@dataclass(frozen=True, kw_only=True)
class Settings:
    home: Path
    listen: str = DEFAULT_ADDRESS
    database: str = field(default="", repr=False)
    insecure: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    master_key_file: Path | None = None
    index_megabytes: int = 2048
    embedder: str = "none"
    embedder_model: str = ""
    send_private: bool = False
    chat_url: str = ""
    chat_model: str = ""
    chat_seconds: float = 60
    upkeep: str = ""
    turn_days: int = 0
    database_connections: int = 16
    audit_days: int = 365
    quota_memories: int = 0
    quota_megabytes: int = 0
    calls_per_second: float = 2000
    metrics: str = ""
    traces: bool = False
    # Secrets have no flag, so that they never show in a process list.
    master_key: str = _from_environment("SEALMEM_MASTER_KEY")
    embedder_key: str = _from_environment("SEALMEM_EMBEDDER_KEY")
    chat_key: str = _from_environment("SEALMEM_CHAT_KEY")

    def __post_init__(self) -> None:
        schedule(self.preferences.schedule or ())

    @cached_property
    def preferences(self) -> Preferences:
        """For an actor who has chosen nothing."""
        return Preferences("", frozenset(self.upkeep.replace(",", " ").split()), self.turn_days)

    @property
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.home / 'sealmem.db'}"
