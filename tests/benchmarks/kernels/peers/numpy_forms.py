"""The kernels as whole-array NumPy, where that is natural. JAX and, for ufuncs, Pythran compile the same text.

Each takes its kernel's arguments, and returns what the kernel returns or else what it stores.
"""

import numpy as np


def planck(kelvin, metres):
    return 1.191e-16 / metres**5 / np.expm1(0.014388 / (metres * kelvin))


def srgb(v):
    curve = np.float32(1.055) * v ** np.float32(1 / 2.4) - np.float32(0.055)
    return np.where(v <= np.float32(0.0031308), np.float32(12.92) * v, curve)


def kepler(mean, e):
    x = mean.copy()
    for _ in range(20):
        step = (x - e * np.sin(x) - mean) / (1 - e * np.cos(x))
        x -= step
        if np.abs(step).max() < 1e-12:
            break
    return x


def common_divisor(a, b):
    return np.gcd(a, b)


def cosine(a, b, out):
    return (a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))


def drawdown(prices, out):
    return (1 - prices / np.maximum.accumulate(prices, 1)).max(axis=1)


def dew_point(celsius, humidity):
    gamma = np.log(humidity / 100.0) + 17.62 * celsius / (243.12 + celsius)
    return 243.12 * gamma / (17.62 - gamma)


def gelu(x):
    inner = np.float32(0.7978845608) * (x + np.float32(0.044715) * x * x * x)
    return np.float32(0.5) * x * (np.float32(1) + np.tanh(inner))


def instalment(principal, rate, months):
    monthly = rate / 12
    return np.where(monthly == 0, principal / months, principal * monthly / (1 - (1 + monthly) ** (-1.0 * months)))


def pipe_friction(reynolds, roughness):
    x = np.full_like(reynolds, 7.0)
    for _ in range(6):
        x = -2 * np.log10(roughness / 3.7 + 2.51 * x / reynolds)
    return np.where(reynolds < 2300, 64 / reynolds, 1 / x**2)


def wind_direction(east, north):
    return (270.0 - np.degrees(np.arctan2(north, east))) % 360.0


def reflect(ray, normal, out):
    return ray - (2 * (ray * normal).sum(axis=1) / (normal**2).sum(axis=1))[:, None] * normal


def degree_days(temperatures, base, out):
    return np.where(temperatures > base, temperatures - base, 0.0).sum(axis=1)


def life(cells, out):
    rows = cells[:-2] + cells[1:-1] + cells[2:]
    near = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:] - cells[1:-1, 1:-1]
    return np.pad(((near == 3) | ((near == 2) & (cells[1:-1, 1:-1] == 1))).astype(np.uint8), 1)


def blur(image, weights, out):
    height, width = out.shape
    rows, columns = weights.shape
    return sum(image[u : u + height, v : v + width] * weights[u, v] for u in range(rows) for v in range(columns))


def sieve(n):
    is_prime = np.ones(n, np.bool_)
    for p in range(2, int(n**0.5) + 1):
        if is_prime[p]:
            is_prime[p * p :: p] = False
    return np.count_nonzero(is_prime[2:])


def shortest_paths(d):
    for k in range(len(d)):
        d = np.minimum(d, d[:, k, None] + d[k])
    return d


def bin_counts(x, bins):
    k = ((x + 4) / 8 * bins).astype(np.int64)
    return np.bincount(k[(k >= 0) & (k < bins)], minlength=bins)


def knapsack(weights, worth, room):
    best = np.zeros(room + 1, np.int64)
    for weight, value in zip(weights, worth):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    return best[room]


def lennard_jones(pos):
    r2 = sum((pos[:, k, None] - pos[:, k]) ** 2 for k in range(3))
    counted = np.triu(r2 < 9.0, 1)
    s = 1.0 / np.where(counted, r2 * r2 * r2, 1.0)
    return (4 * (s * s - s)).sum()


def locate(edges, xs):
    return np.searchsorted(edges, xs)


def eliminate(a):
    for k in range(len(a)):
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a


