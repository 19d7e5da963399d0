"""Kernels draw NumPy's own streams, bit for bit, and leave generators where NumPy would."""

import contextlib

import numpy as np
import pytest
from numpy.random import MT19937, PCG64DXSM, Generator, Philox, RandomState, default_rng

import kernbox as kb
from support.compare import assert_same, check_kernel, compiled, outcome_difference, run

ITEMS = np.arange(10.0, 17.0)
WEIGHTS = np.arange(7) / 21
GRID = np.arange(24).reshape(2, 3, 4)

SHARED = {
    "random": [()],
    "standard_normal": [()],
    "standard_exponential": [()],
    "standard_cauchy": [()],
    "uniform": [(-1.5, 4), (2.0, 2), (3.0, 1), (0.0, np.inf)],
    "normal": [(1, 2.5), (0, 0.0), (0, -0.0), (0, -1.0), (0, np.nan)],
    "exponential": [(2.0,), (-2.0,)],
    "standard_gamma": [(0.3,), (4.0,)],
    "gamma": [(0.5, 2), (3.0, 2), (0.0, 2)],
    "beta": [(0.5, 0.5), (2.0, 3.0), (0.0, 1.0)],
    "chisquare": [(3,)],
    "f": [(3, 4.5)],
    "standard_t": [(3,)],
    "lognormal": [(-1.0, 0.5)],
    "laplace": [(1.0, 2.0)],
    "gumbel": [(1.0, 2.0)],
    "logistic": [(1.0, 2.0)],
    "rayleigh": [(2.0,)],
    "pareto": [(2.0,)],
    "power": [(2.0,)],
    "weibull": [(2.0,)],
    "poisson": [(3.0,), (250.0,), (0.0,), (1e30,)],
    "binomial": [(10, 0.3), (900, 0.98), (7, 0.0), (60, 0.5), (61, 0.5), (1000, 0.7), (5, 1.0), (0, 0.5), (5, 1.5)],
    "negative_binomial": [(5, 0.3)],
    "geometric": [(0.5,), (0.01,), (1.0,), (2.0,)],
    "hypergeometric": [(10, 20, 5), (500, 300, 400), (0, 0, 0), (3, 4, 8)],
    "logseries": [(0.5,)],
    "noncentral_chisquare": [(3, 2.0)],
    "noncentral_f": [(3, 4, 2.0)],
    "triangular": [(0, 1, 4.0), (0, 0, 1.0), (1, 1, 1.0), (0, 5, 1.0)],
    "vonmises": [(0.5, 2)],
    "wald": [(1, 2.0)],
    "zipf": [(2.5,)],
}


def position(generator):
    """What the generator would draw next, by each of its routes."""
    return generator.bytes(12), generator.standard_normal(3), generator.random(700)


def check_stream(function, make, *arguments):
    ours, numpys = run(compiled(function), (make(5), *arguments)), run(function, (make(5), *arguments))
    for outcome in (ours, numpys):
        outcome.arguments = (position(outcome.arguments[0]), *outcome.arguments[1:])
    found = outcome_difference(ours, numpys)
    assert found is None, (found, arguments)


def repeat(name):
    def draws(generator, parameters):
        method = getattr(generator, name)
        first = method(*parameters)
        singles = np.array([method(*parameters) for _ in range(700)])
        return first, singles, method(*parameters, size=(2, 3))

    return draws


@pytest.mark.parametrize("make", [default_rng, RandomState])
@pytest.mark.parametrize("name", SHARED)
def test_distributions(name, make):
    function = repeat(name)
    for parameters in SHARED[name]:
        check_stream(function, make, parameters)


@pytest.mark.parametrize("make", [default_rng, RandomState])
@pytest.mark.parametrize(
    "function",
    [
        lambda rng: (rng.standard_normal(200_000), rng.standard_exponential(200_000)),
        lambda rng: (rng.random(0), rng.random(()), rng.gamma(2.0, size=0)),
        lambda rng: rng.random(-1),
        lambda rng: rng.normal(ITEMS, GRID[0, :, :1]),
        lambda rng: rng.normal(ITEMS, 2.0, (9000, 7)),
        lambda rng: rng.normal(ITEMS, 2.0, 3),
        lambda rng: rng.normal(np.float32(0.1), np.int8(3)),
        lambda rng: rng.poisson(4.0, 40_000),
        lambda rng: rng.dirichlet((1.0, 2.0), 3),
        lambda rng: rng.multinomial(20, WEIGHTS),
        lambda rng: rng.multivariate_normal(ITEMS[:2], np.array([[2.0, 1.0], [1.0, 2.0]]), (2, 3)),
        lambda rng: (rng.choice(9), rng.choice(ITEMS), rng.choice(9, 4), rng.choice(ITEMS, (2, 3))),
        lambda rng: (rng.choice(7, p=WEIGHTS), rng.choice(ITEMS, p=WEIGHTS), rng.choice(ITEMS, 4, False, WEIGHTS)),
        lambda rng: (
            rng.choice(30_000, 5, replace=False),
            rng.choice([3, 4, 5], 2, False),
            rng.choice(4, replace=False),
        ),
        lambda rng: rng.choice(3, 5, replace=False),
        lambda rng: rng.choice(ITEMS, p=WEIGHTS[:3]),
        lambda rng: rng.choice(ITEMS[:0]),
        lambda rng: rng.choice(GRID),
        lambda rng: (rng.permutation(1000), rng.permutation(ITEMS), rng.permutation(GRID), rng.permutation(0)),
    ],
)
def test_shared_forms(function, make):
    check_stream(function, make)


