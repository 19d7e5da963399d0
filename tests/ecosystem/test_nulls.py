"""What lies under a null or a mask is never read, and a column's dtype is not forced on the result."""

import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import kernbox as kb

# It has no wheel for a free-threaded Python.
pl = pytest.importorskip("polars")

HIDDEN = 77
MASK = np.array([False, True, False])
MASKED = np.ma.array([10, HIDDEN, 21], mask=MASK)
NULLABLE = pd.arrays.IntegerArray(np.array([10, HIDDEN, 21]), MASK)
ARROW = pa.array(np.array([10, HIDDEN, 21]), mask=MASK)
COLUMNS = {
    "extension array": NULLABLE,
    "series": pd.Series(NULLABLE),
    "index": pd.Index(NULLABLE),
    "floats": pd.Series(pd.arrays.FloatingArray(np.array([10.0, HIDDEN, 21]), MASK)),
    "arrow": pd.Series(pd.arrays.ArrowExtensionArray(ARROW)),
    "polars": pl.Series("depth", ARROW),
}
each_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)


@kb.vectorize
def mean(a, b):
    assert a not in (0, HIDDEN) and b not in (0, HIDDEN)
    return (a + b) / 2


@kb.guvectorize("(n)->(n)")
def centred(x, out):
    out[:] = x - np.nanmean(x)


@kb.guvectorize("(n)->()")
def average(x, out):
    out[0] = np.nanmean(x)


def listed(column):
    values = column.to_list() if isinstance(column, pl.Series) else column.tolist()
    return [None if pd.isna(value) else value for value in values]


