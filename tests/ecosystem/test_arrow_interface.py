"""Objects that kernels know only by Arrow's C interface or by their buffer."""

import datetime
import functools
import gc
import pickle

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same
from support.source import doing

pa, duckdb, nanoarrow, arro3 = map(pytest.importorskip, ["pyarrow", "duckdb", "nanoarrow", "arro3.core"])


class OnlyArray:
    def __init__(self, array):
        self.array = array

    def __arrow_c_array__(self, requested_schema=None):
        return self.array.__arrow_c_array__()


class OnlyStream:
    def __init__(self, source):
        self.source = source

    def __arrow_c_stream__(self, requested_schema=None):
        return self.source.__arrow_c_stream__()


@functools.cache
def kernel_of(expression):
    return kb.njit(doing(f"return {expression}", "s"))


items = kernel_of("[item.as_py() for item in s]")
DAY = datetime.datetime(2024, 2, 29, 12)
LONG = "longer than a view, and é"
COLUMNS = [
    *(([3, None, 1], ty) for ty in (pa.int8(), pa.uint32(), pa.int64(), pa.float32(), pa.float64())),
    *(([LONG, None, "", "ab"], ty) for ty in (pa.string(), pa.large_string(), pa.string_view())),
    ([True, None, False], pa.bool_()),
    ([DAY, None], pa.timestamp("ms")),
    ([DAY.date(), None], pa.date32()),
    ([DAY - DAY.replace(day=1), None], pa.duration("s")),
]


@pytest.mark.parametrize(("values", "ty"), COLUMNS, ids=str)
def test_every_type_with_offsets_chunks_and_nulls(values, ty):
    array = pa.array(values * 7, ty)
    assert items(OnlyArray(array[11:])) == array[11:].to_pylist()
    for chunks in [], [array[:1], array[:0], array[3:13]]:
        chunked = pa.chunked_array(chunks, ty)
        assert items(OnlyStream(chunked)) == chunked.to_pylist()


@pytest.mark.parametrize("wrap", [OnlyArray, nanoarrow.Array, nanoarrow.c_array, arro3.Array.from_arrow])
def test_numbers_stay_in_place_and_a_null_is_never_a_number(wrap):
    memory = np.arange(5.0)
    column = wrap(pa.array(memory))
    values, same = kernel_of("np.asarray(s), s")(column)
    assert same is column and np.shares_memory(values, memory) and not values.flags.writeable
    gapped = wrap(pa.array(np.array([1, 99, 3]), mask=np.array([False, True, False])))
    assert_same(kernel_of("np.asarray(s), len(s), s.null_count")(gapped), (np.array([1, np.nan, 3]), 3, 1))
    with pytest.raises(TypeError, match="a null is not a number"):
        kernel_of("float(s[1])")(gapped)


def test_memory_lives_as_long_as_its_view_and_no_longer():
    gc.collect()
    before, view = pa.total_allocated_bytes(), kernel_of("np.asarray(s)")
    views = [view(OnlyArray(pa.array(range(999)))), view(OnlyStream(pa.chunked_array([range(999)])))]
    gc.collect()
    assert pa.total_allocated_bytes() >= before + 2 * 8 * 999 and all(each[-1] == 998 for each in views)
    del views
    gc.collect()
    assert pa.total_allocated_bytes() == before


def turnover(trades):
    return np.nansum(np.asarray(trades["price"]) * np.asarray(trades["size"])), len(trades)


TRADES = pa.table({"lists": [[1], [], None], "price": [1.5, 2.0, 7.0], "size": [2, 10, None]})


@pytest.mark.parametrize(
    "make",
    [
        OnlyStream,
        nanoarrow.Array,
        arro3.Table.from_arrow,
        lambda table: OnlyArray(table.to_batches()[0]),
        lambda table: duckdb.connect().from_arrow(table),
        lambda table: table.to_reader(max_chunksize=2),
    ],
)
def test_tables(make):
    assert kb.njit(turnover)(make(TRADES)) == kb.Sandbox().compile(turnover)(make(TRADES)) == (23.0, 3)
    with pytest.raises(kb.CompileError, match=r"column `lists`.*nested"):
        kernel_of("len(s['lists'])")(make(TRADES))
    with pytest.raises(KeyError):
        kernel_of("len(s['absent'])")(make(TRADES))


def test_a_null_row_hides_what_its_columns_hold():
    rows = pa.StructArray.from_arrays(
        [pa.array([0, 1, 2, 3, None])[1:]], ["a"], mask=pa.array([False, True] + [False] * 2)
    )
    assert kernel_of("s['a'].to_pylist()")(OnlyArray(rows[1:])) == [None, 3, None]


def test_a_stream_that_is_used_up_or_fails_is_never_taken_for_a_short_one():
    with pytest.raises(kb.CompileError, match="has given its rows already"):
        kb.njit(turnover)(OnlyStream(TRADES.to_reader()))

    def batches():
        yield from TRADES.to_batches()
        raise ValueError("the disk is gone")

    with pytest.raises(OSError, match="the disk is gone"):
        kb.njit(turnover)(pa.RecordBatchReader.from_batches(TRADES.schema, batches()))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (pa.array(["a"]).dictionary_encode(), "categories"),
        (pa.array([DAY], pa.timestamp("s", "UTC")), "zone"),
        (pa.array([1], pa.decimal128(5, 2)), "decimals"),
        (pa.ExtensionArray.from_storage(pa.bool8(), pa.array([2], pa.int8())), "arrow.bool8"),
    ],
)
def test_numbers_that_stand_for_something_else_are_refused(array, cause):
    with pytest.raises(kb.CompileError, match=cause):
        kernel_of("np.asarray(s)")(OnlyArray(array))


def test_items_that_python_would_give_otherwise_are_refused():
    class Plain(OnlyArray):
        def __getitem__(self, place):
            return self.array[place].as_py()

    with pytest.raises(kb.CompileError, match="what the items"):
        kernel_of("s[1] is None")(Plain(pa.array([1, None])))


def test_a_ufunc_keeps_the_nulls():
    floor, gapped = kb.vectorize(lambda x: max(0.5, x)), pa.array([1, None, 0])
    for _ in range(2):
        assert floor(gapped).to_pylist() == floor(pa.chunked_array([gapped])).to_pylist() == [1, None, 0.5]
        assert floor(OnlyArray(gapped)).tolist() == floor(arro3.Array.from_arrow(gapped)).tolist() == [1, None, 0.5]
    assert_same(floor(nanoarrow.Array(gapped[:1])), np.array([1.0]))
    with pytest.raises(kb.CompileError, match="under a null"):
        kb.vectorize(lambda a, b: a + b).reduce(gapped)


def test_any_other_buffer_is_its_memory():
    memory = np.arange(4, dtype=np.int8)
    assert kernel_of("np.sum(s), memoryview(s)[3]")(pa.py_buffer(memory)) == (6, 3)
    kb.njit(doing("np.asarray(s)[0] = 7", "s"))(pickle.PickleBuffer(memory))
    assert memory[0] == 7
    for expression in "s[0]", "len(s)", "s == s", "s + 1", "[each for each in s]":
        with pytest.raises(kb.CompileError):
            kernel_of(expression)(pa.py_buffer(memory))
