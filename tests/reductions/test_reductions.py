"""Sums, extremes and truth tests against NumPy."""

import math

import numpy as np
import pytest

import kernbox as kb
from support.arrays import DTYPES, sample
from support.compare import check_kernel, compiled
from support.source import returning
from support.tables import check_close, each_function, spread


@each_function(
    lambda a: (a.sum(), a.prod(), a.mean(), a.any(), a.all(), np.intp(np.count_nonzero(a))),
    lambda a: (a.min(), a.max(), a.argmin(), a.argmax()),
)
def test_whole_arrays_of_every_dtype(function):
    for array in (*spread((11,), (*DTYPES, "float16")), *spread((3, 4), ("float64",)), sample("int8", ())):
        check_close(function, array)


@each_function(
    lambda a: (np.sum(a, 0), np.prod(a, -1), np.mean(a, axis=1), np.any(a, 1), np.all(a, axis=0)),
    lambda a: (np.amin(a, 0), np.argmax(a, 0)),
    lambda a: (np.amax(a, axis=-1, keepdims=True), np.argmin(a, axis=2, keepdims=True)),
    lambda a: (a.sum((0, 2)), a.mean((-1, 0), keepdims=True), a.sum(()), a.sum(keepdims=True), a.any((0, 1, 2))),
    lambda a: (a.max((2, 1)), np.count_nonzero(a, axis=1)),
)
def test_constant_axes(function):
    for array in spread((3, 4, 5)):
        check_close(function, array)


@each_function(
    lambda a, axis: (a.sum(axis), a.mean(axis, keepdims=True), a.all(axis)),
    lambda a, axis: (a.max(axis), np.ptp(a, axis)),
)
def test_axes_known_only_at_run_time(function):
    for axis in (None, 0, 1, -1, (0, 2), (2, -2), (1, 1), (1, -2), (2, 0, 1)):
        for shape in ((3, 4, 5), (2, 0, 3)):
            check_close(function, sample("float64", shape), axis)
    for axis in (3, -4, (0, 5)):
        with pytest.raises(ValueError, match="out of bounds"):
            compiled(function)(np.ones((3, 4, 5)), axis)


@each_function(
    lambda a: (a.sum(dtype=np.int8), a.sum(0, np.complex128), a.prod(dtype=np.float64), a.sum(dtype=bool)),
    lambda a: (a.mean(dtype=np.float64), a.mean(1, np.int64)),
    lambda a: (a.sum(initial=5), a.prod(0, initial=2), a.min(initial=3), a.max(1, initial=7)),
    lambda a: (a.sum(where=a > 1), a.prod(0, where=a > 1), a.mean(1, where=a > 1), a.sum(where=False)),
    lambda a: (a.max(0, initial=0, where=a < 3), a.any(where=a > 5), a.all(1, where=a > 0)),
    lambda a: a.max(where=a > 0),
    lambda a: a.sum(0, where=np.arange(4) > 1),
    lambda a: a.sum(0, where=np.arange(5) > 1),
    lambda a: (a.sum(0, out=np.zeros(4)), a.max(1, np.zeros(3)), a.argmin(0, np.zeros(4, np.int64))),
    lambda a: a.sum(out=np.zeros(())),
    lambda a: a.sum(0, out=np.zeros(5)),
    lambda a: a.max(0, out=a[0]),
    lambda a: (np.ptp(a), np.ptp(a, 0, keepdims=True)),
)
def test_keywords(function):
    for dtype in ("int16", "float64"):
        check_close(function, sample(dtype, (3, 4)).clip(-20, 20))


@each_function(
    lambda: (np.sum(3), np.max(2.5), np.mean([1, 2, 4]), np.prod((2, 3)), np.argmax([[1, 5], [7, 2]]), np.any(0.0)),
    lambda: (np.float64(1.0) > 0).all(),
)
def test_operands_that_are_not_arrays(function):
    check_kernel(function)


def test_nan_wins_from_any_position():
    def extremes(x):
        return x.max(), x.min(), x.argmax(), np.argmin(x)

    for dtype in ("float32", "float64", "complex128"):
        for position in range(19):
            x = sample(dtype, 19)
            x[position] = x[-1] = np.nan
            check_kernel(extremes, x)
    check_kernel(extremes, np.full(9, np.inf))
    check_kernel(extremes, np.full(9, -np.inf))


def test_long_sums_do_not_drift():
    total = kb.njit(lambda x: x.sum())
    for x in (np.full(500_000, 0.3, np.float32), np.full(500_001, 0.1), np.full((200_000, 3), 0.1)[:, :2]):
        exact = math.fsum(x.ravel().tolist())
        assert abs(float(total(x)) - exact) <= 16 * np.finfo(x.dtype).eps * exact


def test_compensation_leaves_infinities_alone():
    for first, second in ((np.inf, 1.0), (np.inf, -np.inf), (1e308, 1e308), (np.nan, 0.0), (-np.inf, -np.inf)):
        x = np.ones(1000)
        x[3], x[700] = first, second
        check_kernel(lambda x: (x.sum(), x.mean()), x)


