"""A call draws from the generator itself at first, and then from a copy of its state. No number shows which."""

import random
import sys

import numpy as np
import pytest
from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, Generator, Philox, RandomState, default_rng

import kernbox as kb
from support.compare import compiled

# So that the state is copied never, at once or in any one of the draws of a round.
ROUNDS = [*range(9), 25, 26, 40, 50, 150, 2000]


class Unknown(PCG64):
    """A kernel cannot tell that this draws as its base does."""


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
    out = np.zeros((rounds, 4))
    for i in range(rounds):
        out[i] = rng.random(), rng.randrange(7), rng.getrandbits(40), rng.gauss(1.0, 2.0)
    return out, rng.gauss(), rng.random()


KERNELS = {numpys: kb.njit(numpys), pythons: kb.njit(pythons)}
STEPPED = [(default_rng, numpys), (RandomState, numpys), (random.Random, pythons)]
STEPPED += [(lambda seed: Generator(Philox(seed)), numpys)]
OTHERS = [
    (lambda seed: Generator(SFC64(seed)), numpys),
    (lambda seed: Generator(PCG64DXSM(seed)), numpys),
    # Its counter carries into the second word.
    (lambda seed: Generator(Philox(counter=2**64 - 90, key=seed)), numpys),
    (lambda seed: Generator(Unknown(seed)), numpys),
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


@pytest.mark.parametrize("bits", [PCG64, PCG64DXSM, Philox, SFC64, MT19937])
def test_long_runs_of_draws_call_no_python(bits):
    def draws(rng, weights):
        total = rng.choice(3, 400, p=weights).sum() + rng.normal(size=9000).sum()
        for _ in range(300):
            total += rng.choice(3, p=weights) + rng.triangular(0, 1, 2) + rng.poisson(0.0) + rng.integers(9)
        return total

    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_filename.endswith("draws.py"):
            calls.append(frame.f_code.co_name)

    kernel, weights, calls = compiled(draws), np.array([0.2, 0.0, 0.8]), []
    kernel(Generator(bits(0)), weights)
    sys.setprofile(watch)
    try:
        total = kernel(Generator(bits(1)), weights)
    finally:
        sys.setprofile(None)
    assert not calls and total == pytest.approx(draws(Generator(bits(1)), weights), rel=1e-13)


def test_a_list_of_generators_of_several_kinds():
    make = lambda: [Generator(bits(1)) for bits in (PCG64, MT19937, Philox, MT19937)]
    function = lambda rngs: [rng.random() for rng in rngs]
    assert kb.njit(function)(make()) == function(make())


def test_a_sandbox_returns_a_generator_of_the_same_kind():
    rng = Generator(SFC64(1))
    returned = kb.Sandbox(60, compile_timeout=60).compile(lambda rng: (rng.random(), rng)[1])(kb.writable(rng))
    np.testing.assert_equal(state_of(returned), state_of(rng))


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
