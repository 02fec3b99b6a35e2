"""The path of every call: authenticate, narrow, check the rule, parse, handle, translate errors."""

import logging
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from sealmem.auth import access
from sealmem.model.errors import Fault, Reason
from sealmem.service import credentials
from sealmem.service.call import Call, Services
from sealmem.service.rpcs import OPEN_SERVICES, RULES, Rule, ruled_methods

log = logging.getLogger("sealmem.rpc")

WORKERS = 256
# Calls that wait, as for a cold index, hold a worker. One tenant never holds them all.
WORKERS_PER_TENANT = WORKERS // 2
ERROR_DOMAIN = "sealmem"


class Interceptor(grpc.ServerInterceptor):
    """The only way to a handler: they are registered nowhere else."""

    def __init__(self, services: Services, rules: Mapping[str, Rule] = RULES) -> None:
        self._services = services
        self._handlers = {
            f"/{method.containing_service.full_name}/{method.name}": self._guard(method, rule)
            for method, rule in ruled_methods(rules)
        }
        self._running: Counter[str] = Counter()
        self._lock = threading.Lock()

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        # This runs on the one thread that accepts all calls, so the checks are in what it returns.
        path = handler_call_details.method
        if handler := self._handlers.get(path):
            return handler
        handler = continuation(handler_call_details)
        if handler is None or path.rpartition("/")[0][1:] in OPEN_SERVICES:
            return handler
        return grpc.stream_stream_rpc_method_handler(_refuse)

    def _guard(self, method: MethodDescriptor, rule: Rule) -> Any:
        request_type = GetMessageClass(method.input_type)

        def unary(data: bytes, context: grpc.ServicerContext) -> bytes:
            with self._admit(rule, context) as call:
                return bytes(rule.handler(_parse(request_type, data), call).SerializeToString())

        def stream(parts: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            with self._admit(rule, context) as call:
                for reply in rule.handler((_parse(request_type, data) for data in parts), call):
                    yield reply.SerializeToString()

        if method.client_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        return grpc.unary_unary_rpc_method_handler(unary)

    @contextmanager
    def _admit(self, rule: Rule, context: grpc.ServicerContext) -> Iterator[Call]:
        try:
            who = credentials.resolve(self._services.store, context.invocation_metadata())
            access.require_kind(who, rule.operator)
            if rule.op:
                access.require(who, rule.op)
            try:
                if self._count(who.tenant, 1) > WORKERS_PER_TENANT:
                    raise Fault(
                        Reason.TOO_BUSY, "this tenant has too many calls under way", "try again shortly"
                    )
                yield Call(self._services, who, rule.op, context)
            finally:
                self._count(who.tenant, -1)
        except Fault as fault:
            abort(context, fault)
        except grpc.RpcError:
            # The client went away in the middle of a stream.
            raise
        except Exception as error:
            # An exception's text may quote a memory, so only its type and place are logged.
            log.error(
                "%s in a handler\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            abort(
                context,
                Fault(Reason.SERVER_FAULT, "the server failed", "its log says where; please report it"),
            )

    def _count(self, tenant: str, step: int) -> int:
        with self._lock:
            self._running[tenant] += step
            return self._running[tenant]


def _parse(request_type: type[Message], data: bytes) -> Message:
    """Done here, since gRPC would answer INTERNAL to bytes that it cannot parse."""
    try:
        request = request_type.FromString(data)
    except DecodeError:
        what = f"the request is not a valid {request_type.__name__}"
        raise Fault(
            Reason.MALFORMED_REQUEST, what, "check the message type, and that all text is UTF-8"
        ) from None
    size = request.ByteSize()
    request.DiscardUnknownFields()
    if request.ByteSize() != size:
        what = "the request has a field that this server does not know"
        raise Fault(Reason.UNKNOWN_FIELD, what, "leave it out, or upgrade the server")
    return request


def _refuse(requests: Iterator[bytes], context: grpc.ServicerContext) -> NoReturn:
    log.error("refused a call to a method that has no access rule")
    abort(
        context, Fault(Reason.NO_ACCESS_RULE, "this method has no access rule", "add one to service/rpcs.py")
    )


def abort(context: grpc.ServicerContext, fault: Fault) -> NoReturn:
    status = status_pb2.Status(code=grpc.StatusCode[fault.reason.status].value[0], message=str(fault))
    info = error_details_pb2.ErrorInfo(
        reason=fault.reason.name, domain=ERROR_DOMAIN, metadata={"hint": fault.hint}
    )
    status.details.add().Pack(info)
    context.abort_with_status(rpc_status.to_status(status))
