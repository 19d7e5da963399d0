import numpy as np


def diffuse(plate, steps):
    """Lets heat spread, with a five-point stencil."""
    now = plate.copy()
    later = plate.copy()
    rows, columns = plate.shape
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                down = now[i - 1, j] + now[i + 1, j]
                across = now[i, j - 1] + now[i, j + 1]
                later[i, j] = 0.2 * (now[i, j] + down + across)
        now, later = later, now
    return np.abs(now)
