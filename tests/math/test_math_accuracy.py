"""The error bounds of docs/accuracy.md, against mpmath."""

import math

import mpmath as mp
import numpy as np
import pytest
from math_comparison import calling, scalars

import kernbox as kb

COUNT = 120


def log_gamma(x):
    return mp.log(abs(mp.gamma(x))) if x < 0 else mp.loggamma(x)


def real_cbrt(x):
    return mp.sign(x) * mp.cbrt(abs(x))


# The function, its reference, its bound in ULP, and the interval outside which it is undefined or saturates.
EVERYWHERE, POSITIVE = (-math.inf, math.inf), (0, math.inf)
UNARY = [
    (np.exp, mp.exp, 1, (-750, 710)),
    (np.exp2, lambda x: 2**x, 2, (-1080, 1025)),
    (np.expm1, mp.expm1, 2, (-750, 710)),
    (np.log, mp.log, 1, POSITIVE),
    (np.log2, lambda x: mp.log(x, 2), 2, POSITIVE),
    (np.log10, mp.log10, 2, POSITIVE),
    (np.log1p, mp.log1p, 2, (-1, math.inf)),
    (np.sin, mp.sin, 1, EVERYWHERE),
    (np.cos, mp.cos, 1, EVERYWHERE),
    (np.tan, mp.tan, 2, EVERYWHERE),
    (np.arcsin, mp.asin, 2, (-1, 1)),
    (np.arccos, mp.acos, 2, (-1, 1)),
    (np.arctan, mp.atan, 2, EVERYWHERE),
    (np.sinh, mp.sinh, 2, (-711, 711)),
    (np.cosh, mp.cosh, 2, (-711, 711)),
    (np.tanh, mp.tanh, 2, (-750, 750)),
    (np.arcsinh, mp.asinh, 2, EVERYWHERE),
    (np.arccosh, mp.acosh, 2, (1, math.inf)),
    (np.arctanh, mp.atanh, 2, (-1, 1)),
    (np.cbrt, real_cbrt, 2, EVERYWHERE),
]
FLOAT64_ONLY = [
    (math.erf, mp.erf, 2, (-30, 30)),
    (math.erfc, mp.erfc, 2, (-30, 30)),
    (math.gamma, mp.gamma, 2, (-190, 172)),
    (math.lgamma, log_gamma, 2, (-1e15, 1e306)),
]
CASES = [(*case, dtype) for case in UNARY for dtype in (np.float32, np.float64)]
CASES += [(*case, np.float64) for case in FLOAT64_ONLY]


def samples(dtype, seed=0):
    """Every magnitude, the usual ranges, and the places where the functions cancel or leave their main path."""
    random = np.random.default_rng(seed)
    limits = np.finfo(dtype)
    signs = random.choice([-1, 1], COUNT)
    groups = [
        signs * 2 ** random.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.01, COUNT),
        signs * 2 ** random.uniform(-30, 30, COUNT),
        1 + signs * 2 ** random.uniform(-limits.nmant, 0, COUNT),
        np.pi / 2 * np.floor(2 ** random.uniform(0, 30, COUNT)),
        signs * np.log(limits.max) * random.uniform(0.97, 1.06, COUNT),
        *(random.uniform(-width, width, COUNT) for width in (1, 1, 4, 30, 200, 1100)),
    ]
    return np.concatenate(groups).astype(dtype)


def error_in_ulps(got, exact):
    limits = np.finfo(type(got))
    if abs(exact) > float(limits.max):
        return 0 if got == math.copysign(math.inf, mp.sign(exact)) else math.inf
    exponent = max(mp.frexp(exact)[1] - 1, limits.minexp) if exact else limits.minexp
    return float(mp.ldexp(abs(float(got) - exact), limits.nmant - exponent))


def assert_within(function, reference, bound, *arrays):
    results = kb.vectorize(calling(function, len(arrays)), error_model="numpy")(*arrays)
    assert results.dtype == arrays[0].dtype
    assert len(results) > 0
    with mp.workprec(160):
        for got, *arguments in zip(results, *arrays, strict=True):
            assert error_in_ulps(got, reference(*(mp.mpf(float(x)) for x in arguments))) <= bound, arguments


