"""float16, byte-swapped and unaligned arrays, judged by NumPy."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample, with_layout
from support.compare import assert_same, check_kernel

HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16)
PARTNERS = np.random.default_rng(0).permutation(HALVES)
WIDE = ["i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def copy_into(target, source):
    for i in range(len(source)):
        target[i] = source[i]


@pytest.mark.parametrize("order", "<>")
def test_every_half_keeps_its_bits(order):
    """That includes the payloads of quiet NaNs. A signalling one may be made quiet."""
    source = HALVES.astype(f"{order}f2")
    target = np.zeros(len(HALVES), np.float16)
    kb.njit(copy_into)(target, source)
    quiet = np.where(np.isnan(HALVES), 0x200, 0).astype(np.uint16)
    assert_same(target.view(np.uint16) | quiet, HALVES.view(np.uint16) | quiet)
    check_kernel(copy_into, np.zeros_like(source), HALVES)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "?"])
def test_every_half_widens(dtype):
    check_kernel(copy_into, np.zeros(len(HALVES), dtype), HALVES)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rounding_to_half_at_every_boundary(dtype):
    ordered = np.append(np.sort(HALVES[np.isfinite(HALVES)]).astype(dtype), np.array(65536, dtype))
    middles = (ordered[1:] + ordered[:-1]) / 2
    extremes = np.array([1e30, -1e30, 1e-30, -1e-30, np.inf, -np.inf, np.nan], dtype)
    values = np.concatenate([middles, np.nextafter(middles, np.inf), np.nextafter(middles, -np.inf), extremes])
    check_kernel(copy_into, np.zeros(len(values), np.float16), values)
    check_kernel(lambda x: x.astype(np.float16), values)


def test_halves_and_integers():
    check_kernel(lambda n: n.astype(np.float16), np.arange(-70_000, 70_000))
    check_kernel(lambda x: x.astype(np.int32), HALVES[np.isfinite(HALVES)])
    check_kernel(lambda x, n: (x + n, x * 3, x * 0.1, x < 0.1, x == 2049), HALVES, HALVES.view(np.int8)[::2])


def test_arithmetic_on_every_half():
    check_kernel(lambda a, b: (a + b, a - b, a * b, a / b, a * b + a, -a, abs(a), a < b, a == b), HALVES, PARTNERS)
    check_kernel(lambda a, b: (a // b, a % b, np.fmod(a, b), np.copysign(a, b), np.nextafter(a, b)), HALVES, PARTNERS)
    check_kernel(lambda a, b: (np.maximum(a, b), np.fmin(a, b)), HALVES, PARTNERS, zero_sign=False)


@pytest.mark.parametrize(
    "function",
    [np.sqrt, np.floor, np.ceil, np.rint, np.trunc, np.sign, np.signbit, np.isnan, np.isinf, np.square, np.reciprocal]
    + [np.spacing, np.modf, np.frexp],
)
def test_exact_functions_of_every_half(function):
    check_kernel(lambda x: function(x), HALVES)


@pytest.mark.parametrize("function", [np.exp, np.log, np.sin, np.cos, np.tanh, np.arctan, np.cbrt, np.log1p])
def test_elementary_functions_of_every_half(function):
    check_kernel(lambda x: function(x), HALVES, rtol=2**-10, atol=2**-24)


def test_half_scalars_and_sums():
    def running(x, start):
        for value in x:
            start = start * np.float16(0.9) + value
        return start, float(start), np.float16(start + 1e-3)

    check_kernel(running, sample("f2", 100), np.float16(1.5))
    # NumPy adds halves in float32, so this sum does not stall at 2048.
    check_kernel(lambda x: (x.sum(), x.mean(), x.max()), np.ones(5000, np.float16))


def awkward(dtype, layout, shape=37):
    values = sample(dtype, shape, special=True)
    return with_layout(with_layout(values, "swapped"), "unaligned") if layout == "both" else with_layout(values, layout)


@pytest.mark.parametrize("layout", ["swapped", "unaligned", "both"])
@pytest.mark.parametrize("dtype", WIDE)
def test_awkward_storage(dtype, layout):
    def work(a, grid):
        a[0] = a[1]
        a[2] += a[3]
        a[4:8] = 3
        a[8:20] += a[7:19]
        grid[1] = grid[2, ::-1]
        return a[5], a + a, a == a[::-1], a.copy(), np.zeros_like(a), a.astype(np.complex128), grid.T[1:], a.dtype

    check_kernel(work, awkward(dtype, layout), awkward(dtype, layout, (3, 5)))
    check_kernel(copy_into, sample(dtype), awkward(dtype, layout))
    check_kernel(copy_into, awkward(dtype, layout), sample(dtype))


@pytest.mark.parametrize("layout", ["swapped", "unaligned", "both"])
@pytest.mark.parametrize("dtype", ["i2", "u8", "f2", "f8"])
def test_awkward_storage_in_reductions_and_ufuncs(dtype, layout):
    a = awkward(dtype, layout, (6, 37))
    a[...] = sample("u1", a.shape) // 8
    check_kernel(lambda a: (a.sum(), a.sum(axis=0), a.max(axis=1), a.min(), np.where(a > 1, a, 0)), a)
    assert_same(kb.vectorize(lambda x, y: x * y)(a, a[0]), a * a[0])


def test_swapped_indices():
    check_kernel(lambda a, order: a[order[1]], sample(), np.array([1, 256 - 250], ">i4"))


def test_strides_that_are_no_multiple_of_the_item_size():
    def double(a):
        for i in range(len(a)):
            a[i] *= 2
        return a.sum()

    records = np.zeros(40, [("tag", "u1"), ("value", "i8")])
    records["value"] = np.arange(40)
    assert kb.njit(double)(records["value"]) == 40 * 39
    assert records.tolist() == [(0, 2 * value) for value in range(40)]
