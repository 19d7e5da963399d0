"""Sums of exponentials, which are shifted so that they cannot overflow."""

import numpy as np

from ...derivatives.rules import changing_as, constant, is_differentiated
from ...primitives import Array, Value, describe, implements, is_constant, is_python, kind, one_level_down, refuse


def _as_floats(a: Value, b: Value) -> tuple[Array, Value]:
    """Broadcast together, with at least one axis."""
    given = tuple(each if is_python(each) else np.asarray(each) for each in (a, b) if each is not None)
    dtype = np.result_type(*given, 1.0)
    if kind(dtype) != "f":
        refuse(f"logsumexp in a kernel takes real numbers, not {describe(given)}", "use `np.log(np.sum(np.exp(a)))`")
    arrays = tuple(np.atleast_1d(np.asarray(each, dtype)) for each in given)
    return (arrays[0], None) if b is None else np.broadcast_arrays(*arrays)


def _finite_or_zero(greatest: Array) -> Array:
    return np.where(np.isfinite(greatest), greatest, greatest.dtype.type(0))


def _logarithm_and_sign(a: Array, b: Value, axis: Value) -> tuple[Array, Array]:
    """The greatest terms are left out of the sum, so that `log1p` keeps what the others add to them."""
    zero, weights = a.dtype.type(0), a.dtype.type(1) if b is None else b
    terms = a if b is None else np.where(b == 0, a.dtype.type(-np.inf), a)
    greatest = np.max(terms, axis=axis, keepdims=True, initial=-np.inf)
    leading = np.sum(np.where(terms == greatest, weights, zero), axis=axis, keepdims=True)
    rest = np.sum(np.where(terms == greatest, zero, weights * np.exp(terms - greatest)), axis=axis, keepdims=True)
    ratio = np.where(rest == 0, rest, rest / leading)
    result = np.log1p(np.where(ratio < -1, -ratio - 2, ratio)) + np.log(np.abs(leading)) + greatest
    sign = np.sign(ratio + 1) * np.sign(leading)
    if not np.all(np.isfinite(result)):
        plain = np.sum(weights * np.exp(a), axis=axis, keepdims=True)
        sign[...] = np.where(np.isfinite(result), sign, np.sign(plain) if a.size > 0 else -1)
        result[...] = np.where(np.isfinite(result), result, np.log(np.abs(plain)))
    return result, sign


def _of_all(a: Array) -> Value:
    """The same without weights or an axis, which needs no temporary array."""
    zero, greatest = a.dtype.type(0), np.max(a, initial=-np.inf)
    if not np.isfinite(greatest):
        return greatest
    leading = a.dtype.type(np.sum(a == greatest))
    return np.log1p(np.sum(np.where(a == greatest, zero, np.exp(a - greatest))) / leading) + np.log(leading) + greatest


def _with_derivatives(a: Array, axis: Value, b: Value, keepdims: bool, return_sign: bool) -> Value:
    """The forms above count the greatest terms, and so would give all their slope to one of them."""
    plain = one_level_down(lambda: logsumexp(a, axis, b, keepdims, return_sign))
    shift = _finite_or_zero(
        np.max(constant(a if b is None else np.where(b == 0, -np.inf, a)), axis, keepdims=True, initial=-np.inf)
    )
    powers = np.exp(a - shift)
    model = np.log(np.abs(np.sum(powers if b is None else b * powers, axis, keepdims=keepdims)))
    return (changing_as(plain[0], model), constant(plain[1])) if return_sign else changing_as(plain, model)


@implements("scipy.special.logsumexp")
def logsumexp(
    a: Value, axis: Value = None, b: Value = None, keepdims: bool = False, return_sign: bool = False
) -> Value:
    """`log(sum(b * exp(a)))`"""
    if not is_constant(keepdims) or not is_constant(return_sign):
        refuse("`keepdims` and `return_sign` must be known while compiling", "write True or False")
    terms, weights = _as_floats(a, b)
    with np.errstate(all="ignore"):
        if is_differentiated():
            return _with_derivatives(terms, axis, weights, keepdims, return_sign)
        if weights is None and (axis is None or terms.ndim == 1) and not keepdims and not return_sign:
            return _of_all(terms) if axis is None else _of_all(np.moveaxis(terms, axis, 0))
        result, sign = _logarithm_and_sign(terms, weights, axis)
        if weights is not None and not return_sign and terms.size > 0:
            result[...] = np.where(sign < 0, np.nan, result)
        # The maximum of one element takes its axes away, whichever they turn out to be.
        results = tuple(each if keepdims else np.max(each, axis=axis) for each in (result, sign))
    return results if return_sign else results[0]


@implements("scipy.special.softmax")
def softmax(x: Value, axis: Value = None) -> Value:
    """`exp(x) / sum(exp(x))`"""
    x = np.asarray(x)
    powers = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return powers / np.sum(powers, axis=axis, keepdims=True)


@implements("scipy.special.log_softmax")
def log_softmax(x: Value, axis: Value = None) -> Value:
    """The logarithm of `softmax`."""
    x = np.asarray(x)
    shifted = x - _finite_or_zero(np.max(x, axis=axis, keepdims=True))
    total = np.sum(np.exp(shifted), axis=axis, keepdims=True)
    with np.errstate(divide="ignore"):
        return shifted - np.log(total)
