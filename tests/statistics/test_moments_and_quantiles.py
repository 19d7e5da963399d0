"""Variances, averages, covariances and order statistics against NumPy."""

import numpy as np
import pytest

from support.arrays import FOREIGN_LAYOUTS, sample
from support.compare import check_kernel
from support.tables import check_close, each_function, spread

REAL = ("uint8", "int64", "float32", "float64")


@each_function(
    lambda a: (a.var(), np.std(a), a.std(0, ddof=1), np.var(a, -1, keepdims=True), a.var(0, ddof=7)),
    lambda a: (a.var(1, where=a != 1), np.std(a, 0, correction=1), np.var(a, 1, mean=a.mean(1, keepdims=True))),
    lambda a: (np.nanvar(a), np.nanstd(a, 0, ddof=2), np.nanvar(a, 1, keepdims=True)),
    lambda a: (np.average(a), np.average(a, 1, np.arange(1, a.shape[1] + 1), True, keepdims=True)),
    lambda a: np.average(a, weights=np.ones(a.shape, np.float32), returned=True),
    lambda a: np.average(a, (1, 0), np.arange(12.0).reshape(4, 3)),
    lambda a: np.average(a, None, np.zeros(a.shape)),
    lambda a: np.average(a, weights=np.ones(4)),
)
def test_moments(function):
    for array in spread((3, 4)):
        check_close(function, array)


def test_average_returns_the_count_without_weights():
    check_close(lambda a: (np.average(a, returned=True), np.average(a, 0, returned=True)), sample("int8", (3, 4)))


def test_variance_survives_a_large_mean():
    check_kernel(lambda a: a.var(), sample("float64", 1000) + 1e9, rtol=1e-9)


@each_function(
    lambda a: (np.cov(a), np.cov(a, rowvar=False, bias=True), np.cov(a[0]), np.cov(a[0], a[1], ddof=2)),
    lambda a: (np.cov(a, a, fweights=np.arange(7)), np.cov(a, fweights=np.arange(7), aweights=np.arange(7.0) + 1)),
    lambda a: np.cov(a, aweights=-np.ones(7)),
    lambda a: (np.corrcoef(a), np.corrcoef(a[0], a[1]), np.corrcoef(a[0]), np.corrcoef(a, rowvar=False)),
)
def test_covariance(function):
    for dtype, layout in (("int16", "C"), ("float32", "F"), ("complex128", "stepped")):
        check_close(function, sample(dtype, (3, 7), layout))


@each_function(
    lambda a: (np.median(a), np.median(a, 0), np.median(a, (0, 1), keepdims=True)),
    lambda a: (np.nanmedian(a), np.nanmedian(a, -1)),
    lambda a: (np.quantile(a, 0.3), np.quantile(a, [0.9, 0.0, 1.0], 1), np.quantile(a, 1)),
    lambda a: (np.percentile(a, 45, 0, keepdims=True), np.percentile(a, (25, 75), method="midpoint")),
    lambda a: (np.quantile(a, 0.37, method="lower"), np.quantile(a, 0.37, method="higher")),
    lambda a: np.percentile(a, np.arange(0, 101, 5), 1, method="nearest"),
    lambda a: np.quantile(a, 1.5),
    lambda a: np.percentile(a, [50, np.nan]),
)
def test_order_statistics(function):
    for array in spread((5, 32), REAL):
        check_close(function, array)


def test_quantiles_that_pass_over_nan():
    def quantiles(a):
        return np.nanquantile(a, 0.3), np.nanpercentile(a, [10, 50], 1), np.nanquantile(a, 0.6, 0, method="lower")

    array = sample("float64", (5, 32))
    array[array > 2] = array[1] = np.nan
    check_close(quantiles, array)
    check_close(lambda a: np.nanquantile(a, 0.5), np.ones(0))


def test_order_statistics_of_long_arrays():
    random = np.random.default_rng(0)
    for length in (25, 26, 999, 20_000):
        # The last of these has the period of the sample that guides the search, and so misleads it.
        for array in (random.normal(size=length), random.integers(0, 5, length) / 2, np.arange(length) % 37 / 2):
            for q in (0.0, 0.123, 0.999, 1.0):
                check_kernel(lambda a, q: (np.median(a), np.quantile(a, q)), array, q)


@pytest.mark.parametrize(
    "method",
    "inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen weibull median_unbiased "
    "normal_unbiased unknown".split(),
)
def test_other_methods_of_quantiles(method):
    function = lambda a, q: np.quantile(a, q, method=method)
    for length in (1, 2, 8, 100, 5000):
        for q in (np.arange(17) / 16, np.array([0.3])):
            check_close(function, sample("float64", length), q)
    check_close(function, sample("int16", 10), 0.25)


@each_function(
    lambda a: (a.sum(), a.mean(0), a.max(1), a.argmin(), a.cumsum(0), np.nansum(a, 1), a.std(0), np.average(a, 1)),
    lambda a: (np.median(a, 0), np.quantile(a, [0.2, 0.7], method="lower"), np.histogram(a, 4), np.unique(a)),
    lambda a: (np.gradient(a), np.diff(a), np.ediff1d(a, a[0]), np.cov(a), np.convolve(a[0], a[1])),
)
def test_unusual_layouts(function):
    for layout in (*FOREIGN_LAYOUTS, "stepped", "broadcast"):
        check_close(function, sample("float64", (5, 9), layout))


def test_quantiles_of_times():
    def middles(a):
        dates = a + np.datetime64("2020-01-01")
        return np.median(a), np.median(a.reshape(2, 2), 0), np.nanmedian(a), np.percentile(dates, [20, 90])

    for spans in [9, 1, 4, 6], [-1, -2, 0, -7], [1, "NaT", 4, 2]:
        check_kernel(middles, np.array(spans, "m8[s]"))
