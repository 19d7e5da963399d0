"""A `prange` whose iterations have generators of their own runs on several threads, and gives Python's numbers."""

import random

import numpy as np
import pytest
from numpy.random import MT19937, Generator, Philox, RandomState, default_rng

import kernbox as kb

pytestmark = pytest.mark.filterwarnings("error")

COUNT, STEPS = 8, 3000


def walk(rng, steps):
    position = 0.0
    for _ in range(steps):
        position += rng.standard_normal() + rng.laplace()
    # Python makes this one.
    return position + rng.dirichlet((1.0, 2.0))[0]


def picked(rngs, order, steps):
    out = np.empty(len(order))
    for i in kb.prange(len(order)):
        out[i] = walk(rngs[order[i]], steps)
    return out


def seeded(seed, out, steps):
    for i in kb.prange(len(out)):
        out[i] = walk(np.random.default_rng(seed + i), steps)
    return out


PICKED, SEEDED = kb.njit(picked, parallel=True), kb.njit(seeded, parallel=True)
MAKERS = {
    "list": lambda: default_rng(1).spawn(COUNT),
    "tuple": lambda: tuple(Generator(Philox(1)).spawn(COUNT)),
    "legacy": lambda: [RandomState(seed) for seed in range(COUNT)],
    "one of them twice": lambda: default_rng(1).spawn(COUNT // 2) * 2,
    "one bit generator": lambda: list(map(Generator, [np.random.PCG64(1)] * COUNT)),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize("order", [np.arange(COUNT), np.arange(-1, -COUNT, -1), np.arange(COUNT) % 3])
def test_picked_generators(make, order):
    ours, pythons = make(), make()
    np.testing.assert_array_equal(PICKED(ours, order, STEPS), picked(pythons, order, STEPS))
    assert [rng.standard_normal() for rng in ours] == [rng.standard_normal() for rng in pythons]
    assert "unless" in PICKED.explain() and "two iterations have one generator" in PICKED.explain()


def test_generators_made_in_the_loop():
    np.testing.assert_array_equal(SEEDED(5, np.empty(COUNT), STEPS), seeded(5, np.empty(COUNT), STEPS))
    assert "runs in parallel" in SEEDED.explain()
    with pytest.raises(ValueError, match="non-negative"):
        SEEDED(-3, np.empty(COUNT), STEPS)


def test_threads_really_draw_at_once_across_many_turns():
    @kb.njit(parallel=True, timeout=20)
    def meet(rngs, flags, counts):
        for i in kb.prange(2, independent=True):
            while flags[1 - i] == 0 or counts[i] < 10**7:
                rngs[i].random()
                flags[i] = 1
                counts[i] += 1

    ours, counts = Generator(MT19937(1)).spawn(2), np.zeros(2, int)
    meet(ours, np.zeros(2, int), counts)
    for rng, fresh, count in zip(ours, Generator(MT19937(1)).spawn(2), counts):
        fresh.bit_generator.random_raw(2 * count, output=False)
        assert rng.random() == fresh.random()


def test_an_index_out_of_range_raises_after_the_earlier_iterations():
    ours, pythons = MAKERS["list"](), MAKERS["list"]()
    for function, rngs in (PICKED, ours), (picked, pythons):
        with pytest.raises(IndexError):
            function(rngs, np.arange(COUNT + 1), STEPS)
    assert [rng.random() for rng in ours] == [rng.random() for rng in pythons]


def test_pythons_generators_keep_the_loop_on_one_thread():
    def totals(streams, out):
        for i in kb.prange(len(out)):
            out[i] = sum(streams[i].random() for _ in range(20_000))
        return out

    make = lambda: [random.Random(seed) for seed in range(COUNT)]
    np.testing.assert_allclose(kb.njit(totals, parallel=True)(make(), np.empty(COUNT)), totals(make(), np.empty(COUNT)))


def test_what_cannot_be_told_apart_is_explained():
    def shared(rngs, out):
        rng = rngs[0]
        for i in kb.prange(len(out), independent=True):
            out[i] = rng.random()

    def by_thread(rngs, out):
        for i in kb.prange(len(out)):
            out[i] = rngs[kb.get_thread_id()].random()

    for function, reason in (shared, "from one generator"), (by_thread, "does not follow from its index"):
        out = np.empty(50_000)
        with pytest.warns(kb.KernelWarning, match=reason):
            kb.njit(function, parallel=True)(default_rng(1).spawn(3), out)
        np.testing.assert_array_equal(out, default_rng(1).spawn(3)[0].random(len(out)))
