"""Products and systems that are large enough for the host routines, at each width and thread count."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample
from support.compare import assert_same, check_kernel, compiled
from support.source import returning
from support.widths import check_every_width

PRODUCT = returning("a @ b")
# Rows, terms and columns: a few of each, both sides of a tile and of a block, and enough for threads.
SHAPES = [(1, 4500, 1), (1, 90, 301), (301, 90, 1), (3, 40, 150), (8, 35, 2100), (700, 3, 3), (103, 270, 141)]


def rules(dtype):
    return {"rtol": 1e-4, "atol": 1e-2} if np.finfo(dtype).bits == 32 else {"rtol": 1e-12, "atol": 1e-9}


@pytest.mark.parametrize(
    ("dtype", "layouts"),
    [
        *((dtype, ("C", "C")) for dtype in ("float32", "float64", "complex64", "complex128")),
        *((dtype, ("F", "F")) for dtype in ("float32", "complex128")),
        ("float64", ("C", "F")),
        ("float64", ("stepped", "unaligned")),
        ("complex128", ("reversed", "stepped")),
        ("float32", ("unaligned", "broadcast")),
    ],
)
def test_products_of_every_shape(dtype, layouts):
    for rows, terms, columns in SHAPES:
        a, b = sample(dtype, (rows, terms), layouts[0]), sample(dtype, (terms, columns), layouts[1], seed=1)
        check_every_width(PRODUCT, a, b, **rules(dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_vectors_stacks_and_symmetric_products(dtype):
    vectors = returning("a @ b, a[:, 0] @ a, a[:, ::2] @ b[::2], a.ravel() @ a.ravel(), np.linalg.norm(a)")
    check_every_width(vectors, sample(dtype, (450, 333)), sample(dtype, 333), **rules(dtype))
    stacks = returning("a @ b, a[:, :1] @ b, a @ a.mT, b.T @ a[::-2].mT, a[:0] @ b")
    check_every_width(stacks, sample(dtype, (60, 9, 50)), sample(dtype, (50, 21)), **rules(dtype))
    symmetric = returning("a @ a.T, a.T @ a", "a")
    for shape in (25, 300), (210, 70):
        for square in check_every_width(symmetric, sample(dtype, shape), **rules(dtype)):
            assert dtype == "complex128" or (square == square.T).all()


def test_a_nan_reaches_only_its_own_row_and_column():
    a, b = sample(shape=(13, 50)), sample(shape=(50, 21))
    a[12, 49], b[0, 20] = np.nan, np.inf
    assert np.isfinite(check_kernel(PRODUCT, a, b, atol=1e-10)[:12, :20]).all()


def test_a_long_sum_of_float32_stays_accurate():
    a = np.full((20, 200_000), 0.1, np.float32)
    for product in compiled(returning("a @ a[0], a @ a.T, a[0] @ a[1]", "a"))(a):
        np.testing.assert_allclose(product, 2000, rtol=2e-5)


@pytest.mark.parametrize(
    "subscripts", ["ij,jk->ik", "ij,kj->ki", "bij,bjk->kbi", "ijk,jkl->il", "iij,jk->ik", "...ij,jk->...ik"]
)
def test_einsum_as_a_matrix_product(subscripts):
    terms = subscripts.replace("...", "b").partition("->")[0].split(",")
    a, b = (sample(shape=tuple(9 + 3 * "bijkl".index(label) for label in term)) for term in terms)
    check_kernel(returning(f"np.einsum({subscripts!r}, a, b)"), a, b, atol=1e-10)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_systems(dtype):
    systems = returning(
        "np.linalg.solve(a, b), np.linalg.solve(a.T, b[:, 0]), np.linalg.slogdet(a)[1], np.linalg.det(a / 30)"
    )
    factors = returning("np.linalg.cholesky(a), np.linalg.cholesky(a, upper=True)", "a")
    for order in 25, 33, 300:
        a = sample(dtype, (order, order))
        check_every_width(systems, a, sample(dtype, (order, 70), seed=1), rtol=1e-8, atol=1e-8)
        check_every_width(factors, a @ a.conj().T + np.eye(order), atol=1e-8)
    a[:, 200] = 0
    check_kernel(systems, a, a)
    check_kernel(factors, a + a.conj().T)


def test_a_prange_may_store_to_the_array_whose_rows_it_multiplies():
    @kb.njit(parallel=True)
    def advance(step, states):
        for i in kb.prange(len(states)):
            states[i] = step @ states[i] / states[i].max()

    step, states = sample(shape=(600, 600)), sample(shape=(8, 600))
    expected = states @ step.T / states.max(1, keepdims=True)
    advance(step, states)
    assert_same(states, expected, atol=1e-9)
    assert "runs in parallel" in advance.explain()


def test_a_sandbox_gives_the_same_bits():
    function = returning("a @ a.T, a @ b, b @ b, np.linalg.inv(a[:, :40]), np.fft.rfft(b), np.sort(b), a.argmax(1)")
    arguments = sample(shape=(40, 3000)), sample(shape=3000)
    assert_same(kb.Sandbox(compile_timeout=100).compile(function)(*arguments), compiled(function)(*arguments))
