"""Calls of ufuncs and gufuncs that have outputs, keywords or sequences, and some of their methods."""

import numpy as np

from ..containers.variable_tuples import tuple_as_index
from ..core.arrays import assign, each_index
from ..core.float_errors import defers_errors, report_deferred, store_results
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    broadcast_shape,
    build,
    call_body,
    cast,
    code_points,
    coerce,
    dtype_of,
    float_modes,
    get,
    implements,
    is_array,
    is_number,
    is_python,
    kind,
    numpy_release,
    refuse,
    static_range,
)
from .axes import Integers, move_to_end, restrided
from .broadcasting import common_shape, element_at, spread, stretched
from .conversion import checked_order, is_nested, tabulate
from .dtypes import can_cast, require_cast, source_dtype
from .indexing import as_parts, writable_selection
from .layout import fortran_or_c, is_contiguous, is_row_major, iteration_order, new_in_order
from .overlapping import report_unless_stored
from .reshaping import one_or_all
from .storing import as_mask, detached, require_writable, selects_all


def as_tuple(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) else (value,)


def given_outputs(positional: tuple[Value, ...], out: Value, count: int) -> tuple[Value, ...]:
    """An array or None for each output."""
    if out is not None and len(positional) > 0:
        refuse("the output is given both by position and as `out`", "give it once")
    outputs = positional if out is None else as_tuple(out)
    if len(outputs) > count or (out is not None and len(outputs) < count):
        refuse(f"this function has {count} output(s), but {len(outputs)} were given", "give one array for each")
    for output in outputs:
        if output is not None:
            require_writable(output)
    return outputs + (None,) * (count - len(outputs))


def result_dtypes(function: Function, inputs: tuple[Value, ...]) -> tuple[DType, ...]:
    # An empty array of results has their type, and the function never runs.
    empty = build((0,), lambda _: function(*(element_at(each, (0,) * np.ndim(each)) for each in inputs)))
    return tuple(each.dtype for each in as_tuple(empty))


def converted_input(value: Value, dtype: DType, casting: str) -> Value:
    require_cast(source_dtype(value, dtype), dtype, casting)
    if is_python(value):
        return coerce(value, dtype)
    return value if dtype_of(value) == dtype else value.astype(dtype)


def loop_inputs(function: Function, inputs: tuple[Value, ...], dtype: DType, casting: str) -> tuple[Value, ...]:
    """The inputs of the loop of one of NumPy's ufuncs whose result has this dtype."""
    if kind(dtype) == "b" and kind(result_dtypes(function, inputs)[0]) == "b":
        return inputs
    if function is np.absolute and kind(inputs[0]) == "c" and kind(dtype) == "f":
        return (converted_input(inputs[0], np.promote_types(dtype, np.complex64), casting),)
    count = 1 if function is np.ldexp else len(inputs)
    converted = tuple(converted_input(each, dtype, casting) for each in inputs[:count]) + inputs[count:]
    if result_dtypes(function, converted)[0] != dtype:
        refuse(f"this function cannot compute its result as {dtype}", "leave out `dtype`, and use `astype`")
    return converted


def require_unconverted(inputs: tuple[Value, ...], result: DType, casting: str) -> None:
    """For the rules that allow no promotion of an input, either to another input's dtype or to an inexact result's."""
    common = np.result_type(*inputs)
    for each in inputs:
        if not is_python(each):
            require_cast(each.dtype, result if kind(result) in "fc" and kind(common) in "biu" else common, casting)


def require_output_shape(output: Array, shape: Integers) -> None:
    if output.shape != shape:
        raise ValueError(f"non-broadcastable output with shape {output.shape} doesn't match the shape {shape}")


def apply_where(function: Function, inputs: tuple[Value, ...], outputs: tuple[Array, ...], mask: Array) -> None:
    """The function never sees the elements that are left out, for which it might raise."""
    if defers_errors(function):
        find_errors = lambda: store_where_wanted(function, inputs, tuple(each.copy() for each in outputs), mask)
        report_unless_stored(float_modes(), function.__name__, outputs, inputs, find_errors, mask.ndim == 0)
    report_deferred(function, store_where_wanted(function, inputs, outputs, mask))


