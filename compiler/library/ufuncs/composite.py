"""Elementwise functions that NumPy builds from ufuncs. Each takes scalars or arrays."""

# mypy: disable-error-code="misc, prop-decorator"

import numpy as np

from ..arrays.axes import read_only
from ..containers.arguments import lone
from ..elementary.floats import INFINITY, PI, double, is_nan, like
from ..primitives import (
    Array,
    Function,
    Scalar,
    Value,
    buffer_of,
    coerce,
    describe,
    dtype_of,
    elementwise,
    implements,
    is_array,
    is_constant,
    is_number,
    is_python,
    is_writable,
    kind,
    make_complex,
    make_view,
    numpy_release,
    offset_of,
    promote,
    refuse,
    select,
    ufunc,
)
from .operands import is_whole, operand, require_integer, require_number, require_real


def _unlisted(value: Value) -> Value:
    return np.asarray(value) if isinstance(value, (tuple, list, range)) else value


def _each(function: Function, *operands: Value) -> Value:
    operands = tuple(_unlisted(value) for value in operands)
    for value in operands:
        if is_array(value):
            return elementwise(function, *operands)
    return function(*operands)


def _breadth(x: Value) -> int:
    """NumPy's `same_kind` casting never goes down this order."""
    return 0 if kind(x) == "b" else 1 if kind(x) == "u" else 2 if kind(x) == "i" else 3 if kind(x) == "f" else 4


def _delivered(result: Value, out: Value) -> Value:
    if out is None:
        return result
    if not is_array(out):
        refuse(f"`out` must be an array, not {describe(out)}", "leave it out and use the result")
    if _breadth(result) > _breadth(out):
        refuse(f"{describe(result)} cannot be stored in `out`, a {describe(out)}", "give `out` the result's dtype")
    out[...] = result
    return out


def _part(array: Array, position: int) -> Array:
    """A view of the real or the imaginary parts of a complex array."""
    part = np.dtype(np.float32) if dtype_of(array) == np.complex64 else np.dtype(np.float64)
    part = part if array.dtype.isnative else np.dtype(f">f{part.itemsize}")
    offset = offset_of(array) + position * part.itemsize
    return make_view(buffer_of(array), offset, array.shape, array.strides, part, is_writable(array))


@implements("ndarray.real")
@property
def real_parts(array: Array) -> Array:
    return _part(array, 0) if kind(array) == "c" else array


@implements("ndarray.imag")
@property
def imaginary_parts(array: Array) -> Array:
    if kind(array) == "c":
        return _part(array, 1)
    return read_only(np.zeros_like(array, order="A"))


@implements("numpy.real")
def real(val: Value) -> Value:
    return _unlisted(val).real


@implements("numpy.imag")
def imag(val: Value) -> Value:
    return _unlisted(val).imag


@implements("numpy.angle")
def angle(z: Value, deg: bool = False) -> Value:
    return _each(_angle, z, deg)


def _angle(z: Scalar, in_degrees: Scalar) -> Scalar:
    z = operand(z)
    radians = np.arctan2(z.imag, z.real) if kind(z) == "c" else np.arctan2(0, z)
    return radians * (180.0 / PI) if in_degrees else radians


@ufunc("numpy.sinc")
def sinc(x: Scalar) -> Scalar:
    y = PI * operand(x)
    if numpy_release() < 3 and dtype_of(y) == np.float16:
        return np.sin(y) / y
    return select(y == 0, like(y, 1.0), np.sin(y) / y)


def sinc_slopes(result: Scalar, x: Scalar) -> Scalar:
    """Near zero the closed form cancels."""
    y = PI * operand(x)
    series = y * (-1 / 3 + y * y * (1 / 30 + y * y * (-1 / 840 + y * y / 45360)))
    return PI * select(abs(y) < 0.05, series, (np.cos(y) - result) / y)


@ufunc("numpy.isposinf")
def isposinf(x: Scalar) -> Scalar:
    require_real(x)
    return double(x) == INFINITY


@ufunc("numpy.isneginf")
def isneginf(x: Scalar) -> Scalar:
    require_real(x)
    return double(x) == -INFINITY


@ufunc("numpy.isreal")
def isreal(x: Scalar) -> Scalar:
    require_number(x)
    return x.imag == 0


@ufunc("numpy.iscomplex")
def iscomplex(x: Scalar) -> Scalar:
    require_number(x)
    return promote(x).imag != 0


@implements("numpy.round", "numpy.around")
def around(a: Value, decimals: int = 0, out: Value = None) -> Value:
    decimals = lone(decimals)
    require_integer(decimals)
    if kind(_unlisted(a)) == "b" and decimals != 0:
        raise TypeError("booleans can be rounded only to zero decimals")
    if numpy_release() < 4 and is_array(a) and kind(a) in "iu" and a.ndim > 0 and out is None:
        if (is_constant(decimals) or a.dtype.isnative) and decimals >= 0:
            return a
    # NumPy forms the power of ten by repeated multiplication, which rounds from 10**23 on.
    scale = 1.0
    for _ in range(min(abs(int(decimals)), 309)):
        scale *= 10.0
    return _delivered(_each(_round, a, scale, decimals < 0), out)


