"""Explicit loops."""

import math

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case("loops", 600, lambda rng, n: (rng.integers(0, 2, (n, n), dtype=np.uint8), np.zeros((n, n), np.uint8)))
@kb.njit
def life(cells, out):
    """Cellular automata: one generation of Conway's game."""
    for i in range(1, cells.shape[0] - 1):
        for j in range(1, cells.shape[1] - 1):
            near = 0
            for di in range(-1, 2):
                for dj in range(-1, 2):
                    near += int(cells[i + di, j + dj])
            near -= int(cells[i, j])
            out[i, j] = 1 if near == 3 or (near == 2 and cells[i, j] == 1) else 0


@case("loops", 400, lambda rng, n: (rng.random((n + 4, n + 4)), rng.random((5, 5)), np.zeros((n, n))))
@kb.njit
def blur(image, weights, out):
    """Imaging: a two-dimensional filter."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            total = 0.0
            for u in range(weights.shape[0]):
                for v in range(weights.shape[1]):
                    total += image[i + u, j + v] * weights[u, v]
            out[i, j] = total


@case("loops", 800, lambda rng, n: (rng.random(n), rng.random(n)))
@kb.njit
def time_warp(a, b):
    """Time series: the distance by dynamic time warping."""
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0.0
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost[i, j] = abs(a[i - 1] - b[j - 1]) + min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])
    return cost[-1, -1]


@case("loops", 2_000_000, lambda rng, n: (n,))
@kb.njit
def sieve(n):
    """Number theory: counts primes with a sieve."""
    is_prime = np.ones(n, np.bool_)
    count = 0
    for p in range(2, n):
        if is_prime[p]:
            count += 1
            for multiple in range(p * p, n, p):
                is_prime[multiple] = False
    return count


@case("loops", 150, lambda rng, n: (rng.random((n, n)),))
@kb.njit
def shortest_paths(d):
    """Graphs: all distances, by Floyd and Warshall's method."""
    n = len(d)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                if d[i, k] + d[k, j] < d[i, j]:
                    d[i, j] = d[i, k] + d[k, j]


@case("loops", 1_000_000, lambda rng, n: (rng.normal(size=n), 64))
@kb.njit
def bin_counts(x, bins):
    """Statistics: a histogram."""
    counts = np.zeros(bins, np.int64)
    for v in x:
        k = int((v + 4) / 8 * bins)
        if 0 <= k < bins:
            counts[k] += 1
    return counts


