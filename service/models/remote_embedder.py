"""Embeddings from an OpenAI-compatible `/embeddings` endpoint."""

from collections.abc import Sequence

import numpy as np

from ...recall.index.arrays import Vectors
from ...recall.rank.meaning import URGENT_SECONDS, Busy, EmbedderError
from .endpoint import Endpoint, Fields
from .errors import EndpointError, NoTurn

_BATCH_SECONDS = 30
_OVERLOADED = (429, 503)


class RemoteEmbedder:
    remote = True

    def __init__(self, url: str, model: str, key: str, fields: Fields | None = None) -> None:
        self.name = model
        self._endpoint = Endpoint(url, "/embeddings", key, fields)

    def embed(self, texts: Sequence[str], urgent: bool) -> Vectors:
        body = {"model": self.name, "input": list(texts), "encoding_format": "float"}
        seconds = URGENT_SECONDS if urgent else _BATCH_SECONDS
        try:
            reply = self._endpoint.post(body, " ".join(texts), seconds, urgent)
            items = sorted(reply["data"], key=lambda item: item.get("index", 0))
            return np.array([item["embedding"] for item in items], np.float32)
        except EndpointError as error:
            busy = isinstance(error, NoTurn) or error.status in _OVERLOADED
            raise (Busy if busy else EmbedderError)(str(error)) from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise EmbedderError("its reply is not a list of embeddings") from None
