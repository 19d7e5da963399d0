"""A benchmark kernel with its arguments, and loading one file of them under different compilers."""

import builtins
import runpy
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

KERNELS = Path(__file__).parent.parent / "kernels"
GROUPS = ("ufunc", "loops", "arrays", "irregular", "tiny", "masks")
NUMPY_CODE = KERNELS / "numpy_code.py"
FILES = [KERNELS / f"{group}.py" for group in GROUPS]


class Case(NamedTuple):
    group: str
    size: int
    make_arguments: Callable[[np.random.Generator, int], tuple]
    rtol: float
    kernel: Any
    # A decorator that is given signatures compiles at once.
    decoration_seconds: float

    def arguments(self, size=None):
        return self.make_arguments(np.random.default_rng(0), size or self.size)


def case(group, size, make_arguments, rtol=1e-9):
    """Marks a kernel as a benchmark. `make_arguments(rng, size)` gives its arguments."""
    start = time.process_time()
    return lambda kernel: Case(group, size, make_arguments, rtol, kernel, time.process_time() - start)


def run_file(path, replacements, **names):
    """The globals of a file, in which importing a key of `replacements` gives its value."""

    def import_replaced(name, *details):
        return replacements.get(name) or builtins.__import__(name, *details)

    return runpy.run_path(str(path), {"__builtins__": vars(builtins) | {"__import__": import_replaced}, **names})


def load(path, compiler):
    """The file's cases by name, with `compiler` in place of kernbox. The file need not import `kb` and `case`."""
    names = run_file(path, {"kernbox": compiler}, kb=compiler, case=case)
    return {name: value for name, value in names.items() if isinstance(value, Case)}


def answer(result, before, after):
    """What a call gave: the values that it returned, or else the arguments that it changed."""
    if result is not None:
        return list(result) if isinstance(result, tuple) else [result]
    return [new for old, new in zip(before, after) if not np.array_equal(old, new)]


def assert_same(got, expected, rtol):
    assert len(got) == len(expected) > 0, f"{len(got)} results, and {len(expected)} expected"
    for value, reference in zip(got, expected):
        assert np.shape(value) == np.shape(reference), f"shape {np.shape(value)}, and {np.shape(reference)} expected"
        if np.asarray(reference).dtype.kind in "fc":
            np.testing.assert_allclose(value, reference, rtol=rtol, atol=rtol)
        else:
            np.testing.assert_array_equal(value, reference)
