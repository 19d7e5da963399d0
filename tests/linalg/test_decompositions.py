"""`numpy.linalg` against NumPy. Vectors whose sign is arbitrary are judged by what they must satisfy."""

import numpy as np
import pytest
from numpy import linalg

import kernbox as kb
from support.arrays import sample
from support.compare import assert_same, check_kernel, compiled, run
from support.tables import each_function
from support.versions import NUMPY_RELEASE

KINDS = [("float64", "C"), ("float32", "F"), ("complex128", "stepped"), ("complex64", "C"), ("int32", "reversed")]
SQUARE = [(0, 0), (1, 1), (2, 2), (5, 5), (24, 24), (70, 70)]
OBLONG = [(6, 3), (3, 6), (0, 3), (3, 0), (90, 20), (1, 4)]


def tolerances(a):
    tolerance = 2e-3 if a.dtype in (np.float32, np.complex64) else 1e-9
    return {"rtol": tolerance, "atol": tolerance}


def check(function, a, *others):
    return check_kernel(function, a, *others, **tolerances(a))


def matrices(shapes):
    for dtype, layout in KINDS:
        # NumPy leaves the pseudo-inverse of an empty integer matrix an integer.
        yield from (sample(dtype, shape, layout) for shape in shapes if all(shape) or dtype != "int32")
    yield sample("float64", (2, 3, 4, 4))
    yield sample("float64", (0, 1, 4, 4))
    yield sample("float64", (2, 1, 25, 25))


def adjoint(a):
    return a.conj().mT


def inv(a):
    return linalg.inv(a)


def det(a):
    return linalg.det(a)


def slogdet(a):
    return linalg.slogdet(a)


def cholesky(a):
    return linalg.cholesky(a)


def qr(a):
    return linalg.qr(a)


def eig(a):
    return linalg.eig(a)


def eigvals(a):
    return linalg.eigvals(a)


def eigh(a):
    return linalg.eigh(a)


def svd(a):
    return linalg.svd(a)


def pinv(a):
    return linalg.pinv(a)


def lstsq(a, b):
    return linalg.lstsq(a, b)


def solve(a, b):
    return linalg.solve(a, b)


@pytest.mark.parametrize(
    "function",
    [
        inv,
        det,
        slogdet,
        pinv,
        lambda a: linalg.eigvalsh(a),
        lambda a: linalg.eigvalsh(a, "U"),
        lambda a: linalg.svd(a, compute_uv=False),
        lambda a: linalg.matrix_rank(a),
        lambda a: linalg.cond(a),
    ],
)
def test_unique_results(function):
    for a in matrices([*SQUARE, *OBLONG[:3]]):
        check(function, a)
    check(function, sample("float64", 3))


@pytest.mark.parametrize(
    "function",
    [
        lambda a: linalg.cond(a, 1),
        lambda a: linalg.cond(a, "fro"),
        lambda a: linalg.cond(a, -2),
        lambda a: linalg.pinv(a, 0.3),
        lambda a: linalg.pinv(a, rtol=None),
        lambda a: linalg.pinv(a, hermitian=True),
        lambda a: linalg.matrix_rank(a, 2.0),
        lambda a: linalg.matrix_rank(a, rtol=0.3),
        lambda a: linalg.matrix_rank(a[0, 0]),
        lambda a: linalg.svdvals(a),
        lambda a: linalg.matrix_power(a, -2),
        lambda a: linalg.slogdet(a).logabsdet + linalg.slogdet(a)[0],
    ],
)
def test_options(function):
    check(function, sample("float64", (2, 4, 4)))
    check(function, np.stack([np.eye(3), np.zeros((3, 3))]))


def test_matrix_power():
    power = lambda a, n: linalg.matrix_power(a, n)
    for n in (0, 1, 2, 5, 12):
        check(power, sample("int64", (3, 3), "F"), n)
        check(power, sample("float64", (2, 3, 3)), -n)
    check(lambda a: linalg.matrix_power(a, -1), sample("int64", (3, 3)))


