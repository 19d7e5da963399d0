"""Arrays from other values, and copies of arrays."""

import numpy as np

from ..containers.queues import Deque
from ..containers.variable_tuples import VariableTuple
from ..core.arrays import copy_elements, each_index, is_plain
from ..core.error_rules import INVALID
from ..core.float_errors import signal
from ..core.tuples import is_table
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    build,
    cast,
    counted,
    describe,
    dtype_details,
    dtype_of,
    example,
    follows_numba,
    get,
    implements,
    is_array,
    is_constant,
    is_never,
    is_number,
    kind,
    known_contiguous,
    layout,
    members,
    new_array,
    put,
    rarely,
    refuse,
    static_range,
    unwrap,
)
from ..times.scalars import as_time
from .axes import Integers
from .dtypes import common_dtype, require_cast
from .layout import fortran_or_c, is_contiguous, new_in_order, order_like


def tabulate(shape: Integers, dtype: DType, element: Function, order: Value = "C") -> Array:
    """`build` for any rank and dtype."""
    if (is_plain(dtype) or (kind(dtype) in "mM" and np.dtype(dtype).isnative)) and len(shape) > 0:
        return build(shape, lambda index: stored_as(element(index), dtype), order)
    axes = fortran_or_c(len(shape), order == "F") if isinstance(order, str) else order
    result = new_in_order(shape, dtype, axes, kind(dtype) == "V")
    for index in each_index(shape, layout(result)):
        put(result, index, element(index))
    return result


def stored_as(value: Value, dtype: DType) -> Value:
    if kind(dtype) in "mM":
        if is_number(value) and kind(value) == "f":
            signal(abs(np.float64(value)) >= 2.0**63, INVALID, "cast")
        return as_time(value, dtype)
    return cast(value, dtype) if is_number(value) else value.__cast__(dtype)


def record_depth(dtype: DType) -> int:
    """How many tuples enclose the first number of a record that is written out."""
    if kind(dtype) != "V":
        return 0
    _, first, _, shape = dtype_details(dtype)[0]
    return 1 + len(shape) + record_depth(first)


def written_depth(value: Value) -> int:
    if isinstance(value, (tuple, list, range)):
        return 1 + written_depth(samples(value)[0]) if len(samples(value)) > 0 else 1
    return (value.ndim if is_array(value) else 0) + (record_depth(value.dtype) if hasattr(value, "dtype") else 0)


def is_nested(value: Value, dtype: DType = None) -> bool:
    """Whether NumPy takes it as a sequence of elements.

    A tuple is one element of a record array, unless it is too deep for that: a list literal arrives as a tuple.
    """
    if isinstance(value, tuple):
        return dtype is None or kind(dtype) != "V" or written_depth(value) > record_depth(dtype)
    if isinstance(value, VariableTuple) and dtype is not None and kind(dtype) == "V":
        refuse("the length of a tuple that is a record must be known while compiling", "write out its items")
    return isinstance(value, (list, range, VariableTuple))


def samples(sequence: Value) -> Value:
    """A value of each type that the items have, good only for asking about the type."""
    if isinstance(sequence, tuple):
        return sequence[:1] if is_table(sequence) else sequence
    if isinstance(sequence, range):
        return (0,)
    item_type = sequence._item_type if isinstance(sequence, VariableTuple) else sequence.item_type
    if is_never(item_type):
        return ()
    models = members(example(item_type))
    return models[1:] if len(models) > 1 and models[0] is None else models


def possible_dtypes(value: Value) -> Value:
    """For each place in a nested sequence of this type, the dtypes that it may have."""
    if not is_nested(value):
        return ((nested_dtype(value, True),),)
    places: tuple[Value, ...] = ()
    is_tuple = isinstance(value, tuple)
    for models in tuple(members(item) for item in samples(value)) if is_tuple else (samples(value),):
        if len(models) == 1:
            places += possible_dtypes(models[0])
        else:
            places += (tuple(dtype for model in models for place in possible_dtypes(model) for dtype in place),)
    return places


def is_dtype_open(items: Value) -> bool:
    """Whether only the items that a list turns out to have tell its dtype."""
    return any(dtype != place[0] for place in possible_dtypes(items) for dtype in place)


