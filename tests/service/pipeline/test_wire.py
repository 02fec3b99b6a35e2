"""What a client sees that was generated from the proto, with no SDK."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import grpc_testing
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from sealmem.model.errors import Fault
from sealmem.model.principal import Op
from sealmem.service.call import Call
from sealmem.service.pipeline import interceptor
from sealmem.service.pipeline.rpcs import RULES
from sealmem.service.rpc import read, write
from sealmem.v1 import memory_pb2 as pb
from sealmem.v1.memory_pb2_grpc import MemoryServiceStub
from sealmem.v1.upkeep_pb2 import MaintainRequest

from support import reason

pytestmark = pytest.mark.any_engine


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as opened:
        yield opened


@pytest.fixture
def auth(admin):
    return [("authorization", f"Bearer {admin.token}")]


def refusal(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    info = ErrorInfo()
    assert rpc_status.from_call(caught.value).details[0].Unpack(info)
    assert (info.domain, caught.value.details().endswith(info.metadata["hint"])) == ("sealmem", True)
    return caught.value.code().name, info.reason


@pytest.mark.parametrize(
    ("method", "data", "why"),
    [
        ("Read", b"\xff\xff", "MALFORMED_REQUEST"),
        ("Read", b"\x1a\x02\xc3\x28", "MALFORMED_REQUEST"),
        # A filter with a field 99.
        ("Read", b"\x22\x03\x98\x06\x01", "UNKNOWN_FIELD"),
        ("Read", pb.ReadRequest(filter={"sensitivities": [9]}), "INVALID_FIELD"),
        ("Read", pb.ReadRequest(filter={"since": {"seconds": 1786890154248}}), "INVALID_FIELD"),
        ("Route", pb.RouteRequest(prompt="x", gate=9), "INVALID_FIELD"),
        ("Maintain", MaintainRequest(), "INVALID_FIELD"),
        ("Write", pb.WriteRequest(items=[{"memory": {"text": "x", "sensitivity": 9}}]), "INVALID_FIELD"),
        ("Write", pb.WriteRequest(items=[{}]), "INVALID_FIELD"),
    ],
)
def test_bad_bytes_are_the_callers_fault(channel, auth, method, data, why):
    call = channel.unary_unary(f"/sealmem.v1.MemoryService/{method}")
    data = data if isinstance(data, bytes) else data.SerializeToString()
    assert refusal(lambda: call(data, metadata=auth)) == ("INVALID_ARGUMENT", why)


@pytest.mark.parametrize(
    ("headers", "why"),
    [
        ([("sealmem-layer-allow", "fact")], "UNKNOWN_FIELD"),
        ([("sealmem-clearance", "low")], "INVALID_FIELD"),
        ([("sealmem-as-unit", "reader"), ("sealmem-as-unit", "admin")], "INVALID_FIELD"),
    ],
)
def test_a_restriction_that_is_not_understood_is_refused(channel, auth, headers, why):
    assert (
        refusal(lambda: MemoryServiceStub(channel).Read(pb.ReadRequest(), metadata=auth + headers))[1] == why
    )


def test_a_session_that_is_cut_off_is_not_stored(channel, auth, admin):
    parts = [pb.BackfillRequest(session="a", turns=[{"key": "1", "text": "x"}], more=True, apply=True)]
    assert (
        refusal(lambda: list(MemoryServiceStub(channel).Backfill(iter(parts), metadata=auth)))[1]
        == "INVALID_FIELD"
    )
    assert admin.read().total == 0


def test_an_rpc_without_a_rule_stops_the_start_or_is_refused(server):
    with pytest.raises(Fault, match="Read has no access rule"):
        interceptor.Interceptor(
            server.services,
            server.server.telemetry,
            {name: rule for name, rule in RULES.items() if name != "MemoryService.Read"},
        )

    stray = grpc.method_handlers_generic_handler(
        "x", {"y": grpc.unary_unary_rpc_method_handler(lambda r, _: r)}
    )
    other = grpc.server(
        ThreadPoolExecutor(1), [stray], [interceptor.Interceptor(server.services, server.server.telemetry)]
    )
    port = other.add_insecure_port("127.0.0.1:0")
    other.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        assert refusal(lambda: channel.unary_unary("/x/y")(b"")) == ("PERMISSION_DENIED", "NO_ACCESS_RULE")
    other.stop(0).wait()


def test_a_bug_tells_neither_the_client_nor_the_log_what_it_held(admin, monkeypatch, caplog):
    def fail(request, *_):
        raise ValueError(request.query)

    monkeypatch.setattr(read, "_search", fail)
    query = "zebra" + "quartz"
    assert reason(admin.read, query) == "SERVER_FAULT"
    assert "ValueError" in caplog.text
    assert query not in caplog.text


def test_handlers_work_without_a_network_and_still_check_the_op(server, alice):
    service = pb.DESCRIPTOR.services_by_name["MemoryService"]
    faults = []

    def invoke(client):
        def handle(request, context):
            who = server.services.store.authenticate(client.token)
            try:
                return write.write(request, Call(server.services, who, Op.WRITE, context))
            except Fault as fault:
                faults.append(fault.reason.name)
                return pb.WriteResponse()

        fake = grpc_testing.server_from_dictionary(
            {service: SimpleNamespace(Write=handle)}, grpc_testing.strict_real_time()
        )
        request = pb.WriteRequest(items=[{"memory": {"text": "heron", "key": "k"}}] * 2)
        return fake.invoke_unary_unary(service.methods_by_name["Write"], (), request, None).termination()[0]

    assert [result.created for result in invoke(alice).results] == [True, False]
    assert (list(invoke(alice.derive(ops_allow=["read"])).results), faults) == ([], ["OP_DENIED"])
