"""Array expressions and containers."""

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case("arrays", 20_000, lambda rng, n: (np.array([1.0, 1.0, 1.0]), n), rtol=1e-6)
@kb.njit
def damped_spin(state, steps):
    """Mechanics: the midpoint rule, on arrays of three."""

    def rate(s):
        return np.array([s[1] * s[2] - 0.1 * s[0], -s[0] * s[2] - 0.1 * s[1], -0.05 * s[2]])

    for _ in range(steps):
        k1 = rate(state)
        k2 = rate(state + 0.0005 * k1)
        state = state + 0.001 * k2
    return state


@case("arrays", 50_000, lambda rng, n: (rng.normal(size=n), 20))
@kb.njit
def rolling_score(x, width):
    """Time series: the standard score within a sliding window."""
    out = np.zeros(len(x))
    for i in range(width, len(x)):
        window = x[i - width : i]
        out[i] = (x[i] - window.mean()) / window.std()
    return out


@case("arrays", 1000, lambda rng, n: (rng.normal(size=n), np.linspace(-3, 3, n)))
@kb.njit
def density(samples, grid):
    """Statistics: a Gaussian estimate of density."""
    out = np.empty(len(grid))
    for i, g in enumerate(grid):
        out[i] = np.exp(-0.5 * ((samples - g) / 0.2) ** 2).sum()
    return out / len(samples)


@case("arrays", 700, lambda rng, n: (rng.random((n, n)), rng.random((n, n))))
@kb.njit
def vegetation(red, infrared):
    """Remote sensing: an index from two bands, with a threshold."""
    index = (infrared - red) / (infrared + red + 1e-9)
    return np.where(index > 0.2, index, 0.0)


@case("arrays", 100_000, lambda rng, n: (rng.integers(0, n, (n, 4)),))
@kb.njit
def hops(links):
    """Graphs: breadth-first search, with a list as its queue."""
    depth = np.full(len(links), -1)
    depth[0] = 0
    queue = [0]
    head = 0
    while head < len(queue):
        node = queue[head]
        head += 1
        for other in links[node]:
            if depth[other] < 0:
                depth[other] = depth[node] + 1
                queue.append(other)
    return depth


@case("arrays", 20_000, lambda rng, n: (rng.normal(size=(n, 10)), rng.integers(0, 2, n).astype(float), 10))
@kb.njit
def logistic_fit(features, labels, steps):
    """Machine learning: logistic regression by gradient descent."""
    weights = np.zeros(features.shape[1])
    for _ in range(steps):
        predicted = 1.0 / (1.0 + np.exp(-(features @ weights)))
        weights -= 0.1 * (features.T @ (predicted - labels)) / len(labels)
    return weights


@case("arrays", 20_000, lambda rng, n: (1 + 0.1 * rng.random(n), 100))
@kb.njit
def burgers(u, steps):
    """Fluid dynamics: an upwind scheme, written with slices."""
    for _ in range(steps):
        before = u.copy()
        flux = 0.5 * before**2
        u[1:] = before[1:] - 0.2 * (flux[1:] - flux[:-1])
        u[0] = u[-1]
    return u


@case("arrays", 20_000, lambda rng, n: (rng.normal(size=(n, 3)), rng.integers(0, n, (2 * n, 3))))
@kb.njit
def surface_area(vertices, faces):
    """Graphics: the area of a triangle mesh, from rows of three."""
    area = 0.0
    for face in faces:
        a, b, c = vertices[face[0]], vertices[face[1]], vertices[face[2]]
        area += 0.5 * np.linalg.norm(np.cross(b - a, c - a))
    return area


@case("arrays", 500, lambda rng, n: (rng.standard_t(3, (n, 1000)),))
@kb.njit
def clipped_means(frames):
    """Astronomy: the mean of each row, after three rounds of dropping outliers."""
    means = np.empty(frames.shape[0])
    for i in range(frames.shape[0]):
        values = frames[i].copy()
        for _ in range(3):
            values = values[np.abs(values - np.mean(values)) < 3 * np.std(values)]
        means[i] = np.mean(values)
    return means


@case("arrays", 200_000, lambda rng, n: (rng.integers(0, 5000, n), np.cumsum(rng.exponential(1.0, n)), 1800.0))
@kb.njit
def visits(users, times, gap):
    """Web analytics: the clicks that begin a visit, found with a dict and a list."""
    last_seen = {}
    starts = []
    for i in range(len(users)):
        user = users[i]
        if user not in last_seen or times[i] - last_seen[user] > gap:
            starts.append(i)
        last_seen[user] = times[i]
    return np.array(starts)
