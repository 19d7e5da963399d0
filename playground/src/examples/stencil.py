import numpy as np


def diffuse(plate, steps):
    """Lets heat spread, with a five-point stencil."""
    now, later = plate.copy(), plate.copy()
    rows, columns = plate.shape
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                around = now[i - 1, j] + now[i + 1, j] + now[i, j - 1] + now[i, j + 1]
                later[i, j] = 0.2 * (now[i, j] + around)
        now, later = later, now
    return np.abs(now)
