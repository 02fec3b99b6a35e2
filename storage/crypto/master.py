"""The master keys that a server holds. There are several only while one replaces another."""

from collections.abc import Callable
from typing import Any

from .sealing import Key, Unsealable, key_id


class Masters:
    def __init__(self, load: Callable[[], list[Key]]) -> None:
        """`load` gives the keys, the preferred one first."""
        self._load = load
        self._keys = load()

    def preferred(self) -> Key:
        self._keys = self._load()
        return self._keys[0]

    def wrapper_of(self, envelope: bytes) -> Key:
        id = key_id(envelope)
        if all(key.id != id for key in self._keys):
            # Another replica may have moved on to a key that was added since this one started.
            self._keys = self._load()
        for key in self._keys:
            if key.id == id:
                return key
        raise Unsealable

    def unwrap(self, envelope: bytes, *context: Any) -> Key:
        return self.wrapper_of(envelope).unwrap(envelope, *context)