def store_where_wanted(function: Function, inputs: tuple[Value, ...], outputs: tuple[Array, ...], mask: Array) -> Value:
    """Gives the errors that are yet to be reported."""
    shape = outputs[0].shape
    sources = tuple(spread(detached(each, *outputs), shape) for each in inputs)
    wanted = stretched(detached(mask, *outputs), shape)
    errors = np.uint8(0)
    for index in each_index(shape):
        if get(wanted, index):
            errors |= store_results(function, tuple(element_at(each, index) for each in sources), outputs, index)
    return errors


def result_order(operands: tuple[Value, ...], shape: Integers, order: Value) -> Integers:
    arrays = tuple(each for each in operands if is_array(each))
    if order == "A":
        return fortran_or_c(len(shape), all(is_contiguous(each, "F") for each in arrays))
    if order in ("C", "F") or all(is_row_major(each) for each in arrays):
        return fortran_or_c(len(shape), order == "F")
    return iteration_order(tuple(stretched(each, shape) for each in arrays))


def delivered(result: Value, output: Value, shape: Integers, order: Value) -> Value:
    if output is not None:
        assign(output, cast(result, output.dtype) if is_number(result) and kind(output) in "biufc" else result)
        return output
    if len(shape) == 0:
        return element_at(result, ())
    whole = result if is_array(result) and result.shape == shape else stretched(np.asarray(result), shape).copy()
    return whole if order is None else tabulate(shape, whole.dtype, lambda index: get(whole, index), order)


@implements("hook.call_ufunc")
def call_ufunc(
    function: Function,
    input_count: int,
    arguments: tuple[Value, ...],
    *,
    out: Value = None,
    where: Value = True,
    dtype: DType = None,
    casting: str = "same_kind",
    order: Value = "K",
    subok: bool = True,
) -> Value:
    if len(arguments) < input_count:
        refuse(f"this ufunc takes {input_count} input(s), but {len(arguments)} were given", "pass them by position")
    inputs = tuple(np.asarray(each) if is_nested(each) else each for each in arguments[:input_count])
    apply = function
    # Only NumPy's own ufuncs have names here. A user's has a loop for any result, which is converted.
    if dtype is not None and hasattr(function, "__name__"):
        inputs = loop_inputs(function, inputs, dtype_of(dtype), casting)
    elif dtype is not None:
        if all(can_cast(source_dtype(each, dtype), dtype, "same_kind") for each in inputs):
            inputs = tuple(converted_input(each, dtype, casting) for each in inputs)
        apply = lambda *operands: one_or_all(
            tuple(converted_input(each, dtype, casting) for each in as_tuple(function(*operands)))
        )
    dtypes = result_dtypes(apply, inputs)
    if not can_cast(np.int8, np.int16, casting):
        require_unconverted(inputs, dtypes[0], casting)
    outputs = given_outputs(arguments[input_count:], out, len(dtypes))
    places, mask = static_range(len(dtypes)), None if selects_all(where) else as_mask(where)
    given = tuple(each for each in outputs if each is not None)
    if mask is None and len(given) > 0 and defers_errors(function):
        mask = as_mask(True)
    shape = broadcast_shape(*given, *inputs, mask)
    for place in places:
        if outputs[place] is not None:
            require_cast(dtypes[place], outputs[place].dtype, casting)
            require_output_shape(outputs[place], shape)
    order = "K" if checked_order(order) is None else order
    axes = result_order((*inputs, *given, mask), shape, order)
    if mask is None:
        results = as_tuple(apply(*inputs))
    else:
        results = tuple(
            new_in_order(shape, dtypes[each], axes, True) if outputs[each] is None else outputs[each] for each in places
        )
        apply_where(apply, inputs, results, mask)
    return one_or_all(
        tuple(
            results[place]
            if mask is not None and outputs[place] is not None
            else delivered(results[place], outputs[place], shape, None if order == "K" else axes)
            for place in places
        )
    )


@implements("ufunc.outer")
def outer(
    function: Function, a: Value, b: Value, /, *, out: Value = None, where: Value = True, dtype: DType = None
) -> Value:
    """The ufunc applied to every pair of an element of `a` and one of `b`."""
    if numpy_release() >= 6 and (is_number(a) or is_number(b)):
        # A Python number then stays weak.
        return function(a, b, out=out, where=where, dtype=dtype)
    right = np.asarray(b)
    return function(np.asarray(a)[(..., *(None,) * right.ndim)], right, out=out, where=where, dtype=dtype)


