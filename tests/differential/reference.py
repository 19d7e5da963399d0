"""Runs a program under CPython, and notices when it strays into a documented difference."""

import functools

import numpy as np

from support.compare import compiled
from support.source import define, returning

# NumPy's own error, and ours, with room for cancellation in a complex product.
TOLERATED_ULP = 8


class Unspecified(BaseException):
    """kernbox does not promise CPython's answer for this run. No handler in a program can catch it."""

    # A `finally` clause that returns or breaks does swallow it.
    count = 0

    def __init__(self):
        Unspecified.count += 1


class Inaccurate(BaseException):
    """A function of kernbox is too far from CPython's."""


def fits(value):
    if type(value) is int and not -(2**63) <= value < 2**63:
        raise Unspecified
    return value


@functools.cache
def _limits(dtype):
    return float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)


def _all(truth):
    """`np.all` takes microseconds on a scalar, which would be most of the time of a run."""
    return truth.all() if type(truth) is np.ndarray else truth


def castable(value, dtype):
    (low, high), exact = _limits(dtype), np.float64(value)
    if not _all((exact >= low) & (exact < high)):
        raise Unspecified
    return value


@functools.cache
def _both_forms(formula, count):
    function = returning(formula, "x, y"[: 3 * count - 2])
    return function, compiled(function)


def approximately(formula, *operands):
    """Checks kernbox's value against CPython's and goes on with kernbox's, so that all else can be compared exactly."""
    plain, kernel = _both_forms(formula, len(operands))
    expected, actual = plain(*operands), kernel(*operands)
    is_real = not np.iscomplexobj(expected)
    if type(actual) is type(expected) and _all(
        (actual == expected) | ((actual != actual) & (expected != expected) & is_real)
    ):
        return actual
    dtype = np.result_type(expected)
    if dtype.kind == "c" and not (np.isfinite(expected) & np.isfinite(actual)).all():
        # Whether a product that overflows is fused decides between inf and nan.
        raise Unspecified
    if type(actual) is type(expected) and np.result_type(actual) == dtype:
        limits = np.finfo(dtype)
        rtol, atol = TOLERATED_ULP * limits.eps, TOLERATED_ULP * limits.smallest_subnormal
        if _all(abs(actual - expected) < rtol * abs(expected)) or np.allclose(actual, expected, rtol, atol, True):
            return actual
    raise Inaccurate(f"{formula} of {operands!r} is {actual!r}, expected {expected!r}")


def reference(program):
    """A plain function that does what the decorated kernel should."""
    watched = define(program.text(watch=True), fits=fits, castable=castable, approximately=approximately)

    def function(*arguments):
        count = Unspecified.count
        try:
            return watched(*arguments)
        finally:
            if Unspecified.count != count:
                raise Unspecified

    def each_element(*arrays):
        results = [function(*elements) for elements in zip(*np.broadcast_arrays(*arrays))]
        if not results:
            raise Unspecified
        return np.array(results)

    def each_row(*matrices):
        for rows in zip(*matrices):
            function(*rows)

    return {"njit": function, "vectorize": each_element, "guvectorize": with_own_output(each_row)}[program.decorator]


def with_own_output(gufunc):
    """NumPy would replace an output that overlaps an input, or is not native, by a buffer with other contents."""

    def call(a, b, c):
        out = c.astype(c.dtype.newbyteorder("="))
        gufunc(a, b, out)
        return out

    return call
