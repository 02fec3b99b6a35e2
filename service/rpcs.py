"""Every RPC, with its access rule and its handler."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from google.protobuf.descriptor import MethodDescriptor

from sealmem.model.errors import Fault, Reason
from sealmem.model.principal import Op
from sealmem.service import access, admin, backfill, forget, injection, maintain, read, resume, route, write
from sealmem.v1 import access_pb2, admin_pb2, memory_pb2


class Rule(NamedTuple):
    handler: Callable[..., Any]
    # None where any token may call it, or the op hangs on the request.
    op: Op | None = None
    # It takes the operator token, which no other RPC does.
    operator: bool = False


RULES: Mapping[str, Rule] = {
    "MemoryService.Write": Rule(write.write, Op.WRITE),
    "MemoryService.Read": Rule(read.read, Op.READ),
    "MemoryService.Route": Rule(route.route, Op.ROUTE),
    "MemoryService.Resume": Rule(resume.resume, Op.RESUME),
    "MemoryService.Forget": Rule(forget.forget, Op.FORGET),
    "MemoryService.Maintain": Rule(maintain.maintain, Op.MAINTAIN),
    "MemoryService.Backfill": Rule(backfill.backfill, Op.BACKFILL),
    "AccessService.WhoAmI": Rule(access.who_am_i),
    "AccessService.Issue": Rule(access.issue, Op.ISSUE),
    "AccessService.Derive": Rule(access.derive, Op.DERIVE),
    "AccessService.OpenSession": Rule(access.open_session, Op.SESSION),
    "AccessService.Revoke": Rule(access.revoke),
    "AccessService.ListTokens": Rule(access.list_tokens),
    "AccessService.ListSessions": Rule(access.list_sessions, Op.READ),
    "AccessService.GetInjection": Rule(injection.get_injection, Op.RESUME),
    "AccessService.SetInjection": Rule(injection.set_injection, Op.WRITE),
    "AdminService.CreateTenant": Rule(admin.create_tenant, operator=True),
    "AdminService.ListTenants": Rule(admin.list_tenants, operator=True),
}

SERVICES = [
    service
    for file in (memory_pb2, access_pb2, admin_pb2)
    for service in file.DESCRIPTOR.services_by_name.values()
]
# These answer without a token. They tell whether the server is up, and what its API is.
OPEN_SERVICES = ("grpc.health.v1.Health", "grpc.reflection.v1alpha.ServerReflection")


def ruled_methods(rules: Mapping[str, Rule]) -> list[tuple[MethodDescriptor, Rule]]:
    methods = {f"{service.name}.{method.name}": method for service in SERVICES for method in service.methods}
    if missing := methods.keys() - rules.keys():
        raise Fault(Reason.NO_ACCESS_RULE, f"{min(missing)} has no access rule", "add one to service/rpcs.py")
    return [(method, rules[name]) for name, method in methods.items()]
