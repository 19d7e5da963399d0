"""`vectorize` against NumPy's own ufuncs."""

import math
import traceback
import warnings

import numpy as np
import pytest

import kernbox as kb


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def plus(a, b):
    return a + b


LAZY = kb.vectorize(identity=0)(plus)
DECLARED = kb.vectorize(["i8(i8, i8)", "f4(f4, f4)", "f8(f8, f8)"], identity=0)(plus)
GRID = np.arange(60).reshape(5, 12)
ROW = GRID[1]


def shifted_in_place(add, ahead):
    values = np.arange(50.0)
    add(values[1:], values[:-1], out=values[1:] if ahead else values[:-1])
    return values


def scattered(add):
    tally = np.zeros(3, int)
    add.at(tally, [2, 0, 2], 5)
    return tally


def first_added_in_place(add):
    values = np.arange(1.0, 50.0)
    return add(values, values[:1], out=values)


USES = {
    "contiguous": lambda add: add(GRID, GRID),
    "broadcast": lambda add: add(GRID[:, :1], ROW),
    "long rows": lambda add: add(np.arange(3.0)[:, None], np.arange(9000.0)),
    "stepped and reversed": lambda add: add(ROW[::2], ROW[::-2]),
    "Fortran": lambda add: add(GRID.T, 1),
    "empty": lambda add: add(GRID[:0], ROW),
    "scalars": lambda add: add(1, 2.5),
    "lists": lambda add: add([1, 2], [[10], [20]]),
    "mixed dtypes": lambda add: add(ROW, ROW.astype("f4")),
    "weak float": lambda add: add(ROW.astype("f4"), 0.1),
    "weak int": lambda add: add(3, ROW.astype("f4")),
    "weak float with ints": lambda add: add(ROW.astype("i1"), 0.1),
    "swapped": lambda add: add(np.arange(9000).astype(">f8"), 1),
    "out": lambda add: add(ROW, ROW, out=np.zeros(12, "f4")),
    "out ahead": lambda add: shifted_in_place(add, True),
    "out behind": lambda add: shifted_in_place(add, False),
    "scalar inside out": first_added_in_place,
    "where": lambda add: add(ROW, 100, out=np.full(12, -1), where=ROW % 3 > 0),
    "dtype": lambda add: add(ROW.astype("i1"), ROW.astype("i1") * 5, dtype="f8"),
    "narrower dtype": lambda add: add(ROW / 7, ROW / 3, dtype=np.float32),
    "unsafe": lambda add: add(ROW / 7, ROW / 3, dtype=int, casting="unsafe"),
    "signature": lambda add: add(ROW, ROW, signature="dd->d"),
    "reduce": lambda add: add.reduce(GRID),
    "reduce rows": lambda add: add.reduce(GRID, axis=1, keepdims=True),
    "reduce all": lambda add: add.reduce(GRID, axis=None),
    "reduce nothing": lambda add: add.reduce(ROW[:0]),
    "reduce some": lambda add: add.reduce(ROW, where=ROW > 15, initial=7),
    "reduce as float": lambda add: add.reduce(ROW, dtype="f4"),
    "reduce into": lambda add: add.reduce(GRID, out=np.zeros(12)),
    "accumulate": lambda add: add.accumulate(np.arange(100.0)),
    "accumulate columns": lambda add: add.accumulate(GRID, axis=1),
    "reduceat": lambda add: add.reduceat(ROW, [0, 5, 2]),
    "outer": lambda add: add.outer(ROW, GRID[:, 0]),
    "at": scattered,
    "resolve_dtypes": lambda add: str(add.resolve_dtypes((np.dtype("f4"), float, None))),
    "masked": lambda add: add(np.ma.masked_equal(ROW, 13), 1).filled(-1),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("kernel", [LAZY, DECLARED], ids=["lazy", "declared"])
def test_every_method_and_keyword_matches_numpy(kernel, use):
    assert_same(use(kernel), use(np.add))
    assert_same(use(kernel.ufunc), use(np.add))


def test_it_has_the_attributes_of_a_ufunc():
    assert type(DECLARED.ufunc) is np.ufunc
    for name in ("nin", "nout", "nargs", "identity", "signature"):
        assert getattr(DECLARED, name) == getattr(DECLARED.ufunc, name) == getattr(np.add, name)
    assert (DECLARED.types[1:], DECLARED.ntypes) == (["ff->f", "dd->d"], 3)


def test_an_identity_decides_empty_and_many_axis_reductions():
    larger = kb.vectorize(lambda a, b: max(a, b))
    with pytest.raises(ValueError, match="no identity"):
        larger.reduce(ROW[:0])
    with pytest.raises(ValueError, match="not reorderable"):
        larger.reduce(GRID, axis=None)
    assert kb.vectorize(identity="reorderable")(larger).reduce(GRID, axis=None) == 59
    assert kb.vectorize(identity=-1)(lambda a, b: a & b).reduce(np.zeros(0, "u1")) == 255


def test_results_do_not_depend_on_earlier_calls():
    mean = kb.vectorize(lambda a, b: (a + b) / 2)
    singles, small = ROW.astype("f4"), np.full(3, 100, "i1")
    assert_same(mean(ROW / 1, ROW / 1, dtype="f4"), singles)
    assert_same(mean(ROW / 1, ROW / 1), ROW / 1)
    assert_same(mean(singles, singles), singles)
    assert mean.reduce(np.array([1, 2, 4])) == 2.75
    add = kb.vectorize(plus)
    add(ROW, small[:1])
    assert_same(add.reduce(small), np.int8(44))


def test_signatures_that_differ_only_in_their_result_are_chosen_by_dtype():
    half = kb.vectorize(["f8(f8)", "f4(f8)"])(lambda x: x / 2)
    assert_same(half([3.0], dtype="f4"), np.float32([1.5]))
    assert_same(half([3.0]), np.float64([1.5]))


def test_a_python_int_must_fit_and_stays_an_int_where_the_kernel_needs_one():
    with pytest.raises(OverflowError):
        LAZY(np.ones(2, "u1"), 300)

    @kb.vectorize
    def halved(x, times):
        for _ in range(times):
            x /= 2
        return x

    assert_same(halved(np.full(2, 8, "f4"), 2), np.full(2, 2, "f4"))


def test_several_outputs():
    def split(a, b):
        return a // b, a % b > 0

    indirect = kb.vectorize(lambda a, b: split(a, b))
    for kernel in (indirect, kb.vectorize(split), kb.vectorize("Tuple((i8, b1))(i8, i8)")(split)):
        for actual, expected in zip(kernel(ROW, 5), split(ROW, 5), strict=True):
            assert_same(actual, expected)


def test_defaults_and_bound_methods():
    class Scale:
        factor = 3

        def apply(self, x):
            return self.factor * x

    assert_same(kb.vectorize(lambda x, step=2: x + step)(ROW), ROW + 2)
    assert_same(kb.vectorize(Scale().apply)(ROW), 3 * ROW)


def test_captured_values_are_live_even_when_the_result_changes_type():
    offset, table = 1, np.arange(30)
    shift = kb.vectorize(lambda i: table[i] + offset)
    for offset, table in [(1, np.arange(30)), (2, np.arange(30)), (0.5, np.arange(30)), (3, np.ones(40, "f4"))]:
        assert_same(shift(ROW), table[ROW] + offset)


def test_a_first_call_compiles_once_and_stride_patterns_are_capped():
    total = kb.vectorize(lambda a, b, c: a + b + c)
    forms = [np.arange(9.0), np.arange(18.0)[::2], 2.0]
    total(*[forms[0]] * 3)
    assert len(total._specializations()) == 1
    for a in forms:
        for b in forms:
            for c in forms:
                assert_same(total(a, b, c), a + b + c)
    assert len(total._specializations()) <= 9 and len(total.overloads) == 1


@pytest.mark.parametrize("size", [4, 5000])
def test_an_exception_has_the_kernel_line_and_leaves_the_ufunc_usable(size):
    @kb.vectorize
    def checked(x):
        assert x < 3, "too large"
        return x

    with pytest.raises(AssertionError, match="too large") as caught:
        checked(np.arange(size))
    assert traceback.extract_tb(caught.tb)[-1].line == 'assert x < 3, "too large"'
    assert checked(2) == 2


def test_elements_give_inf_and_nan_without_warnings():
    with warnings.catch_warnings(action="error"), np.errstate(all="warn"):
        divide = kb.vectorize(lambda a, b: a / b)
        assert_same(divide([1.0, 0.0], 0.0), [np.inf, np.nan])
        assert np.isinf(divide(np.ones(9000, ">f8"), 0.0, out=np.empty(9000, "f4"))).all()


def test_refusals_say_why_and_leave_the_ufunc_usable():
    root = kb.vectorize(["f4(f4)"])(lambda value: math.sqrt(value))
    with pytest.raises(kb.CompileError, match=r"(?s)`value` is float64.*float32\(float32\).*astype\(np.float32\)"):
        root(np.ones(2))
    with pytest.raises(kb.CompileError, match="`b`.*dtype object"):
        LAZY(ROW, ROW.astype(object))
    with pytest.raises(kb.CompileError, match="must return a scalar"):
        kb.vectorize(lambda x: None)(ROW)
    with pytest.raises(kb.CompileError, match="scalar types"):
        kb.vectorize("f8(f8[:], f8)")(plus)
    with pytest.raises(kb.CompileError, match="0 inputs"):
        kb.vectorize(lambda: 1)
    assert root(np.int8(4)) == 2


def test_a_kernel_can_call_a_ufunc():
    assert kb.njit(lambda x: DECLARED(x, 2))(np.float32(1)) == 3
    assert_same(kb.njit(lambda x: LAZY(x, x))(GRID), 2 * GRID)


@pytest.mark.parametrize("use", [lambda f, x: f(x, x, out=x), lambda f, x: f.reduce(x), lambda f, x: f.outer(x, x)])
def test_a_ufunc_that_always_raises_does_so_in_a_kernel(use):
    @kb.vectorize
    def failing(a, b):
        raise KeyError

    with pytest.raises(KeyError):
        kb.njit(use)(failing, np.ones(3))


REDUCTIONS = {
    "nothing": (0, plus, lambda f: f.reduce(np.zeros((0, 2)), axis=0), [0.0, 0.0]),
    "from the identity": (0, lambda a, b: a + b * b, lambda f: f.reduce(np.array([[-3]])), [9]),
    "masked": (0, plus, lambda f: f.reduce(GRID[:, :1], where=GRID[:, :1] > 30), [84]),
    "several axes": ("reorderable", plus, lambda f: f.reduce(np.ones((2, 2, 1)), axis=(0, 1)), [4.0]),
    "narrower result": (None, lambda a, b: a < b, lambda f: f.reduce(np.array([[2], [2]])), [0]),
    "wider output": (None, plus, lambda f: f.reduce(np.full((2, 1), 100, np.int8), out=np.zeros(1)), [200.0]),
    "infinity": (np.inf, lambda a, b: min(a, b), lambda f: f.reduce(np.array([[5], [7]])), [5]),
    "too large": (256, lambda a, b: min(a, b), lambda f: f.reduce(np.full((2, 1), 5, np.uint8)), np.uint8([5])),
    "negative": (-1, lambda a, b: max(a, b), lambda f: f.reduce(np.full((2, 1), 5, np.uint8)), np.uint8([5])),
}


@pytest.mark.parametrize(("identity", "function", "use", "expected"), REDUCTIONS.values(), ids=REDUCTIONS)
def test_a_reduction_is_the_same_inside_a_kernel_and_outside(identity, function, use, expected):
    ufunc = kb.vectorize(identity=identity)(function)
    assert_same(use(ufunc), np.array(expected))
    assert_same(kb.njit(use)(ufunc), np.array(expected))


def test_the_identity_decides_reductions_in_a_kernel_and_in_text():
    with pytest.raises(ValueError, match="not reorderable"):
        kb.njit(lambda f: f.reduce(GRID, axis=None))(kb.vectorize(plus))
    text = "from kernbox import vectorize\n@vectorize(identity=1)\ndef times(a, b): return a * b"
    assert kb.Sandbox(60).compile(text).times.reduce(np.zeros(0)) == 1
