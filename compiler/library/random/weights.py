"""Choosing among the integers below a count, each with its own probability."""

import numpy as np

from ..arrays.axes import restrided
from ..primitives import Array, Value, counted, get, kind, new_array, put

# NumPy allows about 1.5e-8, or more for narrow floats, but adds in another way.
TOLERANCE = 1e-8


def total_of(weights: Array, count: int, different: int) -> float:
    """Their sum in order; or 0 unless NumPy would surely choose by them, with so many different results."""
    if weights.ndim != 1 or kind(weights) not in "biuf" or len(weights) != count:
        return 0.0
    total, positive, are_sound = 0.0, 0, True
    for place in counted(0, count):
        weight = float(get(weights, place))
        total, positive, are_sound = total + weight, positive + (weight > 0.0), are_sound & (weight >= 0.0)
    tolerance = 3e-4 if kind(weights) == "f" and weights.itemsize < 8 else TOLERANCE
    return total if are_sound and abs(total - 1.0) <= tolerance and positive >= different else 0.0


def choose_one(source: Value, weights: Array, total: float) -> int:
    unit, below, chosen = source._unit(), 0.0, 0
    # Dividing is slow, and decides only for a sum that is within rounding of this.
    near = unit * total * (1.0 - 1e-15)
    for place in counted(0, len(weights)):
        below, chosen = below + float(get(weights, place)), place
        if below >= near and np.float64(below) / total > unit:
            break
    return chosen


def accumulate(weights: Array, bounds: Array) -> None:
    total = 0.0
    for place in counted(0, len(weights)):
        total += float(get(weights, place))
        put(bounds, place, total)
    for place in counted(0, len(weights)):
        put(bounds, place, get(bounds, place) / total)


def first_above(bounds: Array, unit: float) -> int:
    """The last bound is 1, which is above any unit."""
    low, count = 0, len(bounds)
    while count > 1:
        half = count >> 1
        low, count = low + half * int(get(bounds, low + half - 1) <= unit), count - half
    return low


def choose_many(source: Value, weights: Array, shape: Value, replace: bool) -> Array:
    """Without replacement NumPy draws in rounds, and drops the repeats of each."""
    chosen, bounds, left = new_array(shape, np.int64), new_array(weights.shape, np.float64), weights.astype(np.float64)
    flat, found = restrided(chosen, (chosen.size,), "C"), 0
    while found < len(flat):
        accumulate(left, bounds)
        for _ in counted(found, len(flat)):
            place = first_above(bounds, source._unit())
            if replace or get(left, place) > 0.0:
                put(flat, found, place)
                found += 1
                if not replace:
                    put(left, place, 0.0)
    return chosen
