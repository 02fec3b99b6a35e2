"""Every way a call can fail. A reason's name and status are part of the API."""

from enum import Enum
from typing import Self


class Reason(Enum):
    """A stable reason, with the name of the gRPC status it travels as."""

    status: str

    def __new__(cls, status: str) -> Self:
        reason = object.__new__(cls)
        reason._value_ = len(cls.__members__)
        reason.status = status
        return reason

    INVALID_FIELD = "INVALID_ARGUMENT"
    UNKNOWN_FIELD = "INVALID_ARGUMENT"
    MALFORMED_REQUEST = "INVALID_ARGUMENT"
    LIMIT_EXCEEDED = "INVALID_ARGUMENT"
    BAD_PAGE_TOKEN = "INVALID_ARGUMENT"
    REQUEST_ID_REUSED = "INVALID_ARGUMENT"

    TOKEN_MISSING = "UNAUTHENTICATED"
    TOKEN_INVALID = "UNAUTHENTICATED"
    TOKEN_EXPIRED = "UNAUTHENTICATED"

    OP_DENIED = "PERMISSION_DENIED"
    READ_ONLY = "PERMISSION_DENIED"
    ADMIN_REQUIRED = "PERMISSION_DENIED"
    CLEARANCE_TOO_LOW = "PERMISSION_DENIED"
    LAYER_DENIED = "PERMISSION_DENIED"
    SPACE_DENIED = "PERMISSION_DENIED"
    SESSION_DENIED = "PERMISSION_DENIED"
    NOT_OWNER = "PERMISSION_DENIED"
    NARROWED_TO_NOTHING = "PERMISSION_DENIED"
    WRONG_TOKEN_KIND = "PERMISSION_DENIED"
    NO_ACCESS_RULE = "PERMISSION_DENIED"

    MEMORY_NOT_FOUND = "NOT_FOUND"
    TOKEN_NOT_FOUND = "NOT_FOUND"

    KEY_EXISTS = "ALREADY_EXISTS"
    TENANT_EXISTS = "ALREADY_EXISTS"

    SESSION_REQUIRED = "FAILED_PRECONDITION"
    SESSION_ERASED = "FAILED_PRECONDITION"
    PROTECTED = "FAILED_PRECONDITION"
    ALREADY_SUPERSEDED = "FAILED_PRECONDITION"
    DERIVE_TOO_DEEP = "FAILED_PRECONDITION"
    DIGEST_MISMATCH = "FAILED_PRECONDITION"
    OVER_BUDGET = "FAILED_PRECONDITION"
    CANNOT_START = "FAILED_PRECONDITION"

    VERSION_CONFLICT = "ABORTED"
    DISK_FULL = "RESOURCE_EXHAUSTED"
    TOO_BUSY = "RESOURCE_EXHAUSTED"
    STORE_UNAVAILABLE = "UNAVAILABLE"
    DAMAGED = "DATA_LOSS"
    SERVER_FAULT = "INTERNAL"


class Fault(Exception):
    """What happened, and what to do about it. Neither part may hold a memory's text."""

    def __init__(self, reason: Reason, what: str, hint: str) -> None:
        super().__init__(f"{what}; {hint}")
        self.reason = reason
        self.what = what
        self.hint = hint

    def at(self, place: str) -> "Fault":
        """The same fault, saying where in the request it lies."""
        return Fault(self.reason, f"{place}: {self.what}", self.hint)


def quote(value: str) -> str:
    """A caller's value for a message. It is cut short, since gRPC drops a status over 8 KiB."""
    shown = "".join(c if c.isprintable() else "?" for c in value[:64])
    return f'"{shown}…"' if len(value) > 64 else f'"{shown}"'


def invalid(what: str, hint: str) -> Fault:
    return Fault(Reason.INVALID_FIELD, what, hint)


def not_found(name: str) -> Fault:
    """The one answer for a memory that is missing or hidden."""
    return Fault(
        Reason.MEMORY_NOT_FOUND,
        f"there is no memory {quote(name)} that this token can read",
        "check the id or key, and use the session that wrote it if it is private",
    )


def damaged(what: str) -> Fault:
    return Fault(
        Reason.DAMAGED,
        f"{what} failed its integrity check",
        "ask an admin to run `sealmem maintain verify --all-owners`",
    )
