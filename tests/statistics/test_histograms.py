"""Histograms against NumPy, with values on the edges of bins."""

import numpy as np

from support.arrays import sample
from support.compare import check_kernel
from support.tables import check_close, each_function, spread


@each_function(
    lambda a: (np.histogram(a), np.histogram_bin_edges(a, 3)),
    lambda a: (np.histogram(a, 7, (-1, 2.5)), np.histogram(a, 4, (0, 3), density=True)),
    lambda a: (np.histogram(a, [-3, 0, 0, 1, 4]), np.histogram(a, np.array([0.5, 1.0, 3.0]), density=True)),
    lambda a: np.histogram(a, 5, (-4, 4), weights=np.ones(a.shape, np.float32) / 4),
    lambda a: np.histogram(a, 0),
    lambda a: np.histogram(a, 3, (2, 1)),
    lambda a: np.histogram(a, [2, 1]),
)
def test_histogram(function):
    for array in (*spread((6, 9), ("uint8", "int64", "float32", "float64")), np.ones((2, 2))):
        check_close(function, array)


def test_values_on_and_beside_the_edges():
    for dtype in (np.float32, np.float64):
        for bins in (1, 3, 10, 49):
            edges = np.linspace(-0.7, 1.3, bins + 1).astype(dtype)
            values = np.concatenate([edges, np.nextafter(edges, dtype(9)), np.nextafter(edges, dtype(-9))])
            check_kernel(lambda a, bins: (np.histogram(a, bins, (-0.7, 1.3)), np.histogram(a, bins)), values, bins)


@each_function(
    lambda x, y: np.histogram2d(x, y),
    lambda x, y: np.histogram2d(x, y, (3, 4), ((-2, 2), (-1.5, 9)), weights=x * 2),
    lambda x, y: np.histogram2d(x, y, [2, 5], [[-2, 2], [0, 1]], density=True),
    lambda x, y: (np.histogram2d(x, y, np.arange(-3, 4)), np.histogram2d(x, y, (np.arange(3.0), 2))),
    lambda x, y: np.histogram2d(x, y[1:]),
)
def test_histogram2d(function):
    for dtype, length in (("float64", 90), ("int32", 90), ("float64", 0)):
        check_close(function, sample(dtype, length), sample(dtype, length, seed=1))


@each_function(
    lambda x: (np.bincount(x), np.bincount(x, minlength=40)),
    lambda x: np.bincount(x, minlength=-1),
)
def test_bincount(function):
    for array in (sample("uint8"), sample("bool"), sample("int64"), abs(sample("int32"))[::2], sample("int64", 0)):
        check_kernel(function, array)


def test_bincount_with_weights():
    function = lambda x, weights: np.bincount(x, weights, 2)
    for count in (5, 4):
        check_kernel(function, sample("uint8", 5), sample("float32", count))
    check_kernel(function, np.zeros(0, int), np.zeros(0))


def test_many_values_and_coarse_edges():
    function = lambda a, bins: np.histogram(a, bins, weights=np.arange(len(a)))
    spread_out = sample("float64", 3000)
    for values in (spread_out, (spread_out + 1e5).astype(np.float32), spread_out * 1e-300, sample("int64", 3000)):
        for bins in (8, 40, 333):
            check_kernel(function, values, bins)
