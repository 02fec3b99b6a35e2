"""An OpenAI-compatible HTTP endpoint, which tenants take turns to call."""

import asyncio
import json
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx

from ...model import work
from ...model.errors import Fault, Reason
from ...model.taking_turns import Turns
from .errors import EndpointError, NoTurn, refusal, retry_seconds

Fields = Mapping[str, Any]
# How many requests may be under way: in all, and for one tenant.
URGENT_SLOTS, SLOW_SLOTS = (64, 16), (16, 4)
_LONGEST_REPLY = 64 * 1024 * 1024
_LOOK_SECONDS = 0.05


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """Requests run here, because only an asynchronous one can be hung up on from another thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="endpoints", daemon=True).start()
    return loop


class Endpoint:
    def __init__(self, url: str, path: str, key: str, fields: Fields | None) -> None:
        """`url` is the base, such as https://host/v1, with or without `path`.

        `fields` are laid over each request, and one that is None is left out of it.
        """
        base = httpx.URL(url)
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix(path) + path)
        self._key = key
        self._fields = fields or {}
        self._loop = _event_loop()
        self._client = httpx.AsyncClient(
            headers={"authorization": f"Bearer {key}"} if key else {},
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
            timeout=None,
        )
        self._urgent = Turns("the model", *URGENT_SLOTS)
        self._slow = Turns("the model", *SLOW_SLOTS)
        # Until when the provider has asked to be left alone, and why.
        self._pause = (0.0, "")

    def post(self, body: Fields, text: str, seconds: float, urgent: bool) -> Any:
        """`text` is what users wrote of `body`. An urgent request never queues behind slow ones."""
        body = {name: value for name, value in {**body, **self._fields}.items() if value is not None}
        end = time.monotonic() + seconds
        try:
            with self._turn(seconds, urgent):
                while True:
                    self._sit_out_pause(0 if urgent else end)
                    reply, data = self._exchange(body, end)
                    if reply.status_code == httpx.codes.OK:
                        return json.loads(data)
                    error = refusal(reply.status_code, data, f"{text} {self._key}")
                    if not (pause := retry_seconds(reply.headers.get("retry-after", ""))):
                        raise error
                    self._pause = max(self._pause, (time.monotonic() + pause, str(error)))
        except TimeoutError:
            raise EndpointError(f"no answer within {seconds:.3g} s") from None
        except (httpx.HTTPError, OSError, ValueError, RecursionError) as error:
            raise EndpointError(f"the exchange failed ({type(error).__name__})") from None

    @contextmanager
    def _turn(self, seconds: float, urgent: bool) -> Iterator[None]:
        try:
            with (self._urgent if urgent else self._slow).take(seconds):
                yield
        except Fault as fault:
            if fault.reason is Reason.TOO_BUSY:
                raise NoTurn("too many other requests are waiting for it") from None
            raise

    def _sit_out_pause(self, end: float) -> None:
        work.check()
        while (left := self._pause[0] - time.monotonic()) > 0:
            if self._pause[0] > end:
                raise NoTurn(f"{self._pause[1]}, and asked for a pause, of which {left:.0f} s are left")
            time.sleep(min(left, _LOOK_SECONDS))
            work.check()

    def _exchange(self, body: Fields, end: float) -> tuple[httpx.Response, bytes]:
        exchange = asyncio.run_coroutine_threadsafe(self._send(body), self._loop)
        try:
            while not wait([exchange], _LOOK_SECONDS).done:
                if time.monotonic() >= end:
                    raise TimeoutError
                work.check()
            return exchange.result()
        finally:
            # This closes the connection, which tells the provider to stop.
            exchange.cancel()

    async def _send(self, body: Fields) -> tuple[httpx.Response, bytes]:
        async with self._client.stream("POST", self._url, json=body) as reply:
            data = bytearray()
            async for chunk in reply.aiter_bytes():
                data += chunk
                if len(data) > _LONGEST_REPLY:
                    raise EndpointError("the reply was too long")
        return reply, bytes(data)
