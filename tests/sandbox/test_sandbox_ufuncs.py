"""Ufuncs and gufuncs in untrusted text give what the same decorators give outside."""

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same, outcome_difference, run

TEXT = """
import kernbox as kb
from kernbox import float64, guvectorize, vectorize

@vectorize(identity=0)
def add(a, b):
    return a + b

@vectorize(["float32(float32)", "float64(float64)"])
def halve(x):
    return x / 2

@vectorize
def split(a, b):
    return a // b, a % b

@vectorize
def offset(x, by=3):
    return x + by

@guvectorize("(n),()->(n)")
def scale(x, factor, out):
    for i in range(len(x)):
        out[i] = x[i] * factor

@guvectorize([(float64[:], float64[:], float64[:])], "(n),(n)->()")
def dot(a, b, out):
    out[0] = (a * b).sum()

@guvectorize(["void(float64[:], float64[:], float64[:])"], "(n),()->(n)")
def boxed(x, shift, out):
    out[:] = x + shift[0]

@guvectorize("(n)->(m),(2)", sizes=lambda n: {"m": n - 1})
def steps(x, out, ends):
    out[:] = x[1:] - x[:-1]
    ends[0], ends[1] = x[0], x[-1]

@guvectorize("(n),()->()", writable_args=["count"])
def tally(x, count, out):
    count[0] += len(x)
    out[0] = x.sum()

@guvectorize("(n)->(m)", sizes=lambda n: {"m": n * 10**9})
def vast(x, out):
    out[0] = 1.0
"""
MATRIX = np.arange(6.0).reshape(2, 3)
CALLS = [
    ("add", MATRIX, np.arange(3)),
    ("add", np.arange(3)[:, None], np.arange(4)),
    ("add", np.arange(3, dtype=np.uint8), 2),
    ("add", np.arange(3, dtype=np.uint8), 300),
    ("add", np.ones(2, np.float32), 0.1),
    ("add", 1, 2.5),
    ("add", np.arange(3)[:, None], np.arange(40.0)),
    ("add", np.arange(40).reshape(2, 1, 20)[..., ::-1], MATRIX[..., None]),
    ("add", np.ones(1), np.arange(20)),
    ("add", np.ones((2, 1)), np.ones((3, 20))),
    ("split", np.arange(20), np.array([[2], [3]])),
    ("add", True, [1, 2]),
    ("add", np.array(1), np.array(2)),
    ("add", np.ones(0), 1),
    ("add", np.ones(2), np.ones(3)),
    ("halve", np.arange(3)),
    ("halve", np.arange(3, dtype=np.int8)),
    ("halve", np.ones(2, complex)),
    ("split", np.arange(5), 2),
    ("offset", np.arange(5)),
    ("scale", MATRIX, 2),
    ("scale", np.arange(3), np.array([[1], [2]])),
    ("scale", 1.0, 2),
    ("dot", MATRIX, np.arange(3)),
    ("dot", MATRIX[0], MATRIX[1]),
    ("dot", MATRIX, np.ones(2)),
    ("boxed", MATRIX, np.array([1.0, 2.0])),
    ("steps", MATRIX**2),
]


@pytest.fixture(scope="module")
def module():
    return kb.Sandbox(timeout=30, compile_timeout=60).compile(TEXT)


@pytest.fixture(scope="module")
def decorated():
    names = {}
    exec(TEXT, names)
    return names


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_a_call_broadcasts_and_chooses_dtypes_as_outside(module, decorated, call):
    name, *arguments = call
    assert not outcome_difference(run(module[name], arguments), run(decorated[name], arguments))


def test_an_output_must_be_marked(module):
    out = np.zeros((2, 3))
    with pytest.raises(ValueError, match="read-only"):
        module.add(MATRIX, 1, out=out)
    assert module.add(MATRIX, 1, out=kb.writable(out), where=MATRIX > 2) is out
    assert out.tolist() == [[0, 0, 0], [4, 5, 6]]
    assert module.scale(MATRIX, 2, kb.writable(out)) is out
    assert_same(out, MATRIX * 2)


