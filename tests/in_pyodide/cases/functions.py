import contextlib
import io
import linecache
import math
import pickle
import traceback
import warnings

import numpy as np
from harness import agree, assert_same, raises

import kernbox as kb

SCALE, TABLE, LOG = 2, np.zeros(10_000), []


def helper(x):
    return SCALE * x + TABLE[-1]


def check_globals_are_followed():
    global SCALE, TABLE, helper

    @kb.njit
    def kernel(x):
        TABLE[0] += 1
        LOG.append(x)
        return helper(x)

    assert kernel(1) == 2
    SCALE, TABLE[-1] = 3, 10
    assert kernel(1) == 13 and TABLE[0] == 2
    TABLE = np.ones(2, np.float32)
    assert_same(kernel(2), np.float32(7))
    helper = lambda x: -x
    assert kernel(3) == -3 and LOG == [1, 1, 2, 3]


def check_closures_defaults_and_functions_as_arguments():
    offset, weights = 1, np.ones(2)

    @kb.njit
    def apply(function, x, times=1, *, scale=weights):
        return function(x) * times + offset + scale[0]

    assert apply(math.sqrt, 4.0) == 4
    offset, weights[0] = 2, 5
    assert apply(lambda x: x + offset, x=1.0, times=2) == 13
    assert apply(kb.njit(lambda x: -x), 1.0, scale=np.zeros(1)) == 1
    with raises(TypeError, "missing 1 required positional argument: 'x'"):
        apply(abs)
    agree(lambda first, *rest, **named: first + len(rest) + named["k"], 1, 2, 3, k=4)


def check_functions_without_a_file():
    text = "import kernbox as kb\n@kb.njit\ndef fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
    linecache.cache["<cell-1>"] = len(text), None, text.splitlines(True), "<cell-1>"
    from pyodide.code import eval_code

    for run in (eval_code, exec, lambda text, scope: exec(compile(text, "<cell-1>", "exec"), scope)):
        run(text, scope := {})
        assert scope["fib"](20) == 6765


def check_errors_have_their_lines():
    def inner(x):
        return 1 // x

    kernel, first = kb.njit(lambda x: inner(x)), inner.__code__.co_firstlineno
    try:
        kernel(0)
    except ZeroDivisionError as error:
        frames = [(each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)]
    assert frames[-2:] == [(__file__, first + 3), (__file__, first + 1)]
    with raises(kb.CompileError, "return 1 // x") as caught:
        kernel("text")
    assert (caught.exception.filename, caught.exception.line) == (__file__, first + 1)
    with raises(np.exceptions.AxisError, "axis 3 is out of bounds"):
        kb.njit(lambda x, axis: x.sum(axis))(np.ones((1, 1)), 3)


def check_printing_and_warnings():
    @kb.njit
    def speak(x):
        print("x is", x, f"{x[0]:.2f}", end="!")
        warnings.warn("careful", DeprecationWarning, stacklevel=1)

    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        speak(np.ones(2))
    assert output.getvalue() == "x is [1. 1.] 1.00!"
    assert [(each.category, str(each.message)) for each in caught] == [(DeprecationWarning, "careful")]
    output.close()
    with contextlib.redirect_stdout(output), raises(ValueError, "closed file"):
        speak(np.ones(2))


def check_errstate():
    kernel = kb.njit(lambda x: 1 / x)
    assert kernel(np.zeros(1))[0] == np.inf
    with np.errstate(divide="raise"), raises(FloatingPointError, "divide by zero"):
        kernel(np.zeros(1))


def check_signatures():
    kernel = kb.njit("float32(float64[:], int32)")(lambda x, n: x[0] / n)
    assert_same(kernel(np.ones(1), 3), np.float32(1 / 3))
    with raises(kb.CompileError, "does not safely become"):
        kernel(np.ones(1, np.float32), 3)
    with raises(kb.CompileError, "shape"):
        kb.njit("float64(float64[:])")(lambda x: x.shapes)
    spread = kb.njit(lambda first, *rest, last=1: rest[0] + last)
    assert spread.overloads == {} and "first: float64" in spread.inspect_types("(f8, Tuple((i8,)), i8)")
    assert kernel.signatures == [(kb.float64[:], kb.int32)] and kb.typeof(np.ones((2, 2))) == kb.float64[:, ::1]


def spin(n):
    while n:
        n |= 1


def check_options():
    @kb.njit(parallel=True, fastmath=True, cache=True, locals={"total": kb.float32})
    def total_of(x):
        total = 0.0
        for i in kb.prange(len(x)):
            total += x[i]
        return total

    assert_same(total_of(np.ones(100)), np.float32(100))
    assert kb.njit(error_model="numpy")(lambda x: 1 / x)(0.0) == np.inf
    assert kb.njit(overflow="wrap")(lambda n: n * n)(2**32) == 0
    with raises(kb.TimeLimitExceeded, "0.05"):
        kb.njit(timeout=0.05)(spin)(1)
    with raises(kb.MemoryLimitExceeded, "limit"):
        kb.njit(memory="1MiB")(lambda n: np.ones(n))(10**6)
    with raises(TypeError, "vectorize.. has no option `fastmat`; did you mean `fastmath`"):
        kb.vectorize(fastmat=True)
    with raises(ValueError, "`timeout` must be a positive"):
        kb.njit(timeout=-1)


def check_derivatives():
    def energy(x):
        return (x**3).sum()

    x = np.array([1.0, 2.0])
    assert_same(kb.grad(energy)(x), 3 * x**2)
    assert_same(kb.hessian(kb.njit(energy))(x), np.diag(6 * x))
    assert kb.jvp(energy, (x,), (x,)) == (9, 27) and kb.value_and_grad(energy)(x)[0] == 9


@kb.njit
def doubled(x):
    for i in range(len(x)):
        x[i] *= 2


def check_inspection_and_pickling():
    doubled(np.ones(8))
    assert isinstance(doubled, kb.FunctionKernel) and "float64[::1]" in repr(doubled)
    assert "vectorised" in doubled.explain() and "f64x2" in doubled.inspect_wat() and "loop" in doubled.inspect_ir()
    assert "i: int" in doubled.inspect_types() and doubled.inspect_wasm()[:4] == b"\0asm"
    pickle.loads(pickle.dumps(doubled))(x := np.ones(1))
    assert x[0] == 2


def check_slices_with_folded_bounds_and_no_source():
    for index in (":10**6", "1 + 1 :", "::2 * 2", "-2:1 + 3", "+1 :, 0", "1:, :2**1", "None, 1 + 1 :, ..."):
        scope = {}
        exec(f"def f(x):\n    x[{index}] = 2\n    x[{index}] += 1\n    return x[{index}], x[1:2], 'abc'[:1+1]", scope)
        agree(scope["f"], np.zeros((5, 3)))
