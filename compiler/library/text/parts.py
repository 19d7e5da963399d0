"""Takes a value apart into numbers, text and containers, for the loader of an exported module to write or to hash.

The parts start with the name of an entry of `SHAPES` in the loader's `objects.mjs`, and the name of the class.
"""

import array
import collections
import datetime
from collections.abc import Iterator

import numpy as np

from ..core.asides import aside
from ..primitives import (
    Array,
    DType,
    Value,
    attribute_names,
    class_kind,
    dtype_details,
    fields,
    get,
    is_array,
    is_instance,
    is_number,
    kind,
    python_release,
    select,
    static_range,
    written_methods,
)

# Of an array with more elements than this, NumPy prints so many at each end of an axis.
THRESHOLD, EDGE = 1000, 3
MICROSECONDS_IN_DAY = 86_400_000_000
# The fields of NumPy's named tuples, in an order that suits them all.
RESULT_FIELDS = (
    *("sign", "logabsdet", "Q", "R", "U", "S", "Vh", "eigenvalues", "eigenvectors"),
    *("values", "indices", "inverse_indices", "counts"),
)


def printed_shape(elements: Array) -> tuple[int, ...]:
    return tuple(min(length, 2 * EDGE) if elements.size > THRESHOLD else length for length in elements.shape)


def printed_count(elements: Array) -> int:
    count = 1
    for length in printed_shape(elements):
        count *= length
    return count


def printed_indices(elements: Array) -> Iterator[tuple[int, ...]]:
    shown = printed_shape(elements)
    for place in aside(0, printed_count(elements)):
        index: tuple[int, ...] = ()
        rest = place
        for axis in static_range(elements.ndim - 1, -1, -1):
            position, rest = rest % shown[axis], rest // shown[axis]
            index = (select(position < EDGE, position, position + elements.shape[axis] - shown[axis]), *index)
        yield index


def is_plain(dtype: DType) -> bool:
    """A record is if its fields are single values, in their order and without gaps."""
    answer, end = True, 0
    for _, field, offset, shape in dtype_details(dtype) if kind(dtype) == "V" else ():
        answer, end = answer and len(shape) == 0 and kind(field) != "V" and offset == end, end + field.itemsize
    return kind(dtype) != "V" or (answer and end == dtype.itemsize and end > 0)


def parts_of_dtype(dtype: DType) -> Value:
    if kind(dtype) == "V":
        named = tuple((name, parts_of_dtype(field)) for name, field, _, _ in dtype_details(dtype))
        return "V", dtype.itemsize, True, named
    return kind(dtype), dtype.itemsize, dtype.isnative, dtype_details(dtype) if kind(dtype) in "mM" else ()


def limbs_of(number: int) -> tuple[int, ...]:
    """Of a constant, from the lowest. Only the last has a sign."""
    return (number,) if -(2**32) < number < 2**32 else (number % 2**32, *limbs_of(number >> 32))


def parts_of_array(elements: Array) -> Value:
    if not is_plain(elements.dtype):
        return None
    columns = tuple(elements[name] for name in elements.dtype.names) if kind(elements) == "V" else (elements,)
    printed = tuple([get(column, index) for index in printed_indices(elements)] for column in columns)
    return "array", "numpy.ndarray", parts_of_dtype(elements.dtype), elements.shape, printed


def parts_of_container(value: Value) -> Value:
    name = type(value).__name__
    if isinstance(value, (set, frozenset)):
        return "set", name, list(value)
    if isinstance(value, range):
        return "range", name, value.start, value.stop, value.step, len(value)
    if isinstance(value, collections.deque):
        if value.maxlen is None:
            return "call", name, (list(value),)
        return "keywords", name, ("maxlen",), (list(value), value.maxlen)
    if isinstance(value, collections.defaultdict):
        return "call", name, (value.default_factory, dict(value))
    if isinstance(value, array.array):
        return "call", "array", (value.typecode, value.tolist()) if len(value) > 0 else (value.typecode,)
    if isinstance(value, (collections.Counter, collections.OrderedDict)):
        pairs = value.most_common() if isinstance(value, collections.Counter) else list(value.items())
        content = pairs if isinstance(value, collections.OrderedDict) and python_release() < 12 else dict(pairs)
        return "call", name, (content,) if len(value) > 0 else ()
    for view in ("dict_keys", "dict_values", "dict_items"):
        if name == f"_{view}":
            return "call", f"o{view}" if isinstance(value.table, collections.OrderedDict) else view, (list(value),)
    if "Result" in name:
        return "keywords", name, tuple(each for each in RESULT_FIELDS if hasattr(value, each)), fields(value), True
    return None


def parts_of_users(value: Value) -> Value:
    name = type(value).__name__
    if any(method in ("__format__", "__repr__", "__str__") for method in written_methods(value)):
        return None
    if class_kind(value) == "named tuple":
        return "keywords", name, attribute_names(value), fields(value), True
    if class_kind(value) == "enum" and not isinstance(value, (str, float)):
        return "member", name, value.name, value.value, isinstance(value, int)
    if is_instance(value) and hasattr(value, "_kernbox_shown"):
        return "keywords", name, value._kernbox_shown, tuple(getattr(value, each) for each in value._kernbox_shown)
    return None


def parts_of_class(cls: type) -> Value:
    is_built_in = any(cls is each for each in (bool, int, float, complex, str, bytes, tuple, list, dict, set))
    if not is_built_in and not issubclass(cls, np.generic):
        return None
    text = f"<class '{'' if is_built_in else 'numpy.'}{cls.__name__}'>"
    return "written", "type", text, text


def parts_of(value: Value) -> Value:
    """None if only Python can write it."""
    if is_array(value):
        return parts_of_array(value)
    if class_kind(value) != "":
        return parts_of_users(value)
    if is_number(value):
        return "integer", "int", limbs_of(value)
    if value is ...:
        return "written", "ellipsis", "Ellipsis", "Ellipsis"
    if isinstance(value, type):
        return parts_of_class(value)
    if isinstance(value, np.dtype) and is_plain(value):
        return "dtype", "numpy.dtype", parts_of_dtype(value)
    if isinstance(value, slice):
        return "call", "slice", (value.start, value.stop, value.step)
    if isinstance(value, bytearray):
        return "bytearray", "bytearray", bytes(value)
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return "time", f"numpy.{type(value).__name__}", value._count, *dtype_details(value.dtype)
    if type(value) is datetime.datetime:
        return "moment", "datetime.datetime", value._count
    if type(value) is datetime.date:
        return "moment", "datetime.date", value._day * MICROSECONDS_IN_DAY
    if type(value) is datetime.timedelta:
        return "span", "datetime.timedelta", value.days, value._rest
    if isinstance(value, np.void) and is_plain(value.dtype):
        return "record", "numpy.void", parts_of_dtype(value.dtype), tuple(value[name] for name in value.dtype.names)
    return parts_of_container(value)
