"""A derivative is inspected, stored, limited and run wherever any kernel is."""

import math
import pickle

import numpy as np
import pytest

import kernbox as kb
from benchmarks.gradients import models
from kernbox._native import optional_passes
from support.derivatives import check_derivatives
from support.source import doing

X = np.array([0.5, -1.5, 2.0])
TEXT = """
import kernbox as kb

def energy(x):
    total = 0.0
    for v in x:
        total += v ** 3
    return total

forces = kb.grad(energy)

def step(x):
    return x - 0.5 * forces(x)
"""


def energy(x):
    total = 0.0
    for v in x:
        total += v**3
    return total


@pytest.mark.parametrize("name", models.MODELS)
def test_each_model_of_the_benchmark(name):
    function, make = models.MODELS[name]
    first, *rest = make(0.004)
    check_derivatives(
        doing("return function(a, *rest)", "a", function=function, rest=tuple(rest)), first, tolerance=1e-5
    )


@pytest.mark.parametrize("length", [0, 1, 2, 3, 4, 5, 6, 7, 12, 41])
def test_additions_to_neighbours_arrive_at_any_length(length):
    def smoothing(u, c):
        v = u.copy()
        for _ in range(2):
            for i in range(2, len(u) - 2):
                v[i] = c[0] * u[i - 2] * u[i] + c[1] * math.sin(u[i + 1]) - u[i + 2]
            u, v = v, v if c[0] > 1 else u
        return (u[1:] * u[:-1] * v[::-1][1:]).sum()

    for c in np.array([0.5, 2.0]), np.array([1.5, 0.3]):
        check_derivatives(smoothing, np.cos(np.arange(length)), c)


@pytest.mark.parametrize("left_out", optional_passes())
def test_no_pass_is_needed(left_out):
    kernel = kb.njit(_settings={"disabled_passes": [left_out]})(lambda x: energy(np.sort(x[1:] * x[:-1])))
    assert kb.grad(kernel)(X).tolist() == [-2.53125, 54.84375, -40.5]


def test_it_is_explained_by_the_lines_of_its_function():
    forces = kb.grad(energy)
    forces(np.ones(100))
    assert "for v in x" in forces.explain() and "vectorised" in forces.explain()
    assert "<kernbox>" not in forces.explain()


def test_it_is_pickled_and_cached(tmp_path, monkeypatch):
    assert pickle.loads(pickle.dumps(kb.value_and_grad(energy)))(X)[1].tolist() == (3 * X * X).tolist()
    monkeypatch.setenv("KERNBOX_CACHE_DIR", str(tmp_path))
    kernels = [maker(kb.njit(cache=True)(energy)) for maker in (kb.grad, kb.grad, kb.hessian)]
    assert [kernel(X).sum() for kernel in kernels] == [19.5, 19.5, 6]
    assert [overload.was_cached for kernel in kernels for overload in kernel.overloads.values()] == [False, True, False]


def test_it_follows_a_global_that_changes():
    function = doing("return FACTOR * a * a", "a", FACTOR=2.0)
    slope = kb.grad(function)
    assert (slope(1.0), kb.jvp(function, (1.0,), (1.0,))[1]) == (4, 4)
    function.__globals__["FACTOR"] = 3.0
    assert (slope(1.0), kb.jvp(function, (1.0,), (1.0,))[1]) == (6, 6)


def test_vectorize_wraps_it():
    np.testing.assert_allclose(kb.vectorize(kb.grad(lambda x, a: math.sin(a * x)))(X, 2.0), 2 * np.cos(2 * X))


def test_a_sandbox_runs_it():
    box = kb.Sandbox(compile_timeout=60)
    module = box.compile(TEXT)
    assert module.forces(X).tolist() == box.compile(kb.grad(energy))(X).tolist() == (3 * X * X).tolist()
    assert module.step(X).tolist() == (X - 1.5 * X * X).tolist()


def orbit(x, steps):
    for _ in range(steps):
        x = math.sin(x) + 0.5
    return x


def test_the_tape_counts_as_memory_and_the_time_is_limited():
    limited = kb.njit(memory="1MiB")(orbit)
    assert limited(1.0, 1_000_000) > 0 and kb.grad(limited)(1.0, 1) == math.cos(1)
    with pytest.raises(kb.MemoryLimitExceeded):
        kb.grad(limited)(1.0, 1_000_000)
    with pytest.raises(kb.TimeLimitExceeded):
        kb.grad(kb.njit(timeout=0.05)(doing("while a > 0: a = math.sin(a) + 0.5 ;; return a", "a")))(1.0)


@pytest.mark.parametrize(
    "statements",
    [
        "for _ in range(b): ;;     for i in range(1, len(a) - 1): a[i] += a[i] * (a[i - 1] - 2 * a[i] + a[i + 1]) / 5",
        "for _ in range(b): a = a + 0.01 * np.sin(a * a[::-1])",
        "c = a.copy() ;; while b > 0: ;;     c[1:] = a[1:] + 0.01 * a[:-1] * (1 - a[1:]) ;;     a, c, b = c, a, b - 1",
        "for k in range(2 * b): ;;     a *= 1 + 0.001 * np.cos(a) ;;     if k == b: break",
    ],
)
def test_a_long_simulation_keeps_checkpoints(statements):
    """Its whole tape would take 160 MB or more."""
    kernel = kb.njit(memory="64MiB")(doing(f"{statements} ;; return (a * a).sum()"))
    start, along = 0.5 + 0.4 * np.sin(np.arange(20_000) / 9), np.cos(np.arange(20_000) / 7)
    state, expected = start.copy(), start.copy()
    value, gradient = kb.value_and_grad(kernel)(state, 1000)
    plain, slope = kb.jvp(lambda a: kernel(a, 1000), (expected,), (along,))
    assert (value, gradient @ along) == pytest.approx((plain, slope), rel=1e-9)
    assert state.tolist() == expected.tolist()


def test_a_function_that_is_too_large_to_copy_again_is_still_followed():
    special = pytest.importorskip("scipy.special")
    names = ["log_ndtr", "erfcx", "erfi", "dawsn", "rgamma", "cosm1"] * 2
    function, ones = doing("return " + ", ".join(f"s.{name}(a)" for name in names), "a", s=special), (1.0,) * len(names)
    _, second = kb.jvp(lambda x: kb.vjp(function, (x,), ones)[1], (0.5,), (1.0,))
    below, at, above = (sum(function(0.5 + step)) for step in (-1e-4, 0, 1e-4))
    assert np.sum(second) == pytest.approx((below - 2 * at + above) / 1e-8, rel=1e-5)
