"""Buffers as rows of 64-bit words, and the equality that containers use."""

import numpy as np

from ..primitives import Buffer, Value, cast, counted, is_array, is_number, read_raw, write_raw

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
