"""Running results, the methods of ufuncs, and the reductions that pass over NaN."""

import numpy as np

import kernbox as kb
from support.arrays import sample
from support.compare import check_kernel
from support.tables import check_close, each_function, spread


@each_function(
    lambda a: (a.cumsum(), np.cumsum(a, 0), a.cumsum(-1), np.cumprod(a, 1), a.cumprod(0, np.complex128)),
    lambda a: (np.cumulative_sum(a, axis=1, include_initial=True), np.cumulative_prod(a, axis=0, include_initial=True)),
    lambda a: np.cumulative_sum(a),
    lambda a: np.cumsum(a, 1, out=a),
    lambda a: (np.nancumsum(a), np.nancumprod(a, 0)),
    lambda a: (np.nansum(a), np.nansum(a, 0), np.nanprod(a, 1), np.nanmean(a), np.nanmean(a, 1, keepdims=True)),
    lambda a: (np.nanmin(a), np.nanmax(a, 0), np.nanmin(a, 1, keepdims=True)),
    lambda a: (np.nanmax(a, 1, initial=1, where=a != 2), np.nanmean(a, 0, where=a != 2)),
    lambda a: (np.nanargmin(a), np.nanargmax(a, 1)),
)
def test_against_numpy(function):
    gappy = sample("float64", (3, 4))
    gappy[1] = gappy[:, 2] = np.nan
    for array in (*spread((3, 4)), gappy):
        check_close(function, array)


def test_scan_along_an_axis_known_at_run_time():
    for axis in (0, 1, -1, None):
        check_kernel(lambda a, axis: a.cumsum(axis), sample("int16", (2, 3, 4)), axis)
    check_kernel(lambda a: (np.cumsum(a), np.cumulative_sum(a), np.cumsum(2.5)), np.array([-0.0, -0.0, 1.0]))


@each_function(
    lambda a: (np.add.reduce(a), np.multiply.reduce(a, 1), np.logical_or.reduce(a, None), np.logical_xor.reduce(a)),
    lambda a: (np.maximum.reduce(a, -1), np.fmin.reduce(a, None, keepdims=True)),
    lambda a: (np.subtract.reduce(a), np.divide.reduce(a, 1)),
    lambda a: np.subtract.reduce(a, None),
    lambda a: np.subtract.reduce(a, 1, initial=100, where=a > 2),
    lambda a: (np.add.accumulate(a), np.maximum.accumulate(a, 1), np.subtract.accumulate(a, -1)),
    lambda a: (np.logical_and.accumulate(a, 1), np.divide.accumulate(a)),
)
def test_ufunc_methods(function):
    for array in spread((3, 4), ("uint8", "float64")):
        check_close(function, array)


def test_identities_of_ufuncs():
    for length in (0, 1, 9):
        integers = sample("uint8", length)
        check_kernel(lambda a: (np.bitwise_and.reduce(a), np.bitwise_xor.reduce(a), np.gcd.reduce(a)), integers)
        check_close(lambda a: (np.hypot.reduce(a), np.logaddexp.reduce(a)), sample("float64", length))


@each_function(
    lambda a: (np.add.outer(a, a[0]), np.less.outer(2, a), np.subtract.outer(a[0, 0], [1, 2])),
    lambda a: (np.add.reduceat(a, [0, 2, 1, 1]), np.maximum.reduceat(a, np.array([1, 3]), 1)),
    lambda a: np.add.reduceat(a, [0, 3]),
    lambda a: np.add.at(a, np.array([0, -1, 0]), 1),
    lambda a: np.multiply.at(a, ([0, 0, 2], np.array([[1], [3]])), a[0, :3]),
    lambda a: np.maximum.at(a[1], [3, 3, 0], a[1, :3]),
    lambda a: np.negative.at(a, (1, 2)),
    lambda a: np.add.at(a, (slice(1, None), [0, 0]), 2),
    lambda a: np.add.at(a, a > 1, 2),
    lambda a: np.add.at(a, [0, 3], 2),
    lambda a: np.add.at(a[0], [0, 1], a[0]),
)
def test_ufunc_methods_with_indices(function):
    for dtype, layout in (("int16", "C"), ("float64", "F"), ("float32", "reversed")):
        check_close(function, sample(dtype, (3, 4), layout))


@kb.vectorize
def decayed(total, x):
    return 0.5 * total + x


def test_methods_of_a_vectorized_kernel():
    for array in spread((3, 4), ("float64",), special=False):
        check_close(lambda a: (decayed.accumulate(a, 1), decayed.reduce(a), decayed.reduce(a, 1, initial=2.0)), array)
