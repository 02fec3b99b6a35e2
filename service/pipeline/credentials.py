"""The token and the narrowing in a call's metadata."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from ...auth.narrowing import narrow
from ...model.errors import Fault, Reason, invalid, quote
from ...model.memory import Sensitivity
from ...model.principal import FIELDS, Field, Kind, Principal
from ...storage.store import Store

_PREFIX = "sealmem-"
_UNIT = "sealmem-as-unit"
_FIELDS = {_PREFIX + field.name.replace("_", "-"): field for field in FIELDS}
_WORDS: dict[Kind, dict[str, Any]] = {
    Kind.LEVEL: {str(level): level for level in Sensitivity},
    Kind.FLAG: {"true": True, "false": False},
}


def identify(store: Store, metadata: Iterable[tuple[str, str | bytes]]) -> tuple[Principal, dict[str, str]]:
    """The token's principal, and the headers that ask to narrow it."""
    headers: dict[str, str] = {}
    for name, value in metadata:
        if name == "authorization" or name.startswith(_PREFIX):
            if name in headers or isinstance(value, bytes):
                raise invalid(f"the header {quote(name)} is repeated or binary", "send it once, as text")
            headers[name] = value
    scheme, _, token = headers.pop("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Fault(Reason.TOKEN_MISSING, "the call carries no token", "send `authorization: Bearer TOKEN`")
    return store.authenticate(token.strip()), headers


def narrowed(who: Principal, headers: dict[str, str]) -> Principal:
    if not headers:
        return who
    unit = headers.pop(_UNIT, "")
    # A misspelt restriction must not pass as none.
    if unknown := headers.keys() - _FIELDS.keys():
        hint = f"use some of: {_UNIT}, {', '.join(_FIELDS)}"
        raise Fault(Reason.UNKNOWN_FIELD, f"there is no header {quote(min(unknown))}", hint)
    asked = {_FIELDS[name].name: _value(_FIELDS[name], text) for name, text in headers.items()}
    return replace(who, rights=narrow(who.rights, unit, asked, who.session)[0])


def _value(field: Field, text: str) -> Any:
    if field.kind is Kind.NAMES:
        return frozenset(unquote(item.strip()) for item in text.split(",") if item.strip())
    if text not in (words := _WORDS[field.kind]):
        raise invalid(f"{field.name} cannot be {quote(text)}", f"use one of: {', '.join(words)}")
    return words[text]
