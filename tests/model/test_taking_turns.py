import threading

import pytest

from sealmem.model import work
from sealmem.model.errors import Fault
from sealmem.model.taking_turns import Turns

from support import eventually


def test_a_tenant_with_one_call_does_not_wait_behind_another_tenants_queue():
    turns, served, threads = Turns("it"), [], []

    def use(tenant):
        with work.doing(work.Work(tenant)), turns.take():
            served.append(tenant)

    with work.doing(work.Work("busy")), turns.take():
        for tenant in ["busy"] * 4 + ["quiet"]:
            threads.append(threading.Thread(target=use, args=(tenant,)))
            threads[-1].start()
            eventually(lambda: sum(map(len, turns._waiting.values())) == len(threads))
    for thread in threads:
        thread.join()
    assert served == ["quiet"] + ["busy"] * 4


def test_one_tenant_leaves_slots_free_and_a_wait_that_ends_takes_none():
    turns, gone = Turns("it", slots=2, most_each=1), work.Work("busy")
    gone.seconds_left = lambda: 0
    with work.doing(work.Work("busy")), turns.take():
        with pytest.raises(Fault, match="is busy"), turns.take(0.01):
            pass
        with pytest.raises(Fault, match="cancelled"), work.doing(gone), turns.take():
            pass
        with work.doing(work.Work("quiet")), turns.take(0):
            pass
    with work.doing(work.Work("busy")), turns.take(0):
        pass
