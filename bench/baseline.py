"""What sealmem is measured beside: plain rank-bm25, and a gRPC server that only echoes."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from rank_bm25 import BM25Okapi


def _words(text: str) -> list[str]:
    """Lowercased words, and each Chinese character alone."""
    return re.findall(r"\w+" if text.isascii() else r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower())


class PlainBm25:
    def __init__(self, texts: list[str]) -> None:
        self._index = BM25Okapi([_words(text) for text in texts])

    def best(self, query: str, count: int = 10) -> list[int]:
        return list((-self._index.get_scores(_words(query))).argsort(kind="stable")[:count])


@contextmanager
def echo() -> Iterator[Callable[[str], object]]:
    command = [sys.executable, __file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        assert peer.stdout
        with grpc.insecure_channel(f"127.0.0.1:{peer.stdout.readline().strip()}") as channel:
            yield channel.unary_unary("/bench/echo", str.encode)


if __name__ == "__main__":
    methods = {"echo": grpc.unary_unary_rpc_method_handler(lambda request, _: request)}
    server = grpc.server(ThreadPoolExecutor(16), [grpc.method_handlers_generic_handler("bench", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    # Until the benchmark closes this pipe, or dies.
    sys.stdin.read()
    server.stop(0)
