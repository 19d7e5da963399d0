import numpy as np


def mandelbrot(xs, ys, limit):
    """How long each point takes to escape."""
    image = np.empty((ys.size, xs.size))
    for row in range(ys.size):
        for column in range(xs.size):
            x = y = 0.0
            steps = 0
            while steps < limit and x * x + y * y <= 4.0:
                real = x * x - y * y + xs[column]
                y = 2.0 * x * y + ys[row]
                x = real
                steps += 1
            image[row, column] = np.sqrt(steps)
    return image
