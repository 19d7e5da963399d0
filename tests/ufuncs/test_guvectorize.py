"""`guvectorize`: layouts, output dtypes and sizes, keywords and errors."""

import warnings

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample

GRID = np.arange(24.0).reshape(4, 6)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def inner(left, right, out):
    out[0] = 0
    for i in range(left.shape[0]):
        out[0] += left[i] * right[i]


def differences(x, out):
    for i in range(out.shape[0]):
        out[i] = x[i + 1] - x[i]


LAZY = kb.guvectorize("(n),(n)->()")(inner)
DECLARED = kb.guvectorize(["void(i8[::1], i8[::1], i8[:])", (kb.f8[:], kb.f8[:], kb.f8[:])], "(n), (n) -> ()")(inner)

USES = {
    "rows": lambda dot: dot(GRID, GRID),
    "one row": lambda dot: dot(GRID[0], GRID[1]),
    "broadcast": lambda dot: dot(GRID[:, None], GRID),
    "strided": lambda dot: dot(GRID[:, ::2], GRID[::-1, ::-2]),
    "integers": lambda dot: dot([[1, 2]], [3, 4]),
    "mixed": lambda dot: dot(GRID.astype(">i2"), GRID),
    "empty core": lambda dot: dot(GRID[:, :0], GRID[:, :0]),
    "no rows": lambda dot: dot(GRID[:0], GRID[0]),
    "axis": lambda dot: dot(GRID, GRID, axis=0),
    "axes": lambda dot: dot(GRID, GRID.T, axes=[0, 1]),
    "keepdims": lambda dot: dot(GRID, GRID, keepdims=True),
    "dtype": lambda dot: dot([1, 2], [3, 4], dtype=float),
    "out": lambda dot: dot(GRID, GRID, out=np.zeros(8)[::2]),
    "positional out": lambda dot: dot(GRID, GRID, np.zeros(4, "f4")),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("kernel", [LAZY, DECLARED], ids=["lazy", "declared"])
def test_every_keyword_matches_numpy(kernel, use):
    assert_same(use(kernel), use(np.vecdot))


def test_an_output_takes_the_dtype_of_what_is_stored():
    @kb.guvectorize("(n),()->(n),(),()")
    def describe(x, level, scaled, is_above, count):
        for i in range(x.size):
            scaled[i] = x[i] / level
        is_above[0] = x[0] > level
        count[0] = x.size

    for dtype in ("f4", "i2", "f8"):
        x = GRID.astype(dtype)
        for actual, expected in zip(describe(x, 2), (x / 2, x[:, 0] > 2, np.full(4, 6)), strict=True):
            assert_same(actual, expected)
        assert LAZY(x, x).dtype == dtype


def test_a_layout_of_scalars_alone():
    @kb.guvectorize("(),()->(),()")
    def split(a, b, quotient, remainder):
        quotient[0], remainder[0] = a // b, a % b

    assert_same(split(GRID.astype(">f8"), 5), np.divmod(GRID, 5))


def test_dtypes_with_lengths_units_and_fields_are_told_apart():
    @kb.guvectorize("(n)->()")
    def byte_count(x, out):
        out[0] = x.size * x.itemsize

    for dtype in ["S2", "S9", "U3", ">M8[D]", "m8[s]", [("a", "f8"), ("b", "i1")], [("c", "i2")]]:
        x = np.zeros((2, 3), dtype)
        assert_same(byte_count(x), np.full(2, x[0].nbytes))
        assert_same(byte_count(x, np.zeros(2, "f4")), byte_count(x, dtype="f4"))


def test_two_core_dimensions():
    @kb.guvectorize("(m,n),(n,p)->(m,p)")
    def product(a, b, out):
        for i in range(a.shape[0]):
            for j in range(b.shape[1]):
                total = 0.0
                for k in range(a.shape[1]):
                    total += a[i, k] * b[k, j]
                out[i, j] = total

    stack = GRID.reshape(2, 2, 6)
    assert_same(product(stack, GRID.T), stack @ GRID.T)


def test_sizes_of_outputs_come_from_the_layout_the_out_array_or_a_function():
    assert_same(kb.guvectorize("(n)->(2)")(differences)(GRID), np.ones((4, 2)))
    unsized = kb.guvectorize("(n)->(m)")(differences)
    assert_same(unsized(GRID, np.zeros((4, 3))), np.ones((4, 3)))
    with pytest.raises(ValueError, match="`m`.*`out=`.*`sizes="):
        unsized(GRID)
    sized = kb.guvectorize("(n)->(m)", sizes=lambda n: {"m": n - 1})(differences)
    assert_same(sized(GRID**2), np.diff(GRID**2))
    with pytest.raises(ValueError, match="size 5.*`m`.*have 3"):
        sized(GRID, np.zeros((4, 3)))
    with pytest.raises(ValueError, match="negative"):
        sized(GRID[:, :0])


def test_floating_point_errors_give_no_warning():
    with warnings.catch_warnings(action="error"), np.errstate(all="warn"):
        assert np.isinf(LAZY([1e300], [1e300]))


def test_an_output_may_be_an_input():
    @kb.guvectorize("(n)->(n)")
    def mirror(x, out):
        for i in range(x.size):
            out[i] = x[-1 - i]

    grid = GRID.copy()
    assert mirror(grid, out=grid) is grid
    assert_same(grid, GRID[:, ::-1])


def test_inputs_are_read_only_unless_declared_writable():
    def take_first(x, out):
        out[0] = x[0]
        x[0] = -1

    grid = GRID.copy()
    with pytest.raises(ValueError, match="read-only"):
        kb.guvectorize("(n)->()")(take_first)(grid)
    assert_same(grid, GRID)
    for names, dtype in [(("x",), "f8"), ((0,), ">f8")]:
        grid = GRID.astype(dtype)
        assert_same(kb.guvectorize("(n)->()", writable_args=names)(take_first)(grid), GRID[:, 0])
        assert grid[:, 0].tolist() == [-1] * 4


def test_a_scalar_input_may_be_declared_as_an_array():
    @kb.guvectorize("void(f8[:], f8[:], f8[:])", "(n),()->()")
    def scaled_first(x, factor, out):
        out[0] = x[0] * factor[0]

    assert_same(scaled_first(GRID, [1, 2, 3, 4]), GRID[:, 0] * [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (
            (GRID, GRID.T),
            ValueError,
            r"inner\(\) argument `right` has size 4 in core dimension `n`, but `left` has size 6",
        ),
        ((1.0, GRID), ValueError, "`left` has 0 dimensions"),
        ((GRID, GRID * 1j), TypeError, r"(?s)inner\(\) argument `right` is complex128.*void\(int64\[::1\].*astype"),
        ((np.ma.masked_equal(GRID, 1), GRID), TypeError, "`left`.*mask"),
    ],
)
def test_a_refused_call_speaks_of_the_kernel(arguments, error, message):
    with pytest.raises(error, match=message):
        DECLARED(*arguments)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((), TypeError, "needs a layout"),
        (("(n),(n)",), ValueError, "not a layout"),
        (("(n)->()",), kb.CompileError, "3 parameters"),
        (("void(f8[:], f8[:, :], f8[:])", "(n),(n)->()"), kb.CompileError, "`right` is declared"),
        (("f8(f8[:], f8[:], f8[:])", "(n),(n)->()"), kb.CompileError, "void"),
    ],
)
def test_a_bad_definition_is_refused_at_the_decorator(arguments, error, message):
    with pytest.raises(error, match=message):
        kb.guvectorize(*arguments)(inner)


