"""Tables, products, decompositions and transforms in an exported module, against a sandbox's."""

import numpy as np
import pytest
from node_support import assert_alike, check_portable, results_in_node, results_in_sandbox

HEAD = """
import collections
import numpy as np
import kernbox as kb
def matrix(rows, columns, salt=0):
    return ((np.arange(rows * columns) + salt) ** 3 % 1009 / 504.5 - 1).reshape(rows, columns)
def mixed(rows, columns):
    return matrix(rows, columns) + 1j * matrix(rows, columns, 77)
"""


def test_tables_grow_shrink_and_come_back(tmp_path):
    source = """
def f(n):
    names, seen = {}, set()
    for i in range(n):
        names[i * 7] = str(i), i / 4
        seen.add((i % 100, i % 3 == 0))
        if i % 3 == 0:
            names.pop(i // 2 * 7, None)
    emptied = names.copy()
    emptied.clear()
    emptied[1] = "a", 0.5
    nested = {"rows": [{i: np.ones(2)} for i in range(2)], "none": None}
    return names, seen, emptied, nested, collections.Counter([i % 20 for i in range(n)]), {"a": n or 0.5}, {}
"""
    check_portable(tmp_path, HEAD + source, [(0,), (9,), (2000,)])


def test_products_and_eliminations(tmp_path):
    source = """
def f(n):
    a, z = matrix(n, n) + n * np.eye(n), mixed(n, n + 3)
    stack = matrix(3 * n, n).reshape(3, n, n)
    products = a @ a.T, z.T @ z, stack @ a, a @ a[0], np.einsum("ij,kj->ik", a, a)
    return products, np.linalg.inv(a), np.linalg.solve(a, z), np.linalg.slogdet(a), np.linalg.cholesky(a @ a.T)
"""
    check_portable(tmp_path, HEAD + source, [(2,), (25,), (70,)], 1e-13)


@pytest.mark.parametrize("maker", ["matrix", "mixed"])
def test_decompositions(tmp_path, maker):
    source = f"""
def f(rows, columns, form):
    a = {maker}(rows, columns)
    a = [a, a[:, :1] * a[:1], np.round(a * 0.7), a * 1e-300, np.eye(rows, columns, 1) + 0 * a][form]
    square = a[: min(rows, columns), : min(rows, columns)]
    hermitian = square + square.T.conj()
    return a, np.linalg.qr(a, "complete"), np.linalg.svd(a, form != 1), hermitian, np.linalg.eigh(hermitian)
"""
    calls = [(*shape, form) for shape in [(1, 1), (2, 5), (9, 4), (30, 30)] for form in range(5)]
    results, expected = results_in_node(tmp_path, HEAD + source, calls)[0], results_in_sandbox(HEAD + source, calls)[0]
    for (a, (q, r), (u, s, vh), hermitian, (w, v)), usual, call in zip(results, expected, calls, strict=True):
        assert_alike([s, w], [usual[2][1], usual[4][0]], 1e-13)
        rebuilt = [q @ r, u[:, : len(s)] * s @ vh[: len(s)], v * w @ v.T.conj()]
        assert_alike(rebuilt, [a, a, hermitian], 1e-13)
        for basis in (q, u, vh.T, v):
            assert_alike(basis.T.conj() @ basis, np.eye(basis.shape[1], dtype=a.dtype), 1e-13)
        if call[2] == 0:
            assert_alike(r, np.linalg.qr(a, "complete").R, 1e-12)


def test_failures_and_matrices_that_are_not_finite(tmp_path):
    source = """
def f(n):
    a, messages = np.ones((n, n)), []
    for case in range(3):
        try:
            np.linalg.inv(a) if case == 0 else np.linalg.cholesky(-a) if case == 1 else np.linalg.svdvals(a * np.nan)
        except np.linalg.LinAlgError as error:
            messages.append(str(error))
    return messages, np.linalg.det(a), np.linalg.eigvalsh(a * np.inf), np.linalg.svdvals(a[:0])
"""
    assert len(check_portable(tmp_path, HEAD + source, [(30,)])[0][0]) == 3


def test_transforms_of_any_length(tmp_path):
    source = """
def f(n):
    z = mixed(2, 70)
    return np.fft.fft(z, n), np.fft.ifft(z.T, n, 0, "ortho"), np.fft.rfft(z.real, n), np.fft.irfft(z, n)
"""
    check_portable(tmp_path, HEAD + source, [(n,) for n in (1, 2, 3, 8, 30, 61, 67, 134, 1024, 1009)], 1e-14)


def test_a_derivative_counts_the_loops_once(tmp_path):
    source = """
def loss(a):
    return np.linalg.solve(a, a[0]).sum() + (a @ a).sum() / 1e4 + np.abs(np.fft.fft(a[1])).sum() / 100
def f(n):
    return kb.grad(loss)(matrix(n, n) + n * np.eye(n))
"""
    check_portable(tmp_path, HEAD + source, [(30,)], 1e-13)


@pytest.mark.parametrize("phase", ["1", "np.exp(1j * a.T)"])
def test_the_general_eigenproblem(tmp_path, phase):
    source = f"""
def f(n):
    a = np.random.default_rng(n).normal(size=(n, n))
    a = a * {phase}
    values, vectors = np.linalg.eig(a)
    order, error = np.argsort(values.real + values.imag), np.abs(a @ vectors - vectors * values).max()
    others = [each[np.argsort(each.real + each.imag)] for each in (np.linalg.eigvals(a), np.roots(a[0]))]
    return values[order], np.abs(vectors[:, order]), others, bool(error < 1e-13)
"""
    results = check_portable(tmp_path, HEAD + source, [(n,) for n in (1, 2, 3, 4, 5, 8, 13, 30, 80)], 1e-11)
    assert all(result[-1] for result in results)


def test_a_few_eigenvalues_have_the_order_of_a_sandbox(tmp_path):
    source = "def f(n):\n    return np.roots(np.array([1, -3, 2, 5, -1, 7])[:n]), np.linalg.eigvals(matrix(n, n))\n"
    check_portable(tmp_path, HEAD + source, [(n,) for n in range(2, 7)], 1e-12)


def test_eigenvectors_of_awkward_matrices(tmp_path):
    source = """
def error(a):
    values, vectors = np.linalg.eig(a)
    residual = np.abs(a @ vectors - vectors * values).max() / max(np.abs(a).max(), 1)
    return residual + np.abs(np.linalg.norm(vectors, axis=0) - 1).max()
def f(n):
    cycle, ones, above = np.roll(np.eye(n), 1, 0), np.ones((n, n)), np.eye(n, k=1)
    awkward = [cycle, ones, 0 * ones, np.eye(n) + above, np.tril(ones), above - above.T, cycle * 1e200]
    return [(error(a), error(a * 1j)) for a in awkward]
"""
    assert np.max(results_in_node(tmp_path, HEAD + source, [(2,), (3,), (6,), (40,)])[0]) < 1e-12
