"""Runs a line of code as a kernel and under NumPy, with every combination of the inputs that it names."""

import ast
import functools
import itertools
import linecache
import operator

import numpy as np
import pytest

import kernbox as kb
from support.compare import outcome_difference, run


def numbered(shape, dtype=np.float64):
    """Distinct values in no order, with one zero among them."""
    values = np.random.default_rng(0).permutation(np.prod(shape, dtype=int)).reshape(shape)
    return np.asarray(values * (1 + 2j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


INPUTS = {
    # Arrays of rank 0 to 3, over dtypes and layouts, and empty.
    "z": [np.array(2.5), np.array(3, np.int16)],
    "v": [numbered(6), numbered(12, np.uint8)[::-2], numbered(6, ">c8"), numbered(0), numbered(1)],
    "a": [
        numbered((3, 4)),
        numbered((4, 3), np.int32).T,
        numbered((6, 9), np.complex64)[::-2, 1::2],
        numbered((0, 4)),
        numbered((3, 0)),
        numbered((1, 1)),
    ],
    "t": [numbered((2, 3, 4)), numbered((4, 2, 6), np.int16).transpose(1, 2, 0)[:, ::2], numbered((2, 0, 4))],
    # Plain operands, which multiply the combinations less.
    "w": [numbered(4, np.float32) + 0.5],
    "b": [numbered((3, 4), np.int8)],
    "d": [numbered(4, "M8[s]"), numbered(4, np.float16), numbered(4, bool), numbered(4, [("x", "i2"), ("y", "f4")])],
    # Positions, of which the last are out of range.
    "p": [np.array([2, 0, -1, 2]), np.array([1, 0, 2, 0], np.uint8)[::-2], np.zeros(0, int), np.array([0, 1, 9, -9])],
    # An axis and a count that are known only at run time.
    "k": [0, 1, -1, 2, -3],
    "n": [0, 1, 2, 5, -1, -7],
}


@functools.cache
def define(code, names):
    """The function that runs the statements, which `;` separates, and returns the last if it is an expression."""
    body = ast.parse(code).body
    if isinstance(body[-1], ast.Expr):
        body[-1] = ast.Return(body[-1].value)
    function = ast.parse(f"def case({', '.join(names)}): pass").body[0]
    function.body = body
    text, filename, scope = ast.unparse(function) + "\n", f"<{code}>", {"np": np, "operator": operator}
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    exec(compile(text, filename, "exec"), scope)
    return scope["case"]


def combinations(code, inputs):
    inputs = INPUTS | inputs
    names = tuple(sorted({node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)} & set(inputs)))
    return define(code, names), itertools.product(*(inputs[name] for name in names))


def check(code, rtol=0, **inputs):
    """An exception hides the other results of its line, so some input must get through unless the line says not."""
    function, cases = combinations(code, inputs)
    kernel, returned = kb.njit(function), False
    for arguments in cases:
        actual, expected = run(kernel, arguments), run(function, arguments)
        returned |= expected.error is None
        assert not isinstance(actual.error, kb.CompileError), f"{actual.error}\narguments: {arguments!r}"
        found = outcome_difference(actual, expected, rtol=rtol)
        assert found is None, f"{found}\narguments: {arguments!r}"
    assert returned != code.endswith("# raises"), "a line is marked `# raises` exactly if it does so for every input"


def check_refused(code, message, **inputs):
    function, cases = combinations(code, inputs)
    with pytest.raises(kb.CompileError, match=message):
        kb.njit(function)(*next(cases))


def table(text):
    """Parametrizes a test's `code` with each line of the text."""
    return pytest.mark.parametrize("code", [line.strip() for line in text.strip().splitlines()])
