"""Who runs next, on a clock that the test moves."""

import asyncio
import random

import pytest

from kernbox.service.config import Limits
from kernbox.service.refusal import Refusal
from kernbox.service.scheduler import Scheduler
from kernbox.service.tenants import Tenant


class Scene:
    """Calls are named by their tenant's letter and a number."""

    def __init__(self, slots, queue=100, **limits):
        self.now, self.running, self.refused, self.calls = 0.0, [], [], {}
        self.limits = Limits(**limits)
        self.scheduler = Scheduler(slots, queue, lambda: self.now)
        self.loop = asyncio.new_event_loop()

    async def _call(self, name, finished):
        tenant = Tenant(name[0], "anonymous" if name[0] in "xyz" else name[0], self.limits)
        try:
            async with self.scheduler.place(tenant), self.scheduler.slot(tenant):
                self.running.append(name)
                try:
                    await finished.wait()
                finally:
                    self.running.remove(name)
        except Refusal as refusal:
            assert refusal.status == 429
            self.refused.append(name)

    def settle(self, turns=10):
        for _ in range(turns):
            self.loop.run_until_complete(asyncio.sleep(0))

    def arrive(self, names, turns=10):
        for name in names.split():
            finished = asyncio.Event()
            self.calls[name] = self.loop.create_task(self._call(name, finished)), finished
            self.settle(turns)

    def finish(self, name, after=0.0):
        self.now += after
        self.calls[name][1].set()
        self.settle()


@pytest.fixture
def scene():
    made = []
    yield lambda *arguments, **keywords: made.append(Scene(*arguments, **keywords)) or made[0]
    for task, _ in made[0].calls.values():
        task.cancel()
    made[0].settle()
    made[0].loop.close()
    assert (made[0].scheduler.running, made[0].scheduler.admitted) == (0, 0)
    assert all(task.cancelled() or task.exception() is None for task, _ in made[0].calls.values())


def test_a_tenant_has_its_concurrency_and_its_queue(scene):
    one = scene(8)
    one.limits = Limits(concurrency=2, queue=1)
    one.arrive("a1 a2 a3 a4 b1")
    assert (one.running, one.refused) == (["a1", "a2", "b1"], ["a4"])
    one.finish("a1")
    assert one.running == ["a2", "b1", "a3"]


def test_one_tenant_cannot_take_the_last_slot(scene):
    one = scene(3, concurrency=10)
    one.arrive("a1 a2 a3 a4 b1")
    assert one.running == ["a1", "a2", "b1"]


def test_visitors_cannot_crowd_out_a_known_tenant(scene):
    one = scene(3)
    one.arrive("x1 y1 z1 a1 b1")
    assert one.running == ["x1", "y1", "a1"]
    one.finish("x1")
    assert one.running == ["y1", "a1", "b1"]


def test_the_lighter_user_goes_first_even_if_the_heavier_paused_and_came_earlier(scene):
    one = scene(1)
    one.arrive("a1")
    one.finish("a1", after=5.0)
    one.arrive("b1 a2 b2")
    one.finish("b1", after=0.1)
    assert one.running == ["b2"]


def test_a_heavy_user_is_not_passed_over_for_ever(scene):
    one = scene(1)
    one.arrive("a1")
    one.finish("a1", after=1000.0)
    one.arrive("b0 a2")
    for number in range(1, 7):
        assert one.running == [f"b{number - 1}"]
        one.arrive(f"b{number}")
        one.finish(one.running[0], after=1.0)
    assert one.running == ["a2"]


def test_busy_tenants_share_time_and_not_turns(scene):
    one = scene(1)
    lengths, spent = {"a": 1.0, "b": 0.1}, {"a": 0.0, "b": 0.0}
    one.arrive("a0 a1 b0 b1")
    for number in range(2, 200):
        tenant = one.running[0][0]
        spent[tenant] += lengths[tenant]
        one.finish(one.running[0], after=lengths[tenant])
        one.arrive(f"{tenant}{number}")
    assert spent["a"] == pytest.approx(spent["b"], abs=1.5)


def test_a_full_queue_still_admits_one_call_of_each_tenant_but_no_visitor(scene):
    one = scene(1, queue=4)
    one.arrive("x1 y1 z1 a1 a2 a3 b1 b2")
    assert one.refused == ["z1", "a3", "b2"]


def test_cancelling_at_any_moment_loses_no_slot(scene):
    one, choices = scene(3), random.Random(1)
    for number in range(600):
        one.arrive(f"{choices.choice('abcd')}{number}", turns=choices.randrange(2))
        unfinished = [call for call in one.calls.values() if not call[0].done()]
        if len(unfinished) > 6:
            choices.choice(unfinished)[0].cancel()
            choices.choice(unfinished)[1].set()
        assert len(one.running) <= 3
    for _, finished in one.calls.values():
        finished.set()
    one.settle(200)
    one.arrive("e1 f1 g1")
    assert one.running == ["e1", "f1", "g1"]
