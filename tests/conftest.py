import os

import pytest
from hypothesis import HealthCheck, settings

from mock_model import MockModel
from support import InProcess, Process

settings.register_profile(
    "sealmem", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("sealmem")


@pytest.fixture(autouse=True)
def _no_ambient_settings(monkeypatch, tmp_path):
    """No test may reach the server of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("SEALMEM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SEALMEM_HOME", str(tmp_path / "no-home"))


@pytest.fixture
def server(tmp_path):
    with InProcess(tmp_path / "home") as running:
        yield running


@pytest.fixture
def process(tmp_path):
    with Process(tmp_path / "home") as running:
        yield running


@pytest.fixture
def admin(server):
    return server.admin


@pytest.fixture
def alice(admin):
    return admin.issue("alice")


@pytest.fixture
def bob(admin):
    return admin.issue("bob")


@pytest.fixture
def model():
    mock = MockModel()
    yield mock
    mock.close()
