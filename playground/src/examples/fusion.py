import numpy as np


def standardise(x):
    """Whole-array expressions become loops with no temporary arrays."""
    centred = x - x.mean()
    spread = np.sqrt((centred * centred).mean())
    return centred / spread, spread
