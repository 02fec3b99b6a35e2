"""The server's log, as text or JSON. A line that is written during a call carries its request id."""

import json
import logging
import threading
from datetime import UTC, datetime


class _Current(threading.local):
    request_id = ""


current = _Current()


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"request_id": current.request_id, **getattr(record, "fields", {})}
        fields = {name: value for name, value in fields.items() if value != ""}
        # A library's traceback is left out, since the exception's text may quote a memory.
        level, message = record.levelname.lower(), record.getMessage()
        if self._as_json:
            return json.dumps({"time": time, "level": level, "message": message, **fields})
        return " ".join(
            [time, level, message, *(f"{name}={json.dumps(value)}" for name, value in fields.items())]
        )


def configure(level: str, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_json))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("sealmem").setLevel(level.upper())
