"""The columns, tables and times of pandas, Polars and Arrow as arguments: each does as in Python, or is refused."""

import dataclasses
import datetime
import functools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import kernbox as kb
from support.compare import Outcome, assert_same, compiled, outcome_difference
from support.source import define, doing

pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")

GAPPED = pd.Series([1.5, np.nan, 4.0, -2.0])
SHUFFLED = pd.Series([10, 20, 30], index=[2, 0, 1])


@functools.cache
def function_of(body, count):
    return doing(body if "return" in body else f"return {body}", ", ".join("st"[:count]), pd=pd, datetime=datetime)


def outcome(function, arguments):
    try:
        return Outcome(function(*arguments), None, ())
    except Exception as error:
        return Outcome(None, error, ())


def check(body, *arguments):
    function = function_of(body, len(arguments))
    actual = outcome(compiled(function), arguments)
    assert outcome_difference(actual, outcome(function, arguments), rtol=1e-6) is None
    assert not isinstance(actual.error, kb.CompileError), actual.error


def refused(body, *arguments):
    with pytest.raises(kb.CompileError) as caught:
        compiled(function_of(body, len(arguments)))(*arguments)
    assert caught.value.code != "library", caught.value
    return f"{caught.value.message}; {caught.value.hint}"


@pytest.mark.parametrize(
    "column",
    [GAPPED, pd.Series([3, 1, 2], dtype="int8"), pd.Series([2.0, 1.0], dtype="float32[pyarrow]")]
    + [pl.Series([1.0, None, np.nan]), pl.Series([2**31 - 1, 5], dtype=pl.Int32), pl.Series([True, None, False])],
    ids=lambda column: f"{type(column).__module__[:6]} {column.dtype}",
)
def test_items_and_reductions(column):
    check("list(s), s[1], len(s), s.shape, s.sum(), s.mean(), s.min(), s.max(), s.std(), s.count()", column)


def test_too_few_numbers():
    check("s.sum(), s.mean(), s.max(), s.var()", pl.Series([None], dtype=pl.Float64))
    check("s.sum(), float(s.var()), s.any(), s.all()", pd.Series([np.nan, 2.0]))
    with pytest.raises(TypeError, match="pd.NA"):
        kb.njit(lambda s: s.mean())(pd.Series([None], dtype="Int64"))


def test_a_label_is_not_a_position():
    for label in (0, 1, 3, 5, -1):
        check("s[t], t in s", GAPPED[1:], label)
        check("s[t], t in s", GAPPED[::-2], label)
    check("s.iloc[0], s.iat[-1], list(s.iloc[::-1]), [a * b for a, b in zip(s, s)]", SHUFFLED)
    check("s.iloc[3]", SHUFFLED)
    assert ".iloc" in refused("s[0]", SHUFFLED)
    assert ".iloc" in refused("list(reversed(s))", GAPPED)


def test_a_null_is_never_read_as_a_number():
    masked = pd.Series([1, None, 4], dtype="Int32")
    check("s.sum(), s.mean(), s[2], s.to_numpy(), list(s.dropna()), s.isna().to_numpy()", masked)
    with pytest.raises(TypeError, match="pd.NA"):
        kb.njit(lambda s: [value for value in s])(masked)
    check("sum(value for value in s if value is not None), s.to_numpy(), s.null_count()", pl.Series([1, None, 4]))
    check("return sum(s)", pl.Series([1, 4]))
    with pytest.raises(TypeError):
        kb.njit(lambda s: sum(s))(pl.Series([1, None]))


def test_arithmetic_and_numpys_functions():
    check(
        "(s * s + 1).sum(), (t / s).to_numpy(), (np.float32(2) - s).max(), s[(s > 0) & (s < t)].mean()",
        GAPPED,
        np.arange(4),
    )
    check("np.sum(s), np.std(s), np.log(abs(s)).sum(), np.asarray(s, dtype=np.float32), np.ndim(s)", GAPPED)
    check("bool(s)", GAPPED)
    for body in (
        "np.cumsum(s)",
        "s // 2",
        "s += 1 ;; return 0",
        "s[0] = 1 ;; return 0",
        "s == None",
        "type(s)",
        "s + 1",
    ):
        assert refused(body, GAPPED)
    assert "to_numpy" in refused("s * 2", pl.Series([1.0]))


def test_series_are_combined_only_if_their_labels_agree():
    table = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 7]}, index=[7, 3, 5])
    check("(s - t).to_numpy()", table["a"], table["b"])
    for other in (table["b"].sort_index(), SHUFFLED):
        with pytest.raises(ValueError, match="align"):
            compiled(function_of("(s - t).to_numpy()", 2))(table["a"], other)


def test_questions_about_classes():
    check("isinstance(s, pd.Series), isinstance(s, (np.ndarray, pd.DataFrame)), s is None", GAPPED)
    check("isinstance(s, datetime.date), isinstance(s, pd.Timestamp)", pd.Timestamp("2024-01-02"))
    assert refused("hasattr(s, 'price')", pd.DataFrame({"price": [1]}))


def test_text_and_times_in_columns():
    check("list(s), (s == 'b').sum(), (s != 'b').sum()", pd.Series(["a", "b", "b"]))
    check("[item for item in s if isinstance(item, str)], s.count()", pd.Series(["a", None]))
    check("list(s)", pl.Series(["a", None]))
    check(
        "list(s), list(t)", pl.Series([datetime.datetime(2024, 1, 2, 3), None]), pl.Series([datetime.date(2024, 5, 6)])
    )
    stamps = pd.Series(pd.date_range("2024-01-01", periods=3))
    check("s[2] - s[0], (s > t).sum(), s[1].day, s.to_numpy()", stamps, pd.Timestamp("2024-01-01 12:00"))


