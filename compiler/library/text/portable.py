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
    dtype_of,
    example,
    get,
    host,
    is_array,
    is_never,
    is_number,
    is_portable,
    is_python,
    kind,
    members,
    numpy_release,
    outlined,
    put,
    select,
    static_range,
)
from .builder import new_builder

# NumPy's text scalars come one after Python's.
NONE, STR, BYTES, TUPLE, LIST, DICT, PYTHON_NUMBER, NUMPY_NUMBER, ARRAY = 0, 1, 3, 5, 6, 7, 8, 9, 10
# The methods of `str` that the loader has.
METHODS = ("upper", "lower", "isalpha", "isalnum", "isupper", "islower")
# Of an array with more elements than this, NumPy prints so many at each end of an axis.
THRESHOLD, EDGE = 1000, 3


def holds_packable(item_type: Type) -> bool:
    return is_never(item_type) or are_packable((example(item_type),))


def are_packable(values: tuple[Value, ...]) -> bool:
    return all(is_packable(member) for place in static_range(len(values)) for member in members(values[place]))


def is_packable(value: Value) -> bool:
    """A set is not, since Python prints it in the order of its own hashes."""
    if is_number(value) or is_array(value):
        return kind(value) in "biufc" and dtype_of(value) != np.float16 and (is_number(value) or value.dtype.isnative)
    if type(value) is tuple:
        return are_packable(value)
    if type(value) is VariableTuple:
        return holds_packable(value._item_type)
    if type(value) is list:
        return holds_packable(value.item_type)
    if type(value) is dict:
        return holds_packable(value.key_type) and holds_packable(value.value_type)
    return value is None or isinstance(value, (str, bytes))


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
    shown = tuple(min(length, 2 * EDGE) if array.size > THRESHOLD else length for length in array.shape)
    count = 1
    for length in shown:
        count *= length
    add(words, ARRAY, *dtype_words(array), array.ndim, *array.shape, count)
    for place in aside(0, count):
        index: tuple[int, ...] = ()
        rest = place
        for axis in static_range(array.ndim - 1, -1, -1):
            position, rest = rest % shown[axis], rest // shown[axis]
            index = (select(position < EDGE, position, position + array.shape[axis] - shown[axis]), *index)
        add(words, *number_words(get(array, index)))


def pack(words: Value, value: Value) -> None:
    if value is None:
        add(words, NONE)
    elif is_number(value):
        add(words, PYTHON_NUMBER if is_python(value) else NUMPY_NUMBER, *dtype_words(value), *number_words(value))
    elif is_array(value):
        pack_array(words, value)
    elif isinstance(value, (str, bytes)):
        add_units(words, (STR if isinstance(value, str) else BYTES) + int(value._is_numpy), value._units)
    elif type(value) is dict:
        add(words, DICT, 2 * len(value))
        for key, item in value.items():
            pack(words, key)
            pack(words, item)
    else:
        add(words, LIST if type(value) is list else TUPLE, len(value))
        for place in static_range(len(value)) if type(value) is tuple else aside(0, len(value)):
            pack(words, value[place])


def is_known(routine: str, first: Value, *others: Value) -> bool:
    if routine in ("call_method", "interpolate", "parse_float", "parse_int") and not isinstance(first, str):
        return False
    return routine != "call_method" or others[0] in METHODS


def text_routine(routine: str, result_type: Type, *arguments: Value) -> Value:
    """Calls a routine of `text`. A portable module calls `text.format` only with what the loader can do."""
    if not is_portable():
        return host(f"text.{routine}", result_type, *arguments)
    if is_known(routine, *arguments) and are_packable(arguments):
        words = new_builder(np.uint64, 64)
        add(words, numpy_release())
        pack(words, (routine, *arguments))
        return host("text.format", result_type, words._view(0, len(words)), routine, arguments)
    if routine == "format":
        return host("text.format_template", result_type, "{:{}}", arguments)
    return host(f"text.{routine}", result_type, *arguments)