@each_function(
    lambda a, b: (np.allclose(a, b), np.allclose(a, b, 0.0, 10.0), np.allclose(a, b, equal_nan=True)),
    lambda a, b: (np.array_equal(a, b), np.array_equal(a, b, equal_nan=True), np.array_equal(a, b[1:])),
    lambda a, b: (np.array_equiv(a, b), np.array_equiv(a[:1], b[:1, None]), np.array_equiv(a, b.T)),
    lambda a, b: (np.array_equal(a, b[0]), np.allclose(1.0, 1.0 + 1e-9)),
)
def test_comparing_arrays(function):
    for array in spread((3, 4), ("int64", "float64", "complex128")):
        check_kernel(function, array, array.copy())
        check_kernel(function, array, array + 1)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda a, option: a.sum(keepdims=option), "keepdims"),
        (lambda a, option: a.argmax((0, 1)), "one axis"),
        (lambda a, option: a.sum(where=a), "boolean"),
        (lambda a, option: a.sum(out=option), "must be an array"),
    ],
)
def test_refusals_name_their_cause(function, cause):
    with pytest.raises(kb.CompileError, match=cause):
        kb.njit(function)(np.ones((2, 2)), True)


def test_trace():
    for array in (*spread((3, 4)), sample("int8", (3, 4, 2))):
        check_close(lambda a: (np.trace(a), a.trace(1), np.trace(a, -1, 1, 0, np.complex128)), array)


@each_function(
    lambda a: (a.sum(0), a.mean(0, keepdims=True), a.sum((1, 0), np.complex128), a.sum(1, initial=2), a.T.sum(-1)),
    lambda a: (a.max(0), a.min((0, 1), keepdims=True), a.max(1, initial=2), a[:, 0].T.min(1)),
    lambda a: (a.var(0), a.std((0, 1), ddof=1, keepdims=True), a[:, 0].T.std(1)),
)
def test_lanes_that_run_across_memory(function):
    for array in (*spread((37, 2, 19)), sample("float16", (33, 1, 3)) / 8, sample("int8", (16, 32, 1))):
        check_close(function, array)


def test_long_column_sums_do_not_drift():
    for x in (np.full((300_000, 1), 0.1), np.full((300_000, 2), 0.3, np.float32)):
        exact = math.fsum(x[:, 0].tolist())
        assert abs(float(compiled(column_sums)(x)[0]) - exact) <= 16 * np.finfo(x.dtype).eps * exact


def column_sums(x):
    return x.sum(0)


@each_function(
    lambda x, v: (((v - 1) ** 2).sum(), np.exp(v).mean(), np.exp(x).sum(), np.sum(v * v, where=v > 0)),
    lambda x, v: (((x - x[0]) ** 2).sum(axis=1), np.exp(x).sum(0), np.abs(x).max(0), x.std(0)),
    lambda x, v: (np.abs(v).argmin(), (v > 0).any(), np.intp(np.count_nonzero(v > 1)), np.allclose(v, v)),
    lambda x, v: (np.dot(v - 1, v + 1), np.linalg.norm(v - 1), np.nanmean(v), np.nanstd(v), np.average(v, None, v * v)),
)
def test_expressions_are_reduced_without_temporaries(function):
    x = sample("float64", (300, 300))
    check_kernel(function, x, x.ravel(), rtol=1e-11, options={"memory": x.size // 2})


def test_positions_of_extremes_in_long_arrays():
    positions = lambda x: (x.argmin(), x.argmax(), x.argmin(-1), x.T.argmax())
    for dtype in ("uint8", "int64", "float32", "float64"):
        ramp = np.arange(1400).reshape(2, 700).astype(dtype)
        for array in (sample(dtype, (2, 700)), sample(dtype, (2, 700), special=True), ramp, ramp * 0):
            check_kernel(positions, array)
    for place in (0, 255, 256, 1399):
        for value in (np.nan, np.inf, -np.inf):
            array = sample("float64", (2, 700))
            array.flat[place] = array.flat[-1] = value
            check_kernel(positions, array)
    check_kernel(positions, np.full((2, 700), np.inf))


def test_each_kind_of_extreme_treats_nan_in_its_own_way():
    def extremes(a):
        whole = a.min(), np.max(a), a.argmin(), a.argmax(), np.nanmax(a), min(a), max(a)
        return whole, min(a[0], a[1]), max(a[0], a[1]), np.minimum(a[0], a[1]), np.fmax(a[0], a[1])

    for position in (0, 1, 2, 17, 36):
        values = sample()
        values[position] = np.nan
        check_kernel(extremes, values)


@pytest.mark.parametrize(
    "expression", ["a.sum()", "a.mean()", "a[::2].sum()", "(a * 2).sum()", "a.reshape(2, -1).sum(1)"]
)
def test_a_long_float32_sum_does_not_drift(expression):
    check_kernel(returning(expression, "a"), np.full(2**20, 0.7, np.float32), rtol=2e-6)
