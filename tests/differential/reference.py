"""Runs a program under CPython, and notices when it strays into a documented difference."""

import functools

import numpy as np

from support.compare import compiled, difference
from support.source import define, returning

from .integers import fits
from .sharing import Census
from .unspecified import Unspecified

# NumPy's own error, and ours, with room for cancellation in a complex product.
TOLERATED_ULP = 8


class Inaccurate(BaseException):
    """A function of kernbox is too far from CPython's."""


@functools.cache
def _limits(dtype):
    return float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)


def _all(truth):
    """`np.all` takes microseconds on a scalar, which would be most of the time of a run."""
    return truth.all() if type(truth) is np.ndarray else truth


@np.errstate(all="ignore")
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
    if not all(map(fits, operands)):
        raise Unspecified
    plain, kernel = _both_forms(formula, len(operands))
    try:
        expected = plain(*operands)
    except FloatingPointError as error:
        if "underflow" in str(error) and _is_tiny_float32(formula, operands[0]):
            raise Unspecified from None
        raise
    if type(expected) is int or np.result_type(expected).kind in "biu":
        return expected
    with np.errstate(all="ignore"):
        return _close_enough(kernel(*operands), expected, formula, operands)


@np.errstate(all="ignore")
def _is_tiny_float32(formula, operand):
    """NumPy's routines for these underflow on the way to a good result."""
    is_listed = formula in ("np.sin(x)", "np.cos(x)", "np.exp(x)") and np.result_type(operand) == np.float32
    return is_listed and np.any((operand != 0) & (abs(operand) < 2.0**-20))


def _close_enough(actual, expected, formula, operands):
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


def reference(program, integers):
    """A plain function that does what the decorated kernel should. `integers` is the `IntegerWatch` of its runs."""
    plain = integers.define(program.watched_text(), castable=castable, approximately=approximately)
    watched = in_setting(plain, program, plain.__globals__)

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
        is_unsigned = (
            all(type(result) is int for result in results) and 0 <= min(results) <= 2**63 <= max(results) < 2**64
        )
        return np.array(results, np.uint64 if is_unsigned else None)

    def each_row(*matrices):
        for rows in zip(*matrices):
            function(*rows)

    return {"njit": function, "vectorize": each_element, "guvectorize": with_own_output(each_row)}[program.decorator]


def in_setting(function, program, names):
    """Calls under the program's modes, and adds its objects, which are made from the classes among `names`.

    The call takes a list as its last argument. If it raises after changing the objects, it describes them there.
    Otherwise it describes them along with the result.
    """
    if program.decorator != "njit":
        return function
    modes = eval(f"dict({program.modes})")
    makers = [(name, compile(text, name, "eval")) for name, text in program.objects]
    if program.driver:
        function = functools.partial(define(program.driver_text(), "drive"), function)

    def call(*arguments):
        *arguments, changed = arguments
        given, census = {name: argument for (name, _), argument in zip(program.parameters, arguments)}, Census()
        for name, maker in makers:
            given[name] = eval(maker, names, given)
        objects = tuple(given[name] for name, _ in makers)
        before = census.describe(objects)
        try:
            with np.errstate(**modes):
                return census.describe(function(*arguments, *objects))
        except Exception:
            after = census.describe(objects)
            changed += [after] if difference(after, before, "objects") else []
            raise

    return call


def with_own_output(gufunc):
    """NumPy would replace an output that overlaps an input, or is not native, by a buffer with other contents."""

    def call(a, b, c):
        out = c.astype(c.dtype.newbyteorder("="))
        gufunc(a, b, out)
        return out

    return call
