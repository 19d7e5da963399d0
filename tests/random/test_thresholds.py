"""A draw that falls on a threshold goes the way that NumPy's does, although a kernel has its own `exp` and `log`."""

import math

import numpy as np
import pytest
from numpy.random import RandomState, default_rng

import kernbox as kb

PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


def pcg_about_to_draw(bits):
    rng = default_rng(1)
    state = rng.bit_generator.state
    # A state with no high word is its own output.
    state["state"]["state"] = ((bits << 11) - state["state"]["inc"]) * pow(PCG_MULTIPLIER, -1, 2**128) % 2**128
    rng.bit_generator.state = state
    return rng


def untempered(word):
    for shift in (lambda x: x >> 18, lambda x: x << 15 & 0xEFC60000, lambda x: x << 7 & 0x9D2C5680, lambda x: x >> 11):
        tempered = word
        for _ in range(5):
            word = tempered ^ shift(word)
    return word


def twister_about_to_draw(bits, **spare):
    rng = RandomState(1)
    state = rng.get_state(legacy=False)
    state["state"]["key"][:2] = untempered(bits >> 26 << 5), untempered(bits % 2**26 << 6)
    state["state"]["pos"] = 0
    rng.set_state(state | spare)
    return rng


def check_around(threshold, kernel, make, *parameters):
    for bits in range(int(threshold * 2**53) - 1, int(threshold * 2**53) + 3):
        assert make(bits).random() == bits / 2**53
        assert kernel(make(bits), *parameters) == kernel.py_func(make(bits), *parameters)


@pytest.mark.parametrize("make", [pcg_about_to_draw, twister_about_to_draw])
def test_poisson(make):
    kernel = kb.njit(lambda rng, mean: (rng.poisson(mean), rng.random()))
    for mean in np.linspace(0.01, 0.69, 60).tolist():
        check_around(math.exp(-mean), kernel, make, mean)


@pytest.mark.parametrize("make", [pcg_about_to_draw, twister_about_to_draw])
def test_binomial(make):
    kernel = kb.njit(lambda rng, chance: (rng.binomial(20, chance), rng.random()))
    for rarer in np.linspace(0.001, 0.03, 30).tolist():
        check_around(math.exp(20 * math.log(1 - rarer)), kernel, make, rarer)
        check_around(1 - 3 / 2**53, kernel, make, 1 - rarer)


def test_gamma():
    kernel, centre = kb.njit(lambda rng: (rng.gamma(2.0), rng.random())), 2.0 - 1.0 / 3.0
    for normal in np.linspace(-2.3, 2.3, 100).tolist():
        cube = (1.0 + normal / math.sqrt(9.0 * centre)) ** 3
        threshold = min(math.exp(0.5 * normal * normal + centre * (1.0 - cube + math.log(cube))), 0.9999)
        check_around(threshold, kernel, lambda bits, x=normal: twister_about_to_draw(bits, has_gauss=1, gauss=x))
