"""Indices that come from data, nested containers and random draws."""

import math

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case(
    "irregular",
    100_000,
    lambda rng, n: (np.arange(n + 1) * 6, rng.integers(0, n, 6 * n), rng.random(6 * n), rng.random(n)),
)
@kb.njit
def sparse_product(starts, columns, entries, x):
    """Finite elements: a matrix in compressed rows, times a vector."""
    out = np.empty(len(starts) - 1)
    for row in range(len(out)):
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += entries[k] * x[columns[k]]
        out[row] = total
    return out


@case("irregular", 400_000, lambda rng, n: (rng.uniform(0, 1000, n), rng.random(n), 1002))
@kb.njit
def deposit(positions, charges, cells):
    """Plasma physics: shares each particle's charge between two points of a grid."""
    grid = np.zeros(cells)
    for p in range(len(positions)):
        cell = int(positions[p])
        share = positions[p] - cell
        grid[cell] += charges[p] * (1 - share)
        grid[cell + 1] += charges[p] * share
    return grid


@case("irregular", 100_000, lambda rng, n: (rng.integers(0, 4, (n, 12)), rng.integers(0, 500, (500, 4))))
@kb.njit
def follow_trie(words, branches):
    """Text search: the node at which each word ends."""
    ends = np.empty(len(words), np.int64)
    for w in range(len(words)):
        node = 0
        for k in range(words.shape[1]):
            node = branches[node, words[w, k]]
        ends[w] = node
    return ends


@case("irregular", 100_000, lambda rng, n: (rng.random(n), n // 16))
@kb.njit
def bucket_medians(values, count):
    """Databases: groups values in a list of lists, and takes the middle arrival of each group."""
    buckets = [[0.0] for _ in range(count)]
    for value in values:
        buckets[int(value * count)].append(value)
    return np.array([bucket[len(bucket) // 2] for bucket in buckets])


@case("irregular", 100_000, lambda rng, n: (np.random.default_rng(5), n))
@kb.njit
def waiting_time(rng, customers):
    """Queueing: Lindley's recursion, with two random draws for each customer."""
    wait = total = 0.0
    for _ in range(customers):
        wait = max(0.0, wait + math.exp(rng.normal(-0.4, 0.5)) - rng.exponential(1.0))
        total += wait
    return total / customers