@each_column
def test_a_ufunc_skips_nulls_and_keeps_them(column):
    assert mean(2, 4) == 3
    for result in mean(column, 1), mean(np.ones(3), column):
        assert listed(result) == [5.5, None, 11]
        assert type(result).__module__.split(".")[0] == type(column).__module__.split(".")[0]
    quotients, remainders = kb.vectorize(lambda x: (x // 4, x % 4))(column)
    assert (listed(quotients), listed(remainders)) == ([2, None, 5], [2, None, 1])


def test_a_ufunc_skips_what_is_masked():
    assert mean(MASKED, 1).tolist() == [5.5, None, 11]
    assert mean(MASKED, MASKED[::-1], out=np.ma.zeros(3)).tolist() == [15.5, None, 15.5]
    assert mean.outer(MASKED, [2]).tolist() == [[6], [None], [11.5]]
    assert mean.outer([2], MASKED).tolist() == [[6, None, 11.5]]
    assert mean(np.ma.masked, 1) is np.ma.masked
    with pytest.raises(kb.CompileError, match="`out` cannot mark"):
        mean(MASKED, 1, out=np.zeros(3))
    assert mean(MASKED, 1, out=np.zeros(3), where=~MASK).tolist() == [5.5, 0, 11]


def test_series_are_aligned_before_their_nulls_are_found():
    left, right = pd.Series([2, 4], ["a", "b"], "Int64"), pd.Series([6, 8], ["b", "c"], "Int64")
    pd.testing.assert_series_equal(mean(left, right), (left + right) / 2)


def test_each_column_of_a_frame_keeps_its_nulls():
    frame = pd.DataFrame({"a": NULLABLE, "b": [1, 2, 3]})
    pd.testing.assert_frame_equal(kb.vectorize(lambda x: mean(x, 1))(frame), (frame + 1) / 2)


def test_large_integers_beside_nulls_stay_exact_or_are_refused():
    for column in pd.Series([2**60 + 1, None], dtype="int64[pyarrow]"), pl.Series([2**60 + 1, None]):
        assert listed(kb.vectorize(lambda x: x + 2)(column)) == [2**60 + 3, None]
        with pytest.raises(kb.CompileError, match="`x`.*floats cannot hold"):
            centred(column)


@each_column
def test_a_gufunc_sees_a_null_as_nan(column):
    assert listed(centred(column)) == [-5.5, None, 5.5]
    assert average(column) == 15.5
    with pytest.raises(kb.CompileError, match="float64"):
        kb.guvectorize("i8[:], i8[:]", "(n)->()")(average.py_func)(column)


def test_a_gufunc_sees_all_of_a_sparse_column():
    assert average(pd.Series(pd.arrays.SparseArray([0, 0, 3]))) == 1


def test_a_gufunc_refuses_masked_chunks():
    with pytest.raises(kb.CompileError, match="mask"):
        centred(da.from_array(MASKED))


@pytest.mark.parametrize("column", [MASKED, *COLUMNS.values()], ids=["masked", *COLUMNS])
def test_methods_that_combine_elements_refuse_nulls(column):
    for use in (
        lambda: mean.reduce(column, keepdims=True),
        lambda: mean.accumulate(column),
        lambda: mean.reduceat(column, [0]),
        lambda: mean.at(np.ones(3), [0, 1, 2], column),
        lambda: mean.at(np.ones(99), column, 1),
        lambda: mean.at(column, [1], 1),
    ):
        with pytest.raises(kb.CompileError, match="under a null"):
            use()


def test_methods_take_what_leaves_the_nulls_out():
    assert mean.reduce(COLUMNS["series"]) is pd.NA
    assert mean.reduce(MASKED, where=~MASK, initial=2) == 13.5
    target = MASKED.copy()
    mean.at(target, [0], 2)
    assert target.tolist() == [6, None, 21]


def test_a_polars_column_gets_the_dtype_that_the_function_returns():
    column = pl.Series("depth", [1, 2, 6, 2])
    assert centred(column).equals(pl.Series("depth", [-1.75, -0.75, 3.25, -0.75]), check_names=True)
    assert average(column) == 2.75 == average(column.to_numpy())
    assert mean(column, 2).to_list() == [1.5, 2, 4, 2]
    assert kb.vectorize(lambda x: x > 1)(column).dtype == pl.Boolean
    frame = pl.DataFrame({"a": [1, None], "b": [2, 2]})
    assert frame.select(mean(pl.col("a"), pl.col("b"))).to_series().to_list() == [1.5, None]
    days = pl.Series(np.array(["2030-01-01", "NaT"], "M8[D]"))
    assert kb.vectorize(lambda day: day + np.timedelta64(0, "D"))(days).equals(days)


@each_column
def test_a_sandbox_sees_a_null_as_nan(column):
    box = kb.Sandbox(timeout=60)
    assert listed(box.compile(mean)(column, 1)) == [5.5, None, 11]
    assert box.compile(average)(column) == 15.5


def test_a_sandbox_refuses_a_mask_that_broadcasting_would_drop():
    with pytest.raises(kb.CompileError, match="mask"):
        kb.Sandbox().compile(mean)(MASKED[:, None], np.ones(50, int))


@pytest.mark.parametrize("column", [*COLUMNS.values(), MASKED], ids=[*COLUMNS, "masked"])
def test_the_real_ufunc_skips_nulls_too(column):
    assert listed(mean.ufunc(column, 5)) == [7.5, None, 13.0]
    assert listed(mean.ufunc(5, column, casting="same_kind")) == [7.5, None, 13.0]
    if hasattr(mean.ufunc, "__dict__"):
        with pytest.raises(kb.CompileError, match="under a null"):
            mean.ufunc.accumulate(column)


def test_the_real_ufunc_skips_the_masks_of_lazy_chunks():
    @kb.vectorize
    def half(a):
        assert a != HIDDEN
        return a / 2

    assert listed(half(da.from_array(MASKED, chunks=2)).compute()) == [5.0, None, 10.5]


def test_the_real_ufunc_refuses_columns_of_two_libraries():
    with pytest.raises(kb.CompileError, match="different libraries"):
        mean.ufunc(COLUMNS["series"], COLUMNS["polars"])
