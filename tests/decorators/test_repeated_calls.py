"""A call that finds its code by the quick way must tell apart all that the first call does."""

import sys
import types

import numpy as np
import pytest

import kernbox as kb
from kernbox._native import type_of

SQUARE = np.arange(16.0).reshape(4, 4)
VALUES = [
    *(None, True, 3, 2.5, 1 + 2j, np.True_, np.int64(3), np.uint8(3), np.float64(2.5), np.float32(2.5), (1, 2)),
    *(np.arange(4).astype(code) for code in ["?", "b", "B", "h", "H", "i", "I", "l", "L", "q", "Q", *"efdFD", ">f8"]),
    *(SQUARE, SQUARE.T, SQUARE[::2], SQUARE[:, ::2], np.array(1.0), np.broadcast_to(SQUARE, (4, 4))),
    *(np.ones((1,) * rank) for rank in (7, 8, 9)),
]


def test_each_kind_of_argument_finds_its_own_code():
    second = kb.njit(lambda first, value: value)
    for _ in range(2):
        for value in VALUES:
            found = second(1.0, value)
            assert found is value if isinstance(value, np.ndarray) else (type(found), found) == (type(value), value)
    assert len(second.signatures) == len({type_of(value) for value in VALUES})


def test_any_number_of_arguments_in_any_spelling():
    many = kb.njit(lambda a, b, c, d, e, f, g, h, i, j, k=0.5: a + k)
    none, pair = kb.njit(lambda: 7), kb.njit(lambda a, b: a - b)
    for _ in range(2):
        assert [many(first, *[1] * 10) for first in (1, 1.5)] + [many(*[1] * 10), none()] == [2, 2.5, 1.5, 7]
        assert pair(5, 3) == pair(5, b=3) == pair(b=3, a=5) == pair(*(5, 3), **{}) == pair.__call__(5, 3) == 2
    with pytest.raises(OverflowError, match="argument `b`"):
        pair(5, 2**70)
    with pytest.raises(TypeError):
        pair(5)


def test_no_reference_is_kept_or_lost():
    pick, array = kb.njit(lambda a, i: a[i:] if a[i] else a), np.arange(3.0)
    pick(array, 0)
    before = sys.getrefcount(array)
    for _ in range(100):
        assert pick(array, 0) is array and pick(array, i=1).base is array
        with pytest.raises(IndexError):
            pick(array, 9)
    assert sys.getrefcount(array) == before


def test_each_kind_of_captured_name_is_watched(monkeypatch):
    settings, step = types.ModuleType("settings"), 1
    settings.scale = 2
    kernel = kb.njit(lambda x: abs(x) * settings.scale + step)
    assert kernel(-3) == kernel(-3) == 7
    monkeypatch.setitem(globals(), "abs", lambda x: x)
    assert kernel(-3) == kernel(-3) == -5
    settings.scale = 3
    assert kernel(-3) == kernel(-3) == -8
    step = 0
    assert kernel(-3) == kernel(-3) == -9
