"""An OpenAI-compatible HTTP endpoint."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

_LONGEST_REPLY = 64 * 1024 * 1024


class EndpointError(Exception):
    """The message holds nothing of the request or the reply, so it may be logged."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Endpoint:
    def __init__(self, url: str, path: str, key: str) -> None:
        """`url` is the base, such as https://host/v1, with or without `path`."""
        base = httpx.URL(url)
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix(path) + path)
        self._client = httpx.Client(headers={"authorization": f"Bearer {key}"} if key else {})
        self._pool = ThreadPoolExecutor(32, "endpoint")

    def post(self, body: dict[str, Any], seconds: float) -> Any:
        # httpx times each read, not the whole exchange, so a trickle could outlast its limit.
        exchange = self._pool.submit(self._post, body, seconds, time.monotonic() + seconds)
        try:
            return exchange.result(seconds)
        except (TimeoutError, httpx.TimeoutException):
            exchange.cancel()
            raise EndpointError(f"no answer within {seconds:.3g} s") from None
        except (httpx.HTTPError, ValueError, RecursionError) as error:
            raise EndpointError(f"the exchange failed ({type(error).__name__})") from None

    def _post(self, body: dict[str, Any], seconds: float, deadline: float) -> Any:
        with self._client.stream("POST", self._url, json=body, timeout=seconds) as reply:
            if reply.status_code != httpx.codes.OK:
                raise EndpointError(f"it answered HTTP {reply.status_code}", reply.status_code)
            data = bytearray()
            for chunk in reply.iter_bytes():
                data += chunk
                if len(data) > _LONGEST_REPLY or time.monotonic() > deadline:
                    raise EndpointError("the reply was too long or too slow")
        return json.loads(data)
