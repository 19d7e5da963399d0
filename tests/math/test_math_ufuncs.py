"""NumPy's elementwise functions against NumPy."""

import itertools

import numpy as np
import pytest
from math_comparison import INF, NAN, assert_same, calling, combinations, scalars

from support.versions import needs_numpy_2_4

TYPES = [np.bool_, np.int8, np.uint16, np.int64, np.float16, np.float32, np.float64, np.complex64, np.complex128]
UFUNCS = {
    name: function
    for name, function in vars(np).items()
    if isinstance(function, np.ufunc) and function.signature is None and function is not np.isnat
}
DISTINCT = sorted(name for name, function in UFUNCS.items() if function.__name__ == name)
ALIASES = sorted(set(UFUNCS) - set(DISTINCT))
# Their special values differ between releases.
CHANGED = ("arccosh", "square")
# What these give for two zeros of opposite sign depends on the processor.
EXTREMES = (np.maximum, np.minimum, np.fmax, np.fmin)


def cases_for(function, dtype):
    values = scalars(dtype)
    kind = np.dtype(dtype).kind
    if function in (np.power, np.float_power):
        # NumPy takes a square root for an exponent of 0.5, and a huge complex exponent leaves no digits to compare.
        values = [x for x in values if x != 0.5 and (kind != "c" or (x == 0 or 0.1 < abs(x) < 4))]
    if function is np.reciprocal and kind in "biu":
        values = [x for x in values if x != 0]
    if function is np.ldexp:
        return list(itertools.product(values, scalars(np.int32)))
    if kind == "c" and function.nin == 2:
        values = values[::7]
    return combinations(values, function.nin)


@pytest.mark.parametrize("name", [pytest.param(name, marks=[needs_numpy_2_4] * (name in CHANGED)) for name in DISTINCT])
def test_ufunc_on_every_type(name):
    function = UFUNCS[name]
    for dtype in TYPES:
        is_complex = np.dtype(dtype).kind == "c"
        signed_zeros = function not in EXTREMES and not is_complex
        cases = cases_for(function, dtype)
        assert_same(calling(function, function.nin), cases, ulps=8 if is_complex else 4, signed_zeros=signed_zeros)


@pytest.mark.parametrize(
    "name",
    [
        "floor",
        "ceil",
        "trunc",
        "rint",
        "sqrt",
        "spacing",
        "modf",
        "frexp",
        "nextafter",
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_exact_ufunc(name, dtype):
    function = UFUNCS[name]
    limits = np.finfo(dtype)
    values = scalars(dtype) + [
        sign * x for x in (limits.max, limits.tiny, limits.smallest_subnormal) for sign in (1, -1)
    ]
    assert_same(calling(function, function.nin), combinations(values, function.nin))


@pytest.mark.parametrize("function", [np.sqrt, np.log, np.arcsin, np.arccos, np.arctan, np.arccosh, np.arctanh])
def test_sign_of_zero_chooses_the_side_of_a_branch_cut(function):
    parts = [0.0, -0.0, 0.5, -0.5, 2.0, -2.0]
    assert_same(calling(function, 1), [(np.complex128(complex(*z)),) for z in combinations(parts, 2)], ulps=4)


@pytest.mark.parametrize("name", ALIASES)
def test_alias(name):
    function = UFUNCS[name]
    assert_same(calling(function, function.nin), [(np.int32(1), np.int32(2))[: function.nin]], ulps=2)


@pytest.mark.parametrize("function", [np.add, np.divide, np.power, np.less, np.maximum, np.arctan2, np.float_power])
def test_mixed_types(function):
    values = [True, 3, 2.5, np.uint8(3), np.int16(2), np.uint64(5), np.float32(1.5)]
    assert_same(calling(function, 2), combinations(values, 2), ulps=2)


def test_integers_are_compared_exactly():
    cases = [
        (np.uint8(3), 300),
        (np.uint8(3), -1),
        (np.int64(2**62 + 1), np.uint64(2**62)),
        (np.int64(-1), np.uint64(1)),
    ]
    assert_same(calling(np.less, 2), cases)
    assert_same(calling(np.equal, 2), cases)


COMPOSITES = [np.real, np.imag, np.angle, np.round, np.fix, np.isposinf, np.isneginf, np.isreal, np.iscomplex]
COMPOSITES += [np.nan_to_num, np.sinc]


@pytest.mark.parametrize("function", COMPOSITES)
@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64, np.complex128])
def test_composite_on_scalars_and_arrays(function, dtype):
    values = [x for x in scalars(dtype) if function is not np.sinc or (x == 0 or 0 < abs(np.complex128(x)) < 0.9)]
    assert_same(calling(function, 1), combinations(values, 1), ulps=4, signed_zeros=dtype is not np.complex128)
    assert_same(calling(function, 1), [(np.array(values),)], ulps=4, signed_zeros=False)


@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.float64])
def test_round_to_decimals(dtype):
    values = np.array([0.125, 2.675, -1250.0, 1350.0, 98765.4321]).astype(dtype)
    assert_same(calling(np.round, 2), list(itertools.product([*values, values], [-2, -1, 0, 1, 2, 25])))


def test_parts_of_a_complex_array_are_views():
    def swapped_in(x):
        z = np.zeros(len(x), np.complex64)
        np.real(z)[:] = x
        z.imag[::-1] = x
        return z

    assert_same(swapped_in, [(np.arange(3.0),)])


def test_isclose():
    def with_options(a, b):
        return np.isclose(a, b, rtol=0.5, atol=0.0, equal_nan=True)

    cases = combinations([0.0, 1e-9, 1.0, 1.00001, 1.4, INF, -INF, NAN], 2)
    cases += [(np.uint8(3), np.uint8(4)), (np.arange(3.0), 1), (np.ones((2, 1)), np.arange(3))]
    assert_same(calling(np.isclose, 2), cases)
    assert_same(with_options, cases)


def test_clip():
    def above(a, lower):
        return np.clip(a, lower, None)

    def into(a, upper):
        out = np.empty_like(a)
        np.clip(a, 1, upper, out=out)
        return out

    pixels = np.array([0, 100, 255], np.uint8)
    cases = combinations([np.float64(x) for x in (-1, 0.5, 2, NAN, INF)], 3)
    cases += [(pixels, -5, 300), (pixels, 10, 200), (pixels, 0.5, 99.5), (pixels, pixels[::-1], 200), (5, 0, 3)]
    assert_same(calling(np.clip, 3), cases)
    assert_same(into, [(pixels, 200), (pixels, 2.5)])
    assert_same(above, [(pixels, 7), (np.float32(1), 2.5)])


def test_nan_to_num_in_place():
    def replace(x):
        y = x + 0.0
        np.nan_to_num(y, copy=False, nan=-1.0, posinf=9.0)
        return y

    assert_same(replace, [(np.array([NAN, INF, -INF, 2.0]),)])
