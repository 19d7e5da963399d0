"""The kernels for JAX, where their NumPy form is missing or cannot be traced. Python integers are static."""

import jax.numpy as jnp
from jax import lax

# Its loop depends on what it has stored.
sieve = None


def kepler(mean, e):
    def improve(state):
        count, x, _ = state
        step = (x - e * jnp.sin(x) - mean) / (1 - e * jnp.cos(x))
        return count + 1, x - step, jnp.abs(step).max()

    return lax.while_loop(lambda state: (state[0] < 20) & (state[2] >= 1e-12), improve, (0, mean, jnp.inf))[1]


def drawdown(prices, out):
    def advance(state, column):
        peak = jnp.maximum(state[0], column)
        return (peak, jnp.maximum(state[1], 1 - column / peak)), None

    return lax.scan(advance, (prices[:, 0], jnp.zeros(len(prices))), prices.T)[0][1]


def shortest_paths(d):
    return lax.fori_loop(0, len(d), lambda k, d: jnp.minimum(d, d[:, k, None] + d[k]), d)


def bin_counts(x, bins):
    k = ((x + 4) / 8 * bins).astype(jnp.int64)
    return jnp.zeros(bins, jnp.int64).at[jnp.where(k < 0, bins, k)].add(1, mode="drop")


def checksum(data, table):
    return lax.scan(lambda crc, byte: (table[(crc ^ byte) & 0xFF] ^ (crc >> 8), None), jnp.uint32(0xFFFFFFFF), data)[0]


def knapsack(weights, worth, room):
    def offer(best, item):
        weight, value = item
        return jnp.where(jnp.arange(room + 1) < weight, best, jnp.maximum(best, jnp.roll(best, weight) + value)), None

    return lax.scan(offer, jnp.zeros(room + 1, jnp.int64), (weights, worth))[0][room]


def tridiagonal(a, b, c, d):
    return lax.linalg.tridiagonal_solve(a.at[0].set(0), b, c.at[-1].set(0), d[:, None])[:, 0]


def garch(returns):
    def advance(variance, previous):
        variance = 0.05 + 0.1 * previous**2 + 0.85 * variance
        return variance, variance

    variances = lax.scan(advance, 1.0, returns[:-1])[1]
    return -0.5 * (jnp.log(variances) + returns[1:] ** 2 / variances).sum()


def eliminate(a):
    def clear(k, a):
        later = jnp.arange(len(a)) > k
        column = jnp.where(later, a[:, k] / a[k, k], a[:, k])
        return a.at[:, k].set(column) - jnp.outer(column * later, a[k] * later)

    return lax.fori_loop(0, len(a), clear, a)


def viterbi(transition, emission, observed):
    def forward(score, symbol):
        candidates = score[:, None] + transition
        return candidates.max(axis=0) + emission[:, symbol], candidates.argmax(axis=0)

    score, came_from = lax.scan(forward, jnp.zeros(len(transition)), observed[1:])
    first, rest = lax.scan(lambda state, row: (row[state], state), score.argmax(), came_from, reverse=True)
    return jnp.concatenate([first[None], rest])


def damped_spin(state, steps):
    def rate(s):
        return jnp.array([s[1] * s[2] - 0.1 * s[0], -s[0] * s[2] - 0.1 * s[1], -0.05 * s[2]])

    return lax.fori_loop(0, steps, lambda _, s: s + 0.001 * rate(s + 0.0005 * rate(s)), state)


def burgers(u, steps):
    def advance(_, u):
        flux = 0.5 * u**2
        rest = u[1:] - 0.2 * (flux[1:] - flux[:-1])
        return jnp.concatenate([rest[-1:], rest])

    return lax.fori_loop(0, steps, advance, u)


def sparse_product(starts, columns, entries, x):
    rows = jnp.repeat(jnp.arange(len(x)), jnp.diff(starts), total_repeat_length=len(entries))
    return jnp.zeros(len(x)).at[rows].add(entries * x[columns], indices_are_sorted=True)


def deposit(positions, charges, cells):
    cell = positions.astype(jnp.int64)
    share = positions - cell
    return jnp.zeros(cells).at[cell].add(charges * (1 - share)).at[cell + 1].add(charges * share)


def follow_trie(words, branches):
    start = jnp.zeros(len(words), jnp.int64)
    return lax.scan(lambda nodes, letters: (branches[nodes, letters], None), start, words.T)[0]


def ray_transfer(gaps, powers):
    def advance(system, lens):
        gap, power = lens
        system = jnp.array([[1.0, gap], [-power, 1.0 - gap * power]]) @ system
        return system / jnp.abs(system).max(), None

    return lax.scan(advance, jnp.eye(2), (gaps, powers))[0]


def monthly_rain(months, rain):
    return jnp.array([rain.mean(where=months == month) for month in range(12)])


def settle_roots(squares):
    def improve(_, roots):
        return jnp.where(jnp.abs(roots * roots - squares) > 1e-6, 0.5 * (roots + squares / roots), roots)

    return lax.fori_loop(0, 16, improve, squares)


def select_events(momentum, angle):
    return (momentum * jnp.cosh(angle)).sum(where=(momentum > 25.0) & (jnp.abs(angle) < 2.4))