def nested_dtype(value: Value, is_sample: bool = False) -> DType:
    if isinstance(value, range) and not is_sample and is_constant(len(value)) and len(value) == 0:
        return dtype_of(float)
    if is_nested(value) and not isinstance(value, (tuple, range)) and not is_sample and is_dtype_open(value):
        if len(value) == 0:
            return dtype_of(float)
        common = nested_dtype(value.__item__(0))
        for item in value:
            common = common_dtype((common, nested_dtype(item)))
        return common
    if is_nested(value):
        dtypes = tuple(
            nested_dtype(item, is_sample or not isinstance(value, (tuple, range))) for item in samples(value)
        )
        return common_dtype(dtypes) if len(dtypes) > 0 else dtype_of(float)
    if isinstance(value, (str, bytes)):
        if is_sample or not is_constant(value):
            refuse("the length of this text is not known while compiling", "give a `dtype` such as 'U20'")
        return np.dtype(f"{'U' if isinstance(value, str) else 'S'}{max(len(value), 1)}")
    if not (is_number(value) or hasattr(value, "dtype")):
        refuse(f"cannot make an array of {describe(value)}", advice_on_element(value))
    return dtype_of(value)


def advice_on_element(value: Value) -> str:
    if value is None:
        return "give `dtype=float`, which makes None a NaN"
    if hasattr(value, "_as_numpy"):
        return "convert it with `np.datetime64(...)` or `np.timedelta64(...)`, or give such a `dtype`"
    if hasattr(value, "__array__"):
        return "take `np.asarray(...)` of each"
    if isinstance(value, (set, frozenset, dict)) or describe(value) == "generator":
        return "pass `list(...)` of it"
    return "use numbers, such as the fields of an object, or keep the items in a list"


@implements("hook.is_untyped")
def is_untyped(value: Value) -> bool:
    """Whether it is an empty sequence, which to NumPy is a row of floats, whatever items it might have had."""
    items = value._items if isinstance(value, Deque) else value
    if isinstance(items, tuple) or not is_nested(items) or all(isinstance(each, float) for each in samples(items)):
        return False
    return rarely(len(value) == 0)


@implements("hook.beside_untyped")
def beside_untyped(result: Array, pieces: Value) -> Array:
    """What NumPy makes of pieces, if one of them turns out to be an empty sequence."""
    if not is_array(result) or kind(result) not in "biufc" or not is_nested(pieces) or isinstance(pieces, range):
        return result
    dtype = np.promote_types(result.dtype, np.float64)
    has_sequences = any(is_nested(each) and not isinstance(each, tuple) for each in samples(pieces))
    if has_sequences and dtype != result.dtype and any(is_untyped(piece) for piece in pieces):
        return result.astype(dtype)
    return result


def nested_rank(value: Value, dtype: DType) -> int:
    if not is_nested(value, dtype):
        return int(value.ndim) if is_array(value) else 0
    ranks = tuple(nested_rank(item, dtype) for item in samples(value))
    if len(ranks) == 0:
        return 1
    if min(ranks) != max(ranks):
        refuse("the items of this sequence differ in their number of dimensions", "give them all one shape")
    return 1 + ranks[0]


def nested_shape(value: Value, dtype: DType) -> Value:
    """The shape that the first item at each depth implies."""
    rank = nested_rank(value, dtype)
    if not is_nested(value, dtype):
        return value.shape if is_array(value) else ()
    if rank == 1:
        return (len(value),)
    if len(value) == 0:
        return (0,) * rank
    return (len(value), *nested_shape(value.__item__(0), dtype))


def fill_from(target: Array, value: Value) -> None:
    """Copy a nested sequence to a new array of its rank."""
    if is_array(value):
        if value.shape != target.shape:
            raise ValueError("setting an array element with a sequence. The requested array has an inhomogeneous shape")
        copy_elements(target, value)
        return
    if len(value) != len(target):
        raise ValueError("setting an array element with a sequence. The requested array has an inhomogeneous shape")
    if isinstance(value, tuple) and not is_table(value):
        # Indexing would take the whole tuple apart for each item.
        place = 0
        for item in value:
            fill_item(target, place, item)
            place += 1
    else:
        for place in counted(0, len(target)):
            fill_item(target, place, value.__item__(place))


def fill_item(target: Array, place: int, item: Value) -> None:
    if target.ndim == 1:
        store_item(target, (place,), item)
    else:
        fill_from(get(target, place), item)


def store_item(target: Array, index: Integers, item: Value) -> None:
    """A Python number must fit, except in Numba's dialect. A NumPy scalar is cast."""
    if is_array(item):
        put(target, index, get(item, ()))
    elif item is None and kind(target) == "f":
        put(target, index, np.nan)
    elif is_number(item) and kind(item) in "iu" and kind(target) in "iu" and follows_numba():
        put(target, index, item)
    elif is_number(item) and hasattr(item, "dtype") and (target.ndim == 0 or kind(target) != "i"):
        put(target, index, item)
    else:
        target[index] = item


