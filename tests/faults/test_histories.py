"""Set histories beside the reference model, for the cases that a few random ones may not reach."""

from bulk_steps import Steps
from memory_steps import new_text
from ways_out import WaysOut


class Scene:
    """A new tenant in which alice and bob each have the session "a" open."""

    def __init__(self, server, mcp):
        self.steps, self.mcp = Steps(server), mcp
        self.stranger, self.bobs_root, self.alices_root = self.steps.tokens
        self.bob, self.alice = (self.steps.open_session(root, "a") for root in self.steps.tokens[1:])

    def check(self):
        for token in (self.alice, self.bobs_root):
            WaysOut(self.steps, token).check(self.mcp)


WAYS_TO_GO = {
    "forget": lambda steps, bob, successors: [steps.forget(bob, one) for one in successors],
    "hide": lambda steps, bob, successors: [steps.edit(bob, one, level="personal") for one in successors],
    "scrub": lambda steps, bob, _: steps.clean_up(bob, "scrub"),
    "scrub and undo": lambda steps, bob, _: steps.clean_up(bob, "scrub", undo=True),
    "erase the session": lambda steps, bob, _: steps.erase(bob, "a"),
    "erase the actor": lambda steps, bob, _: steps.erase(bob.parent, ""),
}


def successors_go(scene, way):
    steps, bob = scene.steps, scene.bob
    alices, bobs = (steps.write(token, "internal", "fact", "shop") for token in (scene.alice, bob))
    successors = [steps.supersede(bob, old, expired=True, compiled=True) for old in (alices, bobs)]
    WAYS_TO_GO[way](steps, bob, successors)
    assert (alices.superseded, bobs.superseded) == (way == "scrub and undo", True)
    scene.check()


def moving_a_successors_start(scene):
    steps, alice, bob = scene.steps, scene.alice, scene.bob
    old = steps.write(alice, "internal", "fact", "default")
    new = steps.supersede(bob, old, start=2090)
    assert not steps.supersede(alice, old)
    for start in (2015, 2095, None, 2090):
        assert steps.edit(bob, new, start=start)
        scene.check()
    steps.edit(alice, old, protected=True)
    assert [steps.edit(bob, new, start=start) for start in (2010, 2095)] == [False, True]
    scene.check()
    steps.edit(alice, old, text=new_text())
    assert (steps.edit(bob, new, start=2010), old.superseded) == (True, False)
    scene.check()


def votes(scene):
    steps, alice, bob = scene.steps, scene.alice, scene.bob
    shared, own = (steps.write(alice, level, "knowledge", "default") for level in ("internal", "personal"))
    refused = [(bob, own), (scene.stranger, shared), (steps.derive(bob, can_write=False), shared)]
    assert not any(steps.vote(token, memory, "confirm") for token, memory in refused)
    for token, stance in (
        (alice, "confirm"),
        (scene.alices_root, "confirm"),
        (bob, "refute"),
        (alice, "withdraw"),
    ):
        assert steps.vote(token, shared, stance)
    scene.check()
    steps.edit(alice, shared, text=new_text())
    scene.check()


def leaving_a_space_and_erasing(scene):
    steps, alice = scene.steps, scene.alice
    for space in ("default", "shop"):
        shared = steps.write(alice, "internal", "fact", space)
        steps.write(alice, "private", "knowledge", space, expired=True)
        steps.write(alice, "personal", "contextual", space)
    steps.compile(alice)
    steps.list_members("shop", ["bob"])
    assert not steps.write(alice, "personal", "fact", "shop")
    assert not steps.vote(alice, shared, "confirm")
    assert not steps.supersede(alice, shared)
    assert not steps.edit(alice, shared, text=new_text())
    steps.forget(alice, shared)
    steps.clean_up(alice, "scrub")
    scene.check()
    assert steps.erase(alice, "a").surviving["internal"] == 1
    steps.list_members("shop", None)
    WaysOut(steps, scene.alices_root).check(scene.mcp)


def backfills(scene):
    steps, alice, root = scene.steps, scene.alice, scene.alices_root

    def send(token, keys, **options):
        return steps.backfill(token, "a", keys, "personal", "default", **options)

    assert send(root, "kl", apply=False).added == 2
    scene.check()
    assert steps.backfill(root, "a", "kl", "private", "shop").applied
    steps.forget(alice, steps.memories[steps.ever[-1]])
    receipt = send(alice, "klm")
    assert (receipt.unchanged, receipt.forgotten, receipt.added) == (1, 1, 1)
    assert (
        send(alice, "k", same_text=False).conflicts
        == send(alice, "k", same_text=False, may_read=False).unchanged
        == 1
    )
    assert send(steps.derive(root, clearance="personal"), "kl").added == 2
    assert not steps.backfill(alice, "b", "k", "personal", "default")
    scene.check()
    steps.erase(root, "a")
    assert send(root, "n").erased
    scene.check()


def test_set_histories_agree_with_the_model(server, mcp, subtests):
    """They share one server, since its gateway is slow to start."""
    for way in WAYS_TO_GO:
        with subtests.test(way):
            successors_go(Scene(server, mcp), way)
    for history in (moving_a_successors_start, votes, leaving_a_space_and_erasing, backfills):
        with subtests.test(history.__name__):
            history(Scene(server, mcp))
