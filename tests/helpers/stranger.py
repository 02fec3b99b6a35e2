"""A gRPC server on loopback that is not sealmem, and notes what it is sent."""

from concurrent.futures import ThreadPoolExecutor

import grpc


class Stranger(grpc.GenericRpcHandler):
    def __enter__(self):
        self.tokens = []
        self._server = grpc.server(ThreadPoolExecutor(1), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()
        return self

    def service(self, details):
        self.tokens.append(dict(details.invocation_metadata).get("authorization", "").removeprefix("Bearer "))

    def __exit__(self, *_):
        self._server.stop(0).wait()