@case(
    "loops",
    1_000_000,
    lambda rng, n: (rng.integers(0, 256, n, dtype=np.uint8), rng.integers(0, 2**32, 256, dtype=np.uint32)),
)
@kb.njit
def checksum(data, table):
    """Storage: a cyclic redundancy check, from a table."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc = int(table[(crc ^ int(byte)) & 0xFF]) ^ (crc >> 8)
    return crc


@case("loops", 200, lambda rng, n: (rng.integers(1, 100, n), rng.integers(1, 100, n), 50 * n))
@kb.njit
def knapsack(weights, worth, room):
    """Optimisation: the best load, by dynamic programming."""
    best = np.zeros(room + 1, np.int64)
    for i in range(len(weights)):
        for w in range(room, weights[i] - 1, -1):
            best[w] = max(best[w], best[w - weights[i]] + worth[i])
    return best[room]


@case("loops", 500_000, lambda rng, n: (rng.random(n), rng.random(n) + 3, rng.random(n), rng.random(n)))
@kb.njit
def tridiagonal(a, b, c, d):
    """Linear algebra: Thomas's algorithm."""
    n = len(d)
    for i in range(1, n):
        w = a[i] / b[i - 1]
        b[i] -= w * c[i - 1]
        d[i] -= w * d[i - 1]
    x = np.empty(n)
    x[-1] = d[-1] / b[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (d[i] - c[i] * x[i + 1]) / b[i]
    return x


@case("loops", 700, lambda rng, n: (rng.random((n, 3)) * 10,))
@kb.njit
def lennard_jones(pos):
    """Chemistry: the energy of all pairs within a cut-off."""
    energy = 0.0
    for i in range(len(pos)):
        for j in range(i + 1, len(pos)):
            r2 = 0.0
            for k in range(3):
                r2 += (pos[i, k] - pos[j, k]) ** 2
            if r2 < 9.0:
                s = 1.0 / r2**3
                energy += 4 * (s * s - s)
    return energy


@case("loops", 200_000, lambda rng, n: (np.sort(rng.random(1000)), rng.random(n)))
@kb.njit
def locate(edges, xs):
    """Searching: a bisection for each value."""
    out = np.empty(len(xs), np.int64)
    for i in range(len(xs)):
        low, high = 0, len(edges)
        while low < high:
            middle = (low + high) // 2
            if edges[middle] < xs[i]:
                low = middle + 1
            else:
                high = middle
        out[i] = low
    return out


@case("loops", 250_000, lambda rng, n: (rng.normal(size=n),))
@kb.njit
def garch(returns):
    """Econometrics: the likelihood of a model of volatility."""
    variance, likelihood = 1.0, 0.0
    for t in range(1, len(returns)):
        variance = 0.05 + 0.1 * returns[t - 1] ** 2 + 0.85 * variance
        likelihood -= 0.5 * (math.log(variance) + returns[t] ** 2 / variance)
    return likelihood


@case("loops", 200, lambda rng, n: (rng.random((n, n)) + n * np.eye(n),))
@kb.njit
def eliminate(a):
    """Linear algebra: LU factors, without pivoting."""
    n = len(a)
    for k in range(n):
        for i in range(k + 1, n):
            a[i, k] /= a[k, k]
            for j in range(k + 1, n):
                a[i, j] -= a[i, k] * a[k, j]


@case("loops", 200, lambda rng, n: (rng.choice(np.array([-1, 1], np.int8), (n, n)), rng.random((5, n, n)), 0.44))
@kb.njit
def ising(spins, chances, beta):
    """Statistical physics: Metropolis sweeps of a periodic lattice."""
    n, m = spins.shape
    for sweep in range(chances.shape[0]):
        for i in range(n):
            for j in range(m):
                around = spins[(i + 1) % n, j] + spins[i - 1, j] + spins[i, (j + 1) % m] + spins[i, j - 1]
                change = 2 * spins[i, j] * around
                if change <= 0 or chances[sweep, i, j] < np.exp(-beta * change):
                    spins[i, j] = -spins[i, j]


@case("loops", 4000, lambda rng, n: (np.log(rng.random((16, 16))), np.log(rng.random((16, 8))), rng.integers(0, 8, n)))
@kb.njit
def viterbi(transition, emission, observed):
    """Speech recognition: the likeliest path through a hidden Markov model."""
    steps, states = len(observed), transition.shape[0]
    score = np.zeros((steps, states))
    came_from = np.zeros((steps, states), dtype=np.int64)
    for t in range(1, steps):
        for s in range(states):
            best, best_state = -np.inf, 0
            for p in range(states):
                candidate = score[t - 1, p] + transition[p, s]
                if candidate > best:
                    best, best_state = candidate, p
            score[t, s] = best + emission[s, observed[t]]
            came_from[t, s] = best_state
    path = np.zeros(steps, dtype=np.int64)
    path[-1] = np.argmax(score[-1])
    for t in range(steps - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path


@case("loops", 20_000, lambda rng, n: (rng.random((n, 2)), rng.random((50, 2))))
@kb.njit
def inside_polygon(points, polygon):
    """Geography: which points lie in a polygon, by counting crossings."""
    inside = np.zeros(len(points), dtype=np.bool_)
    for p in range(len(points)):
        x, y = points[p, 0], points[p, 1]
        j = len(polygon) - 1
        for i in range(len(polygon)):
            xi, yi = polygon[i, 0], polygon[i, 1]
            xj, yj = polygon[j, 0], polygon[j, 1]
            if (yi > y) != (yj > y) and x < (xj - xi) * (y - yi) / (yj - yi) + xi:
                inside[p] = not inside[p]
            j = i
    return inside


@case("loops", 600, lambda rng, n: (rng.random((n, n)),))
@kb.njit
def dither(image):
    """Printing: Floyd-Steinberg error diffusion."""
    height, width = image.shape
    for y in range(height - 1):
        for x in range(1, width - 1):
            old = image[y, x]
            new = 1.0 if old > 0.5 else 0.0
            image[y, x] = new
            error = old - new
            image[y, x + 1] += error * 7 / 16
            image[y + 1, x - 1] += error * 3 / 16
            image[y + 1, x] += error * 5 / 16
            image[y + 1, x + 1] += error / 16


@case("loops", 1_000_000, lambda rng, n: (rng.integers(0, 4, n, dtype=np.uint8), 8))
@kb.njit
def count_kmers(bases, k):
    """Genomics: counts every word of k bases, by a rolling code."""
    counts = np.zeros(4**k, dtype=np.int32)
    mask = 4**k - 1
    code = 0
    for i in range(len(bases)):
        code = ((code << 2) | int(bases[i])) & mask
        if i >= k - 1:
            counts[code] += 1
    return counts


@case("loops", 1500, lambda rng, n: (100.0, 105.0, 0.03, 0.25, n))
@kb.njit
def american_put(spot, strike, rate, volatility, steps):
    """Finance: an option with early exercise, on a binomial tree."""
    dt = 1.0 / steps
    up = math.exp(volatility * math.sqrt(dt))
    p = (math.exp(rate * dt) - 1 / up) / (up - 1 / up)
    discount = math.exp(-rate * dt)
    prices = np.empty(steps + 1)
    values = np.empty(steps + 1)
    for j in range(steps + 1):
        prices[j] = spot * up ** (2 * j - steps)
        values[j] = max(strike - prices[j], 0.0)
    for i in range(steps - 1, -1, -1):
        for j in range(i + 1):
            prices[j] *= up
            values[j] = max(discount * (p * values[j + 1] + (1 - p) * values[j]), strike - prices[j])
    return values[0]


@case("loops", 200_000, lambda rng, n: (rng.integers(0, n, (n, 2)), n))
@kb.njit
def components(edges, nodes):
    """Networks: counts connected components, by union and find."""
    parent = np.arange(nodes)
    count = nodes
    for e in range(edges.shape[0]):
        a, b = edges[e, 0], edges[e, 1]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        if a != b:
            parent[max(a, b)] = min(a, b)
            count -= 1
    return count


@case("loops", 200, lambda rng, n: (rng.uniform(-1, 1, (n, n)), 10))
@kb.njit
def phase_field(order, steps):
    """Materials: two phases separate, on a grid whose edges are joined."""
    n, m = order.shape
    order, later = order.copy(), np.empty_like(order)
    for _ in range(steps):
        for i in range(n):
            for j in range(m):
                here = order[i, j]
                around = order[(i + 1) % n, j] + order[i - 1, j] + order[i, (j + 1) % m] + order[i, j - 1]
                later[i, j] = here + 0.1 * (around - 3 * here - here * here * here)
        order, later = later, order
    return order


@case("loops", 400, lambda rng, n: (rng.random((n, n)),))
@kb.njit
def wettest_nearby(rain):
    """Weather: the most rain in each cell and those around it, as far as the map goes."""
    n, m = rain.shape
    most = np.empty_like(rain)
    for i in range(n):
        for j in range(m):
            best = 0.0
            for y in range(-1, 2):
                for x in range(-1, 2):
                    if 0 <= i + y < n and 0 <= j + x < m:
                        best = max(best, rain[i + y, j + x])
            most[i, j] = best
    return most


@case("loops", 500, lambda rng, n: (np.sort(rng.uniform(0, 100, n)), rng.normal(size=n), np.linspace(0.1, 10, n)))
@kb.njit
def periodogram(times, flux, frequencies):
    """Astronomy: the power spectrum of an unevenly sampled light curve."""
    power = np.empty(len(frequencies))
    for k in range(len(frequencies)):
        real = imaginary = 0.0
        for i in range(len(times)):
            phase = 2 * np.pi * frequencies[k] * times[i]
            real += flux[i] * np.cos(phase)
            imaginary += flux[i] * np.sin(phase)
        power[k] = (real**2 + imaginary**2) / len(times)
    return power
