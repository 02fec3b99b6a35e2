"""A preview's plan: sealed, without text, and good for an hour for the same request by the same caller."""

import hashlib

from msgspec import Struct, msgpack

from sealmem.v1.upkeep_pb2 import MaintainRequest

from ...model.errors import Fault, Reason
from ...model.memory import now
from ...model.plan import Step
from ...model.run import PREVIEW_LIFETIME
from ..call import Call
from ..pages import open_text, seal_text


class Plan(Struct, frozen=True):
    at: int
    affected: int
    # Compile's model would not say the same again, so storage keeps its steps under this id.
    preview: str = ""
    edits: int = 0
    # The other tasks plan again, and keep the steps that bear one of these.
    marks: frozenset[bytes] = frozenset()


def mark(step: Step) -> bytes:
    """The same for two steps that do the same to the same versions."""
    facts = [(e.memory.id, e.memory.version, e.memory.confidence, e.after is None) for e in step.edits]
    return hashlib.sha256(msgpack.encode(facts)).digest()[:8]


def seal(plan: Plan, request: MaintainRequest, call: Call) -> str:
    return seal_text(call, msgpack.encode(plan), _context(request, call))


def opened(request: MaintainRequest, call: Call) -> Plan:
    if (plain := open_text(call, request.plan, _context(request, call))) is None:
        what = "this plan does not belong to this request"
        raise Fault(Reason.BAD_PLAN, what, "repeat the previewed request, adding only apply and plan")
    plan = msgpack.decode(plain, type=Plan)
    if now() - plan.at > PREVIEW_LIFETIME:
        raise Fault(Reason.PLAN_OUTDATED, "this plan is more than an hour old", "preview again")
    return plan


def _context(request: MaintainRequest, call: Call) -> tuple[object, ...]:
    who = call.who
    asked = (request.task, request.all_owners, request.all_sessions)
    # A narrower token must not be shown what a wider one previewed.
    rights = msgpack.encode(who.rights, order="deterministic")
    return ("plan", who.tenant, who.actor, who.session, rights, *asked)
