"""Why a call to a remote model failed, in words that may be logged.

A provider's own message may quote the request, so it is never passed on. Its error code is.
"""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

_LONGEST_WAIT = 900
_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,63}")
# Codes are made of words like these, which give nothing away if a memory has them too.
_CODE_WORDS = re.compile(
    "api|authentication|completion|context|error|exceed(ed)?|found|insufficient|invalid|key|length|limit"
    "|max|model|not|parameter|quota|rate|request|server|size|temperature|tokens|unknown|unsupported|value"
)
_TOO_LONG = "the input is too long for the model"
# Each is looked for in the status and the body of a refusal. The first that is found explains it.
_CAUSES = {
    r"^401|invalid_api_key": "the key is wrong or missing",
    r"^402|insufficient_quota|arrearage": "the account has no credit",
    r"^404|model.not.(exist|found)|supported api model names": "the model's name or the URL is wrong",
    r"^413|too large to process|range of input length|context.(length|size)": _TOO_LONG,
    r"unsupported_(parameter|value)": "change or remove that field with --chat-fields or --embedder-fields",
}


class EndpointError(Exception):
    """The message holds none of the text of the request or the reply, so it may be logged."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class TooLong(EndpointError):
    """The model did not take all of the input, and may take a shorter one."""


class NoTurn(EndpointError):
    """Nothing was sent, because the queue was too long or the provider has asked for a pause."""


def refusal(status: int, body: bytes, sent: str) -> EndpointError:
    """No part of `sent` gets into the message, even from a provider that puts it in its code."""
    said = f"{status} {body[:4096].decode(errors='replace').lower()}"
    cause = next((cause for sign, cause in _CAUSES.items() if re.search(sign, said)), "")
    codes = ", ".join(code for code in _codes(body) if not _quotes(code, sent))
    message = (
        f"it answered HTTP {status}" + (f" ({codes})" if codes else "") + (f": {cause}" if cause else "")
    )
    return (TooLong if cause == _TOO_LONG else EndpointError)(message, status)


def retry_seconds(header: str) -> float:
    """The pause that a Retry-After header asks for, as a number or a date. 0 if it is neither."""
    with suppress(ValueError, OverflowError):
        is_number = header.replace(".", "").isdecimal()
        seconds = float(header) if is_number else parsedate_to_datetime(header).timestamp() - time.time()
        return min(max(seconds, 1), _LONGEST_WAIT)
    return 0


def _codes(body: bytes) -> list[str]:
    try:
        reply = json.loads(body)
        given = [reply.get("error", reply).get(name) for name in ("code", "type", "param")]
    except (AttributeError, ValueError, RecursionError):
        return []
    return list(dict.fromkeys(code for code in given if isinstance(code, str) and _CODE.fullmatch(code)))


def _quotes(code: str, sent: str) -> bool:
    words, sent = re.findall("[a-z0-9]+", code.lower()), sent.lower()
    return any(word in sent and not _CODE_WORDS.fullmatch(word) for word in words)
