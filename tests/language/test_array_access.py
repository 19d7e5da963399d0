"""Loops over arrays of every rank and layout, and making new ones."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import DTYPES, FOREIGN_LAYOUTS, LAYOUTS, sample
from support.compare import check_kernel
from support.source import returning

each_layout = pytest.mark.parametrize("layout", LAYOUTS + FOREIGN_LAYOUTS)


def rotate(a):
    for i in range(len(a)):
        a[i], a[i - 1] = a[i - 1], a[i]


def weigh(a):
    total = np.float64(0)
    for i, plane in enumerate(a):
        for j in range(plane.shape[0]):
            for k in range(a.shape[-1]):
                total += (i + 2 * j) * a[i, j, k] - plane[j][-k]
    return total


@each_layout
def test_reading_and_writing(layout):
    for dtype in DTYPES:
        check_kernel(rotate, sample(dtype, 37, layout, special=True))
    for shape in [(2, 3, 5), (1, 1, 1), (0, 3, 5), (2, 0, 5), (2, 3, 0)]:
        check_kernel(weigh, sample("float32", shape, layout))


@each_layout
def test_attributes(layout):
    function = returning("a.shape, a.ndim, a.size, a.strides, a.itemsize, a.nbytes, len(a)", "a")
    check_kernel(function, sample("int16", (3, 4), layout))


@each_layout
def test_each_index_is_checked_on_its_own_axis(layout):
    def function(a, i, j):
        return a[i, j], a[i][j], a[i]

    matrix = sample(shape=(3, 4), layout=layout)
    for i, j in [(2, 3), (-3, -4), (3, 0), (0, 4), (-4, 0), (0, -5), (2**63 - 1, 0), (0, -(2**63)), (2**61, 2**61)]:
        check_kernel(function, matrix, i, j)


def test_indices_of_every_integer_type():
    function, array = returning("a[b]"), np.arange(300.0)
    for index in (np.uint8(255), np.int8(-128), np.uint32(299), np.uint32(2**32 - 1), np.int32(-300), np.uint64(2**62)):
        check_kernel(function, array, index)


def test_a_huge_unsigned_index_is_not_negative():
    with pytest.raises(IndexError, match="out of bounds"):
        kb.njit(lambda a, i: a[i])(np.ones(3), np.uint64(2**64 - 1))


def test_a_bad_store_touches_nothing_and_earlier_ones_stay():
    def function(a, start, stop):
        for i in range(start, stop):
            a[i] += 1

    for start, stop in [(0, 41), (-41, 0), (-40, 40), (39, 100)]:
        whole = np.zeros(100)
        check_kernel(lambda whole, start, stop: function(whole[30:70], start, stop), whole, start, stop)


def test_zero_dimensional_arrays():
    def function(a):
        a[()] += 1
        return a[()] * 2, a.shape, a.size, a + 1, float(a)

    check_kernel(function, np.array(2.5))


def test_overlapping_arguments():
    def function(source, target):
        for i in range(len(target)):
            target[i] = source[i] + source[0] + 1

    a = sample(shape=80)
    for source, target in [(a, a), (a[:-1], a[1:]), (a[1:], a[:-1]), (a[::-1], a), (a[:40], a[::2]), (a[:-9], a[9:])]:
        check_kernel(function, source, target)


def test_arrays_trade_places():
    def function(a, b, steps):
        for _ in range(steps):
            for i in range(1, len(a)):
                b[i] = a[i - 1] + a[i]
            a, b = b, (a if steps % 2 else np.zeros(len(a)))
        return a

    for steps in range(4):
        check_kernel(function, sample(), sample(layout="stepped"), steps)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_store_converts_as_numpy_does(dtype):
    def function(a, value):
        a[0] = value

    for value in (True, 100, -1, 300, 2**40, 2.75, np.int64(-1), np.int64(300), np.uint8(7), np.float32(99.5)):
        check_kernel(function, np.zeros(1, dtype), value)


@pytest.mark.parametrize(
    "expression",
    [
        *("np.zeros(n)", "np.zeros((n, 2), np.int8)", "np.ones((2, n, 1), dtype=a.dtype)", "np.zeros((), bool)"),
        *("np.full(n, 7)", "np.full((n, n), 2.5, 'float32')", "np.full(n, a[0, 0])", "np.ones(n, complex)"),
        *(
            "np.empty((n, 3), np.uint16).shape",
            "np.empty(n).dtype == np.float64",
            "np.zeros((n, 3), order='F').strides",
        ),
        *("np.zeros_like(a)", "np.ones_like(a, dtype=int)", "np.full_like(a, n)", "np.empty_like(a).shape"),
        *(
            "np.zeros_like(a, shape=(n,))",
            "np.arange(n)",
            "np.arange(2, n)",
            "np.arange(9, n, -2)",
            "np.arange(0, 9, n)",
        ),
        *("np.arange(0.5, n, 0.3)", "np.arange(n, dtype=np.float32)"),
    ],
)
def test_creation(expression):
    function = returning(expression, "a, n")
    for n in (5, 1, -1) if "strides" in expression else (5, 1, 0, -1):
        check_kernel(function, sample("int16", (3, 4), "F"), n)


def test_a_zero_dimensional_array_serves_as_a_number():
    check_kernel(lambda z: (np.float32(z), len(range(z)), np.zeros(z), complex(z)), np.array(3))


def test_a_store_to_a_read_only_array_says_so():
    @kb.njit
    def clear_last(a):
        a[-1] = 0

    with pytest.raises(ValueError, match="read-only"):
        clear_last(sample(layout="read-only"))
