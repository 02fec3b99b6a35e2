"""Envelopes within envelopes, for what must die with any one of several keys.

The format byte says what an envelope holds: plaintext, another envelope, or MessagePack of a plaintext and
a list of parts. Each part is an envelope of its own, whose loss leaves the rest. All have the same context.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import msgpack

from .sealing import HOLDS_ENVELOPE, HOLDS_PARTS, Key, key_id


class Nest(NamedTuple):
    # Opening `plain` takes all of these, the outermost first.
    keys: Sequence[Key]
    plain: bytes
    parts: Sequence[tuple[Key, bytes]] = ()
    # Whether a part was left out because its key is destroyed.
    lost_parts: bool = False

    def seal(self, context: tuple[Any, ...]) -> bytes:
        *outer, inmost = self.keys
        if self.parts:
            parts = [key.seal(part, context) for key, part in self.parts]
            envelope = inmost.seal(msgpack.encode((self.plain, parts)), context, HOLDS_PARTS)
        else:
            envelope = inmost.seal(self.plain, context)
        for key in reversed(outer):
            envelope = key.seal(envelope, context, HOLDS_ENVELOPE)
        return envelope


def unseal(envelope: bytes, context: tuple[Any, ...], find: Callable[[bytes], Key | None]) -> Nest | None:
    """`find` gives the key that has an id, or None if it is destroyed. Then this may give None too."""
    keys = []
    while key := find(key_id(envelope)):
        keys.append(key)
        holds, envelope = envelope[:1], key.open(envelope, context)
        if holds == HOLDS_PARTS:
            plain, sealed = msgpack.decode(envelope, type=tuple[bytes, list[bytes]])
            parts = [(own, own.open(part, context)) for part in sealed if (own := find(key_id(part)))]
            return Nest(keys, plain, parts, len(parts) < len(sealed))
        if holds != HOLDS_ENVELOPE:
            return Nest(keys, envelope)
    return None
