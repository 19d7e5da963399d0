"""A `Generator`'s draws of float32. Its ziggurats for them are those for float64, rounded."""

import numpy as np

from ...primitives import Scalar, Value, cast, floor, outlined, sqrt
from ..bits import layer_entry
from .ziggurats import EXPONENTIAL_TAIL, NORMAL_TAIL, density, width_of


def single_unit(generator: Value) -> Scalar:
    return cast(generator._half_word() >> 8, np.float32) * 2.0**-24


def normal_tail(generator: Value) -> Scalar:
    while True:
        beyond = -np.float32(1.0 / NORMAL_TAIL) * np.log1p(-single_unit(generator))
        if -2.0 * np.log1p(-single_unit(generator)) > beyond * beyond:
            return NORMAL_TAIL + beyond


@outlined
def single_ziggurat(generator: Value, is_normal: bool) -> Scalar:
    span = 2.0**52 if is_normal else 2.0**53
    height = lambda layer: np.float32(density(is_normal, span * width_of(generator, is_normal, layer)))
    while True:
        half = generator._half_word()
        layer, bits = (half if is_normal else half >> 1) & 255, half >> 9
        size, sign = cast(bits, np.float32), np.float32(-1 if is_normal and half & 256 != 0 else 1)
        x = size * np.float32(width_of(generator, is_normal, layer) * (span * 2.0**-23))
        if size < floor(layer_entry(generator, 0 if is_normal else 3, layer) / (span * 2.0**-23) + 0.5):
            return sign * x
        if layer == 0 and is_normal:
            return normal_tail(generator) * (-1.0 if bits & 256 != 0 else 1.0)
        if layer == 0:
            return EXPONENTIAL_TAIL - np.log1p(-single_unit(generator))
        top, bottom = np.float32(1) if layer == 1 else height(layer - 1), height(layer)
        curve = density(is_normal, float(x))
        if float((top - bottom) * single_unit(generator) + bottom) < (curve if is_normal else float(np.float32(curve))):
            return sign * x


@outlined
def single_gamma(generator: Value, shape: Scalar) -> Scalar:
    if shape == 1:
        return single_ziggurat(generator, False)
    while 0 < shape < 1:
        unit, limit = single_unit(generator), single_ziggurat(generator, False)
        excess = np.float32(0) if unit <= 1 - shape else -np.log((1 - unit) / shape)
        drawn = np.power(unit if unit <= 1 - shape else 1 - shape + shape * excess, 1 / shape)
        if drawn <= limit + excess:
            return drawn
    centre = shape - np.float32(1.0 / 3.0)
    while shape > 1:
        normal = single_ziggurat(generator, True)
        root, square = 1 + 1 / sqrt(9 * centre) * normal, normal * normal
        if root > 0:
            cube, unit = root * root * root, single_unit(generator)
            if unit < 1 - 0.0331 * square * square or np.log(unit) < 0.5 * square + centre * (1 - cube + np.log(cube)):
                return centre * cube
    return shape
