"""Page tokens: sealed, of one length, and good only for the same request by the same caller."""

import base64
import struct
from collections.abc import Sequence
from typing import Any, TypeVar

from sealmem.model import limits
from sealmem.model.errors import Fault, Reason
from sealmem.service import wire
from sealmem.service.call import Call
from sealmem.storage.sealing import Unsealable

T = TypeVar("T")
_CURSOR = struct.Struct(">qq")


class Pages:
    def __init__(self, request: Any, call: Call, default: int) -> None:
        self.size = wire.bounded("limit", request.limit, default, 1, limits.PAGE)
        self._key = call.services.store.page_key
        same = type(request)()
        same.CopyFrom(request)
        same.limit, same.page_token = 0, ""
        who = call.who
        self._context = (
            who.tenant,
            who.actor,
            who.session,
            request.DESCRIPTOR.name,
            same.SerializeToString(),
        )
        self.cursor = self._open(request.page_token) if request.page_token else None
        self.offset = self.cursor[0] if self.cursor else 0

    def token(self, first: int, second: int = 0) -> str:
        return base64.urlsafe_b64encode(self._key.seal(_CURSOR.pack(first, second), self._context)).decode()

    def cut(self, items: Sequence[T]) -> tuple[Sequence[T], str]:
        """This page of a whole list, and the token for the next."""
        end = self.offset + self.size
        return items[self.offset : end], self.token(end) if end < len(items) else ""

    def _open(self, token: str) -> tuple[int, int]:
        try:
            first, second = _CURSOR.unpack(self._key.open(base64.urlsafe_b64decode(token), self._context))
        except (Unsealable, ValueError):
            what = "this page token does not belong to this request"
            raise Fault(
                Reason.BAD_PAGE_TOKEN, what, "repeat the request unchanged, or start without one"
            ) from None
        return first, second
