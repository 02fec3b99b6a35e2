"""Embeddings from an ONNX sentence model, run in this process. Needs the `semantic` extra."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...model import work
from ...model.errors import Fault, Reason
from ...model.taking_turns import Turns
from ...recall.index.arrays import Vectors
from ...recall.rank.meaning import URGENT_SECONDS, Busy, EmbedderError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_LONGEST_TOKENS = 256
# Each run spreads over the cores, so more of them at once would only slow one another.
_SLOTS = 2
_GRAPHS = ("onnx/model.onnx", "model.onnx")


def fetch(model: str, names: Sequence[str]) -> Path:
    """One of a model's files, from its folder, the download cache, or else the hub."""
    if Path(model).is_dir():
        return next((path for name in names if (path := Path(model, name)).exists()), Path(model, names[0]))
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, names[0])
    return Path(cached if isinstance(cached, str) else hf_hub_download(model, names[0]))


class LocalEmbedder:
    remote = False

    def __init__(self, model: str) -> None:
        self.name = model
        self._turns = Turns("the embedder", _SLOTS)
        try:
            os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
            import onnxruntime
            import tokenizers

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.enable_cpu_mem_arena = False
            # Its threads would otherwise spin on the cores that serve calls.
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(
                fetch(model, _GRAPHS), options, ["CPUExecutionProvider"]
            )
            self._tokenizer = tokenizers.Tokenizer.from_file(fetch(model, ["tokenizer.json"])).compile()
            self._truncation = tokenizers.Truncation(_LONGEST_TOKENS)
        except ImportError:
            hint = "install the `semantic` extra: pip install '.[semantic]'"
            raise Fault(Reason.CANNOT_START, "a local embedder needs ONNX Runtime", hint) from None
        except Exception as error:
            hint = "name a Hugging Face model, or a folder, that has tokenizer.json and onnx/model.onnx"
            what = f'the model "{model}" did not load ({type(error).__name__})'
            raise Fault(Reason.CANNOT_START, what, hint) from error
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, texts: Sequence[str], urgent: bool) -> Vectors:
        # One at a time: on a CPU, padding costs more than a batch saves, and others get their turn between.
        rows = []
        try:
            for text in texts:
                work.check()
                with self._turns.take(URGENT_SECONDS if urgent else math.inf):
                    rows.append(self._one(text))
        except Fault as fault:
            if fault.reason is Reason.TOO_BUSY:
                raise Busy("too many other texts are waiting for it") from None
            raise
        except Exception as error:
            raise EmbedderError(f"the model failed ({type(error).__name__})") from None
        return np.array(rows, np.float32)

    def _one(self, text: str) -> Vectors:
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64
        )
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output: Vectors = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return output.mean(axis=0) if output.ndim == 2 else output
