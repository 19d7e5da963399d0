"""The longer methods of Python's `random`, with its arithmetic and so its exceptions."""

import math

from ...primitives import Value, give_up, outlined


def require_moderate(method: str, first: float, second: float) -> None:
    """Python would draw for ever."""
    if not (abs(first) <= 1e300 and abs(second) <= 1e300):
        give_up(
            ValueError(f"in a sandbox `{method}` takes numbers up to 1e300, since it could not be stopped otherwise")
        )


@outlined
def gamma_variate(stream: Value, shape: float, scale: float) -> float:
    """Cheng's method for a shape above one, and Ahrens and Dieter's for one below."""
    if shape <= 0 or scale <= 0:
        raise ValueError("gammavariate: alpha and beta must be > 0.0")
    if shape == 1:
        return -math.log(1.0 - stream.random()) * scale
    while shape > 1:
        root, unit = math.sqrt(2.0 * shape - 1.0), stream.random()
        if 1e-7 < unit < 0.9999999:
            height, exponent = unit * unit * (1.0 - stream.random()), math.log(unit / (1.0 - unit)) / root
            drawn = shape * math.exp(exponent)
            bound = shape - math.log(4.0) + (shape + root) * exponent - drawn
            if bound + (1.0 + math.log(4.5)) >= 4.5 * height or bound >= math.log(height):
                return drawn * scale
    whole = (math.e + shape) / math.e
    while True:
        area = whole * stream.random()
        drawn = math.pow(area, 1.0 / shape) if area <= 1 else -math.log((whole - area) / shape)
        if stream.random() <= (math.exp(-drawn) if area <= 1 else math.pow(drawn, shape - 1.0)):
            return drawn * scale


def von_mises_variate(stream: Value, centre: float, kappa: float) -> float:
    if kappa <= 1e-6:
        return math.tau * stream.random()
    half = 0.5 / kappa
    envelope = half + math.sqrt(1.0 + half * half)
    while True:
        across = math.cos(math.pi * stream.random())
        share, height = across / (envelope + across), stream.random()
        if height < 1.0 - share * share or height <= (1.0 - share) * math.exp(share):
            angle = math.acos((1.0 / envelope + across) / (1.0 + 1.0 / envelope * across))
            return (centre + angle if stream.random() > 0.5 else centre - angle) % math.tau