@pytest.mark.parametrize(
    "function",
    [
        lambda rng: (rng.random(dtype=np.float32), rng.random(3, np.float32), rng.random()),
        lambda rng: (rng.standard_normal(dtype=np.float32), rng.standard_gamma(2.0, 3, np.float32)),
        lambda rng: rng.standard_exponential(3, method="inv"),
        lambda rng: (rng.random(out=np.empty(4)), rng.standard_normal(out=np.empty((2, 3), order="F"))),
        lambda rng: rng.random(3, out=np.empty(4)),
        lambda rng: (rng.integers(5), rng.integers(5, dtype=int), rng.integers(1, 6, 9, endpoint=True)),
        lambda rng: (
            rng.integers(0, 200, 40_001, np.uint8),
            rng.integers(2, dtype=bool),
            rng.integers(9, dtype=np.int16),
        ),
        lambda rng: (rng.integers(-5, 5, 40_001, np.int32), rng.integers(0, GRID + 1), rng.integers(GRID + 1)),
        lambda rng: rng.integers(0, 2**64, 3, np.uint64),
        lambda rng: rng.integers(0, 300, 3, np.uint8),
        lambda rng: (rng.choice(GRID, 5, axis=1), rng.choice(GRID, (2, 2), axis=2), rng.choice(GRID, axis=-1)),
        lambda rng: rng.choice(50, 20, False, shuffle=False),
        lambda rng: rng.permutation(GRID, axis=2),
    ],
)
def test_generator_forms(function):
    check_stream(function, default_rng)


@pytest.mark.parametrize(("make", "name"), [(default_rng, "integers"), (RandomState, "randint")])
def test_integer_ranges(make, name):
    function = repeat(name)
    for bounds in [(0, 1), (-3, 4), (0, 3 * 10**9), (0, 2**32), (0, 2**32 + 1), (-(2**63), 2**63 - 1), (4, 4), (5, 1)]:
        check_stream(function, make, bounds)


@pytest.mark.parametrize("make", [default_rng, RandomState])
def test_shuffle(make):
    def in_list(rng):
        items = [1, 2, 3, 4, 5, 6]
        rng.shuffle(items)
        return np.array(items)

    function = lambda rng, x: rng.shuffle(x)
    for x in (ITEMS, ITEMS[::-2], ITEMS[:0], GRID.T, np.zeros((5, 0)), np.broadcast_to(ITEMS, 7)):
        check_stream(function, make, x)
    check_stream(in_list, make)


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: Generator(MT19937(seed)),
        lambda seed: Generator(Philox(seed)),
        lambda seed: RandomState(PCG64DXSM(seed)),
    ],
)
def test_other_bit_generators(make):
    check_stream(lambda rng: (rng.random(), rng.normal(0, 1, 5), rng.choice(5), rng.permutation(9)), make)


def test_advances_when_the_kernel_raises():
    def fails(rng):
        rng.integers(10)
        rng.gamma(2.0)
        raise KeyError

    check_kernel(fails, default_rng(1))


def test_one_generator_passed_twice():
    rng = default_rng(1)
    drawn = kb.njit(lambda a, b: (a.random(), b.random(), a.random()))(rng, rng)
    assert drawn == tuple(default_rng(1).random(3))


def test_captured_generator_is_live():
    rng = default_rng(1)
    draw = kb.njit(lambda: rng.random())
    assert [draw(), rng.random(), draw()] == default_rng(1).random(3).tolist()
    rng = default_rng(2)
    assert draw() == default_rng(2).random()


def test_generators_are_returned():
    rng = default_rng(1)
    assert kb.njit(lambda rng: rng)(rng) is rng


