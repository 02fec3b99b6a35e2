"""The Python SDK."""

from sealmem.client.client import Client
from sealmem.client.errors import Error
from sealmem.client.transport import Tls
from sealmem.client.types import (
    Conversation,
    Forgotten,
    Hit,
    Injection,
    Memory,
    Page,
    Principal,
    Receipt,
    Report,
    Resumed,
    Routed,
    Session,
    Tenant,
    Verdict,
    Written,
)

__all__ = [
    "Client",
    "Conversation",
    "Error",
    "Forgotten",
    "Hit",
    "Injection",
    "Memory",
    "Page",
    "Principal",
    "Receipt",
    "Report",
    "Resumed",
    "Routed",
    "Session",
    "Tenant",
    "Tls",
    "Verdict",
    "Written",
]
