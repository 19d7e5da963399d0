"""The hypergeometric distribution."""

import math

import numpy as np

from ...primitives import Value, cast, floor, outlined, sqrt
from ..bits import up_to_by_masking
from .integers import is_legacy

# Stadlober's constants, 2 * sqrt(2 / e) and 3 - 2 * sqrt(3 / e).
HAT_SLOPE, HAT_BASE = 1.7155277699214135, 0.8989161620588988


def by_ratio_of_uniforms(source: Value, good: int, bad: int, sample: int) -> int:
    """It counts the rarer kind, in the smaller of the sample and the rest."""
    total, rare, common = good + bad, min(good, bad), max(good, bad)
    taken, share = min(sample, total - sample), rare / total
    centre = taken * share + 0.5
    variance = float(total - taken) * (sample if is_legacy(source) else taken) * share * (1.0 - share) / (total - 1)
    spread = sqrt(variance + 0.5)
    limit = min(min(taken, rare) + 1.0, floor(centre + 16 * spread))

    def rarity(count: float) -> float:
        cells = count, rare - count, taken - count, common - taken + count
        return sum(math.lgamma(cell + 1.0) for cell in cells)

    at_mode = rarity(floor(float(taken + 1) * (rare + 1) / (total + 2)))
    while True:
        across, up = np.float64(source._unit()), source._unit()
        place = centre + (HAT_SLOPE * spread + HAT_BASE) * (up - 0.5) / across
        if 0 <= place < limit and 2.0 * np.log(across) <= at_mode - rarity(float(floor(place))):
            count = taken - int(place) if good > bad else int(place)
            return good - count if taken < sample else count


def one_by_one(source: Value, good: int, bad: int, sample: int) -> int:
    total = good + bad
    left, good_left, steps = total, good, min(sample, total - sample)
    while steps > 0 and 0 < good_left < left:
        left, steps = left - 1, steps - 1
        good_left -= int(int(up_to_by_masking(source._half_word, cast(left, np.uint64))) < good_left)
    if left == good_left:
        good_left -= steps
    return good_left if sample > total // 2 else good - good_left


def one_by_one_in_floats(source: Value, good: int, bad: int, sample: int) -> int:
    rare_left, step = min(good, bad), 0
    while rare_left > 0 and step < sample:
        rare_left, step = rare_left - int(source._unit() + rare_left / (good + bad - step)), step + 1
    count = min(good, bad) - rare_left
    return sample - count if good > bad else count


@outlined
def hypergeometric(source: Value, good: int, bad: int, sample: int) -> int:
    if sample > 10 if is_legacy(source) else 10 <= sample <= good + bad - 10:
        return by_ratio_of_uniforms(source, good, bad, sample)
    return (one_by_one_in_floats if is_legacy(source) else one_by_one)(source, good, bad, sample)
