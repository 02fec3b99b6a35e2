from datetime import UTC, datetime, timedelta

import pytest

from support import backfill, conversation, eventually, reason, texts


def test_presets_have_the_stated_rights(server, admin):
    member, reader = admin.issue("m").whoami().rights, admin.issue("r", as_unit="reader").whoami().rights
    agent = server.agent.whoami()
    assert (member.can_admin, member.can_write, member.clearance) == (False, True, "secret")
    assert (
        " ".join(member.ops_allow) == "backfill curate derive forget maintain read resume route session write"
    )
    assert set(member.ops_allow) - set(agent.rights.ops_allow) == {"curate"}
    assert (agent.actor, agent.rights.clearance, agent.rights.can_admin) == ("admin", "private", False)
    assert (reader.ops_allow, reader.can_write) == (["read", "resume", "route"], False)


def test_a_branch_reads_its_session_and_does_nothing_else(alice):
    chat = alice.session("a")
    chat.write("heron", sensitivity="private")
    for branch in (
        chat.derive(as_unit="branch"),
        alice.session("a", as_unit="branch"),
        chat.narrowed(as_unit="branch"),
    ):
        assert texts(branch, "heron") == ["heron"]
        assert reason(branch.write, "x") == reason(branch.session, "b") == "OP_DENIED"
        assert branch.whoami().rights.sessions_read == ["a"]
    assert reason(alice.derive, as_unit="branch") == "SESSION_REQUIRED"


def test_derive_reports_what_it_clamped(alice):
    parent = alice.derive(layers_allow=["fact"], clearance="personal", ttl=600)
    child = parent.derive(
        layers_allow=["fact", "mood"], clearance="secret", can_admin=True, can_write=False, ttl=9000
    )
    assert child.clamped == ["clearance", "can_admin", "layers_allow", "ttl"]
    assert child.whoami().expires_at == parent.whoami().expires_at
    assert reason(parent.derive, layers_allow=["mood"]) == "NARROWED_TO_NOTHING"


def test_an_absent_list_inherits_and_an_empty_one_is_nothing(alice):
    alice.write("heron")
    assert texts(alice.derive(layers_allow=None), "heron") == ["heron"]
    for empty in (
        alice.derive(layers_allow=[]),
        alice.narrowed(layers_allow=[]),
        alice.derive(layers_allow=[]).derive(),
    ):
        assert empty.whoami().rights.layers_allow == []
        assert texts(empty, "heron") == []


def test_request_narrowing_drops_no_restriction(admin):
    limited = admin.issue("alice", sessions_read=["a", "会话, b"], spaces_allow=["x"])
    rights = limited.narrowed(as_unit="admin", sessions_read=["会话, b", "c"]).whoami().rights
    assert (rights.sessions_read, rights.spaces_allow, rights.can_admin) == (["会话, b"], ["x"], False)
    child = limited.narrowed(clearance="internal").derive()
    assert child.whoami().rights.clearance == "internal"


@pytest.mark.parametrize(
    "terms",
    [
        {"as_unit": "root"},
        {"ops_allow": ["raed"]},
        {"layers_allow": ["A"]},
        {"ttl": -1},
        {"spaces_allow": [""]},
    ],
)
def test_bad_terms_are_refused(alice, terms):
    assert reason(alice.derive, **terms) == "INVALID_FIELD"


def test_derivation_stops_at_depth_eight(alice):
    for _ in range(8):
        alice = alice.derive()
    assert reason(alice.derive) == reason(alice.session, "a") == "DERIVE_TOO_DEEP"


def test_tokens_expire(alice):
    brief = alice.derive(ttl=0.05)
    eventually(lambda: reason(brief.whoami) == "TOKEN_EXPIRED")
    assert alice.session("a").whoami().expires_at < datetime.now(UTC) + timedelta(hours=13)
    assert reason(alice.session, "a", ttl=timedelta(days=8)) == "INVALID_FIELD"


