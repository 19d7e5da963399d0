"""Whether something holds of some or all elements."""

import numpy as np

from ..core.arrays import each_index
from ..primitives import Array, Scalar, Value, elementwise, get, implements, is_array, kind
from .lanes import as_array, deliver, in_memory_order, masked, reduce_lanes
from .tiles import reduce_tiles, runs_across


def has_value(lane: Array, wanted: bool) -> Scalar:
    lane = in_memory_order(lane)
    for index in each_index(lane.shape):
        if bool(get(lane, index)) if wanted else not get(lane, index):
            return np.bool_(True)
    return np.bool_(False)


def lanes_with_value(a: Array, wanted: bool, axis: Value, keepdims: bool) -> Value:
    """For each lane, `wanted` if it has such an element, and otherwise the opposite."""
    if not runs_across(a, axis):
        return reduce_lanes(lambda lane: has_value(lane, wanted) == wanted, axis, keepdims, a)

    def absorb(state: tuple[Scalar], elements: Array) -> tuple[Scalar]:
        result = state[0]
        for index in each_index(elements.shape):
            result = result | get(elements, index) if wanted else result & get(elements, index)
        return (result,)

    return reduce_tiles(absorb, (np.bool_(not wanted),), lambda result: result, axis, keepdims, a)


def truths(a: Value) -> Array:
    a = as_array(a)
    return a if kind(a) == "b" or a.ndim == 0 else elementwise(lambda x: np.bool_(bool(x)), a)


@implements("numpy.any", "ndarray.any", "number.any")
def any_(a: Value, axis: Value = None, out: Value = None, keepdims: bool = False, *, where: Value = True) -> Value:
    """Whether some element is true."""
    a = masked(truths(a), where, np.bool_(False))
    return deliver(lanes_with_value(a, True, axis, keepdims), out)


@implements("numpy.all", "ndarray.all", "number.all")
def all_(a: Value, axis: Value = None, out: Value = None, keepdims: bool = False, *, where: Value = True) -> Value:
    """Whether every element is true."""
    a = masked(truths(a), where, np.bool_(True))
    return deliver(lanes_with_value(a, False, axis, keepdims), out)


def holds_throughout(truth: Value) -> bool:
    return bool(all_(truth) if is_array(truth) else truth)


@implements("numpy.allclose")
def allclose(a: Value, b: Value, rtol: Value = 1e-05, atol: Value = 1e-08, equal_nan: bool = False) -> bool:
    """Whether all corresponding elements are equal within a tolerance."""
    return holds_throughout(np.isclose(a, b, rtol, atol, equal_nan))


@implements("numpy.array_equal")
def array_equal(a1: Value, a2: Value, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and elements."""
    a1, a2 = as_array(a1), as_array(a2)
    if a1.ndim != a2.ndim or a1.shape != a2.shape:
        return False
    return holds_throughout(elementwise(lambda x, y: (x == y) | (bool(equal_nan) & (x != x) & (y != y)), a1, a2))


@implements("numpy.array_equiv")
def array_equiv(a1: Value, a2: Value) -> bool:
    """Whether two arrays broadcast together and then have the same elements."""
    a1, a2 = as_array(a1), as_array(a2)
    for first, second in zip(a1.shape[::-1], a2.shape[::-1]):
        if (first != second) & (first != 1) & (second != 1):
            return False
    return holds_throughout(a1 == a2)
