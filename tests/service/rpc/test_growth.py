"""Listings, revocation and status do work in line with their result. It is counted, never timed."""

import pytest

from sealmem.recall.index.selection import Selection
from sealmem.service import pages
from sealmem.storage.tenancy.tokens import Tokens
from sealmem.v1.access_pb2 import ListSessionsRequest, ListTokensRequest

from support import backfill, conversation


@pytest.fixture
def watch(monkeypatch):
    """Gives a list that gathers what a method returns."""

    def results_of(owner, name):
        real, results = getattr(owner, name), []

        def noting(*args, **options):
            results.append(result := real(*args, **options))
            return result

        monkeypatch.setattr(owner, name, noting)
        return results

    return results_of


def paged(client, rpc, request):
    while True:
        yield (reply := client._call(rpc, request))
        if not reply.next_page_token:
            return
        request.page_token = reply.next_page_token


def test_a_page_of_tokens_opens_only_its_own(alice, watch):
    ids = [one.whoami().token_id for one in (alice, *(alice.derive() for _ in range(39)))]
    opened = watch(Tokens, "_unseal")
    replies = list(paged(alice, "ListTokens", ListTokensRequest(limit=5)))
    assert [token.token_id for reply in replies for token in reply.tokens] == ids
    # Each page also opens the caller's token, and the first of the next page.
    assert len(opened) <= 8 * (5 + 2)


def test_tokens_of_the_first_release_are_listed_oldest_first(server, alice):
    ids = [one.whoami().token_id for one in (alice, *(alice.derive() for _ in range(9)))]
    server.sql("UPDATE tokens SET created_at = 0")
    replies = paged(alice, "ListTokens", ListTokensRequest(limit=3))
    assert [token.token_id for reply in replies for token in reply.tokens] == ids


def test_revoking_visits_only_what_it_ends(alice, watch):
    parent = alice.derive()
    children = [parent.derive() for _ in range(10)]
    for child in children[1:]:
        alice.revoke(child.token)
    visited = watch(Tokens, "family")
    assert (alice.revoke(parent.token), sum(map(len, visited))) == (2, 2)


def test_a_token_revokes_its_deepest_descendant(alice):
    token = alice
    for _ in range(8):
        token = token.derive()
    assert alice.revoke(token.token) == 1


@pytest.mark.parametrize("kept", [True, False])
def test_sessions_are_counted_once_for_all_pages(alice, watch, kept):
    backfill(alice, *(conversation(f"s{n}", "hello") for n in range(9)))
    whole, counted, names = alice.sessions(), watch(Selection, "choose_all"), []
    for reply in paged(alice, "ListSessions", ListSessionsRequest(limit=3)):
        names += [one.session for one in reply.sessions]
        if not kept:
            pages._kept.clear()
    assert names == [one.session for one in whole]
    # Once in each of the two audiences.
    assert len(counted) == (2 if kept else 6)


def test_a_narrower_token_gets_nothing_from_a_wider_ones_list(alice):
    backfill(alice, *(conversation(f"s{n}", "hello") for n in range(4)))
    token = alice._call("ListSessions", ListSessionsRequest(limit=1)).next_page_token
    narrow = alice.derive(sessions_read=["s0"])
    assert not narrow._call("ListSessions", ListSessionsRequest(limit=1, page_token=token)).sessions


def test_a_sessions_private_memories_are_found_without_the_other_audiences(alice, watch):
    private = {"text": "mine", "sensitivity": "private"}
    backfill(alice, *(conversation(f"s{n}", "hello", private) for n in range(10)))
    chosen = watch(Selection, "choose_all")
    assert alice.maintain("status").examined == 10
    alone = len(chosen)
    assert alice.maintain("status", all_sessions=True).examined == 20
    # The caller's own scope has two audiences, and each session adds one.
    assert len(chosen) - alone == alone + 10 * alone // 2
    chosen.clear()
    assert (alice.session("s1").read(sensitivities=["private"]).total, len(chosen)) == (1, 1)
