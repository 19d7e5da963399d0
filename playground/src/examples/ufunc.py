import numpy as np

import kernbox as kb


@kb.vectorize
def wave(t, decay):
    """Written for one element, and called with arrays."""
    envelope = np.exp(-decay * t)
    return envelope * np.cos(40 * t)
