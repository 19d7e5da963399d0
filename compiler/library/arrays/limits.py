"""The limits of numeric types, and the kinds to which they belong."""

import numpy as np

from ..primitives import DType, Value, cast, dtype_of, follows_numba, implements, instance, is_array, kind, refuse

ABSTRACT_TYPES = (
    (np.generic, "biufcmMSUV"),
    (np.number, "iufcm"),
    (np.integer, "ium"),
    (np.signedinteger, "im"),
    (np.unsignedinteger, "u"),
    (np.inexact, "fc"),
    (np.floating, "f"),
    (np.complexfloating, "c"),
)


@implements("numpy.issubdtype")
def issubdtype(arg1: DType, arg2: DType) -> bool:
    """Whether a dtype is of a type, such as `np.floating`."""
    if is_array(arg1) and not follows_numba():
        refuse("np.issubdtype takes a dtype, and not an array", "pass its `.dtype`")
    for abstract, kinds in ABSTRACT_TYPES:
        if arg2 is abstract:
            return kind(arg1) in kinds
    return kind(arg1) == kind(arg2) and (kind(arg1) not in "biufc" or dtype_of(arg1) == dtype_of(arg2))


@implements("numpy.iinfo")
class IntegerLimits:
    """The `min`, `max` and `bits` of an integer type."""

    def __new__(cls, int_type: DType) -> Value:
        dtype = dtype_of(int_type)
        if kind(dtype) not in "iu":
            raise ValueError(f"Invalid integer data type '{kind(dtype)}'.")
        bits = 8 * dtype.itemsize
        if kind(dtype) == "u":
            least, greatest = 0, 0xFFFFFFFFFFFFFFFF if bits == 64 else (1 << bits) - 1
        else:
            least, greatest = -1 << (bits - 1), ~(-1 << (bits - 1))
        return instance(cls, dtype=dtype, kind=kind(dtype), bits=bits, min=least, max=greatest)


# For each size of float: the bits of its fraction and its exponent, its decimal digits, and then its epsilon, its
# largest value, its smallest normal and subnormal ones, and its resolution.
HALF = (10, 5, 3, 0.0009765625, 65504.0, 6.103515625e-05, 5.960464477539063e-08, 1e-3)
SINGLE = (23, 8, 6, 1.1920928955078125e-07, 3.4028234663852886e38, 1.1754943508222875e-38, 1.401298464324817e-45, 1e-6)
DOUBLE = (52, 11, 15, 2.220446049250313e-16, 1.7976931348623157e308, 2.2250738585072014e-308, 5e-324, 1e-15)


@implements("numpy.finfo")
class FloatLimits:
    """The `eps`, `max`, `tiny` and other limits of a float type, or of the parts of a complex one."""

    def __new__(cls, dtype: DType) -> Value:
        if kind(dtype) not in "fc":
            raise ValueError(f"data type {dtype_of(dtype)} not inexact")
        real = dtype_of(cast(0, dtype_of(dtype)).real)
        figures = HALF if real.itemsize == 2 else SINGLE if real.itemsize == 4 else DOUBLE
        fraction, exponent, digits = figures[:3]
        eps, largest, normal, subnormal, resolution = tuple(cast(each, real) for each in figures[3:])
        return instance(
            cls,
            dtype=real,
            bits=8 * real.itemsize,
            eps=eps,
            epsneg=eps / 2,
            max=largest,
            min=-largest,
            tiny=normal,
            smallest_normal=normal,
            smallest_subnormal=subnormal,
            resolution=resolution,
            precision=digits,
            nmant=fraction,
            nexp=exponent,
            iexp=exponent,
            machep=-fraction,
            negep=-fraction - 1,
            maxexp=1 << (exponent - 1),
            minexp=2 - (1 << (exponent - 1)),
        )
