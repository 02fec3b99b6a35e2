"""People, spaces and limits."""

import json
import time

import pytest

from sealmem.client import Client, Error
from sealmem.model.errors import Fault
from sealmem.model.principal import Op
from sealmem.service.call import Call
from sealmem.service.pipeline import admission
from sealmem.service.rpc import tokens as access
from sealmem.service.rpc import write
from sealmem.storage.ops import sweeping
from sealmem.v1.access_pb2 import DeriveRequest
from sealmem.v1.memory_pb2 import WriteRequest

from support import backfill, conversation, eventually, reason, texts

DAY = 86_400 * 10**6


def test_a_member_list_is_checked_on_each_call(admin, alice, bob):
    chat = bob.session("a")
    id = alice.write("heron plan", sensitivity="internal", space="deal").id
    bob.write("heron lunch")
    assert len(texts(chat, "heron")) == 2
    assert admin.update_space("deal", add=["alice", "bob"]).members == ["alice", "bob"]
    admin.update_space("deal", remove=["bob"])
    for outsider in (bob, chat, admin):
        assert "heron plan" not in texts(outsider, "heron") + texts(outsider) + [
            outsider.route("heron plan").context
        ]
        assert reason(outsider.get, id) == "MEMORY_NOT_FOUND"
        assert (
            reason(outsider.write, "x", space="deal")
            == reason(outsider.resume, space="deal")
            == "NOT_A_MEMBER"
        )
    assert reason(backfill, bob, conversation("a", "x", space="deal")) == "NOT_A_MEMBER"
    assert texts(alice, "heron") == texts(admin, "heron", spaces=["deal"], all_owners=True) == ["heron plan"]
    derived = bob.derive()
    admin.update_space("deal", open=True)
    assert (len(texts(derived, "heron")), admin.spaces()) == (2, [])
    assert (
        reason(admin.update_space, "deal", remove=["bob"])
        == reason(admin.update_space, "deal")
        == "INVALID_FIELD"
    )


def test_a_member_list_cannot_be_edited_away(server, bob):
    server.admin.update_space("deal", add=["alice"])
    server.sql(
        "UPDATE tenants SET policy = (SELECT policy FROM tenants WHERE name = '') WHERE name = 'default'"
    )
    assert reason(bob.write, "x", space="deal") == "DAMAGED"


def test_a_leaver_goes_in_one_command(server, admin, alice, bob):
    chat = alice.session("a")
    chat.write("mine", sensitivity="private")
    chat.write("ours", sensitivity="internal")
    admin.update_space("deal", add=["alice", "bob"])
    done = json.loads(server.cli("member", "remove", "alice", "--erase", "--yes", "--json").stdout)
    assert (done["revoked"], done["spaces"], done["forgotten"], done["surviving"]) == (
        2,
        ["deal"],
        1,
        {"internal": 1},
    )
    assert reason(chat.whoami) == "TOKEN_INVALID"
    assert [person["actor"] for person in json.loads(server.cli("member", "list", "--json").stdout)] == [
        "admin",
        "bob",
    ]
    assert (admin.spaces()[0].members, reason(admin.remove_actor, "admin")) == (["bob"], "INVALID_FIELD")
    issued = admin.issue("deputy", as_unit="admin").issue("friend")
    admin.remove_actor("deputy", include_issued=True)
    assert reason(issued.whoami) == "TOKEN_INVALID"


def test_expiry_only_comes_nearer_and_reaches_descendants(admin, alice):
    id, child = alice.whoami().token_id, alice.derive()
    assert (admin.expire(id, 600), alice.expire(id, 9000)) == (2, 0)
    assert child.whoami().expires_at == alice.whoami().expires_at
    admin.expire(id, 0.01)
    eventually(lambda: reason(child.whoami) == "TOKEN_EXPIRED")
    assert reason(admin.rotate, id) == "TOKEN_NOT_FOUND"


def test_rotation_changes_the_secret_and_nothing_else(admin, alice):
    before, child = alice.whoami(), alice.derive(clearance="internal")
    assert reason(alice.narrowed(clearance="internal").rotate) == "WIDER_THAN_CALLER"
    assert (
        reason(admin.issue("deputy", as_unit="admin", ttl=60).rotate, before.token_id) == "WIDER_THAN_CALLER"
    )
    assert reason(child.rotate, before.token_id) == "TOKEN_NOT_FOUND"
    child = child.rotate()
    new = alice.rotate()
    assert new.whoami() == before
    assert reason(alice.whoami) == reason(child.whoami) == "TOKEN_INVALID"


@pytest.mark.any_engine
def test_login_keeps_a_token_for_its_own_server_only(server, alice, tmp_path):
    away = {"SEALMEM_HOME": str(tmp_path / "laptop")}
    assert server.cli("login", server.address, input="wrong\n", env=away, check=False).returncode == 1
    server.cli("login", server.address, input=f"{alice.token}\n", env=away)
    assert (tmp_path / "laptop/login.json").stat().st_mode & 0o777 == 0o600
    server.cli("token", "rotate", env=away)
    assert "alice" in server.cli("whoami", env=away).stdout
    elsewhere = server.cli(
        "whoami", "--address", server.address.replace("127.0.0.1", "localhost"), env=away, check=False
    )
    assert "SEALMEM_TOKEN" in elsewhere.stderr
    server.cli("logout", env=away)
    assert server.cli("whoami", env=away, check=False).returncode == 1


