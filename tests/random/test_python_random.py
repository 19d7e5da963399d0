"""Kernels draw the streams of Python's `random` module, and leave them where Python would."""

import random

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same, compiled, run
from support.tables import each_function


def shuffled():
    items, array = [1, 2, 3, 4, 5], np.arange(1000)
    random.shuffle(items)
    random.shuffle(array)
    return np.array(items), array


@each_function(
    lambda: np.array([random.random() for _ in range(700)]),
    lambda: np.array([random.normalvariate(1, 2.0) + random.expovariate(3) for _ in range(300)]),
    lambda: np.array([random.getrandbits(count) for count in range(64)]),
    lambda: np.array([random.randint(-3, 3**power) for power in range(39)]),
    lambda: (random.randrange(9), random.randrange(2, 90, 7), random.randrange(5, -50, -3), random.randrange(1)),
    lambda: (random.randint(-(2**63), 2**63 - 1), random.randrange(-(2**63), 2**63 - 1), random.uniform(2, 5)),
    lambda: (random.choice((3, 4, 5)), random.choice(np.arange(9.0)), random.choice([1.5, 2.5])),
    lambda: (random.gauss(), random.random(), random.gauss(1, 2), random.seed(8), random.gauss(), random.random()),
    lambda: (random.lognormvariate(0, 1), random.gammavariate(2, 3), random.betavariate(2, 3), random.triangular()),
    lambda: (random.paretovariate(2), random.weibullvariate(1, 2), random.vonmisesvariate(1, 2)),
    lambda: random.randrange(0),
    lambda: random.randrange(1, 5, 0),
    lambda: random.randint(2, 1),
    lambda: random.choice(np.zeros(0)),
    lambda: random.expovariate(0),
    lambda: random.paretovariate(0),
    lambda: random.gammavariate(-1, 1),
    lambda: [random.sample(range(n), k) for n in (21, 22, 85, 86, 300) for k in (0, 5, 6, 21)],
    lambda: (random.sample([1.5, 2.5, 3.5], 3), random.sample("abc", k=2), random.sample((4, 5), 1)),
    lambda: random.sample(range(3), 4),
    lambda: (random.choices(range(9), k=20), random.choices(np.arange(3.0)), random.choices("ab", k=0)),
    lambda: (random.choices("abc", [1, 0, 2.5], k=20), random.choices((1, 2), cum_weights=(1, 4), k=20)),
    lambda: random.choices("ab", [0, 0]),
    lambda: random.choices("ab", [1]),
    lambda: random.choices(np.zeros(0)),
    shuffled,
)
def test_global_stream(function):
    outcomes = []
    for each in (compiled(function), function):
        random.seed(3)
        outcome = run(each, ())
        outcomes.append((outcome.value, type(outcome.error), random.gauss(), random.getrandbits(30_000)))
    assert_same(outcomes[0][:3], outcomes[1][:3])
    assert outcomes[0][3] == outcomes[1][3]


def test_a_stream_as_an_argument():
    ours, pythons = random.Random(1), random.Random(1)
    drawn, returned = kb.njit(lambda stream: (stream.random(), stream))(ours)
    assert (drawn, ours.random()) == (pythons.random(), pythons.random()) and returned is ours


def test_too_many_bits():
    with pytest.raises(OverflowError, match="63"):
        kb.njit(lambda: random.getrandbits(64))()


def test_a_sandbox_keeps_the_spare_of_gauss_within_a_call():
    def seeded(seed):
        random.seed(seed)
        return random.gauss(), random.random(), random.gauss(1, 2), random.gauss()

    box, pythons = kb.Sandbox(), random.Random(1)
    assert box.compile(seeded)(4) == seeded(4)
    assert box.compile(lambda stream: stream.gauss())(kb.writable(random.Random(1))) == pythons.gauss()