@implements("ufunc.at")
def apply_at(function: Function, a: Array, indices: Value, b: Value = None, /) -> None:
    """Apply the ufunc in place to the elements that a subscript picks, as often as each is picked."""
    require_writable(a)
    selection = writable_selection(a, as_parts(tuple_as_index(indices, a.ndim)))
    selection.require_in_range()
    others = () if b is None else (stretched(detached(np.asarray(b), a), selection.shape),)
    errors = np.uint8(0)
    for index in each_index(selection.shape):
        place = selection.locate(index)
        elements = (get(selection.source, place), *(get(each, index) for each in others))
        errors |= store_results(function, elements, (selection.source,), place)
    report_deferred(function, errors)


def fixed_length(name: str) -> Value:
    """The length of a core dimension that is written as a number, and otherwise None."""
    digits, length = tuple(point - 48 for point in code_points(name)), 0
    for digit in digits:
        length = 10 * length + digit
    return length if digits[0] < 10 else None


def require_core_lengths(operands: tuple[Array, ...], cores: tuple[tuple[str, ...], ...]) -> None:
    seen: tuple[tuple[str, int], ...] = ()
    for place in static_range(len(operands)):
        operand, core = operands[place], cores[place]
        if operand.ndim < len(core):
            raise ValueError(f"operand {place} has {operand.ndim} dimensions, too few for its {len(core)} core ones")
        for axis in static_range(-len(core), 0):
            name, length = core[axis], operand.shape[axis]
            known = (fixed_length(name), *(earlier for other, earlier in seen if other == name))
            expected = known[-1]
            if expected is not None and length != expected:
                raise ValueError(f"operand {place} has size {length} in core dimension `{name}`, not {expected}")
            seen = (*seen, (name, length))


def core_part(operand: Array, index: Integers, is_boxed: bool) -> Value:
    """A boxed operand has no core dimensions, and is given as an array of one element."""
    if is_boxed and operand.ndim == len(index):
        return get(restrided(operand, (*operand.shape, 1), (*operand.strides, operand.itemsize)), index)
    return get(operand, index)


@implements("hook.call_generalized")
def call_generalized(
    function: Function,
    cores: tuple[tuple[str, ...], ...],
    input_count: int,
    arguments: tuple[Value, ...],
    *,
    out: Value = None,
    axis: Value = None,
) -> Value:
    """The core `("",)` marks an input that the function takes as an array of one element."""
    is_boxed = tuple(each >= input_count or cores[each] == ("",) for each in static_range(len(cores)))
    cores = tuple(() if core == ("",) else core for core in cores)
    if len(arguments) < input_count:
        refuse(f"this gufunc takes {input_count} input(s), but {len(arguments)} were given", "pass them by position")
    outputs = given_outputs(arguments[input_count:], out, len(cores) - input_count)
    if any(output is None for output in outputs):
        refuse("a gufunc that is called from a kernel needs its outputs", "make them with `np.empty`, and pass them")
    operands = tuple(detached(np.asarray(each), *outputs) for each in arguments[:input_count]) + outputs
    places = static_range(len(operands))
    if axis is not None:
        if any(len(core) > 1 for core in cores):
            refuse("`axis` is only for a gufunc with one core dimension", "move the axes with `np.moveaxis`")
        operands = tuple(move_to_end(operands[each], axis) if cores[each] else operands[each] for each in places)
    require_core_lengths(operands, cores)
    ranks = tuple(operands[each].ndim - len(cores[each]) for each in places)
    loops = common_shape(tuple(operands[each].shape[: ranks[each]] for each in places))
    for place in places[input_count:]:
        require_output_shape(operands[place], loops + operands[place].shape[ranks[place] :])
    views = tuple(stretched(operands[each], loops + operands[each].shape[ranks[each] :]) for each in places)
    for index in each_index(loops):
        call_body(function, *(core_part(views[each], index, is_boxed[each]) for each in places))
    return one_or_all(outputs)
