"""The functions of `math` that combine many numbers."""

import numpy as np

from ..derivatives.rules import at_origin, changing_as, is_differentiated, stopped, unknown
from ..elementary import roots
from ..elementary.exact import frexp
from ..elementary.floats import INFINITY, at_least, at_most, double, is_finite, is_infinite, is_nan, two_to
from ..elementary.pairs import add, exact_product, ordered_sum
from ..primitives import (
    Array,
    Scalar,
    Value,
    fabs,
    fma,
    get,
    implements,
    new_array,
    one_level_down,
    put,
    sqrt,
    to_python,
)
from .arguments import real

# Partial sums share no bit position, and a float64 has 2098 of them.
_MOST_PARTIALS = 2100


@implements("math.fsum")
def fsum(seq: Value) -> Scalar:
    """Shewchuk's method: the exact sum is kept as partial sums of growing magnitude."""
    if is_differentiated():
        items = np.array([real(item) for item in seq], np.float64)
        return changing_as(one_level_down(lambda: fsum(items)), items.sum())
    partials = new_array((_MOST_PARTIALS,), np.float64)
    count = 0
    special = infinities = double(0.0)
    for item in seq:
        x = real(item)
        if is_finite(x):
            count = _absorb(partials, count, x)
        else:
            count = 0
            special += x
            if is_infinite(x):
                infinities += x
    if is_nan(infinities):
        raise ValueError("-inf + inf in fsum")
    return to_python(_rounded_total(partials, count) if special == 0.0 else special)


def _absorb(partials: Array, count: int, x: Scalar) -> int:
    kept = 0
    for i in range(count):
        other = get(partials, i)
        x, low = ordered_sum(x, other) if fabs(x) > fabs(other) else ordered_sum(other, x)
        if low != 0.0:
            put(partials, kept, low)
            kept += 1
    if not is_finite(x):
        raise OverflowError("intermediate overflow in fsum")
    if x == 0.0:
        return kept
    put(partials, kept, x)
    return kept + 1


def _rounded_total(partials: Array, count: int) -> Scalar:
    total = low = double(0.0)
    while count > 0 and low == 0.0:
        count -= 1
        total, low = ordered_sum(total, get(partials, count))
    # What looked like a tie is none if more of the same sign lies below it.
    if count > 0 and (low < 0.0) == (get(partials, count - 1) < 0.0):
        away = total + 2.0 * low
        if away - total == 2.0 * low:
            return away
    return total


@implements("math.hypot")
def hypot(*coordinates: Scalar) -> Scalar:
    if len(coordinates) == 2:
        return to_python(roots.distance(real(coordinates[0]), real(coordinates[1])))
    return dist(coordinates, tuple(0.0 for _ in coordinates))


@implements("math.dist")
def dist(p: Value, q: Value) -> Scalar:
    if len(p) != len(q):
        raise ValueError("both points must have the same number of dimensions")
    largest = double(0.0)
    for a, b in zip(p, q):
        largest = at_least(largest, fabs(real(a) - real(b)))
    if largest == INFINITY:
        return INFINITY
    scale = two_to(at_least(at_most(-double(frexp(stopped(largest))[1]), 1000.0), -1000.0))
    total = (double(0.0), double(0.0))
    for a, b in zip(p, q):
        side = (real(a) - real(b)) * scale
        total = add(total, exact_product(side, side))
    root = sqrt(total[0])
    if root == 0.0:
        return to_python(at_origin(double(0.0), lambda: sum(unknown(real(a) - real(b)) for a, b in zip(p, q))))
    return to_python((root + (fma(-root, root, total[0]) + total[1]) / (root + root)) / scale)
