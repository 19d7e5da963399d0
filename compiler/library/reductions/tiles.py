"""Reductions whose lanes run across memory, such as the sums of a matrix's columns.

One lane after another would fetch each line of memory many times. So all the lanes advance together, a few rows at a
time, and the loop over neighbouring lanes is the one that is vectorised.
"""

from collections.abc import Iterator

from ..arrays.axes import is_among, other_axes, permuted, section
from ..core.arrays import each_index
from ..primitives import (
    Array,
    Function,
    Scalar,
    Value,
    counted,
    get,
    is_constant,
    layout,
    leans_to_fortran,
    new_array,
    put,
    static_range,
)
from .lanes import build_reduced, lane_at, reduced_axes

TILE_BITS = 4
TILE = 1 << TILE_BITS


def runs_across(a: Array, axis: Value) -> Value:
    """Whether it is known while compiling that neighbours in memory belong to different lanes."""
    axes = reduced_axes(axis, a.ndim)
    if a.ndim < 2 or len(axes) == 0 or not all(is_constant(each) for each in axes):
        return False
    if leans_to_fortran(a):
        return a.ndim == 2 and axes == (1,)
    return layout(a) != "any" and not is_among(a.ndim - 1, axes)


def each_tile(view: Array, kept: int) -> Iterator[tuple[tuple[int, ...], Array]]:
    """The index of a lane, and its next few elements, for a view whose first axes are kept."""
    length = view.shape[kept]
    for tile in counted(0, (length + TILE - 1) >> TILE_BITS):
        rows = section(view, kept, tile * TILE, min(length - tile * TILE, TILE))
        for index in each_index(view.shape[:kept]):
            yield index, lane_at(rows, index)


def reduce_tiles(
    absorb: Function, start: tuple[Scalar, ...], finish: Function, axis: Value, keepdims: Value, a: Array
) -> Array:
    """Each lane has a state, a tuple of one dtype. `absorb(state, elements)` gives the next state.

    The result is `finish` of the first item of the last state.
    """
    axes = reduced_axes(axis, a.ndim)
    view, kept = permuted(a, other_axes(axes, a.ndim) + axes), a.ndim - len(axes)
    states, parts = new_array((len(start), *view.shape[:kept]), start[0].dtype), static_range(len(start))

    def store(index: tuple[int, ...], state: tuple[Scalar, ...]) -> None:
        for part in parts:
            put(states, (part, *index), state[part])

    for index in each_index(view.shape[:kept]):
        store(index, start)
    for index, elements in each_tile(view, kept):
        store(index, absorb(tuple(get(states, (part, *index)) for part in parts), elements))
    return build_reduced(lambda index: finish(get(states, (0, *index))), axes, keepdims, a)
