"""Stencils and record dtypes, for which a text needs more than a kernel can compute."""

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same

TEXT = '''
import kernbox as kb
import numpy as np

REACH = 2
POINT = np.dtype([("x", "<f8"), ("counts", np.int32, (3,)), ("day", "M8[D]"), ("flag", bool)], align=True)

@kb.stencil
def laplace(a):
    """Not a[7, 7]."""
    # Nor a[9, 9], in "this" line's comment.
    return a[-1, 0] + a[1, 0] + a[0, -1] + a[0, +1] - 4 * a[0, 0]

@kb.stencil("constant", cval=-1.0, standard_indexing=("weights",))
def weighted(a, weights, gain=2):
    return gain * (a[-1:2].sum() * weights[0] + weights[int(a[2]) % 2])

@kb.stencil(neighborhood=((-REACH, 0),))
def trailing(a):
    return sum(a[-back] for back in range(REACH + 1))

@kb.njit
def twice(a):
    return laplace(laplace(a))

@kb.njit
def points(n):
    made = np.zeros(n, POINT)
    made["x"] = 2
    return made
'''
GRID, LINE = np.arange(30.0).reshape(5, 6) ** 3, np.arange(8.0) ** 2


@pytest.fixture(scope="module")
def box():
    return kb.Sandbox(timeout=30, compile_timeout=60)


@pytest.mark.parametrize(
    "name, arguments",
    [("laplace", [GRID]), ("weighted", [LINE, LINE[2:4]]), ("trailing", [LINE]), ("twice", [GRID]), ("points", [2])],
)
def test_text_and_kernels_give_what_the_decorators_give(box, name, arguments):
    names = {}
    exec(TEXT, names)
    expected = names[name](*arguments)
    assert_same(box.compile(TEXT)[name](*arguments), expected)
    assert_same(box.compile(names[name])(*arguments), expected)


def test_a_stencil_fills_only_a_writable_out(box):
    trailing, out = box.compile(TEXT).trailing, np.ones(4)
    with pytest.raises(ValueError, match="read-only"):
        trailing(LINE[:4], out=out)
    trailing(LINE[:4], out=kb.writable(out))
    assert out.tolist() == [1, 1, 5, 14]


@pytest.mark.parametrize(
    "text, reason",
    [
        ("@kb.stencil\ndef f(a): return a[0] + a[0, 1]", "same number of offsets"),
        ("@kb.stencil('wrap')\ndef f(a): return a[0]", "only mode"),
        ("@kb.stencil(neighborhood=3)\ndef f(a): return a[0]", "least and a greatest"),
        ("@kb.stencil(cvall=3)\ndef f(a): return a[0]", "cval"),
        ("@kb.stencil\ndef f(*a): return a[0]", "among its parameters"),
        ("@kb.experimental.jitclass\ndef f(a): pass", "`jitclass` is not available"),
        ("P = np.dtype([('x', '(2,)f8,i4')])", "named fields"),
        ("P = np.dtype([('x', np.dtype([('y', 'f8')]))])", "named fields"),
        ("P = np.dtype([('x', 'f8'), ('x', 'f8')])", "more than once"),
    ],
)
def test_mistakes_are_refused_at_their_line(box, text, reason):
    with pytest.raises(kb.CompileError, match=reason) as caught:
        box.compile(f"import kernbox as kb, numpy as np\n{text}")
    assert caught.value.line == 2


@pytest.mark.parametrize(
    ("statement", "error"), [("while True: pass", kb.TimeLimitExceeded), ("raise KeyError(1)", KeyError)]
)
def test_a_stencil_that_never_returns_ends_as_its_function_does(statement, error):
    text = f"import kernbox as kb\n@kb.stencil\ndef f(a):\n    {statement}\n    return a[1]"
    stencil = kb.Sandbox(0.2, compile_timeout=60).compile(text).f
    with pytest.raises(error):
        stencil(np.ones(3))
    assert stencil.source == text.split("\n", 2)[2]


def test_offsets_may_be_named_constants(box):
    text = "import kernbox as kb\nBACK = 1\n@kb.stencil\ndef f(a):\n    step = BACK + 1\n    return a[step] - a[-BACK]"
    assert box.compile(text).f(np.arange(5.0) ** 2).tolist() == [0, 9, 15, 0, 0]
    with pytest.raises(kb.CompileError, match="not constants"):
        box.compile("import kernbox as kb\n@kb.stencil\ndef f(a, n): return a[n]").f(np.ones(3), 1)
