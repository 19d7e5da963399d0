"""The bits and bytes of elements."""

import operator

import numpy as np

from ..core.arrays import each_index
from ..primitives import (
    Array,
    Scalar,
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
    new_array,
    put,
    refuse,
)
from .axes import Integers, at, replaced
from .bytewise import ONES, is_byte_run, truths_in, word_at
from .storing import require_writable
from .taking import with_axis


def is_big(bitorder: Value) -> Value:
    if not (is_constant(bitorder) and bitorder in ("big", "little")):
        refuse("`bitorder` must be the literal 'big' or 'little'", "write one of those")
    return bitorder == "big"


def bit_shift(place: int, bitorder: Value) -> Value:
    return cast(7 - place if is_big(bitorder) else place, np.uint8)


def bit_of_each_byte(is_high_first: Value) -> Scalar:
    """A word with another bit in each byte.

    A word of zeros and ones times this has all eight in its last byte, in the opposite order.
    """
    return np.uint64(0x0102040810204080) if is_high_first else np.uint64(0x0040201008040201) | np.uint64(1) << 63


def is_along_bytes(array: Array, axis: int) -> Value:
    return is_byte_run(array) and is_constant(axis) and axis == array.ndim - 1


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

    shape = replaced(array.shape, along, (length + 7) >> 3)
    if not is_along_bytes(array, along):
        return build(shape, packed)
    result = new_array(shape, np.uint8)
    for outer in each_index(shape[:-1]):
        for place in counted(0, length >> 3):
            with np.errstate(over="ignore"):
                gathered = truths_in(word_at(array, (*outer, 8 * place))) * bit_of_each_byte(not is_big(bitorder))
            put(result, (*outer, place), gathered >> 56)
        if length & 7:
            put(result, (*outer, length >> 3), packed((*outer, length >> 3)))
    return result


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

    if count is not None or not is_along_bytes(array, along):
        return build(replaced(array.shape, along, length), unpacked)
    result = new_array(replaced(array.shape, along, length), np.uint8)
    words = result.view(np.uint64)
    for index in each_index(array.shape):
        with np.errstate(over="ignore"):
            copies = cast(get(array, index), np.uint64) * np.uint64(ONES)
        put(words, index, truths_in(copies & bit_of_each_byte(is_big(bitorder))))
    return result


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