def from_values(value: Value, dtype: DType, order: str) -> Array:
    dtype = nested_dtype(value) if dtype is None else np.dtype(dtype)
    result = new_array(nested_shape(value, dtype), dtype, kind(dtype) == "V", order)
    if is_nested(value, dtype):
        fill_from(result, value)
    else:
        store_item(result, (), value)
    return result


def checked_order(order: Value) -> Value:
    if order is not None and not (is_constant(order) and order in ("C", "F", "A", "K")):
        refuse("the order must be the literal 'C', 'F', 'A' or 'K'", "leave it out for the usual order")
    return order


def converted(source: Array, dtype: DType, order: Value) -> Array:
    order = "K" if checked_order(order) is None else order
    return tabulate(source.shape, dtype, lambda index: get(source, index), order_like(source, order))


@implements("numpy.array")
def array(
    object: Value, dtype: DType = None, *, copy: Value = True, order: Value = "K", subok: bool = False, ndmin: int = 0
) -> Array:
    """An array with the elements of a scalar, an array, a range, or nested tuples and lists."""
    if isinstance(order, str) and not (is_constant(order) and order in ("C", "F", "A", "K")):
        for upper, lower in (("C", "c"), ("F", "f"), ("A", "a"), ("K", "k")):
            if order == upper or order == lower:
                return array(object, dtype, copy=copy, order=upper, subok=subok, ndmin=ndmin)
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got '{order}')")
    source = object.__array__() if hasattr(object, "__array__") else unwrap(object)
    if not is_array(source):
        require_copying(copy)
        result = from_values(source, dtype, "F" if checked_order(order) == "F" else "C")
    elif dtype is not None and np.dtype(dtype) != source.dtype:
        require_copying(copy)
        result = converted(source, np.dtype(dtype), order)
    elif copy:
        result = converted(source, source.dtype, order)
    elif checked_order(order) not in ("C", "F"):
        result = source
    elif is_contiguous(source, order):
        result = known_contiguous(source, order)
    else:
        require_copying(copy)
        result = converted(source, source.dtype, order)
    return result if ndmin <= result.ndim else result[(None,) * len(static_range(result.ndim, ndmin))]


def require_copying(copy: Value) -> None:
    if copy is not None and not copy:
        raise ValueError("Unable to avoid copy while creating an array as requested.")


@implements("numpy.asarray")
def asarray(a: Value, dtype: DType = None, order: Value = None, *, copy: Value = None) -> Array:
    """The value as an array, copied only if it has to be."""
    if is_array(a) and dtype is None and order is None and copy is None:
        return a
    return array(a, dtype, copy=copy, order=order)


@implements("numpy.asanyarray")
def asanyarray(a: Value, dtype: DType = None, order: Value = None, *, copy: Value = None) -> Array:
    """`asarray` that keeps a subclass."""
    return asarray(a, dtype, order, copy=copy)


@implements("numpy.ascontiguousarray")
def ascontiguousarray(a: Value, dtype: DType = None) -> Array:
    """The value as an array in C order, with at least one dimension."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


@implements("numpy.asfortranarray")
def asfortranarray(a: Value, dtype: DType = None) -> Array:
    """The value as an array in Fortran order, with at least one dimension."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


@implements("numpy.asarray_chkfinite")
def asarray_chkfinite(a: Value, dtype: DType = None, order: Value = None) -> Array:
    """`asarray` that raises ValueError for an infinity or NaN."""
    result = asarray(a, dtype, order)
    if kind(result) in "fc" and not np.all(np.isfinite(result)):
        raise ValueError("array must not contain infs or NaNs")
    return result


@implements("numpy.copy")
def copy_of(a: Value, order: Value = "K", subok: bool = False) -> Array:
    """A new array with the same elements."""
    return array(a, order=order)


@implements("ndarray.copy")
def copy_method(a: Array, order: Value = "C") -> Array:
    """A new array with the same elements."""
    return converted(a, a.dtype, order)


@implements("ndarray.astype")
def astype_method(
    a: Array, dtype: DType, order: Value = "K", casting: str = "unsafe", subok: bool = True, copy: bool = True
) -> Array:
    """The elements converted to a dtype."""
    require_cast(a.dtype, dtype, casting)
    if copy:
        return converted(a, np.dtype(dtype), order)
    if order == "A" and not (is_contiguous(a, "C") or is_contiguous(a, "F")):
        return converted(a, np.dtype(dtype), order)
    return array(a, dtype, copy=None, order=order)


@implements("numpy.astype")
def astype(x: Value, dtype: DType, /, *, copy: bool = True) -> Value:
    """The elements converted to a dtype."""
    return astype_method(x, dtype, copy=copy) if is_array(x) else x.astype(dtype)
