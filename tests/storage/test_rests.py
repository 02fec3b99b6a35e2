"""An actor whose long transaction kept another tenant waiting has to rest."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sealmem.model import work
from sealmem.model.errors import Fault
from sealmem.model.taking_turns import Turns
from sealmem.storage.tenancy.rests import FREE_SECONDS, Rests

from support import eventually


class Gone(work.Work):
    def seconds_left(self):
        return 0


def hold_up(rests, who, waiter):
    turns = Turns("the writer")

    def wait():
        with work.doing(work.Work(waiter)), turns.take():
            pass

    with ThreadPoolExecutor(1) as pool, work.doing(work.Work(who.tenant)), rests.around(who), turns.take():
        pool.submit(wait)
        eventually(lambda: turns.wanted)
        time.sleep(FREE_SECONDS + 0.5)


def is_resting(rests, who):
    """A caller who has gone is only noticed by one who waits."""
    try:
        with work.doing(Gone(who.tenant)), rests.around(who):
            return False
    except Fault:
        return True


@pytest.mark.parametrize(("waiter", "rest"), [("another", True), ("default", False), ("", False)])
def test_only_keeping_another_tenant_waiting_earns_a_rest(server, alice, waiter, rest):
    who, colleague = (server.services.store.authenticate(one.token) for one in (alice, server.admin))
    hold_up(rests := Rests(), who, waiter)
    assert (is_resting(rests, who), is_resting(rests, colleague)) == (rest, False)
