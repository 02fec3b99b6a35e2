"""Listing and verifying the audit log."""

from msgspec.structs import asdict

from sealmem.v1 import admin_pb2 as pb

from ...model import limits
from ...model.errors import invalid, quote
from ...model.event import Action
from ...storage.tenancy import audit
from .. import wire
from ..call import Call
from ..pages import Pages


def list_audit(request: pb.ListAuditRequest, call: Call) -> pb.ListAuditResponse:
    if request.action not in ("", *Action):
        raise invalid(f"there is no action {quote(request.action)}", f"use one of: {', '.join(Action)}")
    if request.actor:
        limits.check_name("actor", request.actor)
    pages, tenant = Pages(request, call, default=100), call.who.tenant
    conditions: dict[str, str | int | None] = {
        "actor = ?": request.actor or None,
        "action = ?": request.action or None,
        "at >= ?": wire.time("since", request.since) if request.HasField("since") else None,
        "at < ?": wire.time("until", request.until) if request.HasField("until") else None,
        "number < ?": pages.offset or None,
    }
    call.services.auditor.flush(tenant)
    reply, room = pb.ListAuditResponse(), limits.REPLY_BYTES
    for number, event, hash in audit.newest(call.services.store.db, tenant, conditions, pages.size + 1):
        if len(reply.entries) == pages.size or room < 0:
            reply.next_page_token = pages.token(reply.entries[-1].number)
            break
        entry = reply.entries.add(**asdict(event) | {"at": None}, number=number, hash=hash.hex())
        wire.set_time(entry.at, event.at)
        room -= entry.ByteSize()
    return reply


def verify_audit(request: pb.VerifyAuditRequest, call: Call) -> pb.VerifyAuditResponse:
    store, tenant = call.services.store, call.who.tenant
    call.services.auditor.flush(tenant)
    checked, broken_at = audit.verify(store.db, store.keyring(tenant))
    if broken_at:
        store.faults.record(tenant, "audit chain")
    return pb.VerifyAuditResponse(checked=checked, broken_at=broken_at)
