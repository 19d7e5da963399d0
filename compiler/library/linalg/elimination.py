"""Gaussian elimination and Cholesky's method in loops, for small matrices and for a module that has no host."""

import numpy as np

from ..derivatives.rules import is_differentiated
from ..elementary.floats import INFINITY
from ..primitives import Array, Scalar, Value, cast, counted, fabs, get, is_portable, kind, new_array, put, sqrt

# The most rows, and right-hand sides, for which these loops are the faster way.
SMALL_ORDER = 24


def is_small(*matrices: Array) -> bool:
    # A derivative has a rule for the large ones, whoever decomposes them.
    if is_portable() and not is_differentiated():
        return True
    return all(each.shape[-1] <= (SMALL_ORDER // 2 if kind(each) == "c" else SMALL_ORDER) for each in matrices)


def one_of(stack: Array, index: tuple[int, ...]) -> Array:
    return stack if len(index) == 0 else get(stack, index)


def size_of(x: Scalar) -> Scalar:
    return fabs(x.real) + fabs(x.imag) if kind(x) == "c" else fabs(x)


def eliminate(work: Array) -> int:
    """Make the leading square upper triangular, with row exchanges. Gives their sign, or 0 at a pivot of zero."""
    (order, width), sign = work.shape, 1
    for step in counted(0, order):
        chosen, greatest = step, size_of(get(work, (step, step)))
        for row in counted(step + 1, order):
            if size_of(get(work, (row, step))) > greatest:
                chosen, greatest = row, size_of(get(work, (row, step)))
        if greatest == 0:
            return 0
        # No offset depends on `chosen`, so a matrix of a known size can stay in registers.
        for row in counted(step + 1, order):
            if row == chosen:
                sign = -sign
                for column in counted(step, width):
                    kept = get(work, (step, column))
                    put(work, (step, column), get(work, (row, column)))
                    put(work, (row, column), kept)
        for row in counted(step + 1, order):
            factor = get(work, (row, step)) / get(work, (step, step))
            for column in counted(step + 1, width):
                put(work, (row, column), get(work, (row, column)) - factor * get(work, (step, column)))
    return sign


def copy_into(work: Array, first_column: int, matrix: Array) -> None:
    for row in counted(0, matrix.shape[0]):
        for column in counted(0, matrix.shape[1]):
            put(work, (row, first_column + column), get(matrix, (row, column)))


def solve_small(matrix: Array, sides: Array, solution: Array) -> bool:
    """Whether the matrix is regular."""
    order, count = sides.shape
    work = new_array((order, order + count), solution.dtype)
    copy_into(work, 0, matrix)
    copy_into(work, order, sides)
    if eliminate(work) == 0:
        return False
    for done in counted(0, order):
        row = order - 1 - done
        for side in counted(0, count):
            rest = get(work, (row, order + side))
            for column in counted(row + 1, order):
                rest -= get(work, (row, column)) * get(solution, (column, side))
            put(solution, (row, side), rest / get(work, (row, row)))
    return True


def slogdet_small(matrix: Array) -> tuple[Scalar, Scalar]:
    work = new_array(matrix.shape, matrix.dtype)
    copy_into(work, 0, matrix)
    sign, logarithm = cast(eliminate(work), matrix.dtype), np.float64(0)
    if sign == 0:
        return sign, np.float64(-INFINITY)
    for place in counted(0, len(work)):
        pivot = get(work, (place, place))
        sign *= pivot / abs(pivot) if kind(pivot) == "c" else -1.0 if pivot < 0 else 1.0
        logarithm += np.log(abs(pivot))
    return sign, logarithm


def cholesky_small(matrix: Array, factor: Array) -> Value:
    """Fills the lower triangle, and tells whether the matrix is positive definite."""
    for row in counted(0, len(matrix)):
        for column in counted(0, row + 1):
            rest = get(matrix, (row, column))
            for inner in counted(0, column):
                rest -= get(factor, (row, inner)) * np.conjugate(get(factor, (column, inner)))
            if column < row:
                put(factor, (row, column), rest / get(factor, (column, column)).real)
            elif not rest.real <= 0:
                put(factor, (row, row), sqrt(rest.real))
            else:
                return False
    return True