def test_solve():
    for a in matrices(SQUARE):
        check(solve, a, sample(a.dtype, a.shape[-1], seed=1))
        check(solve, a, sample(a.dtype, (a.shape[-1], 2), seed=1))
    check(solve, sample("float64", (3, 3)), sample("complex64", (2, 3, 4)))
    check(solve, sample("float64", (3, 3)), sample("float64", 4))
    check(solve, sample("float64", (3, 3)), sample("float64", (3, 0)))


def test_lstsq():
    for a in matrices([(4, 4), *OBLONG]):
        check(lstsq, a, sample(a.dtype, a.shape[-2], seed=1))
    check(lstsq, sample("float64", (6, 3)), sample("complex128", (6, 2)))
    check(lstsq, np.ones((5, 3)), np.arange(5.0))
    check(lstsq, np.ones((5, 3)), np.arange(4.0))
    for rcond in (-1.0, 0.6):
        check(lambda a, b, rcond: linalg.lstsq(a, b, rcond=rcond), sample("float64", (6, 3)), np.arange(6.0), rcond)


def test_cholesky():
    upper = lambda a: linalg.cholesky(a, upper=True)
    for a in matrices(SQUARE):
        positive = a @ adjoint(a) + np.eye(a.shape[-1], dtype=a.dtype)
        check(cholesky, np.tril(positive))
        check(upper, np.triu(positive))
    for n in (3, 30):
        check(cholesky, -np.eye(n))
        check(cholesky, np.zeros((n, n)))


@pytest.mark.parametrize("function", [qr, lambda a: linalg.qr(a, "complete")])
def test_qr(function):
    for a in matrices(SQUARE + OBLONG):
        check(function, a)
        q, r = assert_like(function, a)
        assert_orthonormal(q)
        assert np.allclose(q @ r, a, **tolerances(a))
        assert not np.tril(r, -1).any() and not r.diagonal(0, -2, -1).imag.any()
    check(lambda a: linalg.qr(a, mode="r"), sample("float64", (5, 3)))


def assert_like(function, a):
    actual, expected = compiled(function)(a), function(a)
    assert type(actual) is type(expected)
    assert [(each.dtype, each.shape) for each in actual] == [(each.dtype, each.shape) for each in expected]
    return actual


def assert_orthonormal(columns):
    assert np.allclose(adjoint(columns) @ columns, np.eye(columns.shape[-1]), **tolerances(columns))


def assert_svd(function, a):
    u, s, vh = assert_like(function, a)
    assert_same(s, function(a).S, **tolerances(a))
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    count = s.shape[-1]
    assert np.allclose(u[..., :count] * s[..., None, :] @ vh[..., :count, :], a, **tolerances(a))


def assert_eigenvectors(a, values, vectors):
    assert np.allclose(a @ vectors, vectors * values[..., None, :], **tolerances(a))
    assert np.allclose(linalg.norm(vectors, axis=-2), 1, **tolerances(a))


@pytest.mark.parametrize("function", [svd, lambda a: linalg.svd(a, full_matrices=False)])
def test_svd(function):
    for a in matrices(SQUARE + OBLONG):
        assert_svd(function, a)


def test_eigh():
    for a in matrices(SQUARE):
        values, vectors = assert_like(eigh, np.tril(a + adjoint(a)))
        assert_same(values, linalg.eigvalsh(a + adjoint(a)), **tolerances(a))
        assert_eigenvectors(a + adjoint(a), values, vectors)
        assert_orthonormal(vectors)


def test_eig():
    for a in matrices(SQUARE):
        a = a if a.dtype.kind == "c" else a + adjoint(a)
        values, vectors = compiled(eig)(a)
        is_complex = NUMPY_RELEASE >= 5
        assert values.dtype == vectors.dtype == np.result_type(linalg.inv(a), 1j if is_complex else 1)
        assert_eigenvectors(a, values, vectors)
        for found in (values, compiled(eigvals)(a)):
            assert np.allclose(np.sort(found), np.sort(linalg.eigvals(a)), **tolerances(a))


