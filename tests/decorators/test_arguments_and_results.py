"""Values on their way into a kernel and out of it."""

import collections
import dataclasses
import enum
import gc
import sys
import traceback
import weakref

import numpy as np
import pytest

import kernbox as kb

same = kb.njit(lambda value: value)
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Particle:
    position: Point
    mass: float = 1.0


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


class Level(enum.IntEnum):
    LOW = 0
    HIGH = 7


NUMPY_SCALARS = [np.array(-3).astype(code)[()] for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()]
VALUES = [True, -(2**63), 2**63 - 1, -0.0, float("inf"), 1 - 2j, np.complex64(1 - 2j), np.complex128(3j), None, ...]
VALUES += [(), (1, (2.0, None)), Point(1, 2.5), Particle(Point(0, 1)), Colour.GREEN, Level.HIGH]
VALUES += [np.dtype("f4"), np.float32, np.sin, len, Point, same, np]


@pytest.mark.parametrize("value", NUMPY_SCALARS + VALUES, ids=lambda value: type(value).__name__)
def test_a_value_comes_back_as_it_went_in(value):
    result = same(value)
    assert (type(result), repr(result)) == (type(value), repr(value))


def test_constants_and_optional_values_are_returned():
    assert kb.njit(lambda: ("grüß", b"a\0", 2**70))() == ("grüß", b"a\0", 2**70)
    positive = kb.njit(lambda x: x if x > 0 else None)
    assert (positive(2.5), positive(-1.0)) == (2.5, None)


@pytest.mark.parametrize("dtype", ["f8", ">i2", "S3", "U2", "M8[s]", [("a", "u1"), ("b", "f8")]], ids=str)
def test_an_array_argument_is_returned_as_itself(dtype):
    grid = np.zeros((4, 6), dtype)
    for array in (grid, grid.T, grid[::-1, ::2], grid[:0], grid[0, 0, ...], np.broadcast_to(grid[0], (3, 6))):
        assert same(array) is array


def test_an_unaligned_array_is_read_and_written():
    @kb.njit
    def double(values):
        for i in range(values.size):
            values[i] *= 2

    values = np.zeros(8 * 21 + 1, np.uint8)[1:].view(np.float64)
    values[:] = np.arange(21)
    double(values)
    assert values.tolist() == list(range(0, 42, 2))


def test_a_view_shares_memory_with_its_argument_and_keeps_it_alive():
    row = kb.njit(lambda grid: grid[1])
    grid = np.zeros((3, 4))
    view, alive = row(grid), weakref.ref(grid)
    view[2] = 5
    assert grid[1, 2] == 5
    grid.flags.writeable = False
    assert not row(grid).flags.writeable
    del grid
    assert alive() is not None
    del view
    assert alive() is None


def test_an_allocated_result_is_an_ordinary_array():
    @kb.njit
    def make(n):
        grid = np.zeros((2, n))
        return grid, grid[1], grid

    grid, row, again = make(3)
    assert again is grid and type(grid) is np.ndarray and grid.flags.aligned
    # One that fits in a cache line is not padded.
    assert all(make(n)[0].ctypes.data % 64 == 0 for n in range(5, 20))
    row[0] = 4
    del again, row
    grid.flags.writeable = False
    grid.flags.writeable = True
    assert grid.tolist() == [[0, 0, 0], [4, 0, 0]]
    assert make(0)[0].shape == (2, 0)


def test_overlapping_arguments_see_each_others_stores():
    def add_into(target, source):
        for i in range(target.size):
            target[i] += source[i]

    for target, source in [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (np.s_[:], np.s_[::-1]), (np.s_[:],) * 2]:
        actual, expected = np.arange(99.0), np.arange(99.0)
        kb.njit(add_into)(actual[target], actual[source])
        add_into(expected[target], expected[source])
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (object(), kb.CompileError, "type object"),
        (np.ma.masked_equal([1, 2], 2), kb.CompileError, "mask"),
        (np.zeros((1, 1)).view(np.matrix), kb.CompileError, "matrix"),
        (np.array([None]), kb.CompileError, "dtype object"),
        (np.zeros(1, [("a", "O")]), kb.CompileError, "dtype object"),
        ((1, np.zeros(1, "V4")), kb.CompileError, "V4"),
        (2**63, OverflowError, "64 bits"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_refused_argument_is_named_and_leaves_the_kernel_usable(value, error, message):
    with pytest.raises(error, match=f"argument `value`: .*{message}"):
        same(value)
    assert same(1) == 1


def test_calls_leak_no_references():
    pick = kb.njit(lambda values, index: (values[index], values))
    values = np.zeros((2, 2))
    before = sys.getrefcount(values)
    for _ in range(100):
        pick(values, 1)
        with pytest.raises(IndexError):
            pick(values, 2)
    gc.collect()
    assert sys.getrefcount(values) == before


def test_an_exception_has_a_frame_for_each_function():
    class Negative(ValueError):
        pass

    def check(x):
        if x < 0:
            raise Negative("below zero", x)

    def checked(x):
        check(x)

    with pytest.raises(Negative) as caught:
        kb.njit(checked)(-2)
    assert caught.value.args == ("below zero", -2)
    outer, inner = traceback.extract_tb(caught.tb)[-2:]
    assert (outer.filename, outer.name, outer.line) == (__file__, "checked", "check(x)")
    assert (inner.name, inner.lineno) == ("check", check.__code__.co_firstlineno + 2)


def test_a_compile_error_has_its_place_and_a_hint():
    def middle(x):
        return x[x.size / 2]

    with pytest.raises(kb.CompileError) as caught:
        kb.njit(middle)(np.zeros(4))
    error = caught.value
    assert (error.filename, error.line) == (__file__, middle.__code__.co_firstlineno + 1)
    assert error.column > 8 and error.hint in str(error) and isinstance(error, TypeError)


def test_a_warning_is_given_once_at_the_kernel_line():
    @kb.njit
    def total(pixels):
        result = 0
        for pixel in pixels:
            result += pixel
        return result

    with pytest.warns(kb.KernelWarning) as caught:
        total(np.ones(4, np.uint8))
        total(np.ones(4, np.uint8)[::2])
    assert [warning.filename for warning in caught] == [__file__]


def test_a_new_array_owns_its_data_unless_another_shares_it():
    def make(n):
        shared = np.arange(n)
        return np.arange(n) * 2, shared, shared[1:]

    alone, shared, tail = kb.njit(make)(3)
    assert alone.base is None and alone.flags.owndata and not shared.flags.owndata
    for size, expected in [(5, [0, 2, 4, 0, 0]), (2, [0, 2])]:
        alone.resize(size, refcheck=False)
        assert alone.tolist() == expected
    with pytest.raises(ValueError, match="own its data"):
        shared.resize(9, refcheck=False)
    assert tail.tolist() == [1, 2]
