"""Differences, interpolation, convolution and windows against NumPy."""

import numpy as np

from support.arrays import TYPICAL, sample
from support.compare import check_kernel
from support.tables import check_close, each_function, spread


@each_function(
    lambda a: (np.diff(a), np.diff(a, 2, 0), np.diff(a, 0), np.diff(a, 9)),
    lambda a: (np.diff(a, prepend=0), np.diff(a, 1, 0, a[:1], a)),
    lambda a: np.diff(a, -1),
    lambda a: (np.ediff1d(a), np.ediff1d(a, a[:1], a[1:2])),
    lambda a: (np.trapezoid(a), np.trapezoid(a, dx=0.5, axis=0), np.trapezoid(a, np.arange(a.shape[1]) ** 2)),
    lambda a: np.trapezoid(a, a, axis=0),
)
def test_differences(function):
    for array in spread((4, 5)):
        check_close(function, array)


def test_order_and_axis_of_diff_known_at_run_time():
    for n, axis in ((0, 0), (1, 1), (3, -2)):
        check_kernel(lambda a, n, axis: np.diff(a, n, axis), sample("int16", (5, 4)), n, axis)


@each_function(
    lambda a: (np.gradient(a), np.gradient(a, 0.5, axis=1, edge_order=2)),
    lambda a: np.gradient(a, 2.0, np.arange(a.shape[1]) ** 2),
    lambda a: np.gradient(a, np.arange(a.shape[0]) ** 1.5, axis=0, edge_order=2),
    lambda a: np.gradient(a, np.arange(3), axis=0),
)
def test_gradient(function):
    for array in spread((4, 5), ("uint8", "float32", "float64", "complex128"), special=False):
        if array.size > 0:
            check_close(function, array)
    check_close(function, np.ones((1, 1)))


@each_function(
    lambda a: (np.unwrap(a), np.unwrap(a, 5.0, 0)), lambda a: (np.unwrap(a, period=4), np.unwrap(a, period=5))
)
def test_unwrap(function):
    for array in spread((4, 9), ("int64", "float32", "float64"), special=False):
        check_close(function, array)


@each_function(
    lambda x, xp, fp: (np.interp(x, xp, fp), np.interp(0.5, xp, fp), np.interp(xp, xp, fp, -7, 7)),
    lambda x, xp, fp: np.interp(x, xp, fp, left=-7, right=7.5),
    lambda x, xp, fp: np.interp(x, xp, fp, period=2.5),
    lambda x, xp, fp: np.interp(x, xp, fp[1:]),
)
def test_interp(function):
    x = sample("float64", (4, 9), special=True)
    for length in (0, 1, 2, 11):
        for dtype in ("int16", "float64", "complex128"):
            check_close(function, x, np.sort(sample("float64", length, seed=3)), sample(dtype, length))
    check_close(function, x, np.arange(-2, 4), np.array([1, np.inf, np.inf, 2, np.nan, 3]))


def test_polyval():
    for dtype in ("int64", "float32", "complex128"):
        for x in (sample(dtype, (2, 3)), sample(dtype, 0), sample("float64", 4, "reversed")):
            check_close(lambda x, p: (np.polyval(p, x), np.polyval(p, 2), np.polyval([1, 2], x)), x, sample(dtype, 4))


@each_function(
    lambda a, v: (np.convolve(a, v), np.convolve(a, v, "same"), np.convolve(a, v, mode="valid")),
    lambda a, v: (np.correlate(a, v), np.correlate(a, v, "same"), np.correlate(a, v, "full")),
    lambda a, v: np.convolve(a, v, "wrap"),
)
def test_convolution(function):
    for dtype in TYPICAL:
        for first, second in ((20, 4), (20, 5), (4, 20), (5, 20), (6, 6), (1, 1), (0, 3)):
            check_close(function, sample(dtype, first), sample(dtype, second, seed=1))
    check_close(function, sample("float64", 30, "stepped", special=True), sample("int8", 3, "reversed"))


def test_windows():
    def windows(n):
        return np.hanning(n), np.hamming(n), np.blackman(n), np.bartlett(n), np.kaiser(n, 8.6), np.kaiser(n, 0)

    for length in (-1, 0, 1, 2, 7, 64):
        check_kernel(windows, length, rtol=1e-13, atol=1e-15)


@each_function(
    lambda p, q: (np.polyadd(p, q), np.polysub(p, q), np.polymul(p, q)),
    lambda p, q: (np.polyder(p), np.polyder(q, 2), np.polyder(p, 9), np.polyder(p, 0)),
    lambda p, q: np.polyder(p, -1),
)
def test_arithmetic_of_polynomials(function):
    for dtype in ("int16", "float32", "complex128"):
        for p in (sample(dtype, 2), np.array([0, 0, 1, 2, 0], dtype), np.zeros(3, dtype)):
            check_close(function, p, sample(dtype, 4, seed=1))


def test_roots():
    function = lambda p: np.sort(np.roots(p))
    for p in ([0, 1, -6, 11, -6, 0, 0], [2], [0, 0], [], [2.0, 1.0], [1, 2j, 3, 1]):
        check_close(function, np.array(p))


@each_function(
    lambda x, y: (np.polyfit(x, y, 1), np.polyfit(x, y, 3, w=x * x + 1), np.polyfit(x, y, 2, full=True)),
    lambda x, y: np.polyfit(x, y, -1),
    lambda x, y: np.polyfit(x, y[1:], 1),
)
def test_polyfit(function):
    for dtype, shape in (("int16", 20), ("float32", 20), ("float64", (20, 2))):
        check_close(function, sample(dtype, 20), sample(dtype, shape, seed=1))


@each_function(
    lambda a: (np.trapezoid(a, dx=a[:2], axis=0), np.trapezoid(a, dx=a[0], axis=0)),
    lambda a: np.gradient(a[0], edge_order=0),
    lambda a: (np.convolve(a[0], a[1], 1), np.correlate(a[0], a[1], 2)),
    lambda a: (np.i0(a * 100), np.i0(a.astype(np.float32) * 13)),
    lambda a: np.unwrap(a.astype(np.uint8), period=4),
    lambda a: np.histogram(a, [1, 4, np.nan]),
)
def test_unusual_arguments(function):
    check_kernel(function, np.array([[1.0, 7.11, 2.0], [5.0, 3.0, 4.0], [0.0, 6.0, 6.5]]), rtol=1e-5)
