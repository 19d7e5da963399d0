"""Python's numeric builtins, and the methods of scalars."""

import numpy as np

from ..arithmetic import complex_absolute
from ..elementary.integers import magnitude
from ..primitives import (
    Scalar,
    Value,
    as_written,
    cast,
    count_ones,
    describe,
    dtype_of,
    fabs,
    fma,
    implements,
    is_array,
    is_number,
    is_python,
    kind,
    leading_zeros,
    make_complex,
    overflow,
    raises_on_overflow,
    refuse,
    rint,
    select,
    to_python,
    trunc,
    unwrap,
)
from ..times.scalars import as_time
from .wide_integers import multiply_modulo


@implements("hook.signed")
def signed(value: Value) -> Value:
    """The value with each Python int in it as a signed one, if that holds it."""
    if isinstance(value, tuple):
        return tuple(signed(item) for item in value)
    if isinstance(value, list):
        return [signed(item) for item in value]
    if not is_number(value) or not is_python(value) or kind(value) != "u":
        return value
    return value if cast(value, np.int64) < 0 else int(cast(value, np.int64))


@implements("builtins.abs")
@as_written
def absolute(x: Value, /) -> Value:
    """The magnitude of a number, or of each element of an array."""
    x = unwrap(x)
    if is_array(x):
        return np.absolute(x)
    if not is_number(x):
        return x.__abs__()
    if kind(x) == "c":
        size = complex_absolute(x)
        return to_python(size) if is_python(x) else size
    if kind(x) == "f":
        return fabs(x)
    if kind(x) == "b":
        return int(x) if is_python(x) else x
    if kind(x) == "u":
        return x
    if is_python(x) and raises_on_overflow():
        if x == -(2**63):
            overflow()
        return to_python(np.absolute(x))
    return select(x < 0, -x, x)


def extreme(arguments: Value, key: Value, default: Value, is_better: Value, name: str) -> Value:
    """The first item than which no later one is better, so that NaN behaves as it does in Python."""
    items = arguments[0] if len(arguments) == 1 else arguments
    if isinstance(items, tuple) and len(items) > 0 and key is None:
        if any(is_array(item) and item.ndim > 0 for item in items) and any(is_number(item) for item in items):
            refuse(f"`{name}` compares its arguments as wholes, and one is an array", f"use `np.{name}imum`")
        best = items[0]
        for item in items[1:]:
            best = select(is_better(item, best), item, best)
        return best
    if is_array(items) and items.ndim == 1 and key is None and default is ...:
        if len(items) == 0:
            raise ValueError(f"{name}() iterable argument is empty")
        best = items.__item__(0)
        for item in items:
            best = select(is_better(item, best), item, best)
        return best
    found = None
    for item in items:
        rank = item if key is None else key(item)
        if found is None or is_better(rank, found[1]):
            found = item, rank
    if found is not None:
        return found[0]
    if default is ...:
        raise ValueError(f"{name}() iterable argument is empty")
    return default


@implements("builtins.min")
def minimum(*arguments: Value, key: Value = None, default: Value = ...) -> Value:
    """The least of several arguments, or of an iterable's items."""
    return extreme(arguments, key, default, lambda item, best: item < best, "min")


@implements("builtins.max")
def maximum(*arguments: Value, key: Value = None, default: Value = ...) -> Value:
    """The greatest of several arguments, or of an iterable's items."""
    return extreme(arguments, key, default, lambda item, best: item > best, "max")


@implements("builtins.divmod")
def divide_with_remainder(a: Value, b: Value, /) -> Value:
    """`(a // b, a % b)`."""
    return a // b, a % b


def invert_modulo(value: Scalar, modulus: Scalar) -> Scalar:
    """Euclid's algorithm on uint64. The factors alternate in sign, so their magnitudes add up."""
    low, high, factor, other_factor, is_negative = value, modulus, np.uint64(1), np.uint64(0), True
    while low != 0:
        times = high // low
        low, high, factor, other_factor = high - times * low, low, other_factor + times * factor, factor
        is_negative = not is_negative
    if high != 1:
        raise ValueError("base is not invertible for the given modulus")
    return (modulus - other_factor if is_negative else other_factor) % modulus


@implements("builtins.pow")
@as_written
def power(base: Value, exp: Value, mod: Value = None) -> Value:
    """`base ** exp`, or for integers that modulo `mod`."""
    if mod is None:
        return base**exp
    if any(kind(each) not in "biu" for each in (base, exp, mod)):
        refuse("pow() with three arguments needs integers", "write `base ** exp % mod`")
    if mod == 0:
        raise ValueError("pow() 3rd argument cannot be 0")
    modulus, remaining, result = magnitude(int(mod)), magnitude(int(exp)), np.uint64(mod != 1 and mod != -1)
    square = np.uint64(int(base) % int(modulus))
    if exp < 0:
        square = invert_modulo(square, modulus)
    while remaining != 0:
        if remaining & 1:
            result = multiply_modulo(result, square, modulus)
        square = multiply_modulo(square, square, modulus)
        remaining >>= 1
    # The result lies between 0 and `mod`, so that has a type for it.
    return int(result) % int(mod)


