import numpy as np


def median(values):
    """One character is missing. The hint says which."""
    ordered = np.sort(values)
    return ordered[len(values) / 2]