def awkward(n):
    yield from (np.zeros((n, n)), np.eye(n), np.ones((n, n)), np.eye(n, k=1), np.eye(n) + np.eye(n, k=1))
    yield from (np.roll(np.eye(n), 1, 0), np.diag(np.arange(n) % 2.0), 1 / (1 + np.add.outer(*[np.arange(n)] * 2)))
    yield np.outer(np.arange(n), np.arange(n) % 3) * 1.0


@pytest.mark.parametrize("n", [2, 3, 8, 40, 150])
def test_awkward_matrices(n):
    for a in awkward(n):
        assert_svd(svd, a)
        q, r = compiled(qr)(a)
        assert_orthonormal(q)
        assert np.allclose(q @ r, a)
        assert_eigenvectors(a + a.T, *compiled(eigh)(a + a.T))
        assert_eigenvectors(a + 0j, *compiled(eig)(a + 0j))
        assert_eigenvectors(np.triu(a), *compiled(eig)(np.triu(a)))


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_scales(scale):
    a = sample("float64", (6, 6))
    for function in (lambda a: linalg.svdvals(a), lambda a: linalg.eigvalsh(a), lambda a: linalg.qr(a).R, slogdet, inv):
        check_kernel(function, a * scale, rtol=1e-9)


def test_singular_matrices():
    for a in (np.zeros((3, 3)), np.ones((40, 40)), np.array([[1.0, 2.0], [2.0, 4.0]])):
        for function in (inv, det, slogdet, pinv):
            check(function, a)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("function", [inv, det, cholesky, qr, eig, eigh, svd, pinv])
def test_values_that_are_not_finite(function, bad):
    for n in (2, 50):
        for dtype in (float, complex):
            a = np.eye(n, dtype=dtype) + 0.01
            a[1, 0] = bad
            outcome = run(compiled(function), [a])
            if outcome.error is None:
                parts = outcome.value if isinstance(outcome.value, tuple) else [outcome.value]
                assert bad == np.inf or any(np.isnan(part).any() for part in parts)
            else:
                assert isinstance(outcome.error, linalg.LinAlgError)


def test_a_kernel_can_catch_the_error():
    def is_positive_definite(a):
        try:
            linalg.cholesky(a)
        except linalg.LinAlgError:
            return False
        return True

    assert check_kernel(is_positive_definite, np.eye(2))
    assert not check_kernel(is_positive_definite, -np.eye(2))


def test_results_unpack():
    def rebuilt(a):
        u, s, vh = linalg.svd(a, False)
        return u * s @ vh, len(linalg.qr(a))

    check(rebuilt, sample("float64", (4, 3)))


def test_float16_is_refused():
    with pytest.raises(kb.CompileError, match="unsupported in linalg"):
        compiled(inv)(np.eye(2, dtype=np.float16))


@each_function(
    lambda a: np.linalg.cholesky(a * np.nan),
    lambda a: np.linalg.cholesky(np.kron(a, np.eye(10)) * np.nan),
    lambda a: np.linalg.eigvalsh(a * np.nan),
    lambda a: np.linalg.qr(a * np.nan, "r"),
    lambda a: np.linalg.svd(a * (1 + 1j), hermitian=True)[1],
    lambda a: np.may_share_memory(np.linalg.matrix_power(a, 1), a),
    lambda a: np.einsum("ij->", (a * 30).astype(np.uint8), out=np.zeros((), int)),
    lambda a: np.dot(a, a, out=np.zeros((3, 3)).T),
)
def test_unusual_input(function):
    check_kernel(function, np.array([[4.0, 1.0, 2.0], [1.0, 5.0, 3.0], [2.0, 3.0, 6.0]]), rtol=1e-12)