def _round(x: Scalar, scale: float, to_tens: Scalar) -> Scalar:
    require_number(x)
    x = promote(x)
    if kind(x) == "c":
        return make_complex(_round_float(x.real, scale, to_tens), _round_float(x.imag, scale, to_tens))
    if kind(x) == "b":
        return np.rint(x)
    if is_whole(x):
        return like(x, _wrapped(_round_float(double(x), scale, True))) if to_tens else x
    return _round_float(x, scale, to_tens)


def _wrapped(x: Scalar) -> Scalar:
    """A whole float as 64 bits, so that a narrower type wraps as it does in NumPy."""
    return select(x < 0.0, like(np.uint64(0), like(np.int64(0), x)), like(np.uint64(0), x))


def _round_float(x: Scalar, scale: float, to_tens: Scalar) -> Scalar:
    factor = like(x, scale)
    return np.rint(x / factor) * factor if to_tens else np.rint(x * factor) / factor


@implements("numpy.isclose")
def isclose(a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8, equal_nan: bool = False) -> Value:
    return _each(_isclose, a, b, rtol, atol, equal_nan)


def _isclose(a: Scalar, b: Scalar, rtol: Scalar, atol: Scalar, equal_nan: Scalar) -> Scalar:
    b = b * 1.0 if is_whole(b) else b
    with np.errstate(invalid="ignore"):
        near = np.less_equal(np.abs(np.subtract(a, b)), atol + rtol * abs(b))
    return (near & np.isfinite(b)) | np.equal(a, b) | (np.isnan(a) & np.isnan(b) & bool(equal_nan))


@implements("numpy.nan_to_num")
def nan_to_num(x: Value, copy: bool = True, nan: Value = 0.0, posinf: Value = None, neginf: Value = None) -> Value:
    largest = _largest_float(_unlisted(x))
    result = _each(_replace, x, nan, largest if posinf is None else posinf, -largest if neginf is None else neginf)
    if is_array(x) and not copy:
        changed = x if is_whole(x) else _delivered(result, x)
        return changed[()] if x.ndim == 0 else changed
    # NumPy changes a copy, which keeps the byte order.
    return result.astype(x.dtype) if is_array(x) and x.ndim > 0 and not x.dtype.isnative else result


def _largest_float(x: Value) -> float:
    if dtype_of(x) == np.float16:
        return 65504.0
    if dtype_of(x) == np.float32 or dtype_of(x) == np.complex64:
        return 3.4028234663852886e38
    return 1.7976931348623157e308


def _replace(x: Scalar, nan: Scalar, posinf: Scalar, neginf: Scalar) -> Scalar:
    x = promote(x)
    if kind(x) == "c":
        return make_complex(_replace_float(x.real, nan, posinf, neginf), _replace_float(x.imag, nan, posinf, neginf))
    return x if is_whole(x) else _replace_float(x, nan, posinf, neginf)


def _replace_float(x: Scalar, nan: Scalar, posinf: Scalar, neginf: Scalar) -> Scalar:
    finite = select(x == INFINITY, like(x, posinf), select(x == -INFINITY, like(x, neginf), x))
    return select(is_nan(x), like(x, nan), finite)


@implements("numpy.clip")
def clip(
    a: Value, a_min: Value = None, a_max: Value = None, out: Value = None, *, min: Value = None, max: Value = None
) -> Value:
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        refuse("np.clip got its bounds twice", "pass either a_min and a_max, or min and max")
    lower = a_min if min is None else min
    upper = a_max if max is None else max
    if lower is None and upper is None:
        return np.positive(a) if out is None else _delivered(a, out)
    return _delivered(_each(_clip, a, lower, upper), out)


def _within_type(x: Scalar, bound: Value, is_upper: bool) -> Value:
    """NumPy ignores a bound that is a Python int beyond the integer type, on the side where it has no effect."""
    if bound is None or kind(x) not in "iu" or not is_python(bound) or kind(bound) != "i":
        return bound
    if dtype_of(x).itemsize == 8:
        return max(bound, 0) if kind(x) == "u" and not is_upper else bound
    return min(bound, np.iinfo(dtype_of(x)).max) if is_upper else max(bound, np.iinfo(dtype_of(x)).min)


def _clip(x: Scalar, lower: Value, upper: Value) -> Scalar:
    x, lower, upper = operand(x), _within_type(x, lower, False), _within_type(x, upper, True)
    if all(is_number(each) for each in (x, lower, upper)):
        dtype = np.result_type(x, lower, upper)
        x, lower, upper = (coerce(each, dtype) for each in (x, lower, upper))
    x = x if lower is None else np.maximum(lower, x)
    return x if upper is None else np.minimum(upper, x)
