"""A math function has the same bits in a loop as alone, at every width, in a sandbox and in a portable module."""

import math

import numpy as np
import pytest

import kernbox as kb
from support.arrays import special_values
from support.compare import assert_same, check_kernel
from support.source import define
from support.widths import WIDTHS, vector_width

UNARY = "exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
CALLS = [*(f"np.{name}(x[i])" for name in UNARY.split()), "np.power(x[i], y[i])", "np.atan2(x[i], y[i])"]
LOOPS = "".join(
    f"\n    for i in range(len(x)):\n        out[{row}, i] = {call}"
    for row, call in enumerate([*CALLS, "math.erf(x[i])"])
)
EVERY = f"def kernel(x, y):\n    out = np.empty(({len(CALLS) + 1}, len(x)), x.dtype){LOOPS}\n    return out"


def operands(dtype, seed):
    choices = np.random.default_rng(seed)
    sizes = np.concatenate([choices.uniform(-scale, scale, 600) for scale in (1e-3, 1, 30, 800)])
    any_bits = np.frombuffer(choices.bytes(601 * np.dtype(dtype).itemsize), dtype)
    mixed = np.concatenate((any_bits, np.array(special_values(dtype), dtype)))
    return np.concatenate((sizes.astype(dtype), choices.permutation(mixed)))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_every_function_has_the_same_bits_everywhere(dtype):
    function, arguments = define(EVERY), (operands(dtype, 0), operands(dtype, 1))
    expected = kb.njit(_settings={"disabled_passes": ["strips", "vectorise"]})(function)(*arguments)
    kernel, boxed = kb.njit(function), kb.Sandbox(compile_timeout=60).compile(function)
    for width in WIDTHS:
        with vector_width(width):
            assert_same((kernel(*arguments), boxed(*arguments)), (expected, expected))
    assert kernel.explain().count("full width") == len(CALLS) + 1


def test_a_portable_module_groups_a_sum_as_any_other():
    def total(x):
        return np.exp(np.sin(x)).sum()

    x, portable = np.linspace(-9, 9, 1001), kb.Sandbox().compile(total, portable=True)
    assert portable(x) == kb.njit(total)(x)
    assert '"math"' not in portable.inspect_wat()


def logged(x, out):
    for i in range(len(x)):
        out[i] = math.log(x[i]) if x[i] != 7 else -1.0


@pytest.mark.parametrize("place", [0, 255, 256, 400])
def test_an_exception_comes_after_the_stores_before_it(place):
    x = np.ones(600)
    x[[3, place]] = 7, -1
    check_kernel(logged, x, np.full(600, 5.0))


@pytest.mark.parametrize("shift", [0, 1, 300, -1])
def test_a_loop_reads_what_it_has_stored(shift):
    def faded(x, out):
        for i in range(len(x)):
            out[i] = math.exp(-x[i])

    actual, expected = np.linspace(0, 1, 1000), np.linspace(0, 1, 1000)
    for function, memory in ((kb.njit(faded), actual), (faded, expected)):
        function(memory[1:601], memory[1 + shift : 601 + shift])
    np.testing.assert_allclose(actual, expected, rtol=1e-14)
