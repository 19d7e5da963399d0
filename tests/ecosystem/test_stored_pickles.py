"""Pickles in format 1, which commit 17fae7f wrote."""

import pickle
from pathlib import Path

import numpy as np

import kernbox as kb
from kernbox import types

STORED = Path(__file__).with_name("stored")


def test_kernels():
    kernels = pickle.loads((STORED / "kernels_1.pickle").read_bytes())
    assert kernels["total"](np.array([4.0, 9.0])) == 5**2 + 6**2 * 2
    assert kernels["factorial"](5) == 120
    assert list(kernels["squares"](3)) == [0, 1, 4]
    for add in (kernels["add"], kernels["ufunc"]):
        assert repr(add.reduce(np.arange(4, dtype=np.float32))) == "np.float32(6.0)"
    assert kernels["lazy"](np.arange(3)).tolist() == [0, 2, 4]
    assert kernels["span"](np.array([[1.0, 4.0], [2.0, 0.0]])).tolist() == [3, 2]
    assert kernels["slope"](np.array([1.0, 2.0, 4.0])).tolist() == [0, 3, 0]


def test_containers_in_protocol_0():
    with (STORED / "containers_1.pickle").open("rb") as file:
        small, table, floats, empty = kb.typed.Unpickler(file).load()
    assert (small, table, floats, empty) == ([3], {"a": [3]}, [1.5], [])
    assert kb.typeof(table) == types.DictType(types.unicode_type, types.ListType(types.int16))
    kb.njit(lambda table: table["a"].append(4))(table)
    assert small == [3, 4]
