"""`np.errstate` and `np.seterr`: "raise" gives FloatingPointError where NumPy does, within a kernel or around it."""

import itertools
import operator

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel, run
from support.source import doing

KINDS = ("divide", "over", "under", "invalid")
FLOATS = [0.0, 1.0, -2.5, 1e308, 1e-308, 2.0**-1030, 0.5, 3.0, np.inf, np.nan]


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except FloatingPointError:
        return "raises"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("apply", [operator.add, operator.mul, operator.truediv])
def test_operators_on_scalars(kind, apply):
    def function(a, b):
        return apply(a, b)

    kernel = kb.njit(function)
    with np.errstate(all="ignore", **{kind: "raise"}):
        for a, b in itertools.product(map(np.float64, FLOATS), repeat=2):
            assert outcome(kernel, a, b) == outcome(function, a, b), (a, b)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (lambda a, b: a + b, (np.int8(100), np.int8(100))),
        (lambda a, b: a + b, (np.array([100], np.int8), np.int8(100))),
        (lambda a, b: a * b, (np.int64(2**40), 2**40)),
        (lambda a: -a, (np.uint8(1),)),
        (lambda a, b: a // b, (np.arange(3), 0)),
        (lambda a: np.log(a), (np.array([1.0, 0.0]),)),
        (lambda a: np.sqrt(a), (np.array([-1.0]),)),
        (lambda a: np.exp(a), (np.array([-800.0]),)),
        (lambda a: np.exp(a), (np.array([-np.inf, 0.0]),)),
        (lambda a: a.astype(np.float32), (np.array([1e300]),)),
        (lambda a: a.astype(np.int64), (np.array([np.nan]),)),
        (lambda a: a * 1e300, (np.ones(2, np.float32),)),
        (lambda x: x * x, (1e300,)),
        (lambda z: z / 3j, (complex("inf+1j"),)),
        (lambda t: t / 0, (np.array([7], "m8[s]"),)),
        (lambda t: t // t, (np.array(["NaT"], "m8[s]"),)),
    ],
)
def test_operations_around_a_call(function, arguments):
    with np.errstate(all="raise"):
        assert outcome(kb.njit(function), *arguments) == outcome(function, *arguments)


def test_a_kernel_catches_what_its_own_block_raises():
    @kb.njit
    def total_of_reciprocals(values):
        try:
            with np.errstate(divide="raise"):
                return (1 / values).sum()
        except FloatingPointError as error:
            # The handler is outside the block.
            return 1 / values[-1] + len(error.args)

    assert total_of_reciprocals(np.array([2.0, 4.0])) == 0.75
    assert total_of_reciprocals(np.array([2.0, 0.0])) == np.inf


def test_a_block_overrides_the_callers_modes_and_reaches_callees():
    inverse = kb.njit(lambda x: 1 / x)

    @kb.njit
    def quietly(x):
        with np.errstate(divide="ignore"):
            return inverse(x)

    zero = np.float64(0)
    assert inverse(zero) == np.inf
    with np.errstate(divide="raise"):
        assert quietly(zero) == np.inf
        with pytest.raises(FloatingPointError, match="divide by zero encountered in divide"):
            inverse(zero)
    assert inverse(zero) == np.inf


def test_an_update_stores_every_element_before_it_raises():
    @kb.njit
    def divide(a, b):
        a /= b

    a = np.array([2.0, 4.0, 6.0])
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        divide(a, np.array([2.0, 0.0, 3.0]))
    assert a.tolist() == [1, np.inf, 2]


@pytest.mark.parametrize("decorate", [kb.vectorize, kb.Sandbox().compile])
def test_ufuncs_and_sandboxes_heed_the_modes(decorate):
    inverse = decorate(lambda x: 1 / x)
    assert inverse(np.zeros(2)).tolist() == [np.inf, np.inf]
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        inverse(np.zeros(2))


def test_a_handler_is_not_skipped_in_silence():
    inverse = kb.njit(lambda x: 1 / x)
    with np.errstate(divide="call", call=print):
        assert inverse(np.float64(2)) == 0.5
        with pytest.raises(FloatingPointError, match="cannot call"):
            inverse(np.float64(0))


def test_a_mode_must_be_constant():
    @kb.njit
    def inverse(x, mode):
        with np.errstate(divide=mode):
            return 1 / x

    with pytest.raises(kb.CompileError, match="must be a constant"):
        inverse(1.0, "raise")


@pytest.mark.parametrize(
    "store",
    [
        "a[1] = 1e300",
        "a[1] = b[1]",
        "a[1] = b[1, ...]",
        "a[:] = b[1]",
        "a[:] = b[1, ...]",
        "a[:] = b",
        "a[:] = [1.0, 1e300, 2.0, 3.0]",
        "a[:] = (1.0, b[1], 2.0, 3.0)",
        "a[[3, 2, 1, 0]] = b",
        "a[[0, 1]] = b[1]",
        "a[a == 0] = b",
        "b[1:] *= b[:-1]",
        "b[:-1] *= b[1:]",
        "b *= b",
        "b *= b[::-1]",
        "b[1::2] *= b[::2]",
        "b *= b[1:2]",
        "np.multiply(b[:-1], b[1:], out=b[1:])",
        "np.multiply(b[:-1], b[1:], out=b[:-1])",
        "np.multiply(b[:-1], b[1:], out=b[:-1], where=b[1:] > 0)",
        "m = b.reshape(2, 2) ;; m *= m.T",
    ],
)
def test_what_is_stored_before_an_error(store):
    body = store.replace(";; ", ";;     ")
    function = doing(f"with np.errstate(over='raise'): ;;     {body}")
    arguments = np.zeros(4, np.float32), np.array([1e10, 1e300, 1e200, 2])
    assert isinstance(run(function, arguments).error, FloatingPointError)
    check_kernel(function, *arguments)


def test_a_kernel_gives_up_where_numpy_guesses_at_an_overlap():
    kernel = kb.njit(doing("with np.errstate(over='raise'): ;;     a[:, 1:3] *= a[:, :2]", "a"))
    kernel(np.ones((3, 4)))
    with pytest.raises(NotImplementedError, match="copy"):
        kernel(np.full((3, 4), 1e300))
