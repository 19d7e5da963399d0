"""Joining arrays and splitting them. The pieces may be a tuple, a list, or the items of an array."""

import operator

import numpy as np

from ..core.arrays import assign, copy_elements
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    counted,
    describe,
    implements,
    is_python,
    kind,
    layout,
    leans_to_fortran,
    new_array,
    position,
    refuse,
    slice_bounds,
)
from .axes import at, normalize_axis, replaced, restrided, section, without
from .broadcasting import as_operand
from .conversion import is_nested
from .dtypes import common_dtype, require_cast
from .indexing import as_positions, position_at
from .layout import is_row_major, joining_order, new_in_order
from .reshaping import atleast_1d, atleast_2d, atleast_3d, expand_dims, flattened
from .storing import require_output


def first_of(arrays: Value) -> Value:
    if not hasattr(arrays, "__item__"):
        refuse(f"the arrays to join must be in a sequence, not {describe(arrays)}", "put them in a tuple or a list")
    if len(arrays) == 0:
        raise ValueError("need at least one array to join")
    return arrays.__item__(0)


def joined(arrays: Value, prepare: Function, axis: Value, dtype: DType, casting: str, out: Value = None) -> Array:
    """What `prepare` makes of each item, end to end along an axis."""
    if isinstance(arrays, tuple):
        pieces, view = tuple(prepare(each) for each in arrays), lambda piece: piece
        first, models = first_of(pieces), pieces
    else:
        pieces, view = arrays, prepare
        first = prepare(first_of(arrays))
        models = (first,)
    if first.ndim == 0:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    if dtype is not None and out is not None:
        refuse("both `out` and `dtype` were given", "give only one of them")
    if dtype is None:
        dtype = common_dtype(tuple(each.dtype for each in models)) if out is None else out.dtype
    along, total = normalize_axis(axis, first.ndim), 0
    for each in models:
        require_cast(each.dtype, dtype, casting)
    for each in pieces:
        shape = view(each).shape
        if len(shape) != first.ndim or without(shape, along) != without(first.shape, along):
            raise ValueError(f"arrays of shapes {first.shape} and {shape} cannot be joined along axis {along}")
        total += at(shape, along)
        if total < 0:
            raise ValueError("total number of elements too large to concatenate")
    shape, start = replaced(first.shape, along, total), 0
    if out is not None:
        require_output(out, shape)
        result = out
    elif all(is_row_major(each) for each in models):
        result = new_array(shape, dtype, kind(dtype) == "V")
    else:
        result = new_in_order(shape, dtype, joining_order(pieces, view, first.ndim), kind(dtype) == "V", layout(first))
    for each in pieces:
        piece = view(each)
        part = restrided(result, piece.shape, result.strides, start * at(result.strides, along))
        (copy_elements if out is None else assign)(*((part.T, piece.T) if leans_to_fortran(piece) else (part, piece)))
        start += at(piece.shape, along)
    return result


@implements("numpy.concatenate", "numpy.concat")
def concatenate(
    arrays: Value, /, axis: Value = 0, out: Value = None, *, dtype: DType = None, casting: str = "same_kind"
) -> Array:
    """Arrays joined along an axis that they have, or flattened and joined if it is None."""
    if axis is None:
        if isinstance(arrays, tuple) and any(is_python(each) for each in arrays):
            common = np.result_type(*(as_operand(each) for each in arrays))
            arrays = tuple(np.asarray(each, common) if is_python(each) else each for each in arrays)
        return joined(arrays, flattened, 0, dtype, casting, out)
    return joined(arrays, np.asarray, axis, dtype, casting, out)


@implements("numpy.stack")
def stack(arrays: Value, axis: int = 0, out: Value = None, *, dtype: DType = None, casting: str = "same_kind") -> Array:
    """Arrays of one shape joined along a new axis."""
    return joined(arrays, lambda each: expand_dims(each, axis), axis, dtype, casting, out)


@implements("numpy.vstack", "numpy.row_stack")
def vstack(tup: Value, *, dtype: DType = None, casting: str = "same_kind") -> Array:
    """Arrays joined as rows."""
    return joined(tup, atleast_2d, 0, dtype, casting)


@implements("numpy.hstack")
def hstack(tup: Value, *, dtype: DType = None, casting: str = "same_kind") -> Array:
    """Arrays joined along their second axis, or along their only one."""
    return joined(tup, atleast_1d, int(np.ndim(first_of(tup)) > 1), dtype, casting)


