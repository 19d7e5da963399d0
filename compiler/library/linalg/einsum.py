"""`numpy.einsum` with constant subscripts: every operand becomes a view with an axis for each label."""

import numpy as np

from ..arrays.axes import permuted, product, restrided
from ..arrays.conversion import tabulate
from ..core.float_errors import quietly
from ..primitives import (
    Array,
    DType,
    Scalar,
    Value,
    cast,
    code_points,
    dtype_of,
    expect,
    get,
    implements,
    is_constant,
    is_in_loop,
    is_portable,
    kind,
    refuse,
    select,
    static_range,
)
from ..reductions.lanes import deliver, require_kinds
from ..reductions.summation import each_index_regrouped
from .matmul import multiply, summing_dtype

# A letter's label is its code point. The axes of an ellipsis count back from -1, so that they broadcast.
Labels = tuple[int, ...]
SPACE, COMMA, DASH, DOT, ARROW = 32, 44, 45, 46, 62


def split_at(codes: Labels, separator: int) -> tuple[Labels, ...]:
    cuts = (-1, *(place for place in static_range(len(codes)) if codes[place] == separator), len(codes))
    return tuple(codes[cuts[part] + 1 : cuts[part + 1]] for part in static_range(len(cuts) - 1))


def occurrences(label: int, labels: Labels) -> int:
    return len(tuple(each for each in labels if each == label))


def labels_of(term: Labels, hidden: int) -> Labels:
    """With an ellipsis, if there is one, standing for `hidden` axes."""
    pieces = split_at(term, DOT)
    if len(pieces) > 1 and (len(pieces) != 4 or len(pieces[1] + pieces[2]) > 0):
        raise ValueError("einstein sum subscripts string contains a '.' that is not part of an ellipsis")
    for code in term:
        if not (code == DOT or 65 <= code <= 90 or 97 <= code <= 122):
            raise ValueError("invalid subscript in einstein sum subscripts string, subscripts must be letters")
    return term if len(pieces) == 1 else pieces[0] + static_range(-hidden, 0) + pieces[3]


def operand_labels(term: Labels, rank: int) -> Labels:
    labels = labels_of(term, rank - len(term) + 3)
    if len(labels) != rank:
        raise ValueError("the subscripts of an operand of einsum do not match its number of dimensions")
    return labels


def ascending(labels: Labels) -> Labels:
    """The distinct ones."""
    if len(labels) == 0:
        return ()
    lesser, greater = (each for each in labels if each < labels[0]), (each for each in labels if each > labels[0])
    return (*ascending(tuple(lesser)), labels[0], *ascending(tuple(greater)))


def result_labels(term: Value, used: Labels) -> Labels:
    hidden = tuple(each for each in ascending(used) if each < 0)
    if term is None:
        return tuple(each for each in ascending(used) if each < 0 or occurrences(each, used) == 1)
    labels = labels_of(term, len(hidden))
    for label in labels + hidden:
        if occurrences(label, labels) != 1 or occurrences(label, used) == 0:
            raise ValueError("each output subscript of einsum, and any ellipsis, must appear once and in an input")
    return labels


def length_of(label: int, used: Labels, lengths: tuple[int, ...]) -> int:
    full = 1
    for place in static_range(len(used)):
        if used[place] == label:
            if (lengths[place] != 1) & (full != 1) & (lengths[place] != full):
                raise ValueError("the operands of einsum could not be broadcast together")
            full = select(lengths[place] == 1, full, lengths[place])
    return full


def stride_of(label: int, operand: Array, labels: Labels) -> int:
    """A label that repeats walks along a diagonal."""
    axes, stride = tuple(axis for axis in static_range(operand.ndim) if labels[axis] == label), 0
    for axis in axes:
        if operand.shape[axis] != operand.shape[axes[0]]:
            raise ValueError("the dimensions that one subscript of einsum collapses do not match")
        stride += operand.strides[axis] * expect(select(operand.shape[axis] == 1, 0, 1), 1)
    return stride


