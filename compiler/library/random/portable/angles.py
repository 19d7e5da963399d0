"""The von Mises distribution, by Best and Fisher's rejection from a wrapped Cauchy distribution."""

import numpy as np

from ...primitives import Value, outlined, sqrt
from .integers import is_legacy


@outlined
def von_mises(source: Value, centre: float, kappa: float) -> float:
    if kappa != kappa:
        return np.nan
    if kappa < 1e-8:
        return float(np.pi * (2 * source._unit() - 1))
    if kappa > 1e6 and not is_legacy(source):
        angle = centre + sqrt(1.0 / kappa) * source._normal()
        return float(angle + 2 * np.pi if angle < -np.pi else angle - 2 * np.pi if angle > np.pi else angle)
    root = 1 + sqrt(1 + 4 * kappa * kappa)
    ratio = (root - sqrt(2 * root)) / (2 * kappa)
    envelope = 1.0 / kappa + kappa if kappa < 1e-5 else (1 + ratio * ratio) / (2 * ratio)
    while True:
        across = np.cos(np.pi * source._unit())
        cosine = (1 + envelope * across) / (envelope + across)
        excess, height = kappa * (envelope - cosine), source._unit()
        if excess * (2 - excess) >= height or np.log(excess / height) + 1 >= excess:
            angle = centre + (-np.arccos(cosine) if source._unit() < 0.5 else np.arccos(cosine))
            wrapped = np.fmod(abs(angle) + np.pi, 2 * np.pi) - np.pi
            return float(-wrapped if angle < 0 else wrapped)
