"""A call draws from the generator itself at first, and then from a copy of its state. No number shows which."""

import random

import numpy as np
import pytest
from numpy.random import MT19937, PCG64, SFC64, Generator, Philox, RandomState, default_rng

import kernbox as kb
from kernbox._running.random.lending import lend

# So that the state is copied never, at once or in any one of the draws of a round.
ROUNDS = [*range(9), 25, 26, 40, 50, 150, 2000]


def state_of(rng):
    if isinstance(rng, random.Random):
        return rng.getstate()
    return rng.get_state(legacy=False) if isinstance(rng, RandomState) else rng.bit_generator.state


def numpys(rng, rounds):
    out = np.zeros((rounds, 6))
    for i in range(rounds):
        out[i] = rng.random(), rng.normal(), rng.choice(7), rng.exponential(), rng.gamma(3.0), rng.binomial(9, 0.3)
    return out, rng.laplace(), rng.random(3), rng.standard_normal(101), rng.choice(5)


def pythons(rng, rounds):
    out = np.zeros((rounds, 3))
    for i in range(rounds):
        out[i] = rng.random(), rng.randrange(7), rng.getrandbits(40)
    return out, rng.gauss(), rng.random()


KERNELS = {numpys: kb.njit(numpys), pythons: kb.njit(pythons)}
STEPPED = [(default_rng, numpys), (RandomState, numpys), (random.Random, pythons)]
OTHERS = [
    (lambda seed: Generator(Philox(seed)), numpys),
    (lambda seed: Generator(MT19937(seed)), numpys),
    (lambda seed: RandomState(SFC64(seed)), numpys),
]


@pytest.mark.parametrize(("make", "function"), STEPPED + OTHERS)
def test_any_number_of_draws_leaves_the_very_same_state(make, function):
    ours, theirs = make(1), make(1)
    for rounds in ROUNDS:
        np.testing.assert_allclose(KERNELS[function](ours, rounds)[0], function(theirs, rounds)[0], rtol=1e-15)
        np.testing.assert_equal(state_of(ours), state_of(theirs))


@pytest.mark.parametrize(("make", "function"), STEPPED)
def test_in_a_sandbox(make, function):
    ours, theirs, kernel = make(1), make(1), kb.Sandbox(60, compile_timeout=60).compile(function)
    for rounds in (1, 2, 700):
        np.testing.assert_equal(kernel(kb.writable(ours), rounds)[1:], function(theirs, rounds)[1:])
        np.testing.assert_equal(state_of(ours), state_of(theirs))


@pytest.mark.parametrize("make", [default_rng, RandomState])
def test_only_a_long_call_copies_the_state(make):
    rng, kernel = make(1), kb.njit(lambda rng, count: sum(rng.standard_normal() for _ in range(count)))
    copy = lend(rng)[1]["_state"]
    kernel(rng, 5)
    assert not copy.any()
    kernel(rng, 500)
    assert copy.any()


def alternately(first, second):
    return [(first.random(), second.random()) for _ in range(500)]


def test_two_generators_on_one_bit_generator():
    ours, theirs = PCG64(1), PCG64(1)
    assert kb.njit(alternately)(Generator(ours), Generator(ours)) == alternately(Generator(theirs), Generator(theirs))
    with pytest.raises(ValueError, match="pass a sandbox one of them"):
        kb.Sandbox().compile(alternately)(kb.writable(Generator(ours)), kb.writable(Generator(ours)))


@pytest.mark.parametrize("make", [default_rng, RandomState, random.Random])
def test_the_state_goes_back_when_the_kernel_raises(make):
    def fails(rng):
        for _ in range(5000):
            rng.random()
        raise KeyError

    ours, theirs = make(1), make(1)
    for function, rng in ((kb.njit(fails), ours), (fails, theirs)):
        with pytest.raises(KeyError):
            function(rng)
    np.testing.assert_equal(state_of(ours), state_of(theirs))
