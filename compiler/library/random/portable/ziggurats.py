"""The rare draws of a `Generator`'s ziggurats, which fall outside their layer's rectangle."""

import numpy as np

from ...primitives import Scalar, Value, cast, outlined
from ..bits import layer_entry, next_unit, next_word

# Where the tails begin.
NORMAL_TAIL, EXPONENTIAL_TAIL = 3.6541528853610088, 7.69711747013104972
# The top layer has no rectangle, so the generator's table has no width for it.
NORMAL_TOP, EXPONENTIAL_TOP = 4.779330175727737e-17, 7.089014243955414e-18


def width_of(generator: Value, is_normal: bool, layer: Scalar) -> float:
    if layer == 1:
        return NORMAL_TOP if is_normal else EXPONENTIAL_TOP
    return float(layer_entry(generator, 1 if is_normal else 4, layer))


def density(is_normal: bool, x: float) -> float:
    return float(np.exp(-0.5 * x * x if is_normal else -x))


def normal_tail(generator: Value) -> float:
    while True:
        beyond = -(1.0 / NORMAL_TAIL) * np.log1p(-next_unit(generator))
        if -2.0 * np.log1p(-next_unit(generator)) > beyond * beyond:
            return float(NORMAL_TAIL + beyond)


@outlined
def draw_from_edge(generator: Value, method: str, word: Scalar) -> float:
    """Goes on with a draw whose first word has been taken."""
    is_normal = method == "standard_normal"
    while True:
        layer, bits = (word & 255, (word >> 9) & (2**52 - 1)) if is_normal else ((word >> 3) & 255, word >> 11)
        size, sign = float(cast(bits, np.int64)), -1.0 if is_normal and word & 256 != 0 else 1.0
        x, limit = size * width_of(generator, is_normal, layer), layer_entry(generator, 0 if is_normal else 3, layer)
        if size <= limit and layer != 1:
            return sign * x
        if layer == 0 and is_normal:
            return normal_tail(generator) * (-1.0 if bits & 256 != 0 else 1.0)
        if layer == 0:
            return float(EXPONENTIAL_TAIL - np.log1p(-next_unit(generator)))
        span = 2.0**52 if is_normal else 2.0**53
        bottom = density(is_normal, span * width_of(generator, is_normal, layer))
        top = 1.0 if layer == 1 else density(is_normal, span * width_of(generator, is_normal, layer - 1))
        if (top - bottom) * next_unit(generator) + bottom < density(is_normal, x):
            return sign * x
        word = next_word(generator)
