"""Backfill: whole sessions, previewed and then applied, so that repeating it changes nothing."""

import hashlib
import hmac
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from sealmem.v1.memory_pb2 import BackfillRequest, BackfillResponse
from sealmem.v1.types_pb2 import Draft

from ...auth import decisions as access
from ...model import limits
from ...model.errors import Fault, Reason, invalid, quote
from ...model.memory import MOOD_LAYER, TURN_LAYER, Compiled, Label, Memory, Owner, now
from ...model.principal import Principal
from ...model.redaction import redact_turn
from ...storage.memories import tombstones
from ...storage.reader import Reader
from ...storage.tenancy import sessions
from .. import wire
from ..call import Call
from .write import new_memory

_LISTED_CONFLICTS = 100


class _Session(NamedTuple):
    # The caller, bound to this session.
    who: Principal
    turns: list[Memory]
    content: bytes
    last: BackfillRequest


def backfill(requests: Iterator[BackfillRequest], call: Call) -> Iterator[BackfillResponse]:
    for done, first in enumerate(requests, 1):
        try:
            reply = _settle(_receive(first, requests, call.who), call)
        except Fault as fault:
            raise fault.at(f"session {quote(first.session)}") from None
        reply.sessions_done = done
        yield reply


def _receive(part: BackfillRequest, rest: Iterator[BackfillRequest], caller: Principal) -> _Session:
    limits.check_name("session", part.session)
    access.require_session(caller, part.session)
    who, content, size, at = replace(caller, session=part.session), hashlib.sha256(), 0, now()
    turns: list[Memory] = []
    while True:
        size += part.ByteSize()
        if size > limits.SESSION_BYTES:
            raise limits.exceeded("it", size, limits.SESSION_BYTES, "bytes")
        if (count := len(turns) + len(part.turns)) > limits.SESSION_TURNS:
            raise limits.exceeded("it", count, limits.SESSION_TURNS, "turns")
        for draft in part.turns:
            turns.append(_turn(who, draft, len(turns), at))
            data = draft.SerializeToString()
            content.update(len(data).to_bytes(4) + data)
        if not part.more:
            return _Session(who, turns, content.digest(), part)
        part = next(rest, BackfillRequest())
        if part.session != who.session:
            raise invalid("its last part said that more would follow", "end each session with more=false")


def _turn(who: Principal, draft: Draft, number: int, at: int) -> Memory:
    try:
        fields = wire.draft(draft)
        if "key" not in fields or "supersedes" in fields or "sources" in fields:
            raise invalid(
                "a turn needs a key, and links to no other memory", "use the source's message id as key"
            )
        if fields.setdefault("layer", TURN_LAYER) == MOOD_LAYER:
            # It was part of a reply, so erasing the session must take it.
            fields["compiled"] = Compiled(who.session)
        return new_memory(who, fields, at)
    except Fault as fault:
        raise fault.at(f"turns[{number}]") from None


def _settle(session: _Session, call: Call) -> BackfillResponse:
    who, store = session.who, call.services.store
    digest = store.keyring(who.tenant).root.digest("backfill", who.actor, who.session, session.content).hex()
    reply = BackfillResponse(session=who.session, digest=digest)
    if not session.last.apply:
        # A stream may outlast its token.
        _sort(call.reader(secret=True, who=store.refreshed(who)), session.turns, reply)
        return reply
    if not hmac.compare_digest(session.last.digest.encode(), digest.encode()):
        raise Fault(
            Reason.DIGEST_MISMATCH, "these are not the turns that were previewed", "preview them again"
        )
    with call.change(who=who) as change:
        change.add(_sort(change, session.turns, reply))
    reply.applied = not reply.erased
    return reply


def _sort(reader: Reader, turns: list[Memory], reply: BackfillResponse) -> list[Memory]:
    """The turns that are new. All are counted in `reply`."""
    who, by_label = reader.caller.principal, defaultdict[Label, list[str]](list)
    for turn in turns:
        by_label[turn.label].append(turn.key)
    for label in by_label:
        access.require_label(who, label)
    if sessions.erased(reader, Owner(who.actor, who.session)):
        reply.erased = True
        return []
    scopes = {label: _scope(label) for label in by_label}
    texts: dict[tuple[object, str], str] = {}
    forgotten: set[str] = set()
    for label, keys in by_label.items():
        texts |= {(_scope(old.label), old.key): old.text for old in reader.with_keys(label, keys)}
        forgotten |= tombstones.forgotten_keys(reader, label, keys) if label.turn else set()
    new = []
    for turn, redacted in map(redact_turn, turns):
        name = (scopes[turn.label], turn.key)
        if name not in texts and turn.layer == TURN_LAYER and turn.key in forgotten:
            reply.forgotten += 1
        elif name not in texts:
            texts[name] = turn.text
            new.append(turn)
            reply.redacted += redacted
        elif texts[name] == turn.text:
            reply.unchanged += 1
        else:
            reply.conflicts += 1
            if reply.conflicts <= _LISTED_CONFLICTS:
                reply.conflict_keys.append(turn.key)
    reply.added = len(new)
    return new


def _scope(label: Label) -> object:
    """A turn is the same turn in any space and at any level, so an import never widens a private capture."""
    return None if label.turn else label[2:]
