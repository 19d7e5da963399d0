"""Gaussian elimination within a band, with row exchanges."""

import operator

import numpy as np

from ...core.float_errors import quietly
from ...linalg.elimination import size_of
from ...primitives import Array, Value, counted, get, implements, put
from .operands import as_columns, as_result, checked, lapack_dtype, sides_for, working_copy
from .triangular import exchange_rows, subtract_row


def solve_in_band(band: Array, sides: Array, below: int) -> bool:
    """Whether the matrix is regular. `band[j]` is its column `j`, with room above for what exchanges move there."""
    (order, count), reach = sides.shape, band.shape[1] - 1 - below

    def at(row: int, column: int) -> tuple[int, int]:
        return column, reach + row - column

    for step in counted(0, order):
        chosen, bottom, right = step, min(step + below + 1, order), min(step + reach + 1, order)
        for row in counted(step + 1, bottom):
            if size_of(get(band, at(row, step))) > size_of(get(band, at(chosen, step))):
                chosen = row
        if get(band, at(chosen, step)) == 0:
            return False
        if chosen != step:
            exchange_rows(sides, step, chosen)
            for column in counted(step, right):
                kept = get(band, at(step, column))
                put(band, at(step, column), get(band, at(chosen, column)))
                put(band, at(chosen, column), kept)
        for row in counted(step + 1, bottom):
            factor = get(band, at(row, step)) / get(band, at(step, step))
            subtract_row(sides, row, factor, step, 0, count)
            for column in counted(step + 1, right):
                put(band, at(row, column), get(band, at(row, column)) - factor * get(band, at(step, column)))
    for done in counted(0, order):
        step = order - 1 - done
        for side in counted(0, count):
            put(sides, (step, side), get(sides, (step, side)) / get(band, at(step, step)))
        for row in counted(max(step - reach, 0), step):
            subtract_row(sides, row, get(band, at(row, step)), step, 0, count)
    return True


@implements("scipy.linalg.solve_banded")
def solve_banded(
    l_and_u: Value,
    ab: Value,
    b: Value,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of a system whose diagonals are the rows of `ab`."""
    lower, upper = l_and_u
    below, above, diagonals = operator.index(lower), operator.index(upper), checked(ab, (2,), check_finite)
    sides = sides_for(diagonals.shape[1], b, check_finite)
    if below < 0 or above < 0 or above != len(diagonals) - 1 - below:
        raise ValueError(f"invalid numbers of lower and upper diagonals: l+u+1 does not equal {len(diagonals)}")
    work = working_copy(sides, lapack_dtype(diagonals, sides))
    band = np.zeros((len(sides), below + len(diagonals)), work.dtype)
    band[:, below:] = diagonals.T
    if sides.size > 0 and not quietly(solve_in_band, band, as_columns(work), below):
        raise np.linalg.LinAlgError("singular matrix")
    return as_result(work, lapack_dtype(diagonals, sides))
