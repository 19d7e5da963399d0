"""Array expressions run as one loop with no temporary arrays, and still act as if each step were stored."""

import numpy as np
import pytest
from switches import check_with_each_pass_off, compiled_for

import kernbox as kb
from support.arrays import sample
from support.source import returning

SIZE = 100_000
ARRAY_BYTES = 8 * SIZE


def chain(x, y):
    return np.sqrt(np.abs(x * y + 1)) - np.where(x > y, x, 2 * y)


def across_statements(x, y):
    middle = (x + y) / 2
    spread = x - middle
    return spread * spread + 1


def into_a_sum(x, y):
    return ((x - y) ** 2).sum()


def into_an_extreme(x, y):
    return np.abs(x - y).max()


def into_a_slice(x, y):
    y[1:-1] = x[:-2] + x[2:] - 2 * x[1:-1]


def in_place(x, y):
    y += 3 * x * x


def source_changes_before_use(x, y):
    doubled = 2 * x
    x[:] = y
    return doubled + x


def source_changes_in_the_reading_loop(x, y):
    doubled = 2 * x
    for i in range(len(x)):
        x[i] = doubled[i - 1] + y[i]


def shifted_onto_itself(x, y):
    x[1:] = x[:-1] + y[1:]
    y[:] = y[::-1] * 2


def unused_but_mismatched(x, y):
    x + y[1:]
    return 0


# With the number of arrays that each must allocate.
FUSED = [(chain, 1), (across_statements, 1), (into_a_sum, 0), (into_an_extreme, 0), (into_a_slice, 0), (in_place, 0)]
HAZARDS = [source_changes_before_use, source_changes_in_the_reading_loop, shifted_onto_itself, unused_but_mismatched]


@pytest.mark.parametrize(("function", "arrays"), FUSED)
def test_only_the_result_is_allocated(function, arrays):
    x, y = sample(shape=SIZE), sample(shape=SIZE, seed=1)
    kernel = compiled_for(function, x, y, memory=arrays * ARRAY_BYTES + ARRAY_BYTES // 2)
    assert "fused" in kernel.explain() and "f64x2" in kernel.inspect_wat()


def test_the_memory_limit_would_show_a_temporary():
    kernel = kb.njit(memory=ARRAY_BYTES // 2, _settings={"disabled_passes": ["fuse"]})(into_a_sum)
    with pytest.raises(kb.MemoryLimitExceeded):
        kernel(np.ones(SIZE), np.ones(SIZE))


@pytest.mark.parametrize("function", [*(function for function, _ in FUSED), *HAZARDS])
def test_no_pass_changes_a_result(function):
    x, y = sample(shape=67), sample(shape=67, seed=1)
    inputs = [(x, y), (x[:0], y[:0]), (x[:1], y), (x, y[:9]), (x, x), (x[:-1], x[1:]), (x[1:], x[:-1])]
    check_with_each_pass_off(function, inputs, rtol=1e-14 if function is into_a_sum else 0)


@pytest.mark.parametrize("width", [1, 2, 3, 8, 9])
@pytest.mark.parametrize("reduction", ["sum(axis=1)", "mean(axis=1)", "max(axis=1)", "sum()"])
def test_the_version_for_a_short_axis_makes_no_temporary_either(reduction, width):
    function = returning(f"np.max(((points - target) ** 2).{reduction})", "points, target")
    points = np.arange(100_000.0 * width).reshape(-1, width) % 64
    assert kb.njit(memory="64KiB")(function)(points, points[41]) == pytest.approx(function(points, points[41]))
