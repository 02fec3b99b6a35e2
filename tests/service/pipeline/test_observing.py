"""Metrics, traces, logs and shutdown."""

import json
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from sealmem.client import Client
from sealmem.v1 import memory_pb2, memory_pb2_grpc

from support import InProcess, Process, eventually, reason


def search(server, *headers):
    with grpc.insecure_channel(server.address) as channel:
        metadata = [("authorization", f"Bearer {server.admin.token}"), *headers]
        memory_pb2_grpc.MemoryServiceStub(channel).Read(
            memory_pb2.ReadRequest(query="zebraquartz"), metadata=metadata
        )


def test_json_logs_and_metrics_tell_of_calls_but_not_their_content(tmp_path):
    with Process(
        tmp_path / "home", "--log-format", "json", "--log-level", "debug", "--metrics", "127.0.0.1:0"
    ) as server:
        id = server.admin.write("zebraquartz").id
        search(server, ("x-request-id", "mine-1"))
        server.sql("UPDATE memories SET layer = 'fact'")
        assert reason(server.admin.get, id) == "DAMAGED"
        url = re.search(r"http://\S+/metrics", server.log.read_text())[0]
        eventually(lambda: 'sealmem_calls_total{outcome="DAMAGED",rpc="Read"} 1.0' in httpx.get(url).text)
        metrics = httpx.get(url).text
    assert 'sealmem_call_seconds_count{rpc="Write"} 1.0' in metrics
    assert "sealmem_integrity_faults 1.0" in metrics
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    write, read, fault, failed = (line for line in lines if "request_id" in line)
    assert (write["rpc"], write["tenant"], read["request_id"], failed["outcome"]) == (
        "Write",
        "default",
        "mine-1",
        "DAMAGED",
    )
    assert (fault["level"], fault["request_id"]) == ("error", failed["request_id"])
    assert not any(
        secret in server.log.read_text() + metrics for secret in ("zebraquartz", server.admin.token)
    )


def test_a_trace_joins_the_callers(tmp_path, monkeypatch):
    bodies = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.handle_request, daemon=True).start()
        monkeypatch.setenv(
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"http://127.0.0.1:{collector.server_port}/v1/traces"
        )
        with InProcess(tmp_path / "home", traces=True) as server:
            search(server, ("traceparent", f"00-{'ab' * 16}-{'cd' * 8}-01"))
    [span] = ExportTraceServiceRequest.FromString(bodies[0]).resource_spans[0].scope_spans[0].spans
    assert (span.name, span.trace_id.hex(), span.parent_span_id.hex()) == ("Read", "ab" * 16, "cd" * 8)
    assert b"zebraquartz" not in bodies[0]


def test_a_stopping_server_finishes_its_calls_and_takes_no_more(tmp_path, model):
    entered, release = threading.Event(), threading.Event()
    model.interfere = lambda _: entered.set() or (None if release.wait(30) else (500, b""))
    with (
        Process(tmp_path / "home", "--chat-url", model.url, "--chat-model", "m") as server,
        ThreadPoolExecutor(1) as pool,
    ):
        server.admin.write("heron")
        routing = pool.submit(server.admin.route, "heron", gate="judge")
        assert entered.wait(30)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: reason(Client(server.address, server.admin.token, retries=0).whoami) != "OK")
        release.set()
        assert [hit.text for hit in routing.result().hits] == ["heron"]
        assert server.process.wait(60) == 0