@implements("numpy.einsum")
def einsum(subscripts: str, *operands: Value, out: Value = None, dtype: DType = None, optimize: Value = False) -> Value:
    """A sum of products, with the axes named by letters. More than two operands are one nest of loops."""
    if not is_constant(subscripts):
        refuse("the subscripts of np.einsum must be a constant string", "write them as a literal, such as 'ij,jk->ik'")
    sides = split_at(tuple(code for code in code_points(subscripts) if code != SPACE), DASH)
    if len(sides) > 2 or (len(sides) == 2 and sides[1][:1] != (ARROW,)):
        raise ValueError("einstein sum subscripts string does not contain a proper '->'")
    terms, arrays = split_at(sides[0], COMMA), tuple(np.asarray(each) for each in operands)
    if len(terms) != len(arrays):
        raise ValueError("the subscripts of einsum do not match the number of its operands")
    each_labels = tuple(operand_labels(terms[which], arrays[which].ndim) for which in static_range(len(arrays)))
    used, lengths = (), ()
    for which in static_range(len(arrays)):
        used, lengths = used + each_labels[which], lengths + arrays[which].shape
    kept = result_labels(sides[1][1:] if len(sides) == 2 else None, used)
    labels = kept + tuple(each for each in ascending(used) if occurrences(each, kept) == 0)
    shape = tuple(length_of(label, used, lengths) for label in labels)
    views = tuple(
        restrided(arrays[which], shape, tuple(stride_of(each, arrays[which], each_labels[which]) for each in labels))
        for which in static_range(len(arrays))
    )
    if len(views) == 1 and len(kept) == len(labels) > 0:
        return deliver(views[0], out, "safe")
    dtype = np.result_type(*arrays, *(() if out is None else (out,))) if dtype is None else dtype_of(dtype)
    for array in arrays:
        require_kinds(array, "biufc", "einsum")
        if not np.can_cast(array.dtype, dtype):
            refuse(f"np.einsum cannot safely convert {array.dtype} to {dtype}", "convert it with `astype` first")
    if len(views) == 2 and kind(dtype) in "fc" and not is_portable() and (optimize is not False or not is_in_loop()):
        groups = product_groups(labels, len(kept), *each_labels)
        if groups is not None:
            return deliver(quietly(as_matrix_product, *views, groups, dtype), out, "safe")
    element = lambda index: quietly(sum_at, views, index, dtype)
    return deliver(tabulate(shape[: len(kept)], dtype, element) if len(kept) > 0 else element(()), out, "safe")


def product_groups(labels: Labels, kept: int, left: Labels, right: Labels) -> tuple[Labels, ...] | None:
    """The axes that make the stack, the rows, the columns and the terms of a matrix product, if it is one."""

    def axes(among: Labels, in_left: bool, in_right: bool) -> Labels:
        has = lambda axis, operand: occurrences(labels[axis], operand) > 0
        return tuple(axis for axis in among if has(axis, left) == in_left and has(axis, right) == in_right)

    outer, inner = static_range(kept), static_range(kept, len(labels))
    stack, rows, columns = axes(outer, True, True), axes(outer, True, False), axes(outer, False, True)
    is_product = len(axes(inner, True, True)) == len(inner) > 0 and len(rows) > 0 and len(columns) > 0
    return (stack, rows, columns, inner) if is_product else None


def as_matrix_product(left: Array, right: Array, groups: tuple[Labels, ...], dtype: DType) -> Array:
    stack, rows, columns, terms = groups
    lengths = lambda axes: tuple(left.shape[axis] for axis in axes)

    def matrices(view: Array, first: Labels, second: Labels) -> Array:
        shape = (*lengths(stack), product(lengths(first)), product(lengths(second)))
        return np.asarray(permuted(view, stack + first + second), dtype).reshape(shape)

    axes = stack + rows + columns
    result = restrided(multiply(matrices(left, rows, terms), matrices(right, terms, columns)), lengths(axes), "C")
    return np.ascontiguousarray(permuted(result, tuple(axes.index(axis) for axis in static_range(len(axes)))))


def sum_at(views: tuple[Array, ...], index: tuple[int, ...], dtype: DType) -> Scalar:
    wide = summing_dtype(dtype)
    total = cast(0, wide)
    for rest in each_index_regrouped(views[0].shape[len(index) :]):
        term = cast(get(views[0], index + rest), wide)
        for view in views[1:]:
            term *= cast(get(view, index + rest), wide)
        total += term
    return cast(total, dtype)
