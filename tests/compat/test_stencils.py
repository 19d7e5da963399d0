"""`stencil`, judged by NumPy's slices."""

import pickle

import numpy as np
import pytest

import kernbox as kb

GRID = np.random.default_rng(0).random((7, 19))
ROW = GRID[0]
REACH = 2


@kb.stencil
def cross(a):
    return a[0, 1] + a[1, 0] + a[0, -1] + a[-REACH, 0]


def crossed(a, border=0):
    expected = np.full_like(a, border)
    expected[2:-1, 1:-1] = a[2:-1, 2:] + a[3:, 1:-1] + a[2:-1, :-2] + a[:-3, 1:-1]
    return expected


@pytest.mark.parametrize("a", [GRID, GRID.T, GRID[:2], GRID[:0], (GRID * 50).astype("u1"), GRID.astype("f4")])
def test_constant_offsets(a):
    np.testing.assert_array_equal(cross(a), crossed(a), strict=True)
    assert cross.neighborhood == ((-2, 1), (-1, 1))


def test_it_is_vectorised_and_keeps_its_name():
    cross(GRID)
    assert "vectorised, " in cross.explain((kb.float64[:, ::1],))
    assert cross.__name__ == "cross" and "a[0, 1]" in cross.source


def test_the_border_and_out():
    out = np.full_like(GRID, 5)
    assert cross(GRID, out=out) is out
    np.testing.assert_array_equal(out, crossed(GRID, 5))
    filled = kb.stencil(cross.py_func, cval=np.nan)
    np.testing.assert_array_equal(filled(GRID), crossed(GRID, np.nan))
    np.testing.assert_array_equal(filled(GRID, out=out), crossed(GRID, np.nan))


def test_loops_slices_and_other_arguments():
    @kb.stencil(neighborhood=((-2, 0),), standard_indexing=("weights",))
    def weighted(a, b, weights, scale=2):
        total = 0.0
        for offset in range(-2, 1):
            total += a[offset] * weights[offset + 2]
        return scale * total + b[-2:1].max()

    windows = np.lib.stride_tricks.sliding_window_view(ROW, 3)
    result = weighted(ROW, -ROW, np.array([1.0, 2.0, 3.0]))
    np.testing.assert_allclose(result, [0, 0, *(2 * windows @ [1, 2, 3] - windows.min(axis=1))])


def test_a_function_with_an_array_of_its_own():
    @kb.stencil
    def middle(a):
        three = np.empty(3)
        three[0], three[1], three[2] = a[-1], a[0], a[1]
        three.sort()
        return three[1]

    np.testing.assert_array_equal(middle(ROW)[1:-1], np.median([ROW[:-2], ROW[1:-1], ROW[2:]], axis=0))


def test_in_a_kernel():
    @kb.njit
    def kernel(a):
        return cross(cross(a)), kb.stencil(lambda row: row[1] > row[0], neighborhood=((0, 1),))(a[0])

    twice, rises = kernel(GRID)
    np.testing.assert_array_equal(twice, crossed(crossed(GRID)))
    np.testing.assert_array_equal(rises, np.append(np.diff(ROW) > 0, False), strict=True)


@pytest.mark.filterwarnings("error")
def test_in_parallel_and_pickled():
    large = np.random.default_rng(1).random((400, 400))
    kernel = pickle.loads(pickle.dumps(kb.stencil(cross.py_func, parallel=True)))
    np.testing.assert_array_equal(kernel(large), crossed(large))


def test_offsets_in_any_spelling():
    reach, steps = 2, (1, -3)
    for function, expected in [
        (lambda a: a[(0, 1)] + a[-1, 0], ((-1, 0), (0, 1))),
        (lambda a: a[(reach + 1) * 2] + a[steps[1]], ((-3, 6),)),
        (lambda a: a[-reach : reach + 1, 0].sum(), ((-2, 2), (0, 0))),
        (lambda a: a[1,] + len({"a": [0]}), ((1, 1),)),
    ]:
        assert kb.stencil(function).neighborhood == expected


def test_mistakes():
    with pytest.raises(kb.CompileError, match=r"`a\[n\]` are not constants"):
        kb.stencil(lambda a, n: a[n])
    with pytest.raises(kb.CompileError, match="same number of offsets"):
        kb.stencil(lambda a: a[0] + a[0, 0])
    with pytest.raises(kb.CompileError, match="offsets for 2 axes"):
        cross(ROW)
    with pytest.raises(IndexError, match="offset 2 is outside"):
        kb.stencil(lambda a, n: a[n], neighborhood=((-1, 1),))(ROW, 2)
    with pytest.raises(ValueError, match="smaller than the first"):
        kb.stencil(lambda a, b: a[0] + b[0])(ROW, ROW[:3])
    with pytest.raises(ValueError, match="`out` has the shape"):
        cross(GRID, out=GRID.T.copy())
    with pytest.raises(ValueError, match="only mode"):
        kb.stencil("wrap")
    with pytest.raises(ValueError, match="least and a greatest"):
        kb.stencil(lambda a: a[0], neighborhood=(-1, 1))


def test_a_cval_that_the_result_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="cannot hold the `cval` nan"):
        kb.stencil(cval=np.nan)(lambda a: a[1] - a[0])(np.arange(3))
    assert kb.stencil(cval=-1.0)(lambda a: a[1] - a[0])(np.arange(3)).tolist() == [1, 1, -1]


def test_offsets_are_found_through_variables_and_within_a_kernel():
    def skewed(a):
        up, right = -1, 2
        return a[up, 0] + a[0, 0:right].sum()

    grid = np.arange(12.0).reshape(3, 4)
    expected = kb.stencil(skewed, neighborhood=((-1, 0), (0, 1)))(grid)
    np.testing.assert_array_equal(kb.stencil(skewed)(grid), expected)
    np.testing.assert_array_equal(kb.njit(lambda a: kb.stencil(skewed)(a))(grid), expected)
    with pytest.raises(kb.CompileError, match="not constants"):
        kb.njit(lambda a, n: kb.stencil(lambda row: row[n])(a))(grid[0], 1)
