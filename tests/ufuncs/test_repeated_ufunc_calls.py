"""NumPy makes a ufunc's first call for some dtypes. A later small one may do without it, and must give the same."""

import numpy as np
import pytest

import kernbox as kb

ROWS = np.arange(1.0, 13.0).reshape(4, 3)


def assert_like(found, expected):
    assert type(found) is type(expected) and np.asarray(found).strides == np.asarray(expected).strides
    np.testing.assert_array_equal(found, expected, strict=True)


def test_elementwise():
    ufunc, small = kb.vectorize(lambda a, b: a - b), ROWS.astype(np.int8)
    calls = [(ROWS, ROWS), (ROWS, 2.0), (3, ROWS), (ROWS, ROWS[0]), (ROWS.T, ROWS.T), (ROWS[:1, :1], 2.0)]
    calls += [(ROWS[0, 0, ...], ROWS[0, 1, ...]), (ROWS[:0], ROWS[:0]), (small, 3), (small, ROWS), (ROWS, 2**70)]
    for arguments in calls * 2:
        assert_like(ufunc(*arguments), np.subtract(*arguments))
    with pytest.raises(OverflowError):
        ufunc(small, 300)
    with pytest.raises(ValueError, match="broadcast"):
        ufunc(ROWS, ROWS.reshape(3, 4))


def test_generalized():
    @kb.guvectorize("(n),(n)->()")
    def inner(a, b, out):
        out[0] = (a * b).sum()

    @kb.guvectorize("(m,n),(n)->(m)")
    def apply(matrix, vector, out):
        for i in range(len(matrix)):
            out[i] = (matrix[i] * vector).sum()

    for _ in range(2):
        for pair in (ROWS[0], ROWS[1]), (ROWS, ROWS), (ROWS, ROWS[0]), (ROWS.reshape(12, 1),) * 2:
            assert_like(inner(*pair), np.vecdot(*pair))
        assert_like(apply(ROWS, ROWS[0]), ROWS @ ROWS[0])
    with pytest.raises(ValueError, match="core dimension `n`"):
        apply(ROWS, np.ones(4))
    with pytest.raises(ValueError, match="too few"):
        apply(ROWS[0], ROWS[0])


def test_errors_modes_and_captured_values():
    scale = 1

    @kb.vectorize
    def inverse(x):
        if x < 0:
            raise KeyError
        return scale * x // x

    counts = np.arange(1, 4)
    for scale in 1, 1, 2, 2, 0.5, 0.5:
        assert_like(inverse(counts), scale * counts // counts)
    with pytest.raises(KeyError):
        inverse(-counts)
    with np.errstate(all="raise"), pytest.raises(FloatingPointError):
        inverse(counts - 1)
