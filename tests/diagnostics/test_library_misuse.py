"""Whatever a library function is given, the compiler accepts it or refuses it in the user's terms."""

import random

import numpy as np
import pytest

import kernbox as kb
from kernbox._native import library_entries
from support.source import define

# The parameters of each generated kernel, which is compiled and never run.
SIGNATURE = "float64[::1], int32[:, :], complex128[::1], int64, float64"
ARGUMENTS = (
    "vector",
    "vector",
    "matrix",
    "matrix",
    "waves",
    "n",
    "x",
    "2",
    "None",
    "(1, 2)",
    "[x, 1.5]",
    "'text'",
    "abs",
)
CALLS_PER_FUNCTION = 3
OWNERS = (
    "builtins",
    "math",
    "ndarray",
    "numpy",
    "numpy.fft",
    "numpy.linalg",
    "kernbox.typed.List",
    "kernbox.typed.Dict",
)


def complaint(call):
    function = define(f"def kernel(vector, matrix, waves, n, x):\n    {call}\n", numpy=np, kernbox=kb)
    try:
        kb.njit(function).explain(SIGNATURE)
    except kb.CompileError as error:
        if error.code == "library" or any(word in str(error) for word in ("internal error", "library/", "library.")):
            return f"{call}: {error.message}"
    return None


@pytest.mark.parametrize("owner", OWNERS)
def test_arguments_of_the_wrong_kind(owner):
    prefix = {"builtins": "", "ndarray": "matrix."}.get(owner, f"{owner}.")
    members = [member for found, _, member in (name.rpartition(".") for name, _ in library_entries()) if found == owner]
    calls = []
    for member in members:
        choices = random.Random(member)
        for _ in range(CALLS_PER_FUNCTION):
            calls.append(f"{prefix}{member}({', '.join(choices.choices(ARGUMENTS, k=choices.randint(1, 3)))})")
    complaints = list(filter(None, map(complaint, calls)))
    assert calls and not complaints, "\n".join(complaints)
