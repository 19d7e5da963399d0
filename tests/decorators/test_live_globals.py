"""Globals, closure cells and attributes are live, and changing a number does not keep recompiling."""

import dataclasses
import gc
import sys
import types
import weakref
from math import sqrt as root

import numpy as np
import pytest

import kernbox as kb

GAIN = 2.0


@pytest.fixture
def rebind(monkeypatch):
    return lambda name, value: monkeypatch.setattr(sys.modules[__name__], name, value, raising=False)


def compiled_code(kernel):
    return kernel._specializations()[-1]


def test_a_sweep_over_a_global_compiles_twice(rebind):
    amplify = kb.njit(lambda x: x * GAIN)
    seen = []
    for gain in (2.0, 3.0, 4.0, 5.0):
        rebind("GAIN", gain)
        assert amplify(2) == 2 * gain
        seen.append(compiled_code(amplify))
    assert seen[0] is not seen[1] is seen[2] is seen[3]


def test_a_global_may_change_its_type(rebind):
    read = kb.njit(lambda: GAIN)
    for value in (0.0, -0.0, 3, np.float32(1), (1, 2.0), 2**70, None, "text", np.sin, 4):
        rebind("GAIN", value)
        assert repr(read()) == repr(value)


def test_a_number_that_typing_needs_is_compiled_in_again():
    position = 0
    pick = kb.njit(lambda items: items[position])
    items = (1, None, (2, 3))
    for position in (0, 1, 2, 0):
        assert pick(items) == items[position]


def test_a_captured_array_is_read_and_written_in_place():
    table = np.arange(3.0)

    @kb.njit
    def bump(i):
        table[i] += 1
        return table

    assert bump(0) is table
    first = compiled_code(bump)
    table = np.zeros(5)
    assert bump(4).tolist() == [0, 0, 0, 0, 1] and compiled_code(bump) is first
    table = np.zeros((2, 1), np.int8)
    assert kb.njit(lambda: table.shape)() == (2, 1)


def test_a_replaced_callee_or_shadowed_builtin_is_seen(rebind):
    helper = lambda x: root(x)
    kernel = kb.njit(lambda x: abs(helper(x)))
    assert kernel(9.0) == 3
    helper = kb.njit(lambda x: -2 * x)
    assert kernel(9.0) == 18
    rebind("abs", lambda x: x + 1)
    assert kernel(9.0) == -17


def test_replaced_code_and_defaults_are_seen():
    def helper(x, step=1):
        return x + step

    kernel = kb.njit(lambda x: helper(x))
    assert kernel(5) == 6
    helper.__defaults__ = (2,)
    assert kernel(5) == 7
    helper.__code__ = (lambda x, step: x * step).__code__
    assert kernel(5) == 10


@dataclasses.dataclass
class Settings:
    rate: float
    weights: np.ndarray


@pytest.mark.parametrize("kind", [Settings, types.SimpleNamespace, lambda **fields: type("Holder", (), fields)])
def test_attributes_are_live(kind):
    settings = kind(rate=1.0, weights=np.ones(2))
    kernel = kb.njit(lambda: settings.rate * settings.weights[1])
    assert kernel() == 1
    settings.rate, settings.weights = 3.0, np.full(2, 2.0)
    assert kernel() == 6


def test_a_name_that_is_defined_late_works_then(rebind):
    kernel = kb.njit(lambda: LATE)  # noqa: F821
    with pytest.raises(kb.CompileError, match="'LATE' is not defined"):
        kernel()
    rebind("LATE", 4)
    assert kernel() == 4


def test_an_unsupported_function_is_named():
    from numpy import einsum_path

    with pytest.raises(kb.CompileError, match="einsum_path"):
        kb.njit(lambda x: einsum_path(x))(1)


def test_an_unused_kernel_is_collected_with_what_it_captured():
    def make():
        table = np.ones(3)

        @kb.njit
        def count(n):
            return table[0] + count(n - 1) if n else 0.0

        lookup = kb.vectorize(lambda i: count(i))
        assert lookup(np.arange(3)).tolist() == [0, 1, 2] and count(2) == 2
        return weakref.ref(table)

    alive = make()
    gc.collect()
    assert alive() is None


def test_a_function_that_is_changed_in_place_brings_its_defaults():
    def scale(x, factor=2):
        return x * factor

    kernel, sandboxed = kb.njit(scale), kb.Sandbox(60).compile(scale)
    assert kernel(1) == sandboxed(1) == 2
    scale.__defaults__ = (3,)
    assert kernel(1) == sandboxed(1) == 3
    scale.__code__ = (lambda x: x).__code__
    with pytest.raises(kb.CompileError, match="parameters of `scale` have changed"):
        kernel(1, 2)
