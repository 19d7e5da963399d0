"""What the decorators accept, and how declared signatures are chosen."""

import functools
import subprocess
import sys

import numpy as np
import pytest

import kernbox as kb


def ratio(a, b):
    return a / b


@pytest.mark.parametrize(
    "decorator",
    [kb.jit, kb.njit(), kb.jit(nopython=True, nogil=True, cache=True, boundscheck=False, inline="always")]
    + [kb.njit(parallel=True), kb.njit(fastmath={"nnan"}), kb.njit("f8(i8, i8)"), kb.njit((kb.int64, kb.int64))],
)
def test_every_spelling_makes_a_kernel(decorator):
    assert decorator(ratio)(1, 4) == 0.25


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fastmth": True}, TypeError, "did you mean `fastmath`"),
        ({"identity": 0}, TypeError, "no option `identity`"),
        ({"nopython": False}, ValueError, "object mode"),
        ({"target": "cuda"}, ValueError, "'cpu' or 'parallel'"),
        ({"timeout": -1}, ValueError, "seconds"),
        ({"timeout": float("nan")}, ValueError, "seconds"),
        ({"memory": "12 parsecs"}, ValueError, "256MiB"),
        ({"locals": {"x": 3}}, TypeError, "not a type"),
        ({"_settings": {"disabled_passes": ["nothing"]}}, ValueError, "nothing"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        kb.njit(**options)


def test_options_reach_the_compiler():
    with pytest.raises(ZeroDivisionError):
        kb.njit(ratio)(1.0, 0.0)
    assert kb.njit(error_model="numpy")(ratio)(1.0, 0.0) == np.inf
    with pytest.raises(OverflowError):
        kb.njit(overflow="raise")(lambda x: x * x)(2**40)

    @kb.njit(locals={"narrow": kb.float32})
    def rounded(x):
        narrow = x
        return narrow

    assert rounded(0.1) == np.float32(0.1)


def test_the_nearest_signature_casts_arguments_and_result():
    twice = kb.njit(["float32(float32)", "int16(int32)", "float64(float64)"])(lambda x: 2 * x)
    for argument, expected in [(np.int8(2), np.int16), (2, np.float64), (np.float16(2), np.float32), (2.0, np.float64)]:
        assert twice(argument) == 4
        assert np.asarray(twice(argument)).dtype == expected
    assert twice.signatures == [(kb.float32,), (kb.int32,), (kb.float64,)]


def test_an_int_beyond_int64_is_accepted_where_the_signature_holds_it():
    assert kb.njit("u8(u8)")(lambda x: x)(2**64 - 1) == 2**64 - 1
    assert kb.njit("f8(f8)")(lambda x: x)(2**70) == 2.0**70
    with pytest.raises(OverflowError):
        kb.njit("u8(u8)")(lambda x: x)(2**64)


def test_a_declared_array_may_have_any_layout_and_be_read_only():
    span = kb.njit("f8(f8[::1])")(lambda x: x[-1] - x[0])
    values = np.arange(9.0)
    values.flags.writeable = False
    assert (span(values), span(values[::-3])) == (8, -6)
    assert len(span.overloads) == 1


def test_a_refused_call_names_the_argument_the_signatures_and_the_fix():
    @kb.njit("f8(f8[:], i8)")
    def pick(values, index):
        return values[index]

    for arguments, name, given in [((np.ones(2, "i4"), 0), "values", "int32"), ((np.ones(2), 0.5), "index", "float")]:
        with pytest.raises(kb.CompileError) as caught:
            pick(*arguments)
        for part in ("pick()", f"`{name}` is {given}", "float64(float64[:], int64)", "astype"):
            assert part in str(caught.value)
    assert pick(np.ones(2), 1) == 1


def test_a_signature_is_checked_at_the_decorator_but_may_use_later_names():
    with pytest.raises(kb.CompileError, match="has 2 parameter"):
        kb.njit("f8(f8)")(ratio)
    with pytest.raises(kb.CompileError):
        kb.njit("f8(f8)")(lambda x: x[0])

    @kb.njit("i8(i8)")
    def factorial(n):
        return n * factorial(n - 1) if n else 1

    assert factorial(10) == 3628800


def test_arguments_bind_as_in_python():
    def mixed(a, /, b=2, *rest, scale=10):
        return (a + b + len(rest)) * scale

    kernel = kb.njit(mixed)
    for arguments, keywords in [((1,), {}), ((1,), {"b": 5}), ((1, 2, 3, 4.0), {"scale": 0.5})]:
        assert kernel(*arguments, **keywords) == mixed(*arguments, **keywords)
    with pytest.raises(TypeError, match=r"mixed\(\) missing 1 required positional argument: 'a'"):
        kernel()
    assert kb.njit(lambda **named: 1)() == 1
    assert kb.njit(lambda **named: named["extra"])(extra=2) == 2


class Line:
    slope = 2

    def __init__(self, offset):
        self.offset = offset

    def at(self, x, extra=0):
        return self.slope * x + self.shift + extra

    __call__ = at

    @property
    def shift(self):
        return self.offset

    @classmethod
    def steep(cls, x):
        return cls.slope * x

    @kb.njit
    def compiled(self, x):
        return self.at(x)

    @kb.njit
    @staticmethod
    def halved(x):
        return x / 2


def test_any_python_callable_can_be_a_kernel():
    line = Line(5)
    for function in (line, line.at, Line.steep, functools.partial(ratio, 8), functools.partial(line.at, extra=3)):
        assert kb.njit(function)(4) == function(4)
    assert (line.compiled(1), Line(0).compiled(1), Line.halved(3)) == (7, 2, 1.5)
    assert kb.njit(kb.njit(ratio))(1, 2) == 0.5
    assert "def at" in kb.njit(line.at).source


def test_a_wrapper_keeps_its_own_parameters():
    @functools.wraps(ratio)
    def inverse(x, top=1):
        return ratio(top, x)

    assert kb.njit(inverse)(4) == 0.25


def test_a_function_that_is_not_python_is_refused():
    with pytest.raises(kb.CompileError, match="not a Python function"):
        kb.njit(np.sin)


def test_prange_is_range_under_cpython():
    assert kb.prange(2, 9, 3, independent=True) == range(2, 9, 3)


def test_importing_loads_nothing_heavy():
    program = "import numpy, sys; before = set(sys.modules); import kernbox; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in loaded} <= {"kernbox", *sys.stdlib_module_names}
    lazy = {"kernbox.source", "kernbox._ufuncs.loops", "kernbox._kernel.inspection", "kernbox._pickling"}
    assert not lazy & set(loaded)
