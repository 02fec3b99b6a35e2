"""An OpenAI-compatible server on loopback, standing in for a remote model. See also `providers`."""

import json
import select
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

# The one thing that this model knows, beyond words being themselves.
SYNONYMS = {"automobile": "car", "physician": "doctor"}


class MockModel:
    def __init__(self):
        self.requests = []
        self.size = 256
        self.seed = 0
        self.answer = "YES"
        # Called with each request. It may block, or return (status, body[, headers]) to be sent instead.
        self.interfere = lambda body: None
        self._connections = set()
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                mock.requests.append(
                    {**body, "path": self.path, "authorization": self.headers["authorization"]}
                )
                mock._connections.add(self.connection)
                try:
                    reply = mock.interfere(body) or (200, json.dumps(mock.reply(body)).encode())
                finally:
                    mock._connections.remove(self.connection)
                status, data, *headers = reply
                self.send_response(status)
                for header in headers[0].items() if headers else ():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def reply(self, body):
        if "messages" in body:
            return {"choices": [{"message": {"content": self.answer}, "finish_reason": "stop"}]}
        return {
            "data": [{"index": n, "embedding": self.vector(text)} for n, text in enumerate(body["input"])][
                ::-1
            ]
        }

    def vector(self, text):
        words = [SYNONYMS.get(word, word) for word in text.lower().split()]
        generators = [np.random.default_rng([self.seed, zlib.crc32(word.encode())]) for word in words]
        return sum(generator.normal(size=self.size) for generator in generators).tolist()

    def connected(self):
        """How many clients still wait for an answer. A socket that was hung up on is readable."""
        waiting = list(self._connections)
        return len(waiting) - len(select.select(waiting, [], [], 0)[0])

    def embedded(self):
        return [text for request in self.requests for text in request.get("input", [])]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
