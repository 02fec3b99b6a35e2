import pytest

from support import InProcess


@pytest.fixture
def serve(tmp_path, model):
    """Starts a server that has the mock as its chat model, its embedder or both."""
    started = []

    def start(chat=False, embedder=False, **settings):
        models = {"chat_url": model.url, "chat_model": "mock"} if chat else {}
        models |= {"embedder": model.url} if embedder else {}
        started.append(InProcess(tmp_path / "models", **models | settings).start())
        return started[-1]

    yield start
    for server in started:
        server.__exit__()
