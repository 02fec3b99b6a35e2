import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from sealmem.service.pipeline.open_services import MOST_WATCHERS

pytestmark = pytest.mark.any_engine


@pytest.fixture
def health(server):
    with grpc.insecure_channel(server.address) as channel:
        yield HealthStub(channel)


def test_watchers_that_come_and_go_stop_nothing(server, health):
    for _ in range(200):
        for watch in [health.Watch(HealthCheckRequest(), timeout=20) for _ in range(2)]:
            assert next(watch).status == HealthCheckResponse.SERVING
            watch.cancel()
    assert server.admin.whoami().actor == "admin"


def test_watchers_cannot_take_every_worker_and_are_told_of_a_stop(server, health):
    watches = [health.Watch(HealthCheckRequest(), timeout=60) for _ in range(MOST_WATCHERS)]
    assert {next(watch).status for watch in watches} == {HealthCheckResponse.SERVING}
    with pytest.raises(grpc.RpcError) as refused:
        next(health.Watch(HealthCheckRequest(), timeout=20))
    assert refused.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    assert health.Check(HealthCheckRequest(), timeout=20).status == HealthCheckResponse.SERVING
    server.restart()
    assert [one.status for one in watches[0]] == [HealthCheckResponse.NOT_SERVING]
