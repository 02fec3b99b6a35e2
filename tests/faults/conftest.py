import re
import subprocess

import httpx
import pytest

from support import SEALMEM, eventually

pytest.register_assert_rewrite("token_steps", "memory_steps", "bulk_steps", "ways_out")


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.faults)


@pytest.fixture
def mcp(server, tmp_path):
    """Gives the ids that the real MCP gateway lists for a token."""

    def listed(token):
        ids, more = set(), [""]
        while more:
            call = {"name": "list_memories", "arguments": {"limit": 50, "page_token": more[0]}}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            headers = {"authorization": f"Bearer {token}", "accept": "application/json, text/event-stream"}
            reply = eventually(
                lambda b=body, h=headers: (r := web.post(url, json=b, headers=h)).is_success and r
            )
            text = reply.json()["result"]["content"][0]["text"]
            ids, more = ids | {*re.findall(r'\bid="([^"]+)"', text)}, re.findall('page_token="(.*)"', text)
        return ids

    log, command = tmp_path / "mcp.log", [SEALMEM, "mcp", "--http", "127.0.0.1:0"]
    with log.open("w") as out, subprocess.Popen(command, env=server.environment(), stderr=out) as gateway:
        try:
            url = eventually(lambda: re.search(r"http://\S+", log.read_text()), 60)[0]
            with httpx.Client(trust_env=False, timeout=60) as web:
                yield listed
        finally:
            gateway.terminate()
