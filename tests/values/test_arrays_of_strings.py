"""Arrays of Python's strings, as pandas gives them."""

import numpy as np
import pandas as pd
import pytest

import kernbox as kb
from support.compare import assert_same, compiled
from support.source import doing

WORDS = ["buy", "", "sell\0", "buy", "é\U0001f600", "hold"]
COLUMNS = {
    "pandas": pd.Series(WORDS).to_numpy(),
    "StringDType": np.array(WORDS, np.dtypes.StringDType()),
    "strided": np.array(WORDS, object)[::-2],
}
each_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)


def read(labels, wanted):
    counts = {label: 0 for label in labels}
    for i in range(len(labels)):
        counts[labels[i]] += len(labels[i])
    facts = labels.shape, labels.size, isinstance(labels, np.ndarray), type(labels[0]) is str, wanted in labels
    masks = labels == wanted, wanted < labels, labels != labels[::-1]
    return counts, facts, masks, labels[-1].upper(), labels[1:].tolist(), labels.astype("U2"), labels[labels != wanted]


@each_column
def test_a_kernel_reads_compares_and_selects(column):
    assert_same(compiled(read)(column, "buy"), read(column, "buy"))
    assert compiled(lambda labels: labels)(column) is column


def test_a_grid_of_strings():
    grid = np.array(WORDS, object).reshape(2, 3).T
    cells = kb.njit(lambda grid: (grid[2, 1], grid.tolist(), grid[:, 0].copy()))
    assert_same(cells(grid), cells.py_func(grid))


def overwrite(labels):
    labels[0] = "sold"


@pytest.mark.parametrize("function", [overwrite, lambda a: a[1:], lambda a: np.unique(a), lambda a: a == 1])
def test_what_needs_more_than_a_copy_is_refused(function):
    with pytest.raises(kb.CompileError, match="Python's strings"):
        kb.njit(function)(COLUMNS["pandas"])


def test_other_objects_are_refused():
    with pytest.raises(kb.CompileError, match="only strings"):
        kb.njit(lambda labels: len(labels))(pd.Series(["a", None]).to_numpy())


def test_a_sandbox_counts_each_copy_of_a_string():
    text = "import numpy as np\ndef f(labels, n):\n    return labels[np.zeros(n, np.int64)]"
    kernel, column = kb.Sandbox(memory="8MiB").compile(text).f, np.array(["x" * 10_000], np.dtypes.StringDType())
    assert_same(kernel(column, 2), column[[0, 0]])
    with pytest.raises(kb.MemoryLimitExceeded):
        kernel(column, 10_000)


def relabelled(labels, relabel):
    before = labels.copy()
    relabel()
    return labels[0], labels[2:].tolist(), before[1]


@pytest.mark.parametrize("dtype", [object, np.dtypes.StringDType()])
@pytest.mark.parametrize("reading", ["labels[1]", "labels == 'a'", "labels[[1]]", "labels.tolist()"])
def test_a_string_that_python_has_replaced_is_not_read_from_the_copy(dtype, reading):
    labels = np.array(["a", "b" * 20, "c"], dtype)
    items = compiled(doing(f"while True: yield {reading}", "labels"))(labels)
    assert_same(next(items), eval(reading))
    labels[1] = "d" * 20
    with pytest.raises(RuntimeError, match="strings was changed"):
        next(items)


def test_a_callback_may_replace_the_strings_that_are_not_read_again():
    labels = np.array(["a", "b", "c"], object)
    assert compiled(relabelled)(labels, kb.callback(lambda: labels.put(1, "d"))) == ("a", ["c"], "b")
    with pytest.raises(RuntimeError, match="strings was changed"):
        compiled(relabelled)(labels, kb.callback(lambda: labels.put(0, "d")))
