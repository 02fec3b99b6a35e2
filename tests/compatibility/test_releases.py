"""What each release stored and offered still opens and is still offered."""

import json
import shutil
import subprocess
import time

import pytest

from sealmem.client import transfer

import release
from support import ROOT, InProcess, backfill, conversation, reason

pytestmark = pytest.mark.parametrize(
    "folder", sorted(release.HERE.glob("[0-9]*")), ids=lambda path: path.name
)


def within(old, new):
    """A later release may add fields."""
    if isinstance(old, dict):
        return {name: within(value, new.get(name)) for name, value in old.items()}
    return [within(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


@pytest.mark.parametrize("source", ["store", "backup"])
def test_its_data_opens_whole(folder, source, tmp_path, new_database, model, monkeypatch):
    expected, real = json.loads((folder / "expected.json").read_text()), time.time_ns
    # Sessions' tokens, request ids and undo have lifetimes.
    shift = int(expected["at"] * 1e9) - real()
    monkeypatch.setattr(time, "time_ns", lambda: real() + shift)
    server = InProcess(
        shutil.copytree(folder / "home", tmp_path / "home"), new_database(), embedder=model.url
    )
    if source == "backup":
        (server.home / "sealmem.db").unlink()
        server.cli("restore", "--data", folder / "backup.data", "--keyring", folder / "backup.keyring")
    elif server.database:
        server.cli("move", "--to", server.database, env={"SEALMEM_DATABASE": ""})
    with server:
        tokens, admin = expected["tokens"], server.admin
        assert within(expected["contents"], release.contents(server, tokens)) == expected["contents"]
        assert (admin.maintain("verify", all_owners=True).affected, admin.verify_audit().broken_at) == (0, 0)
        alice = server.client(tokens["alice"])
        assert "billing" in alice.read("which database?").hits[0].text
        assert not any("Lisbon" in text for text in model.embedded()), "the stored vectors were not used"
        assert alice.get_by_key("k", space="payroll", sensitivity="internal").id == tokens["first"]
        assert reason(alice.write, "other", request_id="once") == "REQUEST_ID_REUSED"
        assert reason(server.client(tokens["gone"]).whoami) == "TOKEN_INVALID"
        assert reason(alice.session, "erased") == "SESSION_ERASED"
        assert backfill(alice, conversation("monday", "Forgotten", key="turn"))[0].forgotten == 1
        assert alice.maintain("undo", apply=True, run=alice.maintain("undo").run).affected == 2
        exported = transfer.load(transfer.files_at(folder / "export.jsonl"))
        assert transfer.Import(server.client(tokens["bob"]), exported).counts() == {"unchanged": 2}


def test_its_api_is_unbroken(folder):
    subprocess.run([release.BUF, "breaking", ROOT / "proto", "--against", folder / "api.binpb"], check=True)


def test_its_commands_sdk_tools_routes_and_reasons_remain(folder):
    assert set((folder / "surface.txt").read_text().splitlines()) - release.surface() == set()
