"""Write: create, upsert by key, update by id, dedupe and supersede."""

from typing import Any, NamedTuple

from msgspec.structs import fields as struct_fields
from msgspec.structs import replace

from sealmem.v1.memory_pb2 import WriteItem, WriteRequest, WriteResponse
from sealmem.v1.types_pb2 import Draft

from ...auth import decisions as access
from ...model import limits
from ...model.errors import Fault, Reason, invalid, quote
from ...model.memory import NO_SESSION, TURN_LAYER, Memory, State, now
from ...model.principal import Op, Principal
from ...model.redaction import redact_turn
from ...storage.tenancy import requests
from ...storage.writer import Change, new_id
from .. import wire
from ..call import Call

_DEFAULTS = {field.name: field.default for field in struct_fields(Memory)} | {"text": ""}
_EDITABLE = frozenset(Draft.DESCRIPTOR.fields_by_name) - {"supersedes"}
_SCOPE = ("sensitivity", "layer", "space")


class Written(NamedTuple):
    memory: Memory
    created: bool = False
    deduped: bool = False
    redacted: int = 0


def write(request: WriteRequest, call: Call) -> WriteResponse:
    if not request.items:
        raise invalid("there is nothing to write", "give at least one item")
    limits.check_count("the batch", request.items, limits.BATCH)
    limits.check_size("request_id", request.request_id, limits.REQUEST_ID_BYTES)
    if any(item.id or item.dedupe for item in request.items):
        access.require(call.who, Op.READ)
    content = b"write" + request.SerializeToString(deterministic=True)
    with call.change(request.all_owners) as change:
        if earlier := requests.recall(change, request.request_id, content):
            return _reply([_replay(change, *outcome) for outcome in earlier], change, replayed=True)
        results = []
        for number, item in enumerate(request.items):
            try:
                results.append(_update(change, item) if item.id else _create(change, item))
            except Fault as fault:
                raise fault.at(f"items[{number}]") if len(request.items) > 1 else fault from None
        requests.note(change, request.request_id, content, [(r.memory.id, *r[1:]) for r in results])
        return _reply(results, change, replayed=False)


def new_memory(who: Principal, fields: dict[str, Any], at: int) -> Memory:
    """A checked memory, with its owner taken from the token."""
    memory = Memory(
        **{"text": "", "occurred_at": at, **fields},
        id=new_id(),
        actor=who.actor,
        session=who.session,
        created_at=at,
    )
    limits.check_memory(memory)
    return memory


def _create(change: Change, item: WriteItem) -> Written:
    who, fields = change.caller.principal, wire.draft(item.memory)
    if item.HasField("update_mask") or (item.version and not item.memory.key):
        raise invalid(
            "update_mask needs an id, and version needs an id or a key", "name the memory to change"
        )
    replaced = _predecessor(change, fields) if "supersedes" in fields else None
    new, redacted = redact_turn(new_memory(who, fields, now()))
    if item.carried.unowned:
        new = replace(new, session=NO_SESSION)
    return _store(change, item, new, replaced)._replace(redacted=redacted)


def _store(change: Change, item: WriteItem, new: Memory, replaced: Memory | None) -> Written:
    who = change.caller.principal
    carried = wire.carried(item.carried, who.session, new.created_at) if item.HasField("carried") else None
    access.require_new(change.caller, new.label)
    _check_sources(change, new.sources)
    old = change.by_key(new.label, new.key) if new.key else None
    _check_version(old, item.version)
    if item.dedupe and (same := _same_text(change, new)):
        return Written(change.see_again(same), deduped=True)
    if old:
        return _upsert(change, old, new, dated=item.memory.HasField("occurred_at"))
    if new.key and new.label.turn and (same := _same_turn(change, new)):
        return Written(same)
    if carried:
        new = replace(new, **carried)
    if replaced:
        change.supersede(replaced, new)
    return Written(change.add([new])[0], created=True)


def _upsert(change: Change, old: Memory, new: Memory, dated: bool) -> Written:
    if new.supersedes not in ("", old.supersedes):
        raise Fault(
            Reason.KEY_EXISTS, "only a new memory supersedes, and this key is taken", "use another key"
        )
    kept = ["id", "version", "seen", "created_at", "updated_at", "position", "supersedes"]
    kept += ["compiled", "confirmed_by", "refuted_by", "stated_confidence"]
    if new.importance_source == "default":
        # New words under the same key must not drop its protection unasked.
        kept += ["importance", "importance_source"]
    if new.text == old.text:
        kept += ["superseded_by", "superseded_at"]
    new = replace(new, **{name: getattr(old, name) for name in kept})
    unchanged = old == replace(
        new, session=old.session, occurred_at=new.occurred_at if dated else old.occurred_at
    )
    return Written(old if unchanged else change.update(old, new))