def inside_polygon(points, polygon):
    x, y = points[:, :1], points[:, 1:]
    (xi, yi), (xj, yj) = polygon.T, np.roll(polygon, 1, axis=0).T
    return (((yi > y) != (yj > y)) & (x < (xj - xi) * (y - yi) / (yj - yi) + xi)).sum(axis=1) % 2 == 1


def phase_field(order, steps):
    for _ in range(steps):
        around = np.roll(order, -1, 0) + np.roll(order, 1, 0) + np.roll(order, -1, 1) + np.roll(order, 1, 1)
        order = order + 0.1 * (around - 3 * order - order * order * order)
    return order


def wettest_nearby(rain):
    padded = np.pad(rain, 1)
    rows = np.maximum(np.maximum(padded[:-2], padded[1:-1]), padded[2:])
    return np.maximum(np.maximum(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def periodogram(times, flux, frequencies):
    phase = 2 * np.pi * frequencies[:, None] * times
    return ((np.cos(phase) @ flux) ** 2 + (np.sin(phase) @ flux) ** 2) / len(times)


def rolling_score(x, width):
    windows = np.stack([x[i : len(x) - width + i] for i in range(width)])
    return np.concatenate([np.zeros(width), (x[width:] - windows.mean(axis=0)) / windows.std(axis=0)])


def density(samples, grid):
    return np.exp(-0.5 * ((samples - grid[:, None]) / 0.2) ** 2).mean(axis=1)


def surface_area(vertices, faces):
    a, b, c = vertices[faces[:, 0]], vertices[faces[:, 1]], vertices[faces[:, 2]]
    return 0.5 * np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()


def vegetation(red, infrared):
    index = (infrared - red) / (infrared + red + 1e-9)
    return np.where(index > 0.2, index, 0.0)


def logistic_fit(features, labels, steps):
    weights = np.zeros(features.shape[1])
    for _ in range(steps):
        predicted = 1.0 / (1.0 + np.exp(-(features @ weights)))
        weights -= 0.1 * (features.T @ (predicted - labels)) / len(labels)
    return weights


def burgers(u, steps):
    for _ in range(steps):
        flux = 0.5 * u**2
        u[1:] -= 0.2 * (flux[1:] - flux[:-1])
        u[0] = u[-1]
    return u


def clipped_means(frames):
    kept = np.ones(frames.shape, bool)
    for _ in range(3):
        deviation = np.abs(frames - frames.mean(axis=1, where=kept, keepdims=True))
        kept &= deviation < 3 * frames.std(axis=1, where=kept, keepdims=True)
    return frames.mean(axis=1, where=kept)


def sparse_product(starts, columns, entries, x):
    return np.add.reduceat(entries * x[columns], starts[:-1])


def deposit(positions, charges, cells):
    cell = positions.astype(np.int64)
    share = positions - cell
    return np.bincount(cell, charges * (1 - share), cells) + np.bincount(cell + 1, charges * share, cells)


def follow_trie(words, branches):
    nodes = np.zeros(len(words), np.int64)
    for k in range(words.shape[1]):
        nodes = branches[nodes, words[:, k]]
    return nodes


def circumcentres(corners):
    edges = corners[:, 1:] - corners[:, :1]
    return corners[:, 0] + np.linalg.solve(edges, 0.5 * (edges * edges).sum(axis=2)[..., None])[..., 0]


def rotate_points(turns, points):
    angles = np.sqrt((turns * turns).sum(axis=1))[:, None]
    across = np.cross(turns / angles, points)
    return points + np.sin(angles) * across + (1 - np.cos(angles)) * np.cross(turns / angles, across)


def monthly_rain(months, rain):
    return np.array([rain[months == month].mean() for month in range(12)])


def settle_roots(squares):
    roots = squares.copy()
    for _ in range(16):
        unsettled = np.abs(roots * roots - squares) > 1e-6
        roots[unsettled] = 0.5 * (roots[unsettled] + squares[unsettled] / roots[unsettled])
    return roots


def select_events(momentum, angle):
    passed = (momentum > 25.0) & (np.abs(angle) < 2.4)
    return (momentum[passed] * np.cosh(angle[passed])).sum()
