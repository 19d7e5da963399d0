"""Models from different fields, each differentiated by its first argument. Half are loops, and half array code."""

import math

import numpy as np
from scipy import special

MODELS = {}


def model(make):
    """`make(random, size)` gives the arguments, where `size` scales the work."""

    def register(function):
        MODELS[function.__name__] = (
            function,
            lambda size: make(np.random.default_rng(0), lambda n: max(int(n * size), 6)),
        )
        return function

    return register


@model(lambda random, n: (np.array([0.1, 0.15, 0.7]), random.normal(size=n(100_000))))
def volatility(theta, returns):
    variance, loss = 1.0, 0.0
    for r in returns:
        loss += math.log(variance) + r * r / variance
        variance = theta[0] + theta[1] * r * r + theta[2] * variance
    return loss


@model(lambda random, n: (np.array([0.4, 0.1, 0.01]), 0.1 * random.random(n(50_000))))
def epidemic(rates, observed):
    s, i, loss = 0.99, 0.01, 0.0
    for seen in observed:
        infections = rates[0] * s * i
        s, i = s + 0.1 * (rates[2] * (1 - s - i) - infections), i + 0.1 * (infections - rates[1] * i)
        loss += (i - seen) ** 2
    return loss


@model(lambda random, n: (np.arange(3.0 * n(300)).reshape(-1, 3) ** 0.7 + random.random((n(300), 3)),))
def pair_energy(places):
    energy = 0.0
    for i in range(len(places)):
        for j in range(i):
            dx, dy, dz = places[i, 0] - places[j, 0], places[i, 1] - places[j, 1], places[i, 2] - places[j, 2]
            inverse = 1 / (dx * dx + dy * dy + dz * dz)
            sixth = inverse * inverse * inverse
            energy += sixth * sixth - sixth
    return energy


@model(lambda random, n: (0.1 + 0.2 * random.random(n(2000)), random.random(n(2000))))
def conduction(conductivity, start):
    u, new = start.copy(), start.copy()
    for _ in range(200):
        for i in range(1, len(u) - 1):
            new[i] = u[i] + conductivity[i] * (u[i - 1] - 2 * u[i] + u[i + 1])
        u, new = new, u
    return (u * u).sum()


@model(lambda random, n: (random.random((8, 8)) + 0.1, random.random((8, 4)), random.integers(0, 4, n(10_000))))
def hidden_states(transitions, emissions, symbols):
    belief, new, likelihood = np.full(len(transitions), 1 / len(transitions)), np.empty(len(transitions)), 0.0
    for symbol in symbols:
        total = 0.0
        for j in range(len(belief)):
            weight = 0.0
            for i in range(len(belief)):
                weight += belief[i] * transitions[i, j]
            new[j] = weight * emissions[j, symbol]
            total += new[j]
        for j in range(len(belief)):
            belief[j] = new[j] / total
        likelihood += math.log(total)
    return likelihood


@model(lambda random, n: (random.normal(size=500), *random.integers(0, 500, (2, n(200_000)))))
def rankings(skills, winners, losers):
    loss = 0.0
    for game in range(len(winners)):
        loss += math.log1p(math.exp(skills[losers[game]] - skills[winners[game]]))
    return loss


@model(lambda random, n: (0.1 * random.normal(size=50), random.normal(size=(n(20_000), 50)), random.random(n(20_000))))
def regression(weights, rows, labels):
    scores = rows @ weights
    return np.sum(np.logaddexp(0, scores) - labels * scores) + 0.1 * np.sum(weights**2)


@model(
    lambda random, n: (
        tuple(0.1 * random.normal(size=shape) for shape in [(32, 128), (128,), (128, 10), (10,)]),
        random.normal(size=(n(1000), 32)),
        random.random((n(1000), 10)),
    )
)
def network(layers, inputs, targets):
    first, bias, second, offset = layers
    outputs = np.tanh(inputs @ first + bias) @ second + offset
    return np.mean((outputs - targets) ** 2)


@model(lambda random, n: (random.normal(size=(3, 5)), random.normal(size=n(40_000))))
def mixture(parameters, x):
    means, log_scales, logits = parameters
    terms = logits - log_scales - 0.5 * ((x[:, None] - means) * np.exp(-log_scales)) ** 2
    return -np.sum(np.log(np.sum(np.exp(terms), axis=1))) + len(x) * special.logsumexp(logits)


@model(lambda random, n: (np.array([1.0, 0.5, 0.1]), 10 * random.random(n(200)), random.normal(size=n(200))))
def gaussian_process(theta, x, y):
    covariance = theta[0] * np.exp(-((x[:, None] - x) ** 2) / theta[1]) + theta[2] * np.eye(len(x))
    return y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1]


@model(lambda random, n: tuple(random.random((2, n(400), n(400)))))
def denoising(image, noisy):
    across, down = image[1:, 1:] - image[1:, :-1], image[1:, 1:] - image[:-1, 1:]
    return np.sum((image - noisy) ** 2) + 0.2 * np.sum(np.sqrt(across**2 + down**2 + 1e-3))


@model(lambda random, n: (random.normal(size=(16, 2 * n(2048))), random.random(n(2048) + 1)))
def spectrum(signals, wanted):
    power = np.abs(np.fft.rfft(signals)) ** 2
    return np.sum((np.log1p(power) - wanted) ** 2)


def diffuse_in_place(u, steps):
    for _ in range(steps):
        for i in range(1, len(u) - 1):
            u[i] += 0.2 * u[i] * (u[i - 1] - 2 * u[i] + u[i + 1])
    return (u * u).sum()