def test_an_issuer_caps_what_it_issues(admin):
    deputy = admin.issue("deputy", as_unit="admin", clearance="internal", spaces_allow=["x"], ttl=600)
    issued = deputy.issue("bob", clearance="secret").whoami()
    assert (issued.rights.clearance, issued.rights.spaces_allow) == ("internal", ["x"])
    assert issued.expires_at == deputy.whoami().expires_at


def test_revoking_ends_all_descendants_and_nothing_else(alice):
    child, sibling = alice.derive(), alice.derive()
    family = [child, child.derive(), child.derive().session("a")]
    assert reason(child.revoke, alice.token) == reason(child.revoke, sibling.token) == "TOKEN_NOT_FOUND"
    assert alice.revoke(child.whoami().token_id) == 4
    assert [reason(c.whoami) for c in family] == ["TOKEN_INVALID"] * 3
    assert alice.revoke(child.token) == 0
    assert sibling.revoke(sibling.token) == 1
    assert len(alice.tokens()) == 1


def test_an_issued_token_outlives_its_issuer_unless_asked(admin):
    deputy = admin.issue("deputy", as_unit="admin")
    second = deputy.issue("second", as_unit="admin")
    bob = second.issue("bob").session("a")
    admin.revoke(deputy.token)
    assert reason(bob.whoami) == "OK"
    assert admin.revoke(deputy.token, include_issued=True) == 3
    assert reason(bob.whoami) == reason(second.whoami) == "TOKEN_INVALID"


def test_an_admin_revokes_only_within_the_tenant(server, alice):
    rival = server.operator.create_tenant("rival")
    for target in (alice.token, alice.whoami().token_id, server.operator.token, "t_\0"):
        assert reason(rival.revoke, target) == "TOKEN_NOT_FOUND"
    assert server.admin.revoke(alice.token) == 1
    assert reason(server.operator.create_tenant, "rival") == "TENANT_EXISTS"
    assert [tenant.name for tenant in server.operator.tenants()] == ["default", "rival"]


def test_a_revocation_stops_a_backfill_under_way(admin, alice):
    talk = conversation("a", "heron")
    [preview] = alice.backfill([talk])

    class RevokesWhenSent(list):
        def __iter__(self):
            eventually(lambda: admin.read(all_owners=True).total)
            admin.revoke(alice.token)
            return super().__iter__()

    late = conversation("b", "egret")
    previews = [preview, *alice.backfill([late])]
    stream = alice.backfill([talk, late._replace(turns=RevokesWhenSent(late.turns))], previews)
    assert reason(list, stream) == "TOKEN_INVALID"
    assert texts(admin, all_owners=True) == ["heron"]


def test_a_bound_token_is_never_rebound(alice):
    chat = alice.session("a")
    assert reason(chat.session, "b") == reason(chat.derive().session, "a") == "SESSION_DENIED"
    assert reason(backfill, chat, conversation("b", "x")) == "SESSION_DENIED"
    assert chat.derive().whoami().session == "a"


def test_sessions_read_limits_transcripts_but_not_search(admin, alice):
    backfill(alice, conversation("a", "heron a"), conversation("b", "heron b"))
    alice.session("b").write("heron note")
    alice.session("hidden").write("x", sensitivity="private")
    limited = alice.derive(sessions_read=["a"])
    assert sorted(texts(limited, "heron")) == ["heron a", "heron b", "heron note"]
    assert sorted(texts(limited)) == ["heron a", "heron note"]
    assert [m.text for m in limited.resume().recent] == [
        m.text for m in limited.resume(layers=["contextual"]).memories
    ]
    assert [m.text for m in limited.resume().recent] == ["heron a"]
    assert [s.session for s in limited.sessions()] == ["a"]
    assert {s.session: s.memories for s in alice.sessions()} == {"a": 1, "b": 2, "hidden": 0}
    assert {s.session for s in alice.session("a").sessions()} == {"a", "b"}
    assert reason(limited.read, sessions=["b"]) == reason(limited.resume, sessions=["b"]) == "SESSION_DENIED"
