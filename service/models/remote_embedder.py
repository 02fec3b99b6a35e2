"""Embeddings from an OpenAI-compatible `/embeddings` endpoint."""

from collections.abc import Sequence

import numpy as np

from ...recall.index.partition import Vectors
from ...recall.rank.meaning import EmbedderError, Rejected
from .endpoint import Endpoint, EndpointError

_URGENT_SECONDS = 2
_BATCH_SECONDS = 30
_BAD_INPUT = (400, 413, 422)


class RemoteEmbedder:
    remote = True

    def __init__(self, url: str, model: str, key: str) -> None:
        self.name = model
        self._endpoint = Endpoint(url, "/embeddings", key)

    def embed(self, texts: Sequence[str], urgent: bool) -> Vectors:
        body = {"model": self.name, "input": list(texts), "encoding_format": "float"}
        try:
            reply = self._endpoint.post(body, _URGENT_SECONDS if urgent else _BATCH_SECONDS)
            items = sorted(reply["data"], key=lambda item: item.get("index", 0))
            return np.array([item["embedding"] for item in items], np.float32)
        except EndpointError as error:
            raise (Rejected if error.status in _BAD_INPUT else EmbedderError)(str(error)) from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise EmbedderError("its reply is not a list of embeddings") from None
