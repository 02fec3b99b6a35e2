import json
import os
import pty
import subprocess

import pytest

from replies import layer, says, talk
from support import SEALMEM

pytestmark = pytest.mark.any_engine


def at_a_terminal(server, answer, *args):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    done = subprocess.run([SEALMEM, *args], env=server.environment(), stdin=theirs, stderr=theirs, stdout=-1)
    for end in (ours, theirs):
        os.close(end)
    return done.stdout.decode()


def test_compile_is_shown_then_confirmed_then_reviewed_and_undone(thinking, model):
    me = thinking.admin
    thinking.restart(send_private=True)
    talk(me, "chat", "I drink tea", sensitivity="private")
    says(model, "Drinks \x1b[31mtea", lesson="Offer tea")
    preview = thinking.cli("maintain", "compile")
    assert ("\\u001b[31mtea" in preview.stdout, "--apply" in preview.stderr) == (True, True)
    assert me.maintain("status", all_sessions=True).pending_turns == 1
    assert "add: private fact" in at_a_terminal(thinking, b"y\n", "maintain", "compile")
    assert len(model.requests) == 2
    waiting = {m["layer"]: m["id"] for m in json.loads(thinking.cli("review", "--json").stdout)}
    thinking.cli("accept", waiting["proposal"], "--session", "chat")
    thinking.cli("promote", waiting["fact"], "--session", "chat")
    assert "left 2 alone" in thinking.cli("maintain", "undo", "--apply").stderr
    chat = me.session("chat")
    assert (layer(chat, "summary"), layer(chat, "experience"), len(layer(me, "fact"))) == (
        [],
        ["Offer tea"],
        1,
    )
    model.interfere = lambda _: (429, b"")
    failed = thinking.cli("maintain", "compile", "--apply", check=False)
    assert (failed.returncode, "HTTP 429" in failed.stderr) == (1, True)


def test_preferences_persona_and_votes(server):
    server.cli("preferences", "--time-zone", "Asia/Shanghai", "--schedule", "compile,scrub")
    chosen = json.loads(server.cli("preferences", "--turn-days", "30", "--json").stdout)
    assert chosen == {"time_zone": "Asia/Shanghai", "schedule": ["compile", "scrub"], "turn_days": 30}
    server.cli("persona", "Be terse.", "--mood")
    assert len(layer(server.admin, "persona")) == 2
    id = server.admin.write("x").id
    assert json.loads(server.cli("vote", id, "refute", "--json").stdout) == {"confirmed": 0, "refuted": 1}
    assert "cannot be scheduled" in server.cli("serve", "--upkeep", "tidy", check=False).stderr
