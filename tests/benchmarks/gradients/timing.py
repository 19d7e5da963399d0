"""Times `value_and_grad` beside the value alone and beside JAX, and measures the memory of a long simulation."""

import sys
import time
from statistics import geometric_mean

import numpy as np

import kernbox as kb
from benchmarks.comparison import tables

from . import models

ROUNDS = 9


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def measure(name):
    """The seconds of the value, of both, and of JAX for both; and those of compiling, for kernbox and for JAX."""
    import jax

    from . import jax_forms

    jax.config.update("jax_enable_x64", True)
    function, make = models.MODELS[name]
    arguments, value, both = make(1), kb.njit(function), kb.value_and_grad(function)
    on_device = jax.device_put(arguments)
    first = seconds(both, *arguments)
    start = time.process_time()
    compiled = jax.jit(jax.value_and_grad(jax_forms.form_of(function))).lower(*on_device).compile()
    compiling = time.process_time() - start
    for ours, theirs in zip(*(jax.tree.leaves(each) for each in (both(*arguments), compiled(*on_device))), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8 * np.abs(theirs).max())
    calls = [lambda: value(*arguments), lambda: both(*arguments), lambda: jax.block_until_ready(compiled(*on_device))]
    times = np.min([[seconds(call) for call in calls] for _ in range(ROUNDS)], axis=0)
    return *times, first - times[1], compiling


def peak_bytes():
    """What counts against `memory=`, for 10,000 steps in place on a state of 1 MB."""
    gradient = kb.Sandbox(timeout=600, compile_timeout=60, memory="2GiB").compile(kb.grad(models.diffuse_in_place))
    outcome = gradient.run(kb.writable(np.random.default_rng(0).random(125_000)), 10_000)
    assert outcome.error is None, outcome.error
    return outcome.peak_memory


def section(only=None):
    # The first of each starts its compiler.
    measure("volatility")
    rows = {name: measure(name) for name in only or models.MODELS}
    ratios = {
        name: (both / value, both / peer, ours / theirs) for name, (value, both, peer, ours, theirs) in rows.items()
    }
    lines = [
        [f"`{name}`", *map(tables.milliseconds, rows[name][:3]), *(f"{ratio:.2f}" for ratio in ratios[name])]
        for name in rows
    ]
    lines.append(["Geometric mean", "", "", "", *(f"**{geometric_mean(each):.2f}**" for each in zip(*ratios.values()))])
    table = tables.table(["Model", "Value", "Both", "JAX", "To the value", "To JAX", "Compiling, to JAX"], lines)
    if only:
        return table
    print(table, file=sys.stderr)
    peak = peak_bytes() / 1e6
    return f"{table}\n\nThe gradient of 10,000 steps in place on a state of 1 MB holds at most {peak:.0f} MB."
