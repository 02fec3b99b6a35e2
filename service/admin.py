"""The Admin service: what the operator does."""

from sealmem.service import wire
from sealmem.service.call import Call
from sealmem.service.pages import Pages
from sealmem.storage.store import FIRST_ADMIN
from sealmem.v1 import admin_pb2 as pb


def create_tenant(request: pb.CreateTenantRequest, call: Call) -> pb.CreateTenantResponse:
    grant = call.services.store.create_tenant(call.who, request.name, request.admin or FIRST_ADMIN)
    return pb.CreateTenantResponse(grant=wire.grant(grant))


def list_tenants(request: pb.ListTenantsRequest, call: Call) -> pb.ListTenantsResponse:
    page, token = Pages(request, call, default=100).cut(sorted(call.services.store.tenants().items()))
    reply = pb.ListTenantsResponse(next_page_token=token)
    for name, created_at in page:
        wire.set_time(reply.tenants.add(name=name).created_at, created_at)
    return reply
