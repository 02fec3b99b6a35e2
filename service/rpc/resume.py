"""Resume: the standing layers and the recent window, each within its budget."""

from collections.abc import Iterator

from sealmem.v1.memory_pb2 import ResumeRequest, ResumeResponse

from ...auth import decisions
from ...common.batches import chunks
from ...model import limits
from ...model.errors import Fault, Reason
from ...model.filter import Filter
from ...model.memory import STANDING_LAYERS, TURN_LAYER, Memory, now
from ...recall.index import listing
from ...recall.rank import packing
from ...storage.reader import Reader
from .. import searching, wire
from ..call import Call
from .route import spaces

_SMALLEST_ENTRY = 50
_MOST_TRIED = 5000


def resume(request: ResumeRequest, call: Call) -> ResumeResponse:
    zone, in_spaces, reader = wire.zone(request.time_zone), spaces(call.who, request.space), call.reader()
    budget = wire.budget("budget_bytes", request.budget_bytes, 8192)
    recent_budget = wire.budget("recent_budget_bytes", request.recent_budget_bytes, 4096)
    notes, turns = (
        packing.Block(packing.STANDING, budget, zone),
        packing.Block(packing.RECENT, recent_budget, zone),
    )
    reply, room, at = ResumeResponse(), searching.Room(budget + recent_budget), now()
    choice = call.accounts().injection(call.who.session)
    for layer in filter(choice.has, _layers(request)):
        wanted = Filter(layers=frozenset({layer}), spaces=in_spaces, not_yet_effective=False)
        with call.services.indexes.select(reader, wanted, listing=True) as selections:
            ids = listing.most_important(selections)
        before = len(reply.memories)
        for memory in _while_room(reader, ids, notes):
            if len(memory.text) < notes.room and room.take(memory) and notes.add(memory, memory.text):
                wire.set_memory(reply.memories.add(), memory, at)
        _note_omitted(reply, layer, len(ids) - (len(reply.memories) - before))
    ids = _recent(request, call, reader, in_spaces) if choice.recent and choice.has(TURN_LAYER) else []
    window = []
    for memory in _while_room(reader, ids, turns):
        # The window has no gaps: it ends at the first turn that does not fit.
        if not (room.take(memory) and turns.add(memory, memory.text)):
            break
        window.append(memory)
    for memory in reversed(window):
        wire.set_memory(reply.recent.add(), memory, at)
    _note_omitted(reply, TURN_LAYER, len(ids) - len(window))
    if request.strict and reply.omitted:
        left_out = ", ".join(f"{count} in {layer}" for layer, count in sorted(reply.omitted.items())[:8])
        raise Fault(
            Reason.OVER_BUDGET, f"some memories do not fit ({left_out})", "raise the budget or drop strict"
        )
    reply.context = notes.text() + turns.text(reverse=True)
    return reply


def _layers(request: ResumeRequest) -> list[str]:
    layers = list(dict.fromkeys(request.layers.names if request.HasField("layers") else STANDING_LAYERS))
    limits.check_count("layers", layers, limits.TAGS)
    for layer in layers:
        limits.check_layer(layer)
    return layers


def _recent(request: ResumeRequest, call: Call, reader: Reader, in_spaces: frozenset[str]) -> list[str]:
    count = (
        wire.bounded("recent_turns", request.recent_turns, 0, 0, limits.PAGE)
        if request.HasField("recent_turns")
        else 10
    )
    sessions = wire.names("sessions", request.sessions)
    decisions.may_filter(reader.caller, sessions=sessions)
    if not count:
        return []
    filter = Filter(
        layers=frozenset({TURN_LAYER}),
        spaces=in_spaces,
        sessions=sessions,
        actors=frozenset({call.who.actor}),
        not_yet_effective=False,
    )
    with call.services.indexes.select(reader, filter, listing=True) as selections:
        return [id for _, id in listing.newest(selections, count).entries]


def _while_room(reader: Reader, ids: list[str], block: packing.Block) -> Iterator[Memory]:
    for part in chunks(ids[:_MOST_TRIED], 50):
        if block.room < _SMALLEST_ENTRY:
            return
        memories = searching.fetch(reader, list(part))
        yield from (memories[id] for id in part if id in memories)


def _note_omitted(reply: ResumeResponse, layer: str, count: int) -> None:
    if count:
        reply.omitted[layer] += count
