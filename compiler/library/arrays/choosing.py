"""Choosing each element from one of several arrays."""

import numpy as np

from ..core.arrays import each_index
from ..primitives import Array, Value, counted, implements, is_array, kind, refuse, static_range
from .axes import Integers
from .broadcasting import as_operand, common_shape, element_at, mapped, spread
from .conversion import stored_as, tabulate
from .indexing import as_positions, position_at
from .joining import first_of
from .storing import returned, store_where
from .taking import checked_mode, placed


def operands_of(sequence: Value) -> Value:
    """A sequence of numbers and arrays."""
    if isinstance(sequence, tuple):
        return tuple(as_operand(each) for each in sequence)
    return [np.asarray(each) for each in sequence] if isinstance(first_of(sequence), (list, tuple)) else sequence


def models_of(operands: Value) -> tuple[Value, ...]:
    """An item of each type."""
    first = first_of(operands)
    return operands if isinstance(operands, tuple) else (first,)


def shape_with(shape: Integers, operands: Value) -> Integers:
    shape = common_shape((shape, np.shape(first_of(operands))))
    for each in operands:
        shape = common_shape((shape, np.shape(each)))
    return shape


@implements("numpy.choose", "ndarray.choose")
def choose(a: Value, choices: Value, out: Value = None, mode: str = "raise") -> Value:
    """For each element of `a`, the corresponding element of the choice that it names."""
    numbers, operands = as_positions(a, "biu"), operands_of(choices)
    dtype, count = operands.dtype if is_array(operands) else np.result_type(*models_of(operands)), len(operands)
    shape = shape_with(numbers.shape, operands)
    if checked_mode(mode) == "raise" and 0 not in shape:
        for index in each_index(numbers.shape):
            if not 0 <= position_at(numbers, index) < count:
                raise ValueError("invalid entry in choice array")
    if isinstance(operands, tuple):
        chosen = lambda number, *elements: tuple(stored_as(each, dtype) for each in elements)[
            placed(position_at(number, ()), count, mode)
        ]
        return returned(np.asarray(mapped(chosen, dtype, numbers, *operands), order="C"), out, "unsafe")
    wanted = spread(numbers, shape)

    def element(index: Integers) -> Value:
        return element_at(spread(operands.__item__(placed(position_at(wanted, index), count, mode)), shape), index)

    return returned(tabulate(shape, dtype, element), out, "unsafe")


@implements("numpy.select")
def select_first(condlist: Value, choicelist: Value, default: Value = 0) -> Array:
    """For each element, that of the first choice whose condition is true there, or else the default."""
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    conditions, choices, fallback = operands_of(condlist), operands_of(choicelist), as_operand(default)
    if any(kind(each) != "b" for each in models_of(conditions)):
        refuse("the conditions of np.select must be boolean", "write comparisons, such as `x != 0`")
    dtype = np.result_type(*models_of(choices), fallback)
    shape = shape_with(shape_with(np.shape(fallback), conditions), choices)
    result = np.full(shape, np.asarray(fallback), dtype)
    sequences = tuple(each for each in (conditions, choices) if isinstance(each, tuple))
    for case in static_range(len(sequences[0])) if len(sequences) > 0 else counted(0, len(conditions)):
        # The last is stored first, so that earlier ones take its place.
        store_where(result, spread(np.asarray(conditions[-1 - case]), shape), spread(choices[-1 - case], shape))
    return result


@implements("numpy.piecewise")
def piecewise(x: Value, condlist: Value, funclist: Value, *args: Value) -> Array:
    """Where each condition is true, a number or a function of those elements. One more is for all the others."""
    array = np.asarray(x)
    conditions = (condlist,) if np.ndim(condlist) == array.ndim else condlist
    if not isinstance(conditions, tuple) or not isinstance(funclist, tuple):
        refuse("np.piecewise must know its cases while compiling", "write them out in the call")
    masks = tuple(np.asarray(each, bool) for each in conditions)
    if len(funclist) == len(masks) + 1:
        masks = (*masks, ~np.stack(masks).any(axis=0))
    if len(funclist) != len(masks):
        raise ValueError(f"with {len(masks)} condition(s), either that many functions or one more are expected")
    result = np.zeros_like(array)
    for case in static_range(len(masks)):
        if not callable(funclist[case]):
            result[masks[case]] = funclist[case]
        elif np.any(masks[case]):
            result[masks[case]] = funclist[case](array[masks[case]], *args)
    return result
