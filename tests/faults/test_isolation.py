"""Memories that a caller may not read change nothing in its replies, to the last bit of a score."""

import itertools

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sealmem.client import transfer

from support import scale

WORDS = st.sampled_from(
    ["heron", "egret", "car", "automobile", "数据库", "my", "yesterday", "why?", "Ann", "lake " * 230]
)
TEXT = st.lists(WORDS, min_size=1, max_size=4).map(" ".join)
QUERY = st.tuples(TEXT, st.sampled_from(["", " on 2 May 2023", " when did"])).map("".join)
# The caller is alice, in session a, with clearance private, two layers and one space.
SEEN_PLACES = [("alice", "a", level, "x") for level in ("internal", "personal", "private")]
SEEN_PLACES += [("alice", "b", "personal", "x"), ("bob", "a", "internal", "x")]
SEEN = st.sampled_from(SEEN_PLACES)
HIDDEN = st.sampled_from(
    [("alice", "a", level, "y") for level in ("internal", "personal", "private")]
    + [("alice", "a", "secret", "x"), ("alice", "b", "private", "x"), ("bob", "a", "personal", "x")]
)
FIELDS = st.fixed_dictionaries(
    {
        "text": TEXT,
        "layer": st.sampled_from(["contextual", "contextual", "knowledge", "fact"]),
        "author": st.sampled_from(["", "Ann", "Egret"]),
        "role": st.sampled_from(["user", "assistant"]),
        "occurred_at": st.sampled_from(["2023-05-01", "2023-05-02", "2023-06-01"]),
        "valid_until": st.sampled_from([None, None, None, "2024-01-01"]),
        "key": st.sampled_from([None, None, "k"]),
        "dedupe": st.booleans(),
    }
)
STEPS = st.lists(st.tuples(st.booleans(), SEEN, HIDDEN, FIELDS), min_size=4, max_size=24)


class World:
    names = itertools.count()

    def __init__(self, server):
        admin = server.operator.create_tenant(f"t{next(self.names)}")
        people = {name: admin.issue(name) for name in ("alice", "bob")}
        self.chats = {(name, s): person.session(s) for name, person in people.items() for s in "ab"}
        terms = {"clearance": "private", "layers_allow": ["contextual", "knowledge"], "spaces_allow": ["x"]}
        self.caller = self.chats["alice", "a"].derive(**terms)
        self.admin = admin
        self.ids = {}

    def write(self, place, fields):
        actor, session, level, space = place
        writer = self.chats[actor, session]
        if place in SEEN_PLACES and fields["layer"] != "fact":
            # Its reply is compared too, so it must not be able to read what is hidden either.
            writer = writer.narrowed(
                clearance="private" if session == "a" else "personal", spaces_allow=["x"]
            )
        return writer.write(**fields, sensitivity=level, space=space)

    def neutral(self, value):
        """Without what is random or hangs on the clock."""
        if isinstance(value, dict):
            kept = {k: v for k, v in value.items() if k not in ("created_at", "updated_at")}
            return {
                k: len(v) if k in ("next_page_token", "plan") else self.neutral(v) for k, v in kept.items()
            }
        if isinstance(value, list):
            return [self.neutral(item) for item in value]
        return self.ids.setdefault(value, len(self.ids)) if str(value).startswith("m_") else value

    def replies(self, query):
        assert self.admin.maintain("flush", all_owners=True).pending == 0
        me = self.caller
        asked = [
            me.read(query, explain=True, limit=3),
            me.read(query),
            me.read(limit=3),
            me.route(query, explain=True),
            me.resume(layers=["knowledge"]),
            [(one.session, one.memories, one.has_private) for one in me.sessions() if one.memories],
            transfer.export.memories(me, include_secret=True),
            *(
                me.maintain(task, all_sessions=True)
                for task in ("status", "merge", "scrub", "calibrate", "undo")
            ),
        ]
        return self.neutral(msgspec.to_builtins(asked))


@pytest.mark.parametrize("semantic", [False, True])
def test_two_stores_that_differ_only_in_hidden_memories_answer_alike(server, model, semantic):
    if semantic:
        server.restart(embedder=model.url, send_private=True)

    @settings(max_examples=scale(8 if server.database else 20, 300))
    @given(STEPS, st.lists(QUERY, min_size=1, max_size=3))
    def check(steps, queries):
        plain, crowded = World(server), World(server)
        for number, (hide, seen, hidden, fields) in enumerate(steps):
            if hide or fields["layer"] == "fact":
                crowded.write(hidden if hide else seen, fields)
            else:
                first, second = (
                    w.neutral(msgspec.to_builtins(w.write(seen, fields))) for w in (plain, crowded)
                )
                assert first == second
            if number == len(steps) // 2:
                assert plain.replies(queries[0]) == crowded.replies(queries[0])
        for query in queries:
            assert plain.replies(query) == crowded.replies(query)

    check()
