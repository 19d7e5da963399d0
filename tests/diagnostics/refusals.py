"""Checks the form that every CompileError must have."""

import linecache

import numpy as np
import pytest

import kernbox as kb
from support.source import define


def refusal(function, *arguments):
    """The error with which the function is refused, once its report is seen to be short and complete."""
    with pytest.raises(kb.CompileError) as caught:
        kb.njit(function)(*arguments)
    error, lines = caught.value, str(caught.value).splitlines()
    assert len(lines) <= 12 and max(map(len, lines)) < 400, str(error)
    assert lines[0] == error.message and lines[-1] == f"hint: {error.hint}" and error.hint
    assert lines[1].startswith(f'  File "{error.filename}", line {error.line}, in ')
    assert error.code != "library" and "library/" not in str(error), "the library's insides are no business of users"
    assert set(lines[3].strip()) == {"^"}
    assert linecache.getline(error.filename, error.line)[error.column - 1 :].startswith(underlined(error))
    return error


def underlined(error):
    source, carets = str(error).splitlines()[2:4]
    return source[carets.index("^") : len(carets)]


def refusal_of_body(body, **names):
    """`a` is a vector, `m` a matrix, `n` an int and `x` a float."""
    text = "def kernel(a, m, n, x):\n" + "".join(f"    {line}\n" for line in body.splitlines())
    return refusal(define(text, **names), np.ones(4), np.ones((2, 2)), 2, 0.5)