def test_an_input_that_a_gufunc_changes_must_be_marked(module):
    counts = np.zeros(2, int)
    with pytest.raises(ValueError, match="read-only"):
        module.tally(MATRIX, counts)
    assert module.tally(MATRIX, kb.writable(counts)).tolist() == [3, 12]
    assert counts.tolist() == [3, 3]


def test_the_methods_of_a_ufunc(module):
    assert_same(module.add.reduce(MATRIX, axis=1), MATRIX.sum(axis=1))
    assert_same(module.add.accumulate([1, 2, 3]), np.array([1, 3, 6]))
    assert_same(module.add.outer(MATRIX[0], MATRIX[1]), np.add.outer(MATRIX[0], MATRIX[1]))
    counts = np.zeros(2)
    module.add.at(kb.writable(counts), [0, 0, 1], 1)
    assert counts.tolist() == [2, 1]


def test_outputs_count_as_memory(module):
    column = np.ones((100_000, 1))
    with pytest.raises(kb.MemoryLimitExceeded):
        module.add(column, column.T)
    with pytest.raises(kb.MemoryLimitExceeded):
        module.vast(np.ones(3))


def test_a_ufunc_compiles_for_a_signature(module):
    assert "f64x2" in module.halve.prepare_for("float64(float64)").wat()
    assert module.scale.prepare_for("float64[:], float64").result.ndim == 1


FILLING = """
import math
import kernbox as kb

@kb.guvectorize("(n)->(n)")
def grow(x, out):
    for i in range(len(x)):
        out[i] = math.exp(out[i]) + abs(x[i])
        if x[i] == 0:
            out[i] = x[i].real

@kb.guvectorize("(n)->(n)")
def mix(x, out):
    out[0] = math.exp(out[0])
    out[1:] = x[1:].real

@kb.guvectorize(["void(float64[:], float64[:])"], "(n)->(n)")
def third(x, out):
    out[:] = x / 3
    out -= 0.333

@kb.guvectorize(["void(float64[:])"], "(n)")
def double(x):
    x *= 2
"""


@pytest.mark.parametrize(
    "name, inputs, dtype",
    [
        ("grow", [MATRIX.astype(np.complex64)], "f8"),
        ("mix", [MATRIX.astype(np.complex64)], "f4"),
        ("third", [MATRIX], "f4"),
        ("third", [MATRIX], ">f8"),
        ("double", [], "f8"),
    ],
)
def test_a_gufunc_fills_the_array_that_it_is_given_as_it_does_outside(name, inputs, dtype):
    names, expected, found = {}, np.ones((2, 3), dtype), np.ones((2, 3), dtype)
    exec(FILLING, names)
    wanted = names[name](*inputs, expected)
    result = kb.Sandbox(timeout=30, compile_timeout=60).compile(FILLING)[name](*inputs, kb.writable(found))
    assert_same(found, expected)
    assert result is found if inputs else result == wanted


def test_a_ufunc_is_inspected_as_it_is_outside():
    text = "import kernbox as kb\n@kb.vectorize\ndef f(x, by=2):\n    y = x * by\n    return y"
    ufunc = kb.Sandbox(30, compile_timeout=60).compile(text).f
    ufunc(np.ones(3, np.float32))
    assert (ufunc.signatures, ufunc.source) == ([(kb.float32,)], text.split("\n", 2)[2])
    assert "y = x * by  # y: float32" in ufunc.inspect_types()
    assert "# y: int16" in ufunc.inspect_types("int16")
    assert ufunc.explain("float64").startswith("<sandbox>:3: def f(x, by=2):\n    vectorised")


def test_a_ufunc_that_never_returns_is_told_so():
    with pytest.raises(kb.CompileError, match="never returns"):
        kb.Sandbox().compile("import kernbox as kb\n@kb.vectorize\ndef f(x):\n    while True: pass").f(1.0)


def test_numbas_ufunc_divides_by_zero_as_it_does_outside():
    text = "import numba\n@numba.vectorize\ndef ratio(a, b): return float(a) / float(b)"
    assert kb.Sandbox().compile(text).ratio(np.ones(1), np.zeros(1)).tolist() == [np.inf]
