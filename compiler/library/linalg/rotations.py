"""Makes a symmetric band diagonal by implicit QR steps, as in chapter 8 of Golub and Van Loan's "Matrix Computations".

A band is its diagonal and the line beside it, which ends with a zero. The rows of a basis turn with it, unless
that is None.
"""

import numpy as np

from ..primitives import Array, Scalar, Value, copysign, counted, fabs, get, outlined, put

PRECISION = 2.0**-53
# For each row. Two or three are usual.
MOST_STEPS = 60


@outlined
def rotation(kept: Scalar, cleared: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """The cosine and sine that turn a pair onto its first axis, and its length."""
    length = np.hypot(kept, cleared)
    if length < 2.0**-960:
        return np.float64(1), np.float64(0), kept
    return kept / length, cleared / length, length


def turned(first: Scalar, second: Scalar, cosine: Scalar, sine: Scalar) -> tuple[Scalar, Scalar]:
    return cosine * first + sine * second, cosine * second - sine * first


def turn_rows(basis: Array, first: int, second: int, cosine: Scalar, sine: Scalar) -> None:
    if basis is not None:
        for column in counted(0, basis.shape[1]):
            one, other = turned(get(basis, (first, column)), get(basis, (second, column)), cosine, sine)
            put(basis, (first, column), one)
            put(basis, (second, column), other)


def nearest_eigenvalue(before: Scalar, beside: Scalar, last: Scalar) -> Scalar:
    """Wilkinson's shift: that of a symmetric 2 by 2 matrix which is nearer to its last element."""
    half = (before - last) / 2
    return last - beside * (beside / (half + copysign(rotation(half, beside)[2], half)))


def iterate(diagonal: Array, beside: Array, step: Value) -> bool:
    """Calls `step(first, last)` on the last block that is not yet diagonal. Tells whether that ended."""
    floor = np.float64(0)
    for place in counted(0, len(diagonal)):
        floor = max(floor, PRECISION * (fabs(get(diagonal, place)) + fabs(get(beside, place))))
    last, steps = len(diagonal) - 1, 0
    while last > 0 and steps < MOST_STEPS * len(diagonal):
        first = last
        while first > 0 and fabs(get(beside, first - 1)) > floor:
            first -= 1
        if first == last:
            last -= 1
        else:
            step(first, last)
            steps += 1
    return last == 0


def diagonalise_symmetric(diagonal: Array, beside: Array, basis: Array) -> bool:
    def step(first: int, last: int) -> None:
        shift = nearest_eigenvalue(get(diagonal, last - 1), get(beside, last - 1), get(diagonal, last))
        kept, bulge = get(diagonal, first) - shift, get(beside, first)
        for row in counted(first, last):
            cosine, sine, length = rotation(kept, bulge)
            if row > first:
                put(beside, row - 1, length)
            top_left, bottom_left = turned(get(diagonal, row), get(beside, row), cosine, sine)
            top_right, bottom_right = turned(get(beside, row), get(diagonal, row + 1), cosine, sine)
            corner, kept = turned(top_left, top_right, cosine, sine)
            put(diagonal, row, corner)
            put(beside, row, kept)
            put(diagonal, row + 1, turned(bottom_left, bottom_right, cosine, sine)[1])
            bulge = sine * get(beside, row + 1)
            put(beside, row + 1, cosine * get(beside, row + 1))
            turn_rows(basis, row, row + 1, cosine, sine)

    return iterate(diagonal, beside, step)