def test_arrow():
    body = "[item.as_py() for item in s], s[-1].is_valid, float(s[0]), s.null_count, np.asarray(s)"
    check(body, pa.array([9, 1, None, 3], pa.uint16())[1:])
    check(body, pa.chunked_array([[1.5], [None, 2.0]]))
    check("s.to_numpy()", pa.array([1.0, 2.0]))
    assert "as_py" in refused("s[0] > 0", pa.array([1]))


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_a_plain_column_is_not_copied_and_comes_back_as_itself(make):
    column = make(np.arange(5.0))
    values, same = kb.njit(lambda column: (column.to_numpy(), column))(column)
    assert same is column and np.shares_memory(values, column.to_numpy()) and not values.flags.writeable


def turnover(trades):
    return np.dot(trades["price"], trades["size"]) / len(trades)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_only_the_columns_that_are_read_count(make):
    kernel, columns = kb.njit(turnover), {"price": [1.5, 2.0], "size": [2, 10]}
    assert kernel(make(columns | {"lists": [[1], []]})) == kernel(make({"other": ["a", "b"]} | columns)) == 11.5
    assert len(kernel.signatures) == 1
    assert kb.Sandbox().compile(turnover)(make(columns)) == 11.5
    with pytest.raises(KeyError):
        kernel(make({"price": [1.0]}))
    with pytest.raises(kb.CompileError, match="column `size`"):
        kernel(make(columns | {"size": [[1], []]}))


def test_tables_wherever_they_are_kept():
    @dataclasses.dataclass
    class Book:
        trades: pd.DataFrame

    left, right = pd.DataFrame({"a": [1.0, 2.0], "size": [1, 2]}), pd.DataFrame({"b": [5]})
    check("s.a.sum() + t['b'][0], s.shape, 'a' in t", left, right)
    check("sum(each['a'].sum() for each in s), t.trades['size'].sum()", [left, left], Book(left))
    assert kb.njit(define("def kernel(): return TABLE['b'].sum()", TABLE=right))() == 5
    assert kb.njit(lambda table, name: table[kb.literally(name)].sum())(left, "a") == 3
    assert "table['size']" in refused("s.size", left)
    assert "literally" in refused("s[t]", left, "a")


@pytest.mark.parametrize("number", [3, -3, 3.0, np.int8(7), np.float32(-3), 2.5, 0])
def test_a_long_timedelta_is_scaled_to_the_nanosecond(number):
    for count in (2**60 + 7, -(2**60) - 7, -7):
        check("s * t", pd.Timedelta(count), number)
        check("s / t", pd.Timedelta(count), number)


def test_timestamps_and_timedeltas():
    moment, span = pd.Timestamp("2024-03-03 10:00"), pd.Timedelta("90min")
    check(
        "s + t, s - t < s, t + s - s == t, 2 * t / 3, t / t, -t // t, t.total_seconds(), s.hour, s.value", moment, span
    )
    check(
        "s - t, t < s, s == t, s > datetime.datetime(2020, 1, 1)",
        moment,
        np.datetime64("2024-03-03T10:00:00.000000001"),
    )
    days = pd.date_range("2024-03-01", periods=4).to_numpy()
    check("s + t, (s - s[0]) / t, s - s[0] > t", days, span)
    kernel = kb.njit(lambda days, cutoff: (days > cutoff).sum())
    assert_same([kernel(days, moment + pd.Timedelta(days=n)) for n in (0, -1)], [np.int64(1), np.int64(2)])
    assert len(kernel.signatures) == 1
    check("s[t], len({t, t})", {moment: 1}, moment)
    for keys, wanted in [
        ({moment: 1}, moment.as_unit("ns")),
        ({moment: 1}, moment.to_pydatetime()),
        ({moment.asm8}, moment),
    ]:
        assert ".value" in refused("t in s", keys, wanted)
    with pytest.raises(OverflowError):
        kb.njit(lambda s, t: s - t)(pd.Timestamp("2500-01-01"), np.datetime64(0, "ns"))


@pytest.mark.parametrize(
    "column",
    [pd.Series(["a"], dtype="category"), pd.Series([1, "a"]), pl.Series([[1]]), pd.Series([pd.Timestamp(0, tz="UTC")])],
)
def test_other_dtypes_are_refused(column):
    assert "cannot use a column" in refused("len(s)", column)


@pytest.mark.parametrize("form", ["csr_array", "csc_matrix", "coo_array"])
def test_sparse_matrices(form):
    sparse = pytest.importorskip("scipy.sparse")
    matrix = getattr(sparse, form)(([1.0, 2.0, 3.0, 4.0], ([0, 1, 1, 1], [2, 0, 2, 2])), shape=(2, 3))
    check("s @ t, s.T @ (s @ t), t[:2] @ s, s.toarray(), s.shape, s.nnz, s.format", matrix, np.arange(3))
    assert refused("s * 2", matrix)
    kb.njit(doing("s.data[:] = 1", "s"))(matrix)
    assert matrix.data.tolist() == [1] * matrix.nnz
    if form != "coo_array":
        check("s[1, -1], s[0, 0], s.indices[s.indptr[1] :], s @ t", matrix, np.ones((3, 2)))
        matrix.indices[0] = 99
        with pytest.raises(IndexError):
            kb.njit(lambda s: s.toarray())(matrix)


def test_none_of_these_libraries_is_imported():
    script = "import kernbox as kb, sys, datetime\nkb.njit(lambda day: day.year)(datetime.date.min)\n"
    script += "assert not {'pandas', 'polars', 'pyarrow', 'scipy'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
