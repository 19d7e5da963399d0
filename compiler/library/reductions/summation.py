"""Sums that are at least as accurate as NumPy's pairwise ones, in loops that vectorise."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import each_index
from ..derivatives.rules import stopped
from ..elementary.floats import is_finite
from ..primitives import (
    DType,
    Function,
    Scalar,
    cast,
    counted,
    dtype_of,
    get,
    is_parallel,
    kind,
    make_complex,
    new_array,
    put,
    select,
)

BLOCK_BITS = 7
BLOCK = 1 << BLOCK_BITS


def each_index_regrouped(shape: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Every index, in a nest whose innermost loop may combine its values in any order."""
    if len(shape) == 0:
        yield ()
    else:
        for outer in each_index(shape[:-1]):
            for last in counted(0, shape[-1], regroup=True):
                yield (*outer, last)


def widest(dtype: DType) -> DType:
    """The dtype in which to add up values of this one."""
    return dtype_of(np.float64 if kind(dtype) == "f" else np.complex128 if kind(dtype) == "c" else dtype)


def finite_or_zero(x: Scalar) -> Scalar:
    if kind(x) == "c":
        return make_complex(finite_or_zero(x.real), finite_or_zero(x.imag))
    return select(is_finite(x), x, np.float64(0))


def compensated(total: Scalar, lost: Scalar, term: Scalar) -> tuple[Scalar, Scalar]:
    """One step of Kahan's summation: the new total, and what rounding has dropped from it."""
    corrected = term + lost
    new_total = total + corrected
    with np.errstate(all="ignore"):
        return new_total, stopped(finite_or_zero(corrected - (new_total - total)))


def block_sums(outer: tuple[int, ...], length: int, term: Function, dtype: DType) -> Iterator[Scalar]:
    def block_sum(block: int) -> Scalar:
        partial = cast(0, dtype)
        for step in counted(0, min(BLOCK, length - block * BLOCK), regroup=True):
            partial += cast(term((*outer, block * BLOCK + step)), dtype)
        return partial

    count = (length + BLOCK - 1) >> BLOCK_BITS
    if not is_parallel() or len(outer) > 0:
        return (block_sum(block) for block in counted(0, count))
    # Threads fill an array, so that the blocks are still added in order.
    sums = new_array((count,), dtype)
    for block in counted(0, count):
        put(sums, block, block_sum(block))
    return (get(sums, block) for block in counted(0, count))


def add_up(shape: tuple[int, ...], term: Function, dtype: DType) -> Scalar:
    """The sum of `term(index)` as `dtype` over a shape. The result is of the widest dtype of that kind."""
    wide = widest(dtype)
    total = cast(0, wide)
    if kind(dtype) not in "fc" or wide != dtype or len(shape) == 0:
        for index in each_index_regrouped(shape):
            total += cast(cast(term(index), dtype), wide)
        return total
    # There is no wider type, so short blocks are added plainly, and their sums with Kahan's compensation.
    lost = cast(0, wide)
    for outer in each_index(shape[:-1]):
        for partial in block_sums(outer, shape[-1], term, wide):
            total, lost = compensated(total, lost, partial)
    return total