def test_the_master_key_recovers_a_lost_token(server, admin):
    admin.write("heron")
    admin.revoke(admin.token)
    found = server.client(server.cli("recover").stdout.strip())
    assert (texts(found), next(found.audit(action="recover")).subject) == (["heron"], "admin")
    assert server.client(server.cli("recover", "--operator").stdout.strip()).tenants()
    assert reason(server.operator.tenants) == "TOKEN_INVALID"
    assert "does not open" in server.cli("recover", env={"SEALMEM_MASTER_KEY": "0" * 64}, check=False).stderr
    assert "no tenant" in server.cli("recover", "--tenant", "nobody", check=False).stderr


def test_a_quota_refuses_growth_and_loses_nothing(server, alice):
    server.cli("tenant", "quota", "default", "--memories", 3)
    first = alice.write_many([{"text": "one", "key": "k"}, {"text": "two"}])[0]
    assert reason(alice.write_many, [{"text": "x"}] * 2) == "QUOTA_EXCEEDED"
    assert reason(backfill, alice, conversation("a", "x", "y")) == "QUOTA_EXCEEDED"
    assert server.operator.create_tenant("other").write_many([{"text": "x"}] * 9)
    alice.write("edited", key="k")
    server.operator.set_quota("default", max_bytes=1)
    assert reason(alice.write, "again", key="k") == "QUOTA_EXCEEDED"
    assert texts(alice) == ["edited", "two"]
    alice.forget(first.id)
    alice.erase_actor("alice")
    tenant = server.operator.tenants()[0]
    assert (tenant.memories, tenant.bytes, tenant.max_memories) == (0, 0, 3)


@pytest.mark.any_engine
def test_an_actors_tokens_share_one_rate_limit_with_a_retry_hint(server, alice, bob):
    child = alice.derive()
    server.restart(calls_per_second=0.001)
    alice.whoami()
    with Client(server.address, child.token, retries=0) as hasty, pytest.raises(Error) as caught:
        hasty.whoami()
    assert (caught.value.code.name, caught.value.reason) == ("RESOURCE_EXHAUSTED", "RATE_LIMITED")
    assert 900 < caught.value.retry_seconds < 1000
    assert reason(bob.whoami) == "OK"


@pytest.mark.any_engine
def test_the_sdk_waits_as_it_is_told(server, monkeypatch):
    monkeypatch.setattr(admission, "BURST_SECONDS", 0)
    server.restart(calls_per_second=1)
    with Client(server.address, server.admin.token, retries=1) as client:
        assert [client.write(str(n)).created for n in range(2)] == [True, True]


def test_the_sweep_takes_only_what_is_dead(server, admin, alice, bob, monkeypatch):
    deputy = admin.issue("deputy", as_unit="admin")
    issued = deputy.issue("friend")
    admin.revoke(deputy.token)
    admin.revoke(bob.token)
    alice.derive(ttl=60)
    ids = [alice.write(f"heron {n}").id for n in range(2)]
    assert alice.read().total == 2
    alice.forget(ids[0])
    monkeypatch.setattr(sweeping, "_REVISIONS_KEPT", 0)
    monkeypatch.setattr(sweeping, "now", lambda: time.time_ns() // 1000 + 8 * DAY)
    server.server.jobs.sweep()
    assert sorted(server.sql("SELECT actor FROM tokens WHERE tenant = 'default'")) == [
        (name,) for name in ("", "admin", "admin", "alice", "friend")
    ]
    assert server.sql("SELECT id FROM requests") == []
    assert server.sql("SELECT id FROM removals") == [("*",)]
    assert alice.read().total == 1
    admin.revoke(deputy.token, include_issued=True)
    assert reason(issued.whoami) == "TOKEN_INVALID"


@pytest.mark.parametrize(
    ("act", "why"),
    [
        (lambda admin, id: admin.rotate(id), "TOKEN_INVALID"),
        (lambda admin, id: admin.expire(id, 0.000001), "TOKEN_EXPIRED"),
        (lambda admin, id: admin.update_space("default", add=["bob"]), "NOT_A_MEMBER"),
    ],
)
def test_a_call_under_way_does_not_outlive_its_rights(server, admin, alice, act, why):
    store = server.services.store
    who = store.authenticate(alice.token)
    act(admin, who.id)
    with pytest.raises(Fault) as caught:
        write.write(
            WriteRequest(items=[{"memory": {"text": "x"}}]), Call(server.services, who, Op.WRITE, None)
        )
    assert caught.value.reason.name == why


def test_a_token_derived_during_an_expiry_gets_that_expiry(server, admin, alice):
    who = server.services.store.authenticate(alice.token)
    admin.expire(who.id, 600)
    child = access.derive(DeriveRequest(), Call(server.services, who, Op.DERIVE, None)).grant.token
    assert server.client(child).whoami().expires_at == alice.whoami().expires_at


def test_what_a_leaver_issued_can_be_ended_later(admin):
    issued = admin.issue("deputy", as_unit="admin").issue("friend")
    admin.remove_actor("deputy")
    assert (admin.remove_actor("deputy", include_issued=True).revoked, reason(issued.whoami)) == (
        1,
        "TOKEN_INVALID",
    )
