"""Plain NumPy code that spends its time where NumPy is strong. It is timed as it is, and under `njit`."""

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case("numpy", 600, lambda rng, n: (rng.normal(size=(n, n)), rng.normal(size=(n, n))))
@kb.njit
def commutator(a, b):
    """Quantum mechanics: two square products."""
    return a @ b - b @ a


@case("numpy", 1200, lambda rng, n: (rng.random((n, n)),))
@kb.njit
def leading_vector(links):
    """Networks: the power method, which is matrix by vector."""
    vector = np.ones(len(links))
    for _ in range(5):
        vector = links @ vector
        vector /= np.linalg.norm(vector)
    return vector


@case("numpy", 768, lambda rng, n: (rng.random((32, n), np.float32) - 0.5, rng.random((n, n), np.float32) / n), 1e-3)
@kb.njit
def dense_layers(batch, weights):
    """Neural networks: thin products and `tanh`, in float32."""
    for _ in range(4):
        batch = np.tanh(batch @ weights)
    return batch


@case("numpy", 400, lambda rng, n: (rng.normal(size=(3 * n, n)), rng.normal(size=3 * n)), 1e-7)
@kb.njit
def ridge(features, targets):
    """Statistics: the normal equations, and their solution."""
    return np.linalg.solve(features.T @ features + np.eye(features.shape[1]), features.T @ targets)


@case("numpy", 500_000, lambda rng, n: (rng.lognormal(size=n),))
@kb.njit
def gini(incomes):
    """Economics: inequality, from a sort."""
    ordered = np.sort(incomes)
    return 1 - 2 * np.cumsum(ordered).sum() / (len(ordered) * ordered.sum())


@case("numpy", 300_000, lambda rng, n: (rng.zipf(1.5, n) % 50_000,))
@kb.njit
def word_entropy(words):
    """Linguistics: the entropy of the counts of distinct values."""
    shares = np.unique(words, return_counts=True)[1] / len(words)
    return -(shares * np.log(shares)).sum()


@case("numpy", 256, lambda rng, n: (rng.normal(size=(n, 2048)),), 1e-7)
@kb.njit
def loudest_tones(frames):
    """Audio: the peak of each frame's spectrum."""
    return np.abs(np.fft.rfft(frames, axis=1)).argmax(axis=1)


@case("numpy", 700, lambda rng, n: (rng.standard_normal((n, 1000), np.float32),), 1e-4)
@kb.njit
def softmax(scores):
    """Machine learning: maxima, `exp` and sums along rows, in float32."""
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


@case("numpy", 500_000, lambda rng, n: (rng.normal(size=n), rng.random(n)))
@kb.njit
def spectrum(energies, weights):
    """Spectroscopy: a weighted histogram."""
    return np.histogram(energies, 200, (-4.0, 4.0), weights=weights)[0]
