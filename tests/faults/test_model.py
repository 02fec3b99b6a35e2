"""Random histories beside a reference model. Every way out must show just what the model allows."""

import itertools
import re
import subprocess
from dataclasses import replace

import httpx
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from sealmem.client import Error, transfer

from reference import LAYERS, LEVELS, SPACES, Note, Token
from support import SEALMEM, eventually, reason, scale

# Counted back from the newest, so that a step often builds on the last.
PICK = st.integers(0, 3) | st.integers(0, 30)
LEVEL, SESSION = st.sampled_from(LEVELS), st.sampled_from("abc")
NUMBERS = itertools.count()


def some(names):
    return st.none() | st.frozensets(st.sampled_from(names), min_size=1)


def pick(items, number):
    return items[-1 - number % len(items)]


def new_text():
    return f"heron wades past reeds mark{next(NUMBERS)}x"


def marks(text):
    return set(re.findall(r"mark\d+x", text))


def plain(memories):
    return {memory.id: memory.text for memory in memories if not memory.compiled}


class History(RuleBasedStateMachine):
    def __init__(self, server, mcp):
        super().__init__()
        self.server, self.mcp = server, mcp
        self.admins = [server.operator.create_tenant(f"t{next(NUMBERS)}") for _ in range(2)]
        # Each memory's versions, oldest first.
        self.notes, self.ever, self.tokens, self.opened, self.erased = {}, [], [], set(), set()
        for tenant, actor in ((1, "alice"), (0, "bob"), (0, "alice")):
            self.tokens.append(Token(self.admins[tenant].issue(actor), tenant, actor))

    def token(self, number):
        return pick([token for token in self.tokens if token.alive], number)

    def attempt(self, allowed, promise, call, *args, **fields):
        result, refusal = None, ""
        try:
            result = call(*args, **fields)
        except Error as error:
            refusal = error.code.name
        expected = [""] if allowed else ["PERMISSION_DENIED", "NOT_FOUND", "FAILED_PRECONDITION"]
        assert refusal in expected, promise
        return result

    @initialize()
    def begin(self):
        for root in list(self.tokens):
            for session in "ab":
                self._open(root, session)
                for level, layer in (
                    ("private", "contextual"),
                    ("personal", "contextual"),
                    ("internal", "fact"),
                ):
                    self.write(0, level, layer, "default", False, False)

    @rule(by=PICK, session=SESSION)
    def open_session(self, by, session):
        self._open(self.token(by), session)

    def _open(self, token, session):
        name = (token.tenant, token.actor, session)
        allowed = not token.session and name not in self.erased and token.depth < 8
        if client := self.attempt(allowed, "Narrowing", token.client.session, session):
            self.opened.add(name)
            self.tokens.append(replace(token, client=client, session=session, parent=token))

    @rule(by=PICK, clearance=LEVEL, layers=some(LAYERS), spaces=some(SPACES), can_write=st.booleans())
    def derive(self, by, clearance, layers, spaces, can_write):
        token = self.token(by)
        lists = {
            name: held if asked is None else asked if held is None else asked & held
            for name, asked, held in (("layers", layers, token.layers), ("spaces", spaces, token.spaces))
        }
        terms = {
            "clearance": clearance,
            "layers_allow": layers,
            "spaces_allow": spaces,
            "can_write": can_write,
        }
        allowed = frozenset() not in lists.values() and token.depth < 8
        if client := self.attempt(allowed, "Narrowing", token.client.derive, **terms):
            lower, writes = min(clearance, token.clearance, key=LEVELS.index), can_write and token.can_write
            self.tokens.append(
                replace(token, client=client, parent=token, clearance=lower, can_write=writes, **lists)
            )

    @rule(by=PICK)
    def revoke(self, by):
        token = self.token(by)
        self.admins[token.tenant].revoke(token.client.token)
        token.revoked = True
        self._replace_roots()

    def _replace_roots(self):
        have = {(token.tenant, token.actor) for token in self.tokens if token.alive and not token.parent}
        for tenant, actor in sorted({(token.tenant, token.actor) for token in self.tokens} - have):
            self.tokens.append(Token(self.admins[tenant].issue(actor), tenant, actor))

    @rule(
        by=PICK,
        level=LEVEL,
        layer=st.sampled_from(LAYERS),
        space=st.sampled_from(SPACES),
        expired=st.booleans(),
        twice=st.booleans(),
    )
    def write(self, by, level, layer, space, expired, twice):
        token, expired = self.token(by), expired and layer != "contextual"
        note = Note(new_text(), token.tenant, token.actor, token.session, level, layer, space, expired)
        fields = {
            "sensitivity": level,
            "layer": layer,
            "space": space,
            "valid_until": "2020-01-01" if expired else None,
        }
        for _ in range(1 + twice):
            if written := self.attempt(
                token.writes(note), "Narrowing", token.client.write, note.text, **fields
            ):
                self.notes[written.id] = [note]
                self.ever.append(written.id)

    def _target(self, by, which, own):
        """A memory, and a token that is its owner's if `own` asks for that."""
        id = pick(list(self.notes), which)
        note = self.notes[id][-1]
        owners = [t for t in self.tokens if t.alive and t.actor == note.actor and t.reads(note)]
        token = pick(owners, by) if own and owners else self.token(by)
        return id, note, token, token.reads(note) and token.actor == note.actor

    @precondition(lambda self: self.notes)
    @rule(by=PICK, which=PICK, own=st.booleans(), level=st.none() | LEVEL)
    def edit_share_or_hide(self, by, which, own, level):
        id, old, token, owns = self._target(by, which, own)
        new = replace(old, level=level) if level else replace(old, text=new_text())
        if new.bound and not old.bound:
            owns = owns and (not old.turn or old.session == token.session)
            new = replace(new, session=token.session)
        allowed = owns and token.writes(old) and token.writes(new)
        if (
            self.attempt(allowed, "Isolation", token.client.update, id, new.text, sensitivity=new.level)
            and new != old
        ):
            self.notes[id].append(new)

    @precondition(lambda self: self.notes)
    @rule(by=PICK, which=PICK, own=st.booleans())
    def forget(self, by, which, own):
        id, _, token, owns = self._target(by, which, own)
        if self.attempt(owns and token.can_write, "Isolation", token.client.forget, id):
            del self.notes[id]

    @rule(by=PICK, session=st.sampled_from(["a", "b", "c", ""]))
    def erase(self, by, session):
        token = self.token(by)
        call, name = (
            (token.client.erase_session, session) if session else (token.client.erase_actor, token.actor)
        )
        if not self.attempt(token.unlimited and token.session in ("", session), "Narrowing", call, name):
            return
        owner = (token.tenant, token.actor, session)
        self.erased |= {owner} if session else {one for one in self.opened if one[:2] == owner[:2]}
        self.notes = {
            id: [version for version in versions if not version.erased_with(*owner)]
            for id, versions in self.notes.items()
            if not versions[-1].erased_with(*owner)
        }
        for other in self.tokens:
            other.revoked |= (other.tenant, other.actor) == owner[:2] and session in ("", other.session)
        self._replace_roots()

    @rule(by=PICK, task=st.sampled_from(["scrub", "merge"]), undo=st.booleans())
    def clean_up(self, by, task, undo):
        token = self.token(by)
        own = {
            id: v[-1] for id, v in self.notes.items() if token.reaches(v[-1]) and v[-1].actor == token.actor
        }
        options = {"apply": True, "all_sessions": True}
        if not (report := self.attempt(token.can_write, "Narrowing", token.client.maintain, task, **options)):
            return
        if task == "scrub":
            assert set(report.ids) == {id for id, note in own.items() if note.expired}
        else:
            notes = {
                id: (n.text, n.category) for id, n in own.items() if n.layer in LAYERS[:2] and not n.expired
            }
            left = [said for id, said in notes.items() if id not in report.ids]
            assert (set(report.ids) <= notes.keys(), len(left), set(left)) == (
                True,
                len(set(left)),
                {*notes.values()},
            )
        for id in (change.id for change in report.changes if change.effect == "keep"):
            self.notes[id] += self.notes[id][-1:] * (1 + undo)
        if undo and report.run:
            token.client.maintain("undo", run=report.run, **options)
        else:
            self.notes = {id: versions for id, versions in self.notes.items() if id not in report.ids}

    @rule(by=PICK)
    def compile(self, by):
        token = self.token(by)
        allowed = token.can_write and token.layers is None and token.clearance in LEVELS[2:]
        self.attempt(allowed, "Narrowing", token.client.maintain, "compile", apply=True, all_sessions=True)

    @rule(rotate=st.booleans())
    def restart(self, rotate):
        if rotate:
            list(self.server.operator.rotate_data_keys(self.admins[0].whoami().tenant))
        self.server.restart()

    @rule(by=PICK)
    def look(self, by):
        self.check(pick(self.tokens, by))

    def teardown(self):
        for token in self.tokens[:: scale(3, 1)]:
            self.check(token)

    def check(self, token):
        me, now = token.client, {id: versions[-1] for id, versions in self.notes.items()}
        if not token.alive:
            assert reason(me.read) == "TOKEN_INVALID", "Narrowing: a revoked token works"
            return
        readable = {id: note for id, note in now.items() if token.reads(note)}
        usual = {id: note for id, note in readable.items() if note.level != "secret" and not note.expired}
        shown = {id: note.text for id, note in usual.items()}
        for id in self.ever:
            if id in readable:
                versions = [note.text for note in self.notes[id][::-1] if token.reads(note)]
                assert [m.text for m in me.history(id, include_secret=True)] == versions, (
                    "Durable or Erasable"
                )
            assert (reason(me.get, id) == "OK") == (id in readable and now[id].level != "secret"), (
                "Isolation: get"
            )
        everything = list(me.memories(include_secret=True, validity=False))
        assert plain(everything) == {id: note.text for id, note in readable.items()}, "Isolation: list"
        assert plain(me.read("heron", limit=200).hits) == shown, "Isolation: search"
        routed = me.route("heron", limit=200, budget_bytes=200_000).hits
        assert plain(routed).items() <= shown.items(), "Isolation: route"
        assert {hit.text for hit in routed} >= {n.text for n in usual.values() if n.layer != "manual"}
        resumed = me.resume(recent_turns=200, budget_bytes=200_000, recent_budget_bytes=200_000)
        assert plain([*resumed.memories, *resumed.recent]).keys() == {
            id
            for id, n in usual.items()
            if n.layer == "manual" or (n.layer == "contextual" and n.actor == token.actor)
        }, "Isolation: resume"
        if token.depth < 8:
            exported = transfer.export.memories(me, include_secret=True)
            assert plain(exported) == {id: n.text for id, n in now.items() if token.reaches(n)}, (
                "Isolation: export"
            )
        compiled = {memory.id: memory for memory in everything if memory.compiled}
        assert self.mcp(me.token) - compiled.keys() == shown.keys(), "Isolation: MCP"
        sources = [
            n for n in now.values() if token.in_audience(n) and n.actor == token.actor and n.level != "secret"
        ]
        for memory in compiled.values():
            assert marks(memory.text) <= marks(" ".join(n.text for n in sources)), "Erasable: a compiled text"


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


def test_every_way_out_agrees_with_the_model(server, mcp):
    # Shrinking would replay each history hundreds of times.
    length = settings(max_examples=scale(4, 100), stateful_step_count=40, phases=[Phase.generate])
    run_state_machine_as_test(lambda: History(server, mcp), settings=length)
