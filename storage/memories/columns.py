"""A memory as a database row, and back."""

from msgspec import msgpack

from ...model.memory import Label, Memory, Sensitivity
from ..crypto.keyring import Keyring
from ..crypto.sealing import Key, Unsealable
from ..engine.database import Row

COLUMNS = (
    "id, tenant, actor, session, sensitivity, layer, space, version, "
    "audience, holder, lookup, fingerprint, sealed"
)
VECTOR_COLUMNS = "id, tenant, audience, model, passages, sealed"
ID, TENANT, ACTOR, SESSION, SENSITIVITY, LAYER, SPACE, VERSION, AUDIENCE, HOLDER = range(10)
LOOKUP, FINGERPRINT, SEALED = range(10, 13)

_LEVELS = {level.value: level for level in Sensitivity}
_decode = msgpack.Decoder(Memory).decode


def lookup(key: Key, actor: str, name: str) -> bytes:
    return key.digest("key", actor, name)


def fingerprint(key: Key, actor: str, text: str) -> bytes:
    return key.digest("text", actor, text)


def seal(memory: Memory, keyring: Keyring, key: Key) -> Row:
    label = memory.label
    clear = (
        memory.id,
        keyring.tenant,
        memory.actor,
        memory.session,
        int(memory.sensitivity),
        memory.layer,
        memory.space,
        memory.version,
        keyring.name_of(label.audience),
        keyring.name_of(label.key_owner),
        lookup(key, memory.actor, memory.key) if memory.key else None,
        fingerprint(key, memory.actor, memory.text),
    )
    return (*clear, key.seal(msgpack.encode(memory), clear))


def unseal(row: Row, key: Key) -> Memory:
    return _decode(key.open(row[SEALED], row[:SEALED]))


def claimed_label(row: Row) -> Label:
    """The label in the clear columns, which only `unseal` proves."""
    if not row[ACTOR] or row[SENSITIVITY] not in _LEVELS:
        raise Unsealable
    return Label(row[ACTOR], row[SESSION], _LEVELS[row[SENSITIVITY]], row[LAYER], row[SPACE])
