"""A hint works when it is followed: each mistake of `hints.txt` gets its hint, and mended gives Python's result."""

import array
import collections
import copy
import dataclasses
import datetime
import fractions
import heapq
import itertools
import math
import pickle
import random
import re
import time
import types
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import kernbox as kb
from support.compare import check_kernel, run
from support.source import define


@dataclasses.dataclass(frozen=True)
class Point:
    x: float


class PlainColumn(collections.UserList):
    """Of a library that publishes Arrow's interface, and whose items are plain numbers."""

    def __arrow_c_array__(self, requested_schema=None):
        return pa.array(self.data).__arrow_c_array__(requested_schema)


@kb.guvectorize("(n)->()")
def first(row, out):
    out[0] = row[0]


MODULES = (array, collections, copy, datetime, fractions, heapq, itertools, math, pickle, random, time, types, warnings)
NAMES = {module.__name__: module for module in MODULES} | {"kb": kb, "np": np, "pd": pd, "Point": Point}
NAMES |= {
    "TOTAL": 0,
    "factorial": kb.callback(math.factorial, int),
    "first": first,
    "pa": pa,
    "PlainColumn": PlainColumn,
}
# A kernel has a parameter for each of these that it names.
SAMPLES = {
    "a": np.array([3.0, 1.0, 4.0, 1.5]),
    "k": np.array([2, 0, 1, 2]),
    "m": np.array([[2.0, 1.0], [0.5, 3.0]]),
    "n": 2,
    "x": 0.5,
    "z": 1 + 2j,
    "flag": True,
    "word": "ab",
    "table": np.array([(1.5, 2), (0.5, 1)], [("p", "f8"), ("q", "i4")]),
    "days": np.array(["2024-01-02", "2024-03-01"], "M8[D]"),
    "spans": np.array([5, 90], "m8[m]"),
    "labels": np.array(["b", "a", "b"], object),
    "shorts": array.array("h", [1, 2, 0]),
    "day": datetime.date(2024, 2, 1),
}


class Entry(NamedTuple):
    mistake: list[str]
    hint: str
    mended: list[str]


def entries():
    for block in Path(__file__).with_name("hints.txt").read_text().split("\n\n"):
        marked = {mark: re.findall(rf"^\{mark} (.*)", block, re.MULTILINE) for mark in "-?+"}
        if marked["?"]:
            yield Entry(marked["-"], marked["?"][0], marked["+"])


def kernel_of(lines):
    """The function and its arguments."""
    given = dict(line.removeprefix("given ").split(" = ", 1) for line in lines if line.startswith("given "))
    body = "".join(f"    {line}\n" for line in lines if not line.startswith("given "))
    values = copy.deepcopy(SAMPLES) | {name: eval(text, NAMES | SAMPLES) for name, text in given.items()}
    used = [name for name in values if re.search(rf"(?<![\w.]){name}\b", body)]
    return define(f"def kernel({', '.join(used)}):\n{body}", **NAMES), [values[name] for name in used]


@pytest.mark.parametrize("entry", list(entries()), ids=lambda entry: " ".join(entry.mistake)[:70])
def test_a_hint_works_when_it_is_followed(entry):
    function, arguments = kernel_of(entry.mistake)
    with pytest.raises(kb.CompileError) as caught:
        kb.njit(function)(*arguments)
    error = caught.value
    assert entry.hint in error.hint, f"{error.message} | {error.hint}"
    assert len(str(error).splitlines()) <= 12 and error.code != "library", error.message
    function, arguments = kernel_of(entry.mended)
    assert run(function, arguments).error is None
    check_kernel(function, *arguments, rtol=1e-12, atol=1e-12)


def fill(row, out):
    out[0] = row.sum()


def rebind(row, out):
    out = row.sum()  # noqa: F841


def offset(v):
    return v[int(v[0]) % 2]


