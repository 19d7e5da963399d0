"""Convolution, and the windows that go with it."""

import operator

import numpy as np

from ..arrays.broadcasting import mapped
from ..core.float_errors import quietly
from ..elementary.floats import PI, widened
from ..primitives import (
    Array,
    Function,
    Scalar,
    Value,
    cast,
    counted,
    get,
    implements,
    is_number,
    kind,
    new_array,
    numpy_release,
    outlined,
    put,
    select,
)
from ..reductions.lanes import require_kinds
from ..sorting.searching import one_dimensional

MANY_SHIFTS = 16


def overlap_sum(signal: Array, taps: Array, shift: int, first: int, stop: int, regroup: bool) -> Scalar:
    total = widened(cast(0, signal.dtype))
    for tap in counted(first, stop, regroup=regroup):
        total += widened(get(signal, shift + tap)) * widened(get(taps, tap))
    return total


@outlined
def slide(signal: Array, taps: Array, before: int, after: int) -> Array:
    """The sums of products as the shorter `taps` move along the signal, overhanging its ends by so many places."""
    inside = len(signal) - len(taps) + 1
    result = new_array((before + inside + after,), signal.dtype)
    # Vectors hold neighbouring sums where there are enough whole ones, and elsewhere the terms of one sum.
    together = inside if inside >= MANY_SHIFTS else 0
    for shift in counted(0, together):
        put(result, before + shift, overlap_sum(signal, taps, shift, 0, len(taps), False))
    for edge in counted(0, len(result) - together):
        place = select(edge < before, edge, edge + together)
        shift = place - before
        put(result, place, overlap_sum(signal, taps, shift, max(-shift, 0), min(len(taps), len(signal) - shift), True))
    return result


def operands(a: Value, v: Value, name: str) -> tuple[Array, Array]:
    a, v = one_dimensional(a, "a"), one_dimensional(v, "v")
    dtype = np.result_type(a, v)
    require_kinds(dtype, "biufc", name)
    if len(a) == 0 or len(v) == 0:
        raise ValueError(f"the arguments of np.{name} cannot be empty")
    return np.ascontiguousarray(a, dtype), np.ascontiguousarray(v, dtype)


def overhangs(mode: Value, count: int) -> tuple[int, int]:
    """How far so many taps reach past the start and the end."""
    if mode == (2 if is_number(mode) else "full"):
        return count - 1, count - 1
    if mode == (1 if is_number(mode) else "same"):
        return count >> 1, (count - 1) >> 1
    if mode != (0 if is_number(mode) else "valid"):
        raise ValueError("mode must be one of 'valid', 'same', or 'full'")
    return 0, 0


@implements("numpy.convolve")
def convolve(a: Value, v: Value, mode: str = "full") -> Array:
    """The discrete convolution of two sequences."""
    a, v = operands(np.atleast_1d(a), np.atleast_1d(v), "convolve")
    before, after = overhangs(mode, min(len(a), len(v)))
    if len(v) > len(a):
        return quietly(slide, v, a[::-1].copy(), before, after)
    return quietly(slide, a, v[::-1].copy(), before, after)


@implements("numpy.correlate")
def correlate(a: Value, v: Value, mode: str = "valid") -> Array:
    """The cross-correlation of two sequences."""
    a, v = operands(a, v, "correlate")
    if kind(v) == "c":
        v = np.conjugate(v)
    before, after = overhangs(mode, min(len(a), len(v)))
    if len(v) > len(a):
        return quietly(slide, v, a, before, after)[::-1].copy()
    return quietly(slide, a, v, before, after)


def window(length: Scalar, shape: Function) -> Array:
    """A function of evenly spaced points from -1 to 1. A single point has the value 1."""
    count = max(operator.index(length), 0)
    last = np.float64(count - 1)
    values = new_array((count,), np.float64)
    for place in counted(0, count):
        put(values, place, select(count == 1, np.float64(1), shape((2 * place - last) / max(last, 1.0))))
    return values


@implements("numpy.hanning")
def hanning(M: int) -> Array:
    """The Hann window."""
    return window(M, lambda x: 0.5 + 0.5 * np.cos(PI * x))


@implements("numpy.hamming")
def hamming(M: int) -> Array:
    """The Hamming window."""
    return window(M, lambda x: 0.54 + 0.46 * np.cos(PI * x))


@implements("numpy.blackman")
def blackman(M: int) -> Array:
    """The Blackman window."""
    return window(M, lambda x: 0.42 + 0.5 * np.cos(PI * x) + 0.08 * np.cos(2.0 * PI * x))


@implements("numpy.bartlett")
def bartlett(M: int) -> Array:
    """The triangular window."""
    return window(M, lambda x: 1.0 - abs(x))


def bessel_i0(x: Scalar) -> Scalar:
    """By its power series. The terms are positive, so nothing cancels, and they fade within 1000 steps."""
    # NumPy scales an exponential, and so overflows where that does. From 2.6 it is that of half the argument.
    limit = np.exp(abs(x) if numpy_release() < 6 else abs(x) / 2)
    if not np.isfinite(limit):
        return np.float64(limit / np.sqrt(abs(x)) if numpy_release() < 6 else limit)
    total = term = step = np.float64(1)
    while term > total * 1e-17:
        with np.errstate(under="ignore"):
            term *= (np.float64(x) / (2 * step)) ** 2
        total, step = total + term, step + 1
    return total


@implements("numpy.i0")
def i0(x: Value) -> Array:
    """The modified Bessel function of the first kind and order 0."""
    x = np.asarray(x)
    require_kinds(x, "biuf", "i0")
    dtype = x.dtype if kind(x) == "f" else np.float64
    return mapped(lambda each: bessel_i0(cast(each, dtype)), dtype, x)


@implements("numpy.kaiser")
def kaiser(M: int, beta: Scalar) -> Array:
    """The Kaiser window."""
    peak = bessel_i0(np.float64(beta))
    return window(M, lambda x: bessel_i0(beta * np.sqrt(1.0 - x * x)) / peak)