@pytest.mark.parametrize(("function", "reference", "bound", "interval", "dtype"), CASES)
def test_error_bound(function, reference, bound, interval, dtype):
    x = samples(dtype)
    assert_within(function, reference, bound, x[(x > interval[0]) & (x < interval[1]) & (x != 0)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("function", "reference"), [(np.arctan2, mp.atan2), (np.hypot, mp.hypot)])
def test_error_bound_of_two_arguments(function, reference, dtype):
    assert_within(function, reference, 2, samples(dtype), samples(dtype, seed=1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_power_over_the_whole_range_of_results(dtype):
    x = np.abs(samples(dtype))
    x = x[(x != 0) & (x != 1)]
    y = np.random.default_rng(2).uniform(-1.06, 1.06, len(x)) * np.log(np.finfo(dtype).max) / np.log(x)
    assert_within(np.power, mp.power, 1, x, y.astype(dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("exponent", [3, 4, 5, 16, -2, -7])
def test_constant_power_over_the_whole_range_of_results(exponent, dtype):
    limit = 1.2 * np.log(np.finfo(dtype).max) / exponent
    x = np.concatenate([samples(dtype)[::4], -np.exp(np.linspace(-limit, limit, 999)).astype(dtype)])
    x = x[x != 0]
    with np.errstate(all="ignore"), mp.workprec(160):
        for got, base in zip(kb.vectorize(lambda x: x**exponent)(x), x, strict=True):
            assert error_in_ulps(got, mp.mpf(float(base)) ** exponent) <= 1, base
            assert np.signbit(got) == (base < 0 and exponent % 2 == 1)


@pytest.mark.parametrize("exponent", [1 / 2.4, 1.5, 2.25, 3.99, -0.5, -2.7])
def test_small_constant_power_of_float32(exponent):
    power, y = kb.vectorize(lambda x: x**exponent), float(np.float32(exponent))
    x = np.concatenate([np.abs(samples(np.float32)), scalars(np.float32), np.arange(99) ** 4], dtype=np.float32)
    with np.errstate(all="ignore"):
        # Float64 has enough extra bits to stand for the exact result.
        results, exact = power(x), x.astype(float) ** y
        rounded = exact.astype(np.float32)
    is_settled = (rounded == exact) | ~np.isfinite(rounded)
    np.testing.assert_array_equal(results[is_settled], rounded[is_settled])
    assert max(map(error_in_ulps, results[~is_settled], map(mp.mpf, exact[~is_settled]))) <= 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fmod_is_exact(dtype):
    x, y = samples(dtype), np.random.default_rng(3).permutation(samples(dtype))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(kb.vectorize(calling(np.fmod, 2))(x, y), np.fmod(x, y))


@pytest.mark.parametrize(("function", "reference"), [(np.sin, mp.sin), (np.cos, mp.cos), (np.tan, mp.tan)])
def test_arguments_closest_to_a_quarter_turn(function, reference):
    x = np.array([math.ldexp(6381956970095103, 797), 29 * math.pi / 2, 1e22, np.finfo(float).max])
    assert_within(function, reference, 1, x)


def test_lgamma_beside_its_zeros():
    zeros = [1.0, 2.0, -2.4570247382208006, -2.7476826467274127, -3.14358088834998, -3.955294284858598]
    zeros += [-n + side / math.factorial(n) for n in range(6, 17) for side in (-1, 1)]
    x = np.array([zero + side * 2.0**-power for zero in zeros for side in (-1, 1) for power in range(3, 52, 4)])
    assert_within(math.lgamma, log_gamma, 2, x[x != np.rint(x)])


EXACT = [
    (np.exp, [0.0], [1.0]),
    (np.log, [1.0], [0.0]),
    (np.exp2, range(-1074, 1024), [2.0**n for n in range(-1074, 1024)]),
    (np.log2, [2.0**n for n in range(-1074, 1024)], range(-1074, 1024)),
    (np.log10, [float(f"1e{n}") for n in range(-307, 309)], range(-307, 309)),
    (np.cbrt, [n**3 for n in range(-999, 999)], range(-999, 999)),
    (math.gamma, range(1, 24), [math.factorial(n) for n in range(23)]),
    (math.lgamma, [1, 2], [0, 0]),
    (math.erfc, [0], [1]),
    (np.arctan, [1, math.inf], [math.pi / 4, math.pi / 2]),
    (np.arccos, [1, 0, -1], [0, math.pi / 2, math.pi]),
]


@pytest.mark.parametrize(("function", "arguments", "expected"), EXACT)
def test_exact_results(function, arguments, expected):
    results = kb.vectorize(calling(function, 1))(np.array(arguments, float))
    np.testing.assert_array_equal(results, np.array(expected, float))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_representable_powers_are_exact(dtype):
    limit = 2 ** (np.finfo(dtype).nmant + 1)
    cases = [(x, y, x**y) for x in range(-99, 100) for y in range(54) if abs(x**y) <= limit]
    cases += [(x * x, 0.5, x) for x in range(999)] + [(2, y, 2.0**y) for y in range(-149, 128)]
    x, y, expected = np.array(cases, dtype).T
    np.testing.assert_array_equal(kb.vectorize(calling(np.power, 2))(x, y), expected)


@pytest.mark.parametrize(("function", "dtype"), [(case[0], case[-1]) for case in CASES])
def test_scalar_and_vector_forms_give_the_same_bits(function, dtype):
    x = np.concatenate([samples(dtype)[::3], scalars(dtype)])
    one_by_one = kb.njit(calling(function, 1), error_model="numpy")
    expected = np.array([one_by_one(value) for value in x], dtype)
    with np.errstate(all="ignore"):
        results = kb.vectorize(calling(function, 1), error_model="numpy")(x)
    np.testing.assert_array_equal(results, expected)
    np.testing.assert_array_equal(np.signbit(results[results == 0]), np.signbit(expected[results == 0]))


@pytest.mark.parametrize("function", [np.exp, np.log, np.sin, np.tanh, math.erf])
def test_fastmath_leaves_the_functions_alone(function):
    x = np.linspace(0.01, 30, 999)
    fast, strict = (kb.vectorize(calling(function, 1), fastmath=flag) for flag in (True, False))
    np.testing.assert_array_equal(fast(x), strict(x))