@pytest.mark.parametrize("make", [default_rng, RandomState])
def test_choice_with_weights(make):
    def choices(rng, p, size):
        singles = np.array([rng.choice(len(p), p=p) for _ in range(50)])
        return singles, rng.choice(len(p), (size, 9), p=p), rng.choice(len(p), size, False, p)

    steep = 0.5 ** np.arange(1, 41)
    for p, size in [(WEIGHTS, 6), (WEIGHTS, 7), (WEIGHTS, 0), (steep, 25), (WEIGHTS * (1 + 1.2e-8), 2), (-WEIGHTS, 1)]:
        check_stream(choices, make, p, size)
    for p in np.array([1.0]), np.array([np.nan, 1.0]), np.array([-0.5, 1.5]), np.full(10, 0.1, np.float32):
        check_stream(choices, make, p, 1)


def test_seeds_give_numpys_states():
    kernel = kb.njit(lambda seed: np.random.default_rng(seed))
    long = np.array([0, 2**32 - 1, 2**32, 2**64 - 1, 5, 6], np.uint64)
    for seed in 0, 2**32 - 1, 2**32, 2**63 - 1, long, long[:1], long[:0]:
        assert kernel(seed).bit_generator.state == default_rng(seed).bit_generator.state
    assert kernel(None).random() != kernel(None).random()


def test_generator_made_in_the_kernel():
    def simulate(seed):
        rng = np.random.default_rng(seed)
        return rng.integers(9), rng.normal(size=500), rng.zipf(2.0, 3), rng.integers(9), rng.beta(1, 2), rng

    for seed in (3, -1, (1, 2)):
        check_kernel(simulate, seed)


def test_many_generators_in_one_call():
    last = lambda generators: generators[0].zipf(2.0) + generators[-1].zipf(2.0)
    check_kernel(last, tuple(default_rng(0).spawn(35)))


@pytest.mark.parametrize(
    "function",
    [
        lambda: (np.random.rand(), np.random.rand(2, 3), np.random.randn(), np.random.randn(4), np.random.random(700)),
        lambda: (np.random.randint(5), np.random.randint(2, 9, size=3), np.random.randint(9, dtype=np.uint8)),
        lambda: (np.random.normal(loc=2), np.random.uniform(1, 2), np.random.poisson(3), np.random.random_sample()),
        lambda: (np.random.choice(ITEMS, 2), np.random.permutation(5), np.random.shuffle(np.arange(4))),
        lambda: (np.random.randn(), np.random.seed(8), np.random.randn(), np.random.gamma(2.0), np.random.randn()),
        lambda: np.random.seed(-1),
    ],
)
def test_global_state(function):
    outcomes = []
    for each in (compiled(function), function):
        np.random.seed(3)
        outcome = run(each, ())
        outcomes.append((outcome.value, type(outcome.error), position(np.random)))
    assert_same(*outcomes)


def test_imported_function():
    from numpy.random import normal

    np.random.seed(3)
    assert kb.njit(lambda: normal(1.0))() == RandomState(3).normal(1.0)


@pytest.mark.parametrize("make", [default_rng, RandomState])
def test_a_kernel_can_catch_bad_parameters(make):
    def draw_or_default(rng, scale):
        try:
            first = rng.normal(0, scale)
        except ValueError:
            first = 7.0
        try:
            return first + float(rng.exponential(scale, 3)[1])
        except ValueError:
            return first + rng.random()

    for scale in (1.0, -1.0):
        check_stream(draw_or_default, make, scale)
    with pytest.raises(ValueError, match="(?i)probabilities do not sum to 1"):
        kb.njit(lambda rng: rng.choice(7, p=WEIGHTS / 2))(make(0))


@pytest.mark.parametrize("make", [default_rng, RandomState])
def test_a_bad_parameter_late_in_an_array_draws_nothing(make):
    def normal(rng, scales):
        return rng.normal(0, scales)

    def binomial(rng, counts):
        return rng.binomial(counts, 0.5)

    integers = (lambda rng, a: rng.integers(0, a)) if make is default_rng else (lambda rng, a: rng.randint(0, a))
    for function in normal, binomial, integers:
        for last in -1, 5:
            given, ours, numpys = np.append(np.full(20_000, 5), last), make(1), make(1)
            with contextlib.suppress(ValueError):
                compiled(function)(ours, given)
            with contextlib.suppress(ValueError):
                function(numpys, given)
            assert ours.random() == numpys.random()


def test_draws_in_prange_keep_their_order():
    def fill(rng, out):
        for i in kb.prange(len(out)):
            out[i] = rng.random()

    check_kernel(fill, default_rng(1), np.empty(50_000), options={"parallel": True})


def test_only_a_generator_can_be_made_in_a_kernel():
    with pytest.raises(kb.CompileError, match="default_rng"):
        kb.njit(lambda: RandomState(1).rand())()


def test_the_inner_parts_of_a_generator_are_hidden():
    for function in (lambda rng: rng._state, lambda rng: rng._ask(0.0, "random")):
        with pytest.raises(kb.CompileError, match="no attribute"):
            kb.njit(function)(default_rng(0))
