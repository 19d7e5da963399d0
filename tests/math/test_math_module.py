"""`math` and `cmath` against CPython."""

import cmath
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from math_comparison import COMPLEXES, FLOATS, INF, INTEGERS, NAN, assert_same, calling, combinations

import kernbox as kb

ROUNDED = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 gamma lgamma log log10 log1p log2"
ROUNDED += " sin sinh tan tanh"
EXACT = "ceil degrees fabs floor frexp isfinite isinf isnan modf radians sqrt trunc ulp"
COMPLEX = "acos acosh asin asinh atan atanh cos cosh exp isfinite isinf isnan log log10 sin sinh sqrt tan tanh"


def in_64_bits(function):
    def limited(*arguments):
        result = function(*arguments)
        if isinstance(result, int) and not -(2**63) <= result < 2**63:
            raise OverflowError
        return result

    return limited


def check(function, cases, **tolerance):
    assert_same(calling(function, len(cases[0])), cases, reference=in_64_bits(function), **tolerance)


@pytest.mark.parametrize("name", ROUNDED.split() + EXACT.split())
def test_function_of_one_float(name):
    check(getattr(math, name), combinations(FLOATS, 1), ulps=0 if name in EXACT.split() else 4)


@pytest.mark.parametrize("name", ["copysign", "fmod", "isclose", "nextafter", "remainder"])
def test_exact_function_of_two_floats(name):
    check(getattr(math, name), combinations(FLOATS, 2))


@pytest.mark.parametrize("name", ["atan2", "hypot", "log", "pow"])
def test_rounded_function_of_two_floats(name):
    check(getattr(math, name), combinations(FLOATS, 2), ulps=3)


@pytest.mark.parametrize("function", [math.sqrt, math.floor, math.log2, math.isnan, cmath.sqrt])
def test_any_real_argument_gives_a_python_result(function):
    check(function, [(True,), (4,), (-4,), (np.float32(4),), (np.float32(-4),), (np.uint8(16),), (np.int64(64),)])


def test_argument_that_may_be_none():
    def rounded_root(x):
        positive = x if x > 0 else None
        return math.sqrt(positive), math.floor(positive), math.factorial(positive), cmath.sqrt(positive)

    assert_same(rounded_root, [(4,)])
    with pytest.raises(TypeError):
        kb.njit(rounded_root)(-4)


def test_ldexp():
    check(math.ldexp, list(itertools.product(FLOATS, [*INTEGERS, -1074, -1075, 2000, -2000, 2**62])))


@pytest.mark.parametrize("name", ["comb", "gcd", "lcm", "perm"])
def test_function_of_two_integers(name):
    check(getattr(math, name), combinations([*INTEGERS, 67, 4000], 2))


def test_integer_functions_at_the_end_of_the_range():
    check(math.factorial, combinations(range(-1, 23), 1))
    roots = [1, 2, 94906267, 2**31, 3037000499]
    check(math.isqrt, [(-1,), (2**63 - 1,)] + [(root * root + step,) for root in roots for step in (-1, 0, 1)])
    check(math.isqrt, [(np.uint64(2**64 - 1),), (np.uint64((2**32 - 1) ** 2 - 1),)])
    check(math.floor, [(2**53 + 1,), (np.int64(2**53 + 1),)])
    check(math.gcd, combinations([-(2**63), 2**63 - 1, 0, 6], 3))
    check(math.lcm, combinations([-(2**63), 2**63 - 1, 0, 6], 3))


@pytest.mark.parametrize("function", [math.fsum, math.prod])
def test_sums_and_products_of_special_values(function):
    check(function, [(values,) for values in combinations(FLOATS[::2] + [-INF, -1e308], 3)])


def test_fsum_is_correctly_rounded():
    random = np.random.default_rng(0)
    arrays = [random.normal(size=size) * 10.0 ** random.integers(-30, 30, size) for size in range(60)]
    arrays += [np.array([1e16, 1.0, sign * 1e-16]) for sign in (1, -1)]
    check(math.fsum, [(values,) for values in arrays])


