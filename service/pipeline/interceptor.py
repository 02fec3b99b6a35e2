"""The path of every call: authenticate, narrow, check the rule and the limits, parse, handle, account."""

import logging
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from ...auth import decisions
from ...auth.caller import Caller
from ...model import work
from ...model.errors import Fault, Reason
from ..call import Call, Services
from . import credentials
from .limiter import Limiter
from .pacing import CallWork
from .rpcs import OPEN_SERVICES, RULES, Rule, ruled_methods
from .telemetry import Telemetry

log = logging.getLogger("sealmem.rpc")

ERROR_DOMAIN = "sealmem"


class Interceptor(grpc.ServerInterceptor):
    """The only way to a handler: they are registered nowhere else."""

    def __init__(self, services: Services, telemetry: Telemetry, rules: Mapping[str, Rule] = RULES) -> None:
        self._services = services
        self._telemetry = telemetry
        self.limiter = Limiter(services.settings.calls_per_second)
        self._handlers = {
            f"/{method.containing_service.full_name}/{method.name}": self._guard(method, rule)
            for method, rule in ruled_methods(rules)
        }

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
        name, request_type, auditor = method.name, GetMessageClass(method.input_type), self._services.auditor

        def unary(data: bytes, context: grpc.ServicerContext) -> bytes:
            with self._admit(name, rule, context) as call:
                request = _parse(request_type, data)
                if getattr(request, "all_owners", False):
                    decisions.may_read(Caller(call.who, all_owners=True))
                    auditor.all_owners(call.who, name)
                reply = rule.handler(request, call)
                if rule.shown and (shown := rule.shown(reply)) is not None:
                    auditor.read(call.who, name, shown)
                return bytes(reply.SerializeToString())

        def stream(parts: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            with self._admit(name, rule, context) as call:
                requests = (_parse(request_type, data) for data in parts)
                for reply in rule.handler(
                    requests if method.client_streaming else next(requests, request_type()), call
                ):
                    yield reply.SerializeToString()

        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        return grpc.unary_unary_rpc_method_handler(unary)

    @contextmanager
    def _admit(self, name: str, rule: Rule, context: grpc.ServicerContext) -> Iterator[Call]:
        metadata = context.invocation_metadata()
        seen = self._telemetry.begin(name, metadata)
        try:
            seen.who, narrowing = credentials.identify(self._services.store, metadata)
            who = credentials.narrowed(seen.who, narrowing)
            decisions.may_call(who, rule.op, rule.operator)
            with self.limiter.admit(who), work.doing(CallWork(who, context)):
                yield Call(self._services, who, rule.op, context)
        except Fault as fault:
            seen.outcome = fault.reason.name
            self._services.auditor.failed(seen.who, name, fault.reason)
            abort(context, fault, seen.request_id)
        except (grpc.RpcError, GeneratorExit):
            # The client went away in the middle of a stream.
            seen.outcome = "CANCELLED"
            raise
        except Exception as error:
            seen.outcome = Reason.SERVER_FAULT.name
            # An exception's text may quote a memory, so only its type and place are logged.
            log.error(
                "%s in a handler\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            failure = Fault(Reason.SERVER_FAULT, "the server failed", "its log says where; please report it")
            abort(context, failure, seen.request_id)
        finally:
            self._telemetry.end(seen)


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
        context,
        Fault(Reason.NO_ACCESS_RULE, "this method has no access rule", "add one to service/pipeline/rpcs.py"),
    )


def abort(context: grpc.ServicerContext, fault: Fault, request_id: str = "") -> NoReturn:
    status = status_pb2.Status(code=grpc.StatusCode[fault.reason.status].value[0], message=str(fault))
    metadata = {"hint": fault.hint, "request_id": request_id}
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(reason=fault.reason.name, domain=ERROR_DOMAIN, metadata=metadata)
    )
    if fault.retry_seconds:
        status.details.add().Pack(
            error_details_pb2.RetryInfo(retry_delay=timedelta(seconds=fault.retry_seconds))
        )
    context.abort_with_status(rpc_status.to_status(status))
