"""Buffers as rows of 64-bit words, and how containers take in and compare their items."""

import numpy as np

from ..primitives import (
    Buffer,
    Type,
    Value,
    cast,
    coerce,
    counted,
    example,
    is_array,
    is_never,
    is_number,
    kind,
    read_raw,
    type_of,
    widen,
    write_raw,
)

WORD = 8


def load(buffer: Buffer, offset: int) -> int:
    return int(read_raw(buffer, offset, np.int64))


def store(buffer: Buffer, offset: int, value: int) -> None:
    write_raw(buffer, offset, cast(value, np.int64))


def copy_words(target: Buffer, to: int, source: Buffer, start: int, size: int) -> None:
    """Copy `size` bytes, first to last. The buffers within them keep their owner."""
    for word in counted(0, size >> 3):
        store(target, to + word * WORD, load(source, start + word * WORD))


def copy_item(target: Buffer, to: int, source: Buffer, start: int, size: int) -> None:
    """`copy_words`, unrolled for a constant size."""
    for offset in tuple(range(0, size, WORD)):
        store(target, to + offset, load(source, start + offset))


def is_same(item: Value, wanted: Value) -> bool:
    """Python's containers try identity before equality, which is how they find an array."""
    if is_array(item) and not is_number(wanted) and item is wanted:
        return True
    return bool(item == wanted)


def admitted(item: Value, item_type: Type) -> Value:
    """The item, with the type widened to hold it. A fixed type of NumPy integer takes any integer that fits."""
    if is_number(item) and kind(item) in "iu" and not is_never(item_type):
        model = example(item_type)
        if isinstance(model, np.integer) and is_number(model) and type_of(model) == item_type:
            return coerce(int(item), model.dtype)
    widen(item_type, item)
    return item