def _update(change: Change, item: WriteItem) -> Written:
    who, old = change.caller.principal, change.get(item.id)
    access.require_owner(who, old)
    _check_version(old, item.version)
    edits = _edits(item, old)
    new = replace(old, **edits)
    if new.text != old.text:
        new = replace(new, superseded_by="", superseded_at=None)
    if new.label.session_bound and not old.label.session_bound and old.actor == who.actor:
        # It is hidden in the caller's session, not in whichever one first wrote it.
        if old.label.turn and old.session != who.session:
            what = "a turn is made private from its own session"
            raise Fault(Reason.SESSION_REQUIRED, what, f"open the session {quote(old.session)}")
        new = replace(new, session=who.session)
    limits.check_memory(new)
    new, redacted = redact_turn(new)
    access.require_label(who, old.label)
    access.require_label(who, new.label)
    access.require_within_reach(change.caller, new.label)
    _check_sources(change, edits.get("sources", ()))
    if new.key and (other := change.by_key(new.label, new.key)) and other.id != new.id:
        what = f"the memory {other.id} already has this key in that layer, space and sensitivity"
        raise Fault(Reason.KEY_EXISTS, what, "forget that one, or change the key as well")
    return Written(old if new == old else change.update(old, new), redacted=redacted)


def _edits(item: WriteItem, old: Memory) -> dict[str, Any]:
    given = wire.draft(item.memory)
    paths = set(item.update_mask.paths) or given.keys() - {"importance_source"}
    if item.dedupe or item.HasField("carried") or not paths:
        raise invalid(
            "an update needs a field to change, and takes no dedupe or carried",
            "set a field, or leave out the id",
        )
    if fixed := paths - _EDITABLE:
        raise invalid(
            f"{quote(min(fixed))} cannot be updated", f"use some of: {', '.join(sorted(_EDITABLE))}"
        )
    if "importance" in paths:
        paths.add("importance_source")
    defaults = {**_DEFAULTS, "occurred_at": old.created_at}
    return {name: given.get(name, defaults[name]) for name in paths}


def _predecessor(change: Change, fields: dict[str, Any]) -> Memory:
    """The memory to supersede. Its scope is filled into `fields`."""
    old = change.get(fields["supersedes"])
    access.require_supersede(change.caller.principal, old)
    if old.layer == TURN_LAYER or not (old.label.shared or old.actor == change.caller.principal.actor):
        raise invalid("turns and other people's unshared memories are not superseded", "update or forget it")
    for name in _SCOPE:
        if fields.setdefault(name, getattr(old, name)) != getattr(old, name):
            raise invalid(f"a successor keeps the {name} of the memory it supersedes", f"leave {name} out")
    return old


def _same_text(change: Change, new: Memory) -> Memory | None:
    """One that no longer holds, or has another key or link, would not do what the write asks."""
    for old in change.with_text(new.label, new.text):
        holds = old.state(new.created_at) not in (State.EXPIRED, State.SUPERSEDED)
        if holds and new.key in ("", old.key) and new.supersedes in ("", old.supersedes):
            return old
    return None


def _same_turn(change: Change, new: Memory) -> Memory | None:
    """The same message in another space, or at a narrower level: a capture neither doubles nor widens it."""
    for old in change.with_keys(new.label, [new.key]):
        if old.label.turn and old.text == new.text and old.sensitivity >= new.sensitivity:
            return old
    return None


def _check_sources(change: Change, ids: tuple[str, ...]) -> None:
    if missing := set(ids) - change.get_many(ids).keys():
        change.get(min(missing))


def _check_version(stored: Memory | None, expected: int) -> None:
    if expected and expected != (version := stored.version if stored else 0):
        what = f"the memory is at version {version}, not {expected}"
        raise Fault(Reason.VERSION_CONFLICT, what, "read it again and repeat the change")


def _replay(change: Change, id: str, created: bool, deduped: bool, redacted: int) -> Written:
    memory = change.get(id)
    access.require_label(change.caller.principal, memory.label)
    return Written(memory, created, deduped, redacted)


def _reply(results: list[Written], change: Change, replayed: bool) -> WriteResponse:
    reply, at, room = (
        WriteResponse(replayed=replayed),
        now(),
        limits.REPLY_BYTES - limits.BATCH * 2 * limits.KIB,
    )
    for result, memory in zip(results, change.outward([r.memory for r in results]), strict=True):
        out = reply.results.add(
            created=result.created, deduped=result.deduped, redacted=result.redacted
        ).memory
        wire.set_memory(out, memory, at)
        room -= out.ByteSize()
        if room < 0 or not access.may_echo(change.caller.principal, memory.label):
            wire.abridge(out)
    return reply
