"""Arrays of a few elements stay in registers, also if only the call tells their size, and behave as arrays."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample
from support.compare import assert_same, check_kernel

STEPS = 700


def tracked(readings, move, see):
    state, spread = np.zeros(len(move)), np.eye(len(move))
    for reading in readings:
        spread = move @ spread @ move.T + np.eye(len(move))
        gain = np.linalg.solve(see @ spread @ see.T + np.eye(len(see)), see @ spread).T
        state = move @ state + gain @ (reading - see @ move @ state)
        spread = spread - gain @ see @ spread
    return state, np.linalg.det(spread)


def turned(axes, point):
    for axis in axes:
        point = point + 0.1 * np.cross(axis, point)
        point /= np.linalg.norm(point)
    return point


def inverted(matrices):
    total = np.zeros(matrices.shape[1:])
    for matrix in matrices:
        total += np.linalg.inv(matrix)
    return total


def tracking(order, seen):
    return sample(shape=(STEPS, seen)), 0.5 * np.eye(order) + 0.1 * np.eye(order, k=1), np.eye(seen, order)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (tracked, tracking(3, 2)),
        (turned, (sample(shape=(2 * STEPS, 3)), np.array([1.0, 0.0, 0.0]))),
        (inverted, (np.random.default_rng(0).normal(size=(STEPS, 3, 3)),)),
    ],
)
def test_knowing_the_lengths_changes_no_bit(function, arguments):
    result = check_kernel(function, *arguments, rtol=1e-9)
    assert_same(result, kb.njit(_settings={"disabled_passes": ["small-arrays"]})(function)(*arguments))


def scaled_rows(rows, factors):
    total = 0.0
    for row in rows:
        scaled = row * factors
        total += scaled[0] - scaled[-1]
    return total


def test_each_short_length_has_its_own_code_under_one_signature():
    kernel, boxed = kb.njit(scaled_rows), kb.Sandbox().compile(scaled_rows)
    for width, given in ((3, 3), (2, 2), (3, 1), (9, 9), (3, 3)):
        arguments = sample(shape=(5000, width)), sample(shape=given)
        assert kernel(*arguments) == boxed(*arguments) == scaled_rows(*arguments)
    with pytest.raises(ValueError, match=r"shapes \(3,\) \(2,\)"):
        kernel(sample(shape=(5000, 3)), sample(shape=2))
    assert len(kernel.signatures) == 1


def test_a_gufunc_follows_the_length_of_its_rows():
    @kb.guvectorize("(n)->()")
    def span(row, out):
        out[0] = row.max() - row.min()

    for shape in ((5000, 3), (5000, 2), (3, 3), (2, 5000), (700, 8, 3)):
        rows = sample(shape=shape)
        np.testing.assert_array_equal(span(rows[::-1]), np.ptp(rows[::-1], axis=-1))


OFFSET = 1.0


def test_a_global_that_changes_reaches_every_version(monkeypatch):
    def shifted(rows):
        return sum([(row + OFFSET)[0] for row in rows])

    kernel = kb.njit(shifted)
    for offset, width in ((1.0, 2), (2.0, 2), (2.0, 3), (3.0, 3), (3.0, 2)):
        monkeypatch.setitem(globals(), "OFFSET", offset)
        assert kernel(np.zeros((5000, width))) == 5000 * offset


def test_a_loop_that_never_runs_gives_back_its_argument():
    def doubled(x, count):
        for _ in range(count):
            x = x * np.array([2.0, 3.0])
        return x

    kernel, x = kb.njit(doubled), np.ones(2)
    assert kernel(x, 0) is x
    assert_same((kernel(x, 3), x), (np.array([8.0, 27.0]), np.ones(2)))


def test_two_names_for_one_array_see_each_others_stores():
    def shared(count):
        first = second = np.zeros(2)
        for step in range(count):
            first[0] += 1
            second[1] += first[0]
            if step == 2:
                first = first + 1
            elif step == 5:
                second = first
        return first, second, first is second

    for count in (2, 4, 9):
        check_kernel(shared, count)
