"""A home's tokens go only to that home's server."""

import os
import socket

import pytest

from sealmem.client import Client, discovery, login
from sealmem.common.files import write_private

from stranger import Stranger
from support import reason

pytestmark = pytest.mark.any_engine


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SEALMEM_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("own", "asked", "expected"),
    [
        ("127.0.0.1:7", "127.0.0.1:7", "OK"),
        ("127.0.0.1:7", "LocalHost:7", "OK"),
        ("127.0.0.1:7", "0.0.0.0:7", "OK"),
        ("[::1]:7", "localhost:7", "OK"),
        ("tls://localhost:7", "tls://127.0.0.1:7", "OK"),
        ("unix:/run/a/socket", "unix:///run/a/../a/socket", "OK"),
        ("127.0.0.1:7", "127.0.0.1:70", "NOT_CONFIGURED"),
        ("127.0.0.1:7", "127.0.0.2:7", "NOT_CONFIGURED"),
        ("127.0.0.1:7", "[::1]:7", "NOT_CONFIGURED"),
        ("127.0.0.1:7", "localhost.test:7", "NOT_CONFIGURED"),
        ("tls://127.0.0.1:7", "127.0.0.1:7", "NOT_CONFIGURED"),
        ("unix:/run/a/socket", "unix:/run/A/socket", "NOT_CONFIGURED"),
        (None, "127.0.0.1:7", "NOT_CONFIGURED"),
    ],
)
def test_which_addresses_count_as_the_homes_server(tmp_path, own, asked, expected):
    for name, text in {"token": "admin", "operator-token": "operator", "address": own}.items():
        if text:
            write_private(tmp_path / name, text)
    for operator in (False, True):
        assert reason(discovery.token, tmp_path, operator, asked) == expected


def test_no_command_sends_a_homes_token_to_another_server(server, monkeypatch):
    def refused(*command, env=None):
        return server.cli(*command, env=env, check=False).stderr

    with Stranger() as other:
        assert "set SEALMEM_TOKEN" in refused("whoami", "--address", other.address)
        assert "not sent" in refused("console", "--no-open", env={"SEALMEM_ADDRESS": other.address})
        monkeypatch.setenv("SEALMEM_HOME", str(server.home))
        assert reason(Client, other.address) == "NOT_CONFIGURED"
        login.save(server.home, login.Login(other.address, "saved"))
        assert "set SEALMEM_OPERATOR_TOKEN" in refused("tenant", "list")
        assert other.tokens == []

        refused("whoami")
        refused("tenant", "list", env={"SEALMEM_OPERATOR_TOKEN": "given"})
        assert other.tokens == ["saved", "given"]
    assert "default" in server.cli("tenant", "list", "--address", server.address).stdout


def test_localhost_reaches_the_homes_server_and_no_proxy(server):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        env = {"grpc_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}", "no_grpc_proxy": "none.test"}
        address = server.address.replace("127.0.0.1", "localhost")
        assert "admin" in server.cli("whoami", "--address", address, "--timeout", 5, env=env).stdout
