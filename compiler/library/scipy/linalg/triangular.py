"""Triangular systems, and the factorisations of Cholesky and Gauss that lead to them."""

import numpy as np

from ...core.float_errors import quietly
from ...linalg.elimination import size_of
from ...primitives import Array, Value, counted, get, implements, outlined, put
from .operands import as_columns, as_result, checked, lapack_dtype, sides_for, square, working_copy

# So many columns are eliminated in loops before a matrix product brings the rest up to date.
PANEL = 48


def subtract_row(work: Array, row: int, factor: Value, other: int, start: int, stop: int) -> None:
    for column in counted(start, stop):
        put(work, (row, column), get(work, (row, column)) - factor * get(work, (other, column)))


def exchange_rows(work: Array, row: int, other: int) -> None:
    for column in counted(0, work.shape[1]):
        kept = get(work, (row, column))
        put(work, (row, column), get(work, (other, column)))
        put(work, (other, column), kept)


@outlined
def substitute(matrix: Array, sides: Array, is_lower: bool, has_ones: bool) -> None:
    """Turn the right-hand sides into the solutions. Only one triangle of the matrix is read."""
    order, count = sides.shape
    for done in counted(0, order):
        row = done if is_lower else order - 1 - done
        start, stop = (0, row) if is_lower else (row + 1, order)
        if count == 1:
            known = sides.dtype.type(0)
            for other in counted(start, stop, regroup=True):
                known += get(matrix, (row, other)) * get(sides, (other, 0))
            put(sides, (row, 0), get(sides, (row, 0)) - known)
        else:
            for other in counted(start, stop):
                subtract_row(sides, row, get(matrix, (row, other)), other, 0, count)
        if not has_ones:
            for column in counted(0, count):
                put(sides, (row, column), get(sides, (row, column)) / get(matrix, (row, row)))


def transposition(trans: Value) -> int:
    """0 for none, 1 for the transpose, and 2 for its conjugate."""
    if isinstance(trans, str):
        code = 0 if trans == "N" else 1 if trans == "T" else 2 if trans == "C" else 3
    else:
        code = int(trans)
    if not 0 <= code <= 2:
        raise ValueError("`trans` must be 0, 1 or 2, or 'N', 'T' or 'C'")
    return code


def solve_in_place(matrix: Array, sides: Array, trans: int, is_lower: bool, has_ones: bool) -> None:
    """The conjugate system is solved for the conjugates of the right-hand sides, which are the smaller."""
    columns = as_columns(sides)
    if trans == 2:
        np.conjugate(columns, out=columns)
    if trans == 0:
        quietly(substitute, matrix, columns, bool(is_lower), bool(has_ones))
    else:
        quietly(substitute, matrix.T, columns, not is_lower, bool(has_ones))
    if trans == 2:
        np.conjugate(columns, out=columns)


@implements("scipy.linalg.solve_triangular")
def solve_triangular(
    a: Value,
    b: Value,
    trans: Value = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The `x` for which one triangle of `a`, times `x`, is `b`."""
    matrix = square(a, check_finite)
    sides = sides_for(len(matrix), b, check_finite)
    dtype = lapack_dtype(matrix, sides)
    for place in counted(0, 0 if unit_diagonal or sides.size == 0 else len(matrix)):
        if get(matrix, (place, place)) == 0:
            raise np.linalg.LinAlgError(f"singular matrix: resolution failed at diagonal {place}")
    work = working_copy(sides, dtype)
    solve_in_place(matrix, work, transposition(trans), lower, unit_diagonal)
    return as_result(work, dtype)


def cholesky_factor(matrix: Array, lower: bool) -> Array:
    work = working_copy(matrix, lapack_dtype(matrix))
    factor = np.linalg.cholesky(work if lower else work.T.copy())
    return as_result(factor if lower else factor.T.copy(), lapack_dtype(matrix))


@implements("scipy.linalg.cholesky")
def cholesky(a: Value, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The triangular factor of a positive definite matrix; the upper one, unlike NumPy's."""
    return cholesky_factor(square(a, check_finite), lower)


@implements("scipy.linalg.cho_factor")
def cho_factor(a: Value, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Value:
    """That factor for `cho_solve`, with the other triangle as it was, and `lower`."""
    matrix = square(a, check_finite)
    factor = cholesky_factor(matrix, lower)
    for row in counted(0, len(matrix)):
        for column in counted(row + 1 if lower else 0, len(matrix) if lower else row):
            put(factor, (row, column), get(matrix, (row, column)))
    return factor, lower


@implements("scipy.linalg.cho_solve")
def cho_solve(c_and_lower: Value, b: Value, overwrite_b: bool = False, check_finite: bool = True) -> Array:
    """The solution of a positive definite system, from its triangular factor."""
    given, lower = c_and_lower
    factor = square(given, check_finite)
    sides = sides_for(len(factor), b, check_finite)
    work = working_copy(sides, lapack_dtype(factor, sides))
    solve_in_place(factor, work, 0 if lower else 2, lower, False)
    solve_in_place(factor, work, 2 if lower else 0, lower, False)
    return as_result(work, lapack_dtype(factor, sides))


def eliminate_panel(work: Array, pivots: Array, start: int, stop: int) -> None:
    rows, columns = work.shape
    for step in counted(start, stop):
        chosen = step
        for row in counted(step + 1, rows):
            if size_of(get(work, (row, step))) > size_of(get(work, (chosen, step))):
                chosen = row
        put(pivots, step, chosen)
        exchange_rows(work, step, chosen)
        if get(work, (step, step)) != 0:
            for row in counted(step + 1, rows):
                put(work, (row, step), get(work, (row, step)) / get(work, (step, step)))
                subtract_row(work, row, get(work, (row, step)), step, step + 1, stop)
    for row in counted(start, stop):
        for other in counted(start, row):
            subtract_row(work, row, get(work, (row, other)), other, stop, columns)
    if stop < rows and stop < columns:
        work[stop:, stop:] -= work[stop:, start:stop] @ work[start:stop, stop:]


@implements("scipy.linalg.lu_factor")
def lu_factor(a: Value, overwrite_a: bool = False, check_finite: bool = True) -> Value:
    """Both triangular factors in one matrix, and the row with which each was exchanged."""
    matrix = checked(a, (2,), check_finite)
    work, pivots = working_copy(matrix, lapack_dtype(matrix)), np.empty(min(matrix.shape), np.int32)
    for start in range(0, len(pivots), PANEL):
        quietly(eliminate_panel, work, pivots, start, min(start + PANEL, len(pivots)))
    return as_result(work, lapack_dtype(matrix)), pivots


@implements("scipy.linalg.lu_solve")
def lu_solve(
    lu_and_piv: Value, b: Value, trans: int = 0, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The solution of a system, from what `lu_factor` gave."""
    given, exchanges = lu_and_piv
    factors, pivots, trans = square(given, False), np.asarray(exchanges), transposition(trans)
    sides, order = sides_for(len(factors), b, check_finite), len(factors)
    if pivots.shape != (order,) or np.any((pivots < 0) | (pivots >= order)):
        raise ValueError("the pivots are not those of this matrix")
    work = working_copy(sides, lapack_dtype(factors, sides))
    for row in counted(0, order if trans == 0 else 0):
        exchange_rows(as_columns(work), row, int(pivots[row]))
    for is_lower in (trans == 0, trans != 0):
        solve_in_place(factors, work, trans, is_lower, is_lower)
    for done in counted(0, 0 if trans == 0 else order):
        exchange_rows(as_columns(work), order - 1 - done, int(pivots[order - 1 - done]))
    return as_result(work, lapack_dtype(factors, sides))
