"""Makes a real upper band diagonal, as in Demmel and Kahan's "Accurate Singular Values of Bidiagonal Matrices".

Each choice is made as LAPACK makes it for up to 25 rows. That decides the signs of the vectors, on which the draws of
`multivariate_normal` depend. The rows of each basis turn with the band, unless that is None.
"""

import numpy as np

from ..primitives import Array, Scalar, copysign, counted, fabs, get, outlined, put, sqrt
from .rotations import MOST_STEPS, PRECISION, rotation, turn_rows, turned

TOLERANCE = PRECISION**0.875


@outlined
def signed_rotation(kept: Scalar, cleared: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """Its cosine is not negative."""
    cosine, sine, length = rotation(kept, cleared)
    return (-cosine, -sine, -length) if cosine < 0 else (cosine, sine, length)


@outlined
def solve_pair(top: Scalar, corner: Scalar, bottom: Scalar) -> tuple[Scalar, ...]:
    """The larger value and the smaller, with signs; then the cosine and sine on the left, and those on the right."""
    is_swapped = fabs(bottom) > fabs(top)
    large, small = (bottom, top) if is_swapped else (top, bottom)
    if fabs(large) < PRECISION * fabs(corner):
        values = corner, large / corner * small
        left, right = (np.float64(1), small / corner), (large / corner, np.float64(1))
    else:
        gap, slope = (fabs(large) - fabs(small)) / fabs(large), corner / large
        outer, inner = rotation(2 - gap, slope)[2], rotation(gap, slope)[2]
        growth = (outer + inner) / 2
        right = rotation(np.float64(2), (slope / (outer + 2 - gap) + slope / (inner + gap)) * (1 + growth))[:2]
        left = (right[0] + right[1] * slope) / growth, small / large * right[1] / growth
        values = large * growth, small / growth
    return (*values, right[1], right[0], left[1], left[0]) if is_swapped else (*values, *left, *right)


def least_value(diagonal: Array, above: Array, is_tested: bool) -> Scalar:
    """Roughly the smallest singular value; or -1 if an element above is tested, and found small enough to drop."""
    least = running = fabs(get(diagonal, 0))
    for row in counted(0, len(above)):
        if is_tested and fabs(get(above, row)) <= TOLERANCE * running:
            put(above, row, 0)
            return np.float64(-1)
        if running > 0:
            running = fabs(get(diagonal, row + 1)) * (running / (running + fabs(get(above, row))))
        least = min(least, running)
    return least


def step_without_shift(diagonal: Array, above: Array, left: Array, right: Array) -> None:
    cosine, other_cosine, other_sine = np.float64(1), np.float64(1), np.float64(0)
    for row in counted(0, len(above)):
        cosine, sine, length = signed_rotation(get(diagonal, row) * cosine, get(above, row))
        if row > 0:
            put(above, row - 1, other_sine * length)
        other_cosine, other_sine, length = signed_rotation(other_cosine * length, get(diagonal, row + 1) * sine)
        put(diagonal, row, length)
        turn_rows(right, row, row + 1, cosine, sine)
        turn_rows(left, row, row + 1, other_cosine, other_sine)
    end = get(diagonal, len(above)) * cosine
    put(diagonal, len(above), end * other_cosine)
    put(above, len(above) - 1, end * other_sine)


def step_with_shift(diagonal: Array, above: Array, left: Array, right: Array, shift: Scalar) -> None:
    head = get(diagonal, 0)
    kept, bulge = (fabs(head) - shift) * (copysign(np.float64(1), head) + shift / head), get(above, 0)
    for row in counted(0, len(above)):
        cosine, sine, length = signed_rotation(kept, bulge)
        if row > 0:
            put(above, row - 1, length)
        kept, beside = turned(get(diagonal, row), get(above, row), cosine, sine)
        bulge, below = sine * get(diagonal, row + 1), cosine * get(diagonal, row + 1)
        turn_rows(right, row, row + 1, cosine, sine)
        cosine, sine, length = signed_rotation(kept, bulge)
        kept, below = turned(beside, below, cosine, sine)
        put(diagonal, row, length)
        put(above, row, kept)
        put(diagonal, row + 1, below)
        if row + 1 < len(above):
            bulge = sine * get(above, row + 1)
            put(above, row + 1, cosine * get(above, row + 1))
        turn_rows(left, row, row + 1, cosine, sine)


def take_step(diagonal: Array, above: Array, left: Array, right: Array, order: int) -> bool:
    """Downward, on a block of three rows or more in a band of that order. It takes none if the block can be split."""
    last = len(above)
    if fabs(get(above, last - 1)) <= TOLERANCE * fabs(get(diagonal, last)):
        put(above, last - 1, 0)
        return False
    least, largest = least_value(diagonal, above, True), fabs(get(diagonal, last))
    if least < 0:
        return False
    for row in counted(0, last):
        largest = max(largest, fabs(get(diagonal, row)), fabs(get(above, row)))
    shift = fabs(solve_pair(get(diagonal, last - 1), get(above, last - 1), get(diagonal, last))[1])
    # A shift would spoil a tiny value, or be lost beside the first element.
    if order * TOLERANCE * (least / largest) <= PRECISION or (shift / get(diagonal, 0)) ** 2 < PRECISION:
        step_without_shift(diagonal, above, left, right)
    else:
        step_with_shift(diagonal, above, left, right, shift)
    return True


def rows_of(basis: Array, first: int, last: int, direction: int) -> Array:
    return None if basis is None else basis[first : last + 1][::direction]


def diagonalise_upper(diagonal: Array, above: Array, left: Array, right: Array) -> bool:
    """The diagonal is left with either sign. Tells whether the steps came to an end."""
    order = len(diagonal)
    floor = max(TOLERANCE * least_value(diagonal, above[: order - 1], False) / sqrt(float(order)), 2.0**-900)
    last, steps, earlier_first, earlier_last, direction = order - 1, 0, -1, -1, 1
    while last > 0 and steps < MOST_STEPS * order:
        first = last
        while first > 0 and fabs(get(above, first - 1)) > floor:
            first -= 1
        if first > 0:
            put(above, first - 1, 0)
        if first == last - 1:
            pair = solve_pair(get(diagonal, first), get(above, first), get(diagonal, last))
            diagonal[first], diagonal[last] = pair[:2]
            turn_rows(left, first, last, *pair[2:4])
            turn_rows(right, first, last, *pair[4:])
        if first >= last - 1:
            last = first - 1
            continue
        if first > earlier_last or last < earlier_first:
            # From the larger end. Upward is downward in the transpose, with its rows and columns reversed.
            direction = 1 if fabs(get(diagonal, first)) >= fabs(get(diagonal, last)) else -1
        bases = rows_of(left, first, last, direction), rows_of(right, first, last, direction)
        band = rows_of(diagonal, first, last, direction), rows_of(above, first, last - 1, direction)
        if take_step(*band, *(bases if direction > 0 else (bases[1], bases[0])), order):
            steps, earlier_first, earlier_last = steps + 1, first, last
    return last <= 0
