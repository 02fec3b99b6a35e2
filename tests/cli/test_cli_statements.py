import json

import pytest

from support import texts

pytestmark = pytest.mark.any_engine

RULE, CORRECTION = "From now on, always indent with tabs.", "From now on, always indent with spaces."


@pytest.fixture
def ids(server):
    for text in (f"Fix the login page. {RULE}", CORRECTION):
        server.admin.session("chat").write(text, layer="contextual", role="user")
    return [one.id for one in server.admin.statements(all=True)]


def test_statements_are_listed_dismissed_restored_and_kept(server, ids):
    new, old = ids
    assert f"(replaced by: {CORRECTION})" in server.cli("statements", "--all").stdout
    assert "put options after" in server.cli("statements", "--json", "dismiss", new, check=False).stderr
    assert json.loads(server.cli("statements", "dismiss", new, "--json").stdout) == {"dismissed": new}
    assert [one["id"] for one in json.loads(server.cli("statements", "--json").stdout)] == [old]
    server.cli("statements", "restore", new)
    assert [one.id for one in server.admin.statements()] == [new]
    note = server.cli("statements", "keep", old, "--layer", "pinned").stdout.strip()
    assert (server.admin.get(note).text, texts(server.admin, layers=["pinned"])) == (RULE, [RULE])


def test_explain_takes_a_text_or_an_id(server, ids):
    judged = json.loads(server.cli("statements", "--explain", ids[1], "--json").stdout)
    assert [(one["text"], one["counts"]) for one in judged] == [("Fix the login page.", False), (RULE, True)]
    assert "question" in server.cli("statements", "--explain", "Should we always squash?").stdout


def test_resume_and_route_can_leave_statements_out(server, ids):
    for command in (
        ["resume", "--recent", "0"],
        ["route", "Indent the body of the new parser for the shop."],
    ):
        assert "standing words" in server.cli(*command).stdout
        assert "standing words" not in server.cli(*command, "--no-statements").stdout
