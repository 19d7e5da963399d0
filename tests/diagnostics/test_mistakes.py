"""Ill-typed and unsupported code is refused with its place, its cause and a way out."""

import ctypes
import os

import numpy as np
import pytest
from refusals import refusal, refusal_of_body, underlined

import kernbox as kb
from support.source import define

# The body of a kernel, the text under the caret, and words of the cause and of the hint.
MISTAKES = [
    ("return a[n / 2]", "a[n / 2]", "must be an integer", "//"),
    ("return np.zeros(x)", "np.zeros(x)", "integer", "int("),
    ("for i in range(x): pass", "range(x)", "integer", "int("),
    ("return a[0, 1]", "a[0, 1]", "too many indices", "one index for each dimension"),
    ("return x[0]", "x[0]", "cannot index float", "number of indices"),
    ("a[0] = m", "a[0]", "array in one element", "slice"),
    ("pair = (1, 2)\npair[0] = n", "pair[0]", "cannot assign", "an array, a list"),
    ("return a(0)", "a(0)", "cannot be called", "square brackets"),
    ("return len(x)", "len(x)", "no length", "container"),
    ("for item in n: pass", "n", "cannot iterate over int", "range"),
    ("return x & 1", "x & 1", "`&` cannot be applied to float and int", "`int(x)`"),
    ("return a + None", "a + None", "float64 and None", "`is None`"),
    ("return math.sqrt(a)", "math.sqrt(a)", "single numbers", "NumPy"),
    ("return float(x * 1j)", "float(x * 1j)", "complex", ".real"),
    ("return np.zeros(n, n)", "np.zeros(n, n)", "dtype", "parentheses"),
    ("return a.sum(axes=0)", "a.sum(axes=0)", "`axes`", "`axis`"),
    ("return np.where()", "np.where()", "needs the argument", "parameters"),
    ("total = 1\nreturn totl", "totl", "'totl' is not defined", "`total`"),
    ("return a.shap", "a.shap", "no attribute `shap`", "`shape`"),
    ("return a.cumsun()", "a.cumsun", "no attribute `cumsun`", "`cumsum`"),
    ("return 10**30 // n", "10**30 // n", "64 bits", "mask it"),
    ("raise x", "x", "cannot raise float", "ValueError"),
    ("return lambda: n", "def", "inner function", "call it where"),
    ("global counter\ncounter = n", "counter", "`counter`", "return the new value"),
    ("import os", "import os", "cannot import `os`", "outside"),
    ("class Inner: pass", "class Inner: pass", "class definition", "dataclass"),
    ("match n:\n    case [*rest]: pass", "*rest", "as a pattern", "`if`"),
    ("try: a[n]\nexcept n: pass", "n", "class of exception", "ValueError"),
    ("try: raise\nexcept KeyError: pass", "raise", "bare `raise`", "`except`"),
    ("with a: pass", "a", "`with`", "outside"),
    ("return eval('1')", "eval", "`eval` is not supported", "outside"),
    ("return open('data')", "open", "`open`", "outside"),
]


@pytest.mark.parametrize(("body", "marked", "cause", "hint"), MISTAKES, ids=[body for body, *_ in MISTAKES])
def test_a_mistake_is_explained(body, marked, cause, hint):
    error = refusal_of_body(body)
    assert cause in error.message and hint in error.hint, str(error)
    assert underlined(error) == marked, str(error)


@pytest.mark.parametrize("growth", ["(value, i)", "value + (i,)"])
def test_a_type_that_keeps_growing_is_refused(growth):
    error = refusal_of_body(f"value = ()\nfor i in range(n): value = {growth}\nreturn value")
    assert error.code == "type-conflict" and "list" in error.hint, str(error)


@pytest.mark.parametrize(
    ("name", "nearest"),
    [("np.cumsun", "np.cumsum"), ("np.linalg.solv", "np.linalg.solve"), ("math.sqr", "math.sqrt"), ("np.savez", "np.")],
)
def test_an_unsupported_function_is_named_with_the_nearest_supported_one(name, nearest):
    error = refusal_of_body(f"return {name}(a)")
    assert f"`{name}`" in error.message and f"`{nearest}" in error.hint and underlined(error) == name


def test_an_unsupported_function_is_named_under_an_alias():
    assert "`np.savez`" in refusal_of_body("keep(a)", keep=np.savez).message


def test_compiled_code_from_elsewhere_is_refused():
    assert "`getpid` is compiled code" in refusal_of_body("return os.getpid()", os=os).message


@pytest.mark.parametrize("body", ["return a.ctypes.data", "return a.data", "return ctypes.c_void_p(n)", "absolute(n)"])
def test_raw_pointers_are_refused_with_the_reason(body):
    error = refusal_of_body(body, ctypes=ctypes, absolute=ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(abs))
    assert "pointer" in error.message and "WebAssembly" in str(error), str(error)


@pytest.mark.parametrize("option", [{"nopython": False}, {"forceobj": True}])
def test_object_mode_is_refused_with_the_reason(option):
    with pytest.raises(ValueError, match="no object mode.*outside the kernel"):
        kb.jit(**option)(lambda x: x)


def test_a_mistake_in_a_helper_names_its_line_and_its_callers():
    text = "def step0(a):\n    return a[0.5]\n"
    text += "".join(f"def step{n}(a):\n    return step{n - 1}(a)\n" for n in range(1, 30))
    error = refusal(define(text, "step29"), np.ones(3))
    assert error.line == 2 and "line 2, in step0" in str(error) and "line 4, in step1" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "def kernel(a):\n\tif a.size:\n\t\treturn a[0.5]\n",
        "def kernel(a):\r\n    # note\r\n    return a[0.5]\r\n",
        "def kernel(größe):\n    π = 3\n    return π + größe[0.5]\n",
        "def kernel(a):\n    return (1 +\n        a[0.5])\n",
        "def kernel(a):\n    # a long line\n    return " + "a[0] + " * 150 + "a[0.5]" + " + a[0]" * 150 + "\n",
    ],
    ids=["tabs", "CRLF", "non-ASCII", "continued", "long"],
)
def test_the_caret_stands_under_the_mistake(text):
    error = refusal(define(text), np.ones(3))
    assert error.line == 3 and underlined(error) in ("0.5", "a[0.5]", "größe[0.5]")


def test_a_refused_kernel_still_compiles_for_other_types():
    kernel = kb.njit(lambda a, i: a[i])
    for _ in range(2):
        with pytest.raises(kb.CompileError):
            kernel(np.arange(3), 1.0)
        assert kernel(np.arange(3), 1) == 1
