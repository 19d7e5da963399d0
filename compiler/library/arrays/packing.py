"""The bits and bytes of elements."""

import operator

import numpy as np

from ..core.arrays import each_index
from ..primitives import (
    Array,
    Value,
    build,
    cast,
    counted,
    describe,
    dtype_of,
    get,
    implements,
    is_constant,
    kind,
    put,
    refuse,
)
from .axes import Integers, at, replaced
from .storing import require_writable
from .taking import with_axis


def bit_shift(place: int, bitorder: Value) -> Value:
    if not (is_constant(bitorder) and bitorder in ("big", "little")):
        refuse("`bitorder` must be the literal 'big' or 'little'", "write one of those")
    return cast(7 - place if bitorder == "big" else place, np.uint8)


@implements("numpy.packbits")
def packbits(a: Value, /, axis: Value = None, bitorder: str = "big") -> Array:
    """A byte for each eight elements along an axis, with a bit set for each that is true."""
    array, along = with_axis(a, axis)
    if kind(array) not in "biu":
        refuse(f"np.packbits takes integers or bools, not {describe(a)}", "write a comparison, such as `a != 0`")
    length = at(array.shape, along)

    def packed(index: Integers) -> Value:
        first, byte = 8 * at(index, along), np.uint8(0)
        for bit in counted(0, min(length - first, 8)):
            byte |= np.uint8(bool(get(array, replaced(index, along, first + bit)))) << bit_shift(bit, bitorder)
        return byte

    return build(replaced(array.shape, along, (length + 7) >> 3), packed)


@implements("numpy.unpackbits")
def unpackbits(a: Value, /, axis: Value = None, count: Value = None, bitorder: str = "big") -> Array:
    """An element for each bit of the bytes along an axis."""
    array, along = with_axis(a, axis)
    if dtype_of(array) != np.uint8:
        refuse(f"np.unpackbits takes uint8, not {describe(a)}", "pass `a.view(np.uint8)`")
    bits = 8 * at(array.shape, along)
    length = bits if count is None else operator.index(count) + bits * (count < 0)
    if length < 0:
        raise ValueError("-count larger than number of elements")

    def unpacked(index: Integers) -> Value:
        place = at(index, along)
        byte = get(array, replaced(index, along, place >> 3)) if place < bits else np.uint8(0)
        return (byte >> bit_shift(place & 7, bitorder)) & 1

    return build(replaced(array.shape, along, length), unpacked)


@implements("ndarray.byteswap")
def byteswap(a: Array, inplace: bool = False) -> Array:
    """The elements with their bytes in reverse order, under the same dtype."""
    if kind(a) not in "biufcmM":
        refuse(f"cannot swap the bytes of {describe(a)}", "swap those of its numeric fields")
    if inplace:
        require_writable(a)
    result = a if inplace else a.copy("A")
    # Moving integers leaves every bit of a NaN as it is.
    for part in (result.real, result.imag) if kind(a) == "c" else (result,):
        source, target = part.view(f"<u{part.itemsize}"), part.view(f">u{part.itemsize}")
        for index in each_index(a.shape):
            put(target, index, get(source, index))
    return result
