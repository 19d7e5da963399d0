"""The models as a user of JAX would write them. Those that are array code already keep their text."""

from types import FunctionType

import jax.numpy as jnp
from jax import lax
from jax.scipy import special


def form_of(function):
    return globals().get(function.__name__) or FunctionType(function.__code__, {"np": jnp, "special": special})


def volatility(theta, returns):
    def step(variance, r):
        return theta[0] + theta[1] * r * r + theta[2] * variance, variance

    variances = lax.scan(step, 1.0, returns)[1]
    return jnp.sum(jnp.log(variances) + returns**2 / variances)


def epidemic(rates, observed):
    def step(state, _):
        s, i = state
        infections = rates[0] * s * i
        s, i = s + 0.1 * (rates[2] * (1 - s - i) - infections), i + 0.1 * (infections - rates[1] * i)
        return (s, i), i

    return jnp.sum((lax.scan(step, (0.99, 0.01), observed)[1] - observed) ** 2)


def pair_energy(places):
    squares = jnp.sum((places[:, None] - places) ** 2, axis=-1)
    is_pair = jnp.tri(len(places), k=-1, dtype=bool)
    sixth = 1 / jnp.where(is_pair, squares, 1.0) ** 3
    return jnp.sum(jnp.where(is_pair, sixth * sixth - sixth, 0.0))


def conduction(conductivity, start):
    def step(_, u):
        return u.at[1:-1].add(conductivity[1:-1] * (u[:-2] - 2 * u[1:-1] + u[2:]))

    return jnp.sum(lax.fori_loop(0, 200, step, start) ** 2)


def hidden_states(transitions, emissions, symbols):
    def step(belief, symbol):
        new = belief @ transitions * emissions[:, symbol]
        return new / new.sum(), new.sum()

    return jnp.sum(jnp.log(lax.scan(step, jnp.full(len(transitions), 1 / len(transitions)), symbols)[1]))


def rankings(skills, winners, losers):
    return jnp.sum(jnp.log1p(jnp.exp(skills[losers] - skills[winners])))
