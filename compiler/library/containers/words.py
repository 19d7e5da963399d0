"""Buffers as rows of 64-bit words, and how containers take in their items."""

import numpy as np

from ..primitives import (
    Buffer,
    Type,
    Value,
    cast,
    coerce,
    counted,
    describe,
    dtype_of,
    example,
    follows_numba,
    is_array,
    is_never,
    is_number,
    is_python,
    kind,
    layout,
    members,
    read_raw,
    refuse,
    static_range,
    to_python,
    type_of,
    type_variable,
    widen,
    write_raw,
)
from .iterators import kept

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


def is_fixed(item_type: Type) -> bool:
    """Whether the type was declared or came from the caller, so that it cannot widen."""
    return not is_never(item_type) and bool(type_of(example(item_type)) == item_type)


def type_for_copy(item_type: Type) -> Type:
    """A copy is the kernel's own, and so can widen even if the original cannot."""
    return type_variable() if is_fixed(item_type) else item_type


def rank_of(number: Value) -> int:
    return 0 if kind(number) == "b" else 1 if kind(number) in "iu" else 2 if kind(number) == "f" else 3


def conformed(item: Value, models: Value) -> Value:
    """The item with each number as the model's type of number, unless that is of a lower kind or there are several."""
    model = models[-1]
    if len(models) > 1 + (models[0] is None):
        return item
    if is_number(item) and is_number(model) and rank_of(item) <= rank_of(model):
        wraps = follows_numba()
        number = cast(item, dtype_of(model)) if wraps else coerce(item, dtype_of(model))
        if not wraps and kind(model) in "iu" and number != item:
            raise OverflowError(f"{item} does not fit a container of {describe(model)}")
        return to_python(number) if is_python(model) else number
    if type(item) is tuple and type(model) is tuple and len(item) == len(model):
        return tuple(conformed(item[part], members(model[part])) for part in static_range(len(item)))
    if is_array(item) and is_array(model) and layout(model) in ("C", "F") and layout(item) in ("rows", "any"):
        refuse("this container holds contiguous arrays, and this one may not be", "store a `.copy()` of it")
    return item


def admitted(item: Value, item_type: Type) -> Value:
    """The item, converted to a fixed type, or with any other type widened to hold it."""
    item = kept(item)
    if is_fixed(item_type):
        item = conformed(item, members(example(item_type)))
    widen(item_type, item)
    return item
