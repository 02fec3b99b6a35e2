"""The Python SDK."""

from sealmem.client.client import Client
from sealmem.client.errors import Error
from sealmem.client.transport import Tls
from sealmem.client.types import (
    AuditCheck,
    AuditEntry,
    Conversation,
    Forgotten,
    Hit,
    Injection,
    Memory,
    Page,
    Principal,
    Receipt,
    Removed,
    Report,
    Resumed,
    Routed,
    Session,
    Space,
    Tenant,
    Verdict,
    Written,
)

__all__ = [
    "AuditCheck",
    "AuditEntry",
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
    "Removed",
    "Report",
    "Resumed",
    "Routed",
    "Session",
    "Space",
    "Tenant",
    "Tls",
    "Verdict",
    "Written",
]