@implements("numpy.dstack")
def dstack(tup: Value) -> Array:
    """Arrays joined along their third axis."""
    return joined(tup, atleast_3d, 2, None, "same_kind")


@implements("numpy.column_stack")
def column_stack(tup: Value) -> Array:
    """Arrays joined as columns."""
    return joined(tup, lambda each: atleast_2d(each).T if np.ndim(each) < 2 else np.asarray(each), 1, None, "same_kind")


@implements("numpy.append")
def append(arr: Value, values: Value, axis: Value = None) -> Array:
    """A copy with values added at the end."""
    return concatenate((np.asarray(arr), np.asarray(values)), axis)


def depth_and_rank(blocks: Value) -> tuple[int, int]:
    """How deep the blocks are nested, and the highest rank among them."""
    if not isinstance(blocks, (list, tuple)):
        return 0, np.ndim(blocks)
    first = depth_and_rank(first_of(blocks))
    others = tuple(depth_and_rank(each) for each in blocks[1:]) if isinstance(blocks, tuple) else ()
    if any(depth != first[0] for depth, _ in others):
        raise ValueError("List depths are mismatched.")
    return first[0] + 1, max(tuple(rank for _, rank in (first, *others)))


def blocks_joined(blocks: Value, depth: int, rank: int) -> Array:
    if depth == 0:
        return np.array(blocks, copy=None, ndmin=rank)
    if isinstance(blocks, tuple):
        return concatenate(tuple(blocks_joined(each, depth - 1, rank) for each in blocks), -depth)
    return concatenate([blocks_joined(each, depth - 1, rank) for each in blocks], -depth)


@implements("numpy.block")
def block(arrays: Value) -> Array:
    """An array assembled from nested lists of blocks."""
    depth, rank = depth_and_rank(arrays)
    return np.array(arrays) if depth == 0 else blocks_joined(arrays, depth, max(depth, rank))


def is_count(indices_or_sections: Value) -> bool:
    return not is_nested(indices_or_sections) and np.ndim(indices_or_sections) == 0


@implements("numpy.array_split")
def array_split(ary: Value, indices_or_sections: Value, axis: int = 0) -> list[Array]:
    """Views of the parts between some indices, or of so many parts that differ in length by at most one."""
    array = np.asarray(ary)
    along = position(axis, array.ndim, "axis {} is out of bounds for array of dimension {}")
    length = at(array.shape, along)
    if is_count(indices_or_sections):
        count = operator.index(indices_or_sections)
        if count <= 0:
            raise ValueError("number sections must be larger than 0.")
        size, longer = divmod(length, count)
        return [section(array, along, part * size + min(part, longer), size + (part < longer)) for part in range(count)]
    cuts, parts, start = as_positions(indices_or_sections), [], 0
    if cuts.ndim > 1:
        refuse(f"cannot split at {describe(cuts)}", "give the indices in one dimension")
    for part in counted(0, len(cuts) + 1):
        stop = position_at(cuts, (part,)) if part < len(cuts) else length
        first, _, size = slice_bounds(slice(start, stop), length)
        parts.append(section(array, along, first, size))
        start = stop
    return parts


@implements("numpy.split")
def split(ary: Value, indices_or_sections: Value, axis: int = 0) -> list[Array]:
    """Views of the parts between some indices, or of so many equal parts."""
    array = np.asarray(ary)
    if is_count(indices_or_sections) and array.shape[axis] % operator.index(indices_or_sections) != 0:
        raise ValueError("array split does not result in an equal division")
    return array_split(array, indices_or_sections, axis)


def require_rank(array: Value, least: int, name: str) -> None:
    if np.ndim(array) < least:
        raise ValueError(f"{name} only works on arrays of {least} or more dimensions")


@implements("numpy.hsplit")
def hsplit(ary: Value, indices_or_sections: Value) -> list[Array]:
    """`split` along the second axis, or along the only one."""
    require_rank(ary, 1, "hsplit")
    return split(ary, indices_or_sections, int(np.ndim(ary) > 1))


@implements("numpy.vsplit")
def vsplit(ary: Value, indices_or_sections: Value) -> list[Array]:
    """`split` along the first axis."""
    require_rank(ary, 2, "vsplit")
    return split(ary, indices_or_sections, 0)


@implements("numpy.dsplit")
def dsplit(ary: Value, indices_or_sections: Value) -> list[Array]:
    """`split` along the third axis."""
    require_rank(ary, 3, "dsplit")
    return split(ary, indices_or_sections, 2)
