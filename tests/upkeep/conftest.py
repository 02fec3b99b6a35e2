import time

import pytest

from support import InProcess


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.upkeep)


@pytest.fixture
def thinking(tmp_path, new_database, model):
    """A server whose chat model is the mock."""
    settings = {"chat_url": model.url, "chat_model": "mock", "chat_seconds": 1}
    with InProcess(tmp_path / "thinking", database=new_database(), **settings) as running:
        yield running


@pytest.fixture
def ann(thinking):
    return thinking.admin.issue("ann")


@pytest.fixture
def clock(monkeypatch):
    """Moves the server's clock to a time, from which it runs on."""
    real = time.time_ns

    def move(when):
        shift = int(when.timestamp() * 1e9) - real()
        monkeypatch.setattr(time, "time_ns", lambda: real() + shift)

    return move