def fill_by_slice(x, out):
    out[:] = x.mean()


def fill_by_method(x, out):
    out.fill(x.mean())


def fill_by_tuple(x, out):
    out[...] = x.min(), x.mean()


def fill_by_list(x, out):
    out[:] = [x.mean(), 0.25]


def fill_by_mask(x, out):
    out[:] = 0
    out[x[:2] > 0] = 2.5


def fill_by_positions(x, out):
    out[[1, 0]] = x.mean()


def fill_with_nan_first(x, out):
    out[:] = np.nan
    out[0] = x[0]


def fill_and_scale(x, out):
    out[:] = x.mean()
    out *= 2


def fill_by_tuple_and_scale(x, out):
    out[:] = (x.mean(), 1)
    out *= 2


def fill_by_rows_and_scale(x, out):
    out[None, :] = [(x[0], x.mean())]
    out *= 2


def fill_and_divide(x, out):
    out[:] = x[:2]
    out /= 4


@pytest.mark.parametrize("function", [value for name, value in dict(globals()).items() if name.startswith("fill_")])
def test_every_way_of_storing_decides_the_outputs_dtype(function):
    x, expected = np.array([1, 2, 4, 7]), np.empty(2)
    function(x, expected)
    assert_same(kb.guvectorize("(n)->(2)")(function)(x), expected)


def test_an_output_that_is_never_filled_is_pointed_out():
    def returning(x, out):
        return x.sum()

    def rebinding(x, out):
        out = x.sum()  # noqa: F841

    with pytest.raises(kb.CompileError, match="never fills its output `out`: `return` is ignored"):
        kb.guvectorize("(n)->()")(returning)(GRID)
    with pytest.warns(kb.KernelWarning, match="only rebinds the name"):
        kb.guvectorize(["f8[:], f8[:]"], "(n)->()", dialect="numba")(rebinding)(GRID)


def test_a_gufunc_declared_contiguous_honours_strides():
    @kb.guvectorize(["void(float64[::1], float64[::1])"], "(n)->(2)")
    def ends(row, out):
        out[0], out[1] = row[0], row[-1]

    table = sample(shape=(5, 8))
    for view in (table[:, ::3], table.T, table[::-1, ::-1]):
        np.testing.assert_array_equal(ends(view), view[:, [0, -1]], strict=True)
