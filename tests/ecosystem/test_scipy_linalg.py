"""The routines of `scipy.linalg` in kernels, against SciPy itself."""

import functools

import numpy as np
import pytest
from scipy import linalg

from support.compare import check_kernel
from support.source import doing

RNG = np.random.default_rng(5)


@functools.cache
def function_of(expression):
    return doing(f"return {expression}", "a, b, k", linalg=linalg)


def check(expression, a, b=None, k=None, tolerance=1e-10):
    check_kernel(function_of(expression), a, b, k, rtol=tolerance, atol=tolerance)


def random(*shape, dtype=float):
    parts = RNG.normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if dtype is complex else parts[0]).astype(dtype)


def positive(order, dtype=float):
    root = random(order, order, dtype=dtype)
    return root @ root.conj().T + order * np.eye(order, dtype=dtype)


@pytest.mark.parametrize(("dtype", "columns"), [(float, ()), (complex, (3,))])
def test_triangular_systems(dtype, columns):
    a, b = positive(6, dtype), random(6, *columns, dtype=dtype)
    solved = "linalg.solve_triangular(a, b, k[0], k[1], k[2])"
    for options in [(0, False, False), (1, True, False), (2, False, True), (2, True, False), (0, True, True)]:
        check(solved, a, b, options)
    for broken in (a * np.nan, a[:5].copy(), a - np.diag(np.diag(a))):
        check(solved, broken, b, (0, False, False))


@pytest.mark.parametrize(("dtype", "tolerance"), [(complex, 1e-10), (np.float32, 1e-4)])
def test_cholesky(dtype, tolerance):
    for a in (positive(4, dtype), positive(30, dtype), -positive(3, dtype)):
        for lower in (False, True):
            # Only one triangle counts.
            half = np.tril(a) if lower else np.triu(a)
            expression = "linalg.cholesky(a, k), linalg.cho_solve(linalg.cho_factor(a, k), b)"
            check(expression, half, random(len(a), dtype=dtype), lower, tolerance)


@pytest.mark.parametrize("dtype", [float, complex])
def test_lu(dtype):
    for order, trans in [(1, 0), (5, 1), (7, 2), (110, 0)]:
        a, b = random(order, order, dtype=dtype), random(order, 2, dtype=dtype)
        check("linalg.lu_factor(a), linalg.lu_solve(linalg.lu_factor(a), b, k)", a, b, trans, 1e-9)


def test_lu_of_other_shapes():
    for shape in [(60, 3), (3, 60), (50, 70)]:
        check("linalg.lu_factor(a)", random(*shape))


def test_banded_systems():
    for below, above in [(1, 1), (2, 0), (0, 3), (3, 2), (0, 0)]:
        check("linalg.solve_banded(k, a, b)", random(below + above + 1, 9), random(9), (below, above), 1e-8)
    for diagonals in (np.zeros((3, 9)), random(2, 9), random(3, 8)):
        check("linalg.solve_banded(k, a, b)", diagonals, random(9), (1, 1))
    check("linalg.solve_banded(k, a, b)", random(4, 6, dtype=complex), np.arange(12).reshape(6, 2), (1, 2))


def test_expm():
    stiff, skewed = np.array([[-49.0, 24], [-64, 31]]), np.array([[1.0, 1e8], [0, -1]])
    for a in (random(5, 5) * 1e-3, random(6, 6) * 9, stiff, skewed, np.diag([1.0, -800]), np.zeros((0, 0))):
        check("linalg.expm(a)", a)
    check("linalg.expm(a)", random(2, 3, 3, dtype=complex))


def test_what_numpy_has_too():
    expression = "linalg.solve(a, b), linalg.inv(a), linalg.det(a)"
    check(expression, np.array([[4, 1], [2, 3]]), np.array([1.0, 2.0]))
    check(expression, np.array([[4, 1], [2, 3]], np.float32), np.array([1, 2], np.float32), tolerance=1e-6)