def test_prod_of_integers():
    check(math.prod, [((2, 3, 7),), ((2**31, 2**31, 2),), ((2**31, 2**31, -2),), (np.arange(1, 30),)])


def test_distances():
    check(math.hypot, combinations(FLOATS[::2] + [-INF], 3), ulps=1)
    check(math.dist, [(np.arange(3.0), np.ones(size)) for size in (3, 4)] + [((1, 2), (4.0, 6.0))], ulps=1)


def test_sumprod():
    @kb.njit
    def sumprod(p, q):
        return math.sumprod(p, q)

    assert sumprod((1, 2), (3, 4)) == 11
    assert sumprod((1e16, 1.0, -1e16), (1.0, 1.0, 1.0)) == 1.0
    assert sumprod((INF, 1.0), (1.0, 1.0)) == INF
    assert sumprod(np.arange(3.0), np.arange(3.0)) == 5.0
    with pytest.raises(ValueError, match="same length"):
        sumprod(np.ones(2), np.ones(3))


def test_fma():
    @kb.njit
    def fma(x, y, z):
        return math.fma(x, y, z)

    assert fma(0.1, 10.0, -1.0) == float(Fraction(0.1) * 10 - 1)
    assert math.isnan(fma(0.0, INF, NAN))
    with pytest.raises(ValueError, match="domain"):
        fma(0.0, INF, 1.0)
    with pytest.raises(OverflowError):
        fma(1e308, 10.0, 1.0)


def test_nextafter_by_steps():
    def stepped(x, y, steps):
        return math.nextafter(x, y, steps=steps)

    def repeated(x, y, steps):
        for _ in range(steps):
            x = math.nextafter(x, y)
        return x

    cases = [(x, y, steps) for x, y in combinations([*FLOATS, 1e-323, -1e-323], 2) for steps in (0, 1, 2, 5)]
    assert_same(stepped, cases, signed_zeros=False, reference=repeated)


def test_constants():
    def constants():
        return math.pi, math.e, math.tau, math.inf, math.nan, cmath.infj, cmath.nanj, np.pi, np.euler_gamma

    assert_same(constants, [()])


def test_numpy_error_model_gives_special_values():
    @kb.njit(error_model="numpy")
    def specials(x):
        return math.sqrt(-x), math.log(x - 1.0), math.exp(1000.0 * x)

    np.testing.assert_array_equal(specials(1.0), (NAN, -INF, INF))


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [(math.sin, 1j, "real number"), (math.sin, np.ones(3), "single numbers"), (math.factorial, 3.0, "integer")],
)
def test_wrong_type_is_refused(function, argument, message):
    with pytest.raises(kb.CompileError, match=message):
        kb.njit(calling(function, 1))(argument)


@pytest.mark.parametrize("name", COMPLEX.split())
def test_function_of_one_complex_number(name):
    # CPython's value for a zero beside a NaN depends on its version.
    values = [z for z in COMPLEXES if not (cmath.isnan(z) and 0 in (z.real, z.imag))]
    check(getattr(cmath, name), combinations([z for z in values if cmath.isfinite(z)], 1), ulps=4)
    check(getattr(cmath, name), combinations(values, 1), ulps=4, signed_zeros=False)


def test_polar_forms():
    # CPython raises when the angle underflows.
    values = combinations([z for z in COMPLEXES if abs(z.imag) != 1e-200 and z.real != 1e-310], 1)
    check(cmath.phase, values, ulps=2)
    check(cmath.polar, values, ulps=2)
    check(cmath.rect, combinations(FLOATS, 2), ulps=2)


def test_complex_functions_of_two_arguments():
    check(cmath.isclose, combinations(COMPLEXES[::3], 2))
    check(cmath.log, combinations([1 + 0j, 2 + 1j, -3 + 0j, 0.5j], 2), ulps=4, signed_zeros=False)


def test_a_product_of_optional_ints_does_not_wrap():
    with pytest.raises(OverflowError):
        kb.njit(lambda n: math.prod([n, 4 if n > 0 else None]))(2**62)
