"""Published libraries, unchanged, on kernbox and on a reference engine in separate processes."""

import functools

import pytest
from library_runs import difference, run_library

pytest.importorskip("numba")

# These use intrinsics, which write LLVM code.
REFUSED = {"pynndescent": ["bit_hamming", "bit_jaccard", "NNDescent", "PyNNDescentTransformer"]}


@functools.cache
def on_kernbox(library):
    _, runs, has_llvm = run_library("kernbox", library)
    assert not has_llvm
    return runs


# Numba takes minutes to compile all of the last two, so there the libraries' own Python is the reference.
@pytest.mark.parametrize(
    ("library", "engine", "names", "count"),
    [
        ("resampy", "numba", None, 2),
        ("antropy", "numba", None, 12),
        ("numbagg", "numba", None, 50),
        ("stumpy", "numba", ["stump"], 1),
        ("stumpy", "python", None, 33),
        ("pynndescent", "python", None, 37),
    ],
)
def test_results_match(library, engine, names, count):
    ours, refused = on_kernbox(library), REFUSED.get(library, [])
    assert all("is an intrinsic" in ours[name].error for name in refused)
    names = names or [name for name in ours if name not in refused]
    _, theirs, has_llvm = run_library(engine, library, names)
    assert has_llvm and len(names) == count
    problems = {
        name: ours[name].error or run.error or difference(ours[name].value, run.value, exact_types=engine == "numba")
        for name, run in theirs.items()
    }
    assert {name: problem for name, problem in problems.items() if problem} == {}
