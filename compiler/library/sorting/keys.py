"""NumPy's order of elements: as a comparison, and for real numbers and times as integers in the same order."""

import numpy as np

from ..derivatives.rules import stopped
from ..elementary.floats import is_nan, widened
from ..primitives import Array, DType, Scalar, Value, bitcast, cast, dtype_of, elementwise, is_number, kind, select
from ..times.scalars import make_time


def has_keys(a: Value) -> Value:
    return kind(a) in "biufmM"


def may_be_nan(x: Value) -> Value:
    return not isinstance(x, (str, bytes)) and kind(x) in "fcmM"


def key_dtype(a: Value) -> DType:
    """It is signed if it has 32 bits or more."""
    if kind(a) == "u" and dtype_of(a).itemsize >= 4:
        return dtype_of(np.int64 if dtype_of(a) == np.uint64 else np.int32)
    if kind(a) == "f":
        return dtype_of(np.int64 if dtype_of(a) == np.float64 else np.int32)
    return dtype_of(np.uint8 if kind(a) == "b" else np.int64 if kind(a) in "mM" else a)


def greatest_like(bits: Scalar) -> Scalar:
    return np.int64(2**63 - 1) if dtype_of(bits) == np.int64 else np.int32(2**31 - 1)


def mirrored(bits: Scalar) -> Scalar:
    """Turns sign and magnitude into two's complement order, and back."""
    return bits ^ ((bits >> (8 * dtype_of(bits).itemsize - 1)) & greatest_like(bits))


def to_key(x: Scalar) -> Scalar:
    """NaN comes last, and -0.0 just before 0.0."""
    if kind(x) in "mM":
        # NaT is the least count, and wraps round to the greatest.
        return x.view(np.int64) - 1
    if kind(x) != "f":
        key = cast(x, key_dtype(x))
        return key ^ ~greatest_like(key) if kind(x) == "u" and kind(key) == "i" else key
    bits = bitcast(widened(x), key_dtype(x))
    return select(is_nan(x), greatest_like(bits), mirrored(bits))


def to_rank(x: Scalar) -> Scalar:
    """A key that is the same for equal values, which a stable sort needs. Adding zero turns -0.0 into 0.0."""
    return to_key(stopped(x) + 0.0 if kind(x) == "f" else x)


def from_key(key: Scalar, dtype: DType) -> Scalar:
    if kind(dtype) in "mM":
        return make_time(key + 1, dtype)
    if kind(dtype) != "f":
        return cast(key ^ ~greatest_like(key) if kind(dtype) == "u" and kind(key) == "i" else key, dtype)
    return cast(bitcast(mirrored(key), np.float64 if dtype_of(key) == np.int64 else np.float32), dtype)


def precedes(x: Value, y: Value) -> Value:
    """`x < y`, with NaN and NaT after everything else."""
    if is_number(x) and kind(x) == "c":
        x_gaps, y_gaps = nan_parts(x), nan_parts(y)
        if x_gaps != y_gaps:
            return x_gaps < y_gaps
        return bool(x.real < y.real or (not x.real > y.real and x.imag < y.imag))
    if may_be_nan(x):
        return (x < y) | (is_nan(y) & (x == x))
    return x < y


def nan_ranks(z: Array) -> Array:
    """What orders complex numbers before their real and imaginary parts do."""
    return elementwise(lambda each: np.int32(nan_parts(each)), z)


def nan_parts(z: Scalar) -> int:
    return 2 * int(is_nan(z.real)) + int(is_nan(z.imag))
