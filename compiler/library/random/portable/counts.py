"""The Poisson, binomial, geometric, logarithmic and Zipf distributions."""

import math

import numpy as np

from ...core.asides import aside
from ...primitives import Value, cast, floor, numpy_release, outlined, sqrt
from ..source import binomial_walk
from .integers import is_legacy


@outlined
def poisson(source: Value, mean: float) -> int:
    """From ten on, Hörmann's transformed rejection with a squeeze."""
    if mean < 10:
        return int(source._poisson(mean)) if mean != 0 else 0
    b = 0.931 + 2.53 * sqrt(mean)
    a, inverse_alpha, sure = -0.059 + 0.02483 * b, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)
    while True:
        across, height = np.float64(source._unit() - 0.5), source._unit()
        margin = 0.5 - abs(across)
        count = floor((2 * a / margin + b) * across + mean + 0.43)
        if margin >= 0.07 and height <= sure:
            return int(cast(count, np.int64))
        if count >= 0 and (margin >= 0.013 or height <= margin):
            hat = np.log(height) + np.log(inverse_alpha) - np.log(a / (margin * margin) + b)
            if hat <= -mean + count * np.log(mean) - math.lgamma(count + 1):
                return int(cast(count, np.int64))


def stirling_rest(x: float) -> float:
    square = x * x
    return (13680.0 - (462.0 - (132.0 - (99.0 - 140.0 / square) / square) / square) / square) / x / 166320.0


def is_under_binomial(trials: float, chance: float, mode: float, count: float, height: float) -> bool:
    """Whether the height is below the mass of a count, as a share of the mode's."""
    other, distance = 1.0 - chance, abs(count - mode)
    variance = trials * chance * other
    if distance <= 20 or distance >= variance / 2.0 - 1:
        odds, share = chance / other, 1.0
        for each in aside(int(min(mode, count)) + 1, int(max(mode, count)) + 1):
            ratio = odds * (trials + 1) / each - odds
            share = share * ratio if mode < count else share / ratio
        return height <= share
    doubt = (distance / variance) * ((distance * (distance / 3.0 + 0.625) + 1.0 / 6.0) / variance + 0.5)
    normal, logarithm = -distance * distance / (2 * variance), np.log(height)
    if abs(logarithm - normal) > doubt:
        return bool(logarithm < normal)
    above, beyond = trials + 1 - mode, trials - count + 1
    bound = (
        (mode + 0.5) * np.log((mode + 1) / (count + 1))
        + (trials - mode + 0.5) * np.log(above / beyond)
        + (count - mode) * np.log(beyond * chance / ((count + 1) * other))
    )
    for each in (mode + 1, above, count + 1, beyond):
        bound += stirling_rest(each)
    return bool(logarithm <= bound)


def binomial_by_rejection(source: Value, trials: float, chance: float) -> int:
    """Kachitvichyanukul and Schmeiser's hat: a triangle, two parallelograms and two exponential tails."""
    other, peak = 1.0 - chance, trials * chance + chance
    mode, triangle = floor(peak), floor(2.195 * sqrt(trials * chance * other) - 4.6 * other) + 0.5
    middle, rim = mode + 0.5, 0.134 + 20.5 / (15.3 + mode)
    left, right = middle - triangle, middle + triangle
    left_slope, right_slope = (peak - left) / (peak - left * chance), (right - peak) / (right * other)
    left_rate, right_rate = left_slope * (1.0 + left_slope / 2.0), right_slope * (1.0 + right_slope / 2.0)
    body = triangle * (1.0 + 2.0 * rim)
    with_left = body + rim / left_rate
    while True:
        area, height = source._unit() * (with_left + rim / right_rate), source._unit()
        if area <= triangle:
            return int(floor(middle - triangle * height + area))
        if area <= body:
            place = left + (area - triangle) / rim
            count, height = floor(place), height * rim + 1.0 - abs(mode - place + 0.5) / triangle
        elif area <= with_left:
            count, height = floor(left + np.log(height) / left_rate), height * (area - body) * left_rate
        else:
            count, height = floor(right - np.log(height) / right_rate), height * (area - with_left) * right_rate
        if height <= 1.0 and 0 <= count <= trials and is_under_binomial(trials, chance, mode, count, height):
            return int(count)


@outlined
def binomial(source: Value, trials: float, chance: float) -> int:
    if not is_legacy(source) and (trials == 0 or chance == 0):
        return 0
    rarer = min(chance, 1.0 - chance)
    if rarer * trials > 30:
        count = binomial_by_rejection(source, trials, rarer)
    else:
        count, margin = 0, -1.0
        while margin < 0:
            count, margin = binomial_walk(trials, rarer, np.exp(trials * np.log1p(-rarer)), source._unit())
    return count if chance <= 0.5 else int(trials) - count


def geometric(source: Value, chance: float) -> int:
    if chance < 1.0 / 3.0:
        spent = np.log1p(-source._unit()) if is_legacy(source) else -source._exponential()
        return int(cast(np.ceil(spent / np.log1p(-chance)), np.int64))
    unit, count, mass, total = source._unit(), 1, chance, chance
    while unit > total:
        mass *= 1.0 - chance
        count, total = count + 1, total + mass
    return count


def logarithmic(source: Value, chance: float) -> int:
    """Kemp's second method."""
    rate = np.log(1.0 - chance) if is_legacy(source) else np.log1p(-chance)
    while True:
        height = source._unit()
        if height >= chance:
            return 1
        exponent = rate * source._unit()
        ratio = 1.0 - np.exp(exponent) if is_legacy(source) else -np.expm1(exponent)
        if height > ratio * ratio:
            return 1 if height >= ratio else 2
        count = floor(1 + np.log(height) / np.log(ratio))
        if count >= 1 and height != 0:
            return int(cast(count, np.int64))


def zipf(source: Value, a: float) -> int:
    """Devroye's rejection. From NumPy 2.1 on, a `Generator` leaves out the units whose count would not fit."""
    is_bounded = not is_legacy(source) and numpy_release() >= 1
    if is_bounded and a >= 1025:
        return 1
    base, least = np.power(2.0, a - 1.0), np.power(2.0**63, 1.0 - a) if is_bounded else np.float64(0)
    while True:
        unit, height = source._unit(), source._unit()
        count = floor(np.power(unit * least + (1 - unit), -1.0 / (a - 1.0)))
        ratio = np.power(1.0 + 1.0 / count, a - 1.0)
        if 1 <= count <= 2.0**63 and height * count * (ratio - 1.0) / (base - 1.0) <= ratio / base:
            return int(cast(count, np.int64))