def round_decimal(x: float, digits: int) -> float:
    """Rounds the exact value of `x`, as Python does, and not its rounded product with a power of ten."""
    if digits < -308:
        return x * 0.0 if x - x == 0.0 else x
    scale = 10.0 ** min(abs(digits), 308)
    scaled = x * scale if digits >= 0 else x / scale
    if not fabs(scaled) < 2.0**53:
        return x
    error = fma(x, scale, -scaled) if digits >= 0 else fma(-scaled, scale, x)
    nearest = rint(scaled)
    if fabs(nearest - scaled) == 0.5 and error != 0.0:
        nearest = fabs(scaled + (0.5 if error > 0.0 else -0.5)) * (1.0 if x > 0.0 else -1.0)
    return float(nearest / scale if digits >= 0 else nearest * scale)


@implements("builtins.round")
@as_written
def round_(number: Scalar, ndigits: Value = None) -> Value:
    """The nearest integer, or the nearest number with so many decimals; halves go to the even neighbour."""
    if not is_number(unwrap(number)) or kind(number) == "c":
        refuse(f"round() cannot take {describe(number)}", "use `np.round`")
    if ndigits is None:
        return int(rint(number) if kind(number) == "f" else number)
    if not is_python(number):
        return np.round(number, ndigits)
    if kind(number) == "f":
        return round_decimal(number, int(ndigits))
    if ndigits < -18:
        if ndigits == -19 and magnitude(number) > 5 * 10**18:
            overflow()
        return 0
    unit = 10 ** max(-int(ndigits), 0)
    rest = number % unit
    rounds_up = 2 * rest > unit or (2 * rest == unit and number // unit & 1 == 1)
    return number + (unit - rest if rounds_up else -rest)


@implements("number.conjugate", "number.conj")
def conjugate(x: Scalar) -> Scalar:
    """The complex conjugate."""
    return make_complex(x.real, -x.imag) if kind(x) == "c" else x.real


@implements("number.is_integer")
def is_integer(x: Scalar) -> bool:
    """Whether a real number is whole."""
    return bool(x - trunc(x) == 0) if kind(x) == "f" else True


@implements("number.bit_length")
def bit_length(x: Scalar) -> int:
    """The number of binary digits of an integer's magnitude."""
    return 64 - int(cast(leading_zeros(magnitude(int(x))), np.int8))


@implements("number.bit_count")
def bit_count(x: Scalar) -> int:
    """The number of ones among the binary digits of an integer's magnitude."""
    return int(cast(count_ones(magnitude(int(x))), np.int8))


@implements("number.numerator")
@property
def numerator(x: Scalar) -> Scalar:
    """An integer itself."""
    require_integer(x)
    return x.real


@implements("number.denominator")
@property
def denominator(x: Scalar) -> int:
    """1, for an integer."""
    require_integer(x)
    return 1


def require_integer(x: Scalar) -> None:
    if kind(x) not in "biu":
        refuse(f"{describe(x)} is no fraction", "convert it with `int(x)`")


@implements("number.item", "number.tolist")
def item(x: Scalar) -> Scalar:
    """The Python scalar of the same value."""
    return to_python(x)


@implements("number.copy", "number.min", "number.max", "number.squeeze")
def copy(x: Scalar) -> Scalar:
    """The same value."""
    return x


@implements("number.astype")
def astype(x: Scalar, dtype: Value, *, copy: bool = True) -> Scalar:
    """The value converted to a dtype."""
    return as_time(x, dtype) if kind(dtype) in "mM" else cast(x, dtype)


@implements("number.itemsize", "number.nbytes")
@property
def itemsize(x: Scalar) -> Value:
    """The bytes that the value takes in an array."""
    return dtype_of(x).itemsize


@implements("number.ndim")
@property
def ndim(x: Scalar) -> int:
    """0."""
    return 0


@implements("number.size")
@property
def size(x: Scalar) -> int:
    """1."""
    return 1


@implements("number.shape")
@property
def shape(x: Scalar) -> tuple[()]:
    """The empty tuple."""
    return ()


@implements("number.T")
@property
def transposed(x: Scalar) -> Scalar:
    """The same value."""
    return x


@implements("number.sum", "number.prod")
def total(x: Scalar) -> Scalar:
    """The value in the dtype that a sum would have."""
    return np.sum(x)


@implements("number.mean")
def mean(x: Scalar) -> Scalar:
    """The value in the dtype that a mean would have."""
    return np.mean(x)


@implements("number.reshape")
def reshape(x: Scalar, *shape: Value) -> Value:
    """An array of this one element."""
    array = np.asarray(x).reshape(*shape)
    return array[()] if array.ndim == 0 else array


@implements("number.ravel", "number.flatten")
def ravel(x: Scalar) -> Value:
    """A row of this one element."""
    return np.ravel(x)