def in_sandbox(text, *arguments):
    return kb.Sandbox().compile(text).f(*arguments)


A, M = SAMPLES["a"], SAMPLES["m"]
NULLABLE = pd.array([1, None], "Int64")
half, plus = kb.vectorize(lambda v: v / 2), kb.vectorize(lambda v, w: v + w)
DRAW = "def f(rng):\n    return rng.random()"
AROUND_KERNELS = [
    (lambda: kb.njit(math.sqrt)(4.0), "a lambda", lambda: kb.njit(lambda v: math.sqrt(v))(4.0), 2.0),
    (
        lambda: kb.njit("int64(int64[:])")(lambda v: v[0])(A),
        "astype(np.int64)",
        lambda: kb.njit("int64(int64[:])")(lambda v: v[0])(A.astype(np.int64)),
        3,
    ),
    (
        lambda: kb.vectorize(lambda v: str(v))(np.arange(2)),
        "UnicodeCharSeq(20)",
        lambda: kb.vectorize([kb.types.UnicodeCharSeq(20)(kb.int64)])(lambda v: str(v))(np.arange(2)),
        ["0", "1"],
    ),
    (lambda: kb.vectorize(lambda v: np.full(1, v))(A), "guvectorize", lambda: kb.guvectorize("(n)->()")(fill)(A), 9.5),
    (lambda: half(A, dtype=np.int64), "astype", lambda: half(A).astype(np.int64), [1, 0, 2, 0]),
    (lambda: half(NULLABLE, out=np.empty(2)), "fill", lambda: half(NULLABLE.fillna(4), out=np.empty(2)), [0.5, 2]),
    (lambda: plus.accumulate(NULLABLE), "drop", lambda: plus.accumulate(NULLABLE.dropna()), [1]),
    (lambda: half(SAMPLES["labels"]), "astype", lambda: half(np.array([1, 2], object).astype(float)), [0.5, 1]),
    (lambda: kb.guvectorize("(n)->()")(rebind)(M), "out[:] =", lambda: kb.guvectorize("(n)->()")(fill)(M), [3, 3.5]),
    (
        lambda: kb.guvectorize(["float64(float64[:], float64[:])"], "(n)->()")(fill)(M),
        "`void`",
        lambda: kb.guvectorize(["void(float64[:], float64[:])"], "(n)->()")(fill)(M),
        [3, 3.5],
    ),
    (
        lambda: first(np.ma.array(M, mask=M > 1)),
        "filled",
        lambda: first(np.ma.array(M, mask=M > 1).filled(0)),
        [0, 0.5],
    ),
    (
        lambda: kb.stencil(offset)(A),
        "neighborhood=",
        lambda: kb.stencil(offset, neighborhood=((0, 1),))(A),
        [1, 4, 4, 0],
    ),
    (
        lambda: in_sandbox(DRAW, np.random.default_rng(1)),
        "kb.writable",
        lambda: in_sandbox(DRAW, kb.writable(np.random.default_rng(1))),
        np.random.default_rng(1).random(),
    ),
    (
        lambda: in_sandbox("import os\ndef f():\n    return 1"),
        "list of functions",
        lambda: in_sandbox("import heapq, itertools, datetime\ndef f():\n    return 1"),
        1,
    ),
    (
        lambda: in_sandbox("import time\ndef f():\n    return time.time()"),
        ".seconds",
        lambda: kb.Sandbox().compile("def f():\n    return 1").f.run().seconds >= 0,
        True,
    ),
]


@pytest.mark.parametrize(
    ("mistake", "hint", "mended", "expected"), AROUND_KERNELS, ids=[row[1] for row in AROUND_KERNELS]
)
def test_so_does_one_about_a_decorator_or_a_call(mistake, hint, mended, expected):
    with pytest.raises(kb.CompileError) as caught:
        mistake()
    assert hint in caught.value.hint
    assert np.asarray(mended()).tolist() == expected
