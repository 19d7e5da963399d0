"""pandas, xarray and Dask objects keep their labels and their laziness."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from dask.base import tokenize

import kernbox as kb

GRID = np.arange(24.0).reshape(4, 6)


@kb.vectorize
def midpoint(a, b):
    return (a + b) / 2


@kb.guvectorize("(n)->()")
def spread(x, out):
    out[0] = x[-1] - x[0]


def test_pandas_aligns_and_keeps_labels():
    left, right = pd.Series([1.0, 3.0], ["a", "b"], name="depth"), pd.Series([5.0, 9.0], ["b", "a"], name="depth")
    pd.testing.assert_series_equal(midpoint(left, right), (left + right) / 2)
    frame = pd.DataFrame(GRID, columns=list("abcdef"))
    pd.testing.assert_frame_equal(midpoint(frame, 1), (frame + 1) / 2)
    assert midpoint.reduce(left) == 2


def test_pandas_does_not_mistake_a_kernel_for_the_numpy_function_of_that_name():
    @kb.vectorize
    def add(a, b):
        return a + b + 100

    @kb.vectorize
    def maximum(a, b):
        return a * b

    assert add(pd.Series([1]), 1).tolist() == [102]
    assert maximum.reduce(pd.Series([2, 3])) == 6


def test_a_function_kernel_never_takes_a_label_for_a_position():
    first = kb.njit(lambda x: x[0])
    assert first(pd.Series([1.0, 2.0])) == 1
    with pytest.raises(kb.CompileError, match=r"(?s)this is a label.*iloc"):
        first(pd.Series([1.0, 2.0], index=[1, 0]))


def test_xarray_broadcasts_by_name():
    grid = xr.DataArray(GRID, dims=("y", "x"), coords={"y": list("abcd")})
    xr.testing.assert_identical(midpoint(grid, grid[:, 0]), (grid + grid[:, 0]) / 2)
    xr.testing.assert_identical(
        xr.apply_ufunc(spread, grid, input_core_dims=[["y"]]), (grid[-1].drop_vars("y") * 0 + 18)
    )
    assert isinstance(midpoint(grid.chunk(y=2), 1).data, da.Array)


def test_dask_stays_lazy():
    lazy = da.from_array(GRID, chunks=(2, 6))
    for kernel, arguments in [(midpoint, (1,)), (spread, ())]:
        result = kernel(lazy, *arguments)
        assert isinstance(result, da.Array)
        np.testing.assert_array_equal(result.compute(), kernel(GRID, *arguments), strict=True)


def test_dask_takes_several_outputs_and_sized_outputs_through_apply_gufunc():
    @kb.guvectorize("(n)->(m)", sizes=lambda n: {"m": n - 1})
    def steps(x, out):
        for i in range(out.size):
            out[i] = x[i + 1] - x[i]

    lazy = da.from_array(GRID, chunks=(2, 6))
    result = da.apply_gufunc(steps, steps.signature, lazy, output_sizes={"m": 5}, output_dtypes=float)
    np.testing.assert_array_equal(result.compute(), np.diff(GRID))
    split = kb.vectorize(lambda x: (x // 5, x % 5))
    np.testing.assert_array_equal(da.compute(*da.apply_gufunc(split, "()->(),()", lazy)), np.divmod(GRID, 5))


def test_dask_tokens_follow_the_text_and_the_captured_values():
    def scaled(factor):
        return kb.vectorize(lambda x: factor * x)

    kernel = scaled(2)
    before = tokenize(kernel.ufunc)
    kernel(GRID)
    assert before == tokenize(kernel.ufunc) == tokenize(scaled(2).ufunc) != tokenize(scaled(3).ufunc)


def test_a_gufunc_works_along_the_rows_of_a_frame_on_every_call():
    @kb.guvectorize("(n)->(n)")
    def running_total(x, out):
        out[:] = x.cumsum()

    frame = pd.DataFrame({"a": [1, 2], "b": [0.5, 1.0], "c": [3, 3]}, index=["x", "y"])
    for _ in range(2):
        pd.testing.assert_frame_equal(running_total(frame), frame.astype(float).cumsum(axis=1))
