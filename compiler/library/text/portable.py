"""Hands values to the loader of an exported module, which formats them but knows nothing of their types.

They are packed as words that say what they are. The loader's `routines.mjs` reads them.
"""

import numpy as np

from ..containers.variable_tuples import VariableTuple
from ..core.asides import aside
from ..primitives import (
    Array,
    Scalar,
    Type,
    Value,
    bitcast,
    cast,
    class_kind,
    dtype_of,
    get,
    host,
    is_array,
    is_constant,
    is_number,
    is_portable,
    is_python,
    kind,
    numpy_release,
    outlined,
    put,
    static_range,
    type_of,
)
from .builder import new_builder
from .parts import parts_of, printed_count, printed_indices

# NumPy's text scalars come one after Python's.
NONE, STR, BYTES, TUPLE, LIST, DICT, PYTHON_NUMBER, NUMPY_NUMBER, ARRAY, PARTS = 0, 1, 3, 5, 6, 7, 8, 9, 10, 11


def add(words: Value, *numbers: Scalar) -> None:
    added = grown(words, len(numbers))
    for place in static_range(len(numbers)):
        put(added, place, cast(numbers[place], np.uint64))


@outlined
def grown(words: Value, count: int) -> Array:
    return words._grow(count)


@outlined
def add_units(words: Value, tag: int, units: Array) -> None:
    add(words, tag, len(units))
    added = grown(words, len(units))
    for place in aside(0, len(units)):
        put(added, place, get(units, place))


def number_words(number: Scalar) -> tuple[Scalar, ...]:
    if kind(number) in "biu":
        return (number,)
    parts = (number.real, number.imag) if kind(number) == "c" else (number,)
    return tuple(bitcast(cast(part, np.float64), np.uint64) for part in parts)


def dtype_words(value: Value) -> tuple[int, int]:
    code = kind(value)
    return 0 if code == "b" else 1 if code == "i" else 2 if code == "u" else 3 if code == "f" else 4, dtype_of(
        value
    ).itemsize


def pack_array(words: Value, array: Array) -> None:
    add(words, ARRAY, *dtype_words(array), array.ndim, *array.shape, printed_count(array))
    for index in printed_indices(array):
        add(words, *number_words(get(array, index)))


def is_wider_than_word(number: Scalar) -> bool:
    return type(number) is int and is_constant(number) and not -(2**63) <= number < 2**63


def pack(words: Value, value: Value) -> None:
    if value is None:
        add(words, NONE)
    elif is_number(value) and not is_wider_than_word(value):
        add(words, PYTHON_NUMBER if is_python(value) else NUMPY_NUMBER, *dtype_words(value), *number_words(value))
    elif is_array(value) and kind(value) in "biufc" and value.dtype.isnative:
        pack_array(words, value)
    elif isinstance(value, (str, bytes)) and class_kind(value) == "":
        add_units(words, (STR if isinstance(value, str) else BYTES) + int(value._is_numpy), value._units)
    elif type(value) is dict:
        add(words, DICT, 2 * len(value))
        for key, item in value.items():
            pack(words, key)
            pack(words, item)
    elif type(value) is tuple or type(value) is VariableTuple or type(value) is list:
        add(words, LIST if type(value) is list else TUPLE, len(value))
        for place in static_range(len(value)) if type(value) is tuple else aside(0, len(value)):
            pack(words, value[place])
    else:
        add(words, PARTS)
        pack(words, parts_of(value) or written_by_python(value))


def written_by_python(value: Value) -> Value:
    """The loader lacks these routines, so export refuses the module."""
    text = type_of(str(value is None)[:0])
    return "written", "object", host("text.str", text, value), host("text.repr", text, value)


def text_routine(routine: str, result_type: Type, *arguments: Value, family: str = "text") -> Value:
    """Calls one of Python's. A portable module calls `text.format` for each, and names it in what it packs."""
    if not is_portable():
        return host(f"{family}.{routine}", result_type, *arguments)
    words = new_builder(np.uint64, 64)
    add(words, numpy_release())
    pack(words, (routine, *arguments))
    return host("text.format", result_type, words._view(0, len(words)), routine, arguments)
