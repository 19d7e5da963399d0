"""Every rule of the library against differences of NumPy, SciPy and Python themselves."""

import numpy as np
import pytest
import scipy.linalg
from scipy import special

import kernbox as kb
from support.derivatives import check_derivatives
from support.source import doing

RANDOM = np.random.default_rng(3)


def function_of(expression, parameters):
    return doing(f"return {expression}", parameters, special=special, scipy=scipy, la=np.linalg, parts=parts)


def parts(z):
    return np.real(z), np.imag(z)


def each(template, names):
    return "(" + "".join(template.format(name) + ", " for name in names.split()) + ")"


# With the points at which each is tried. Most include one where its code takes a short cut.
OF_ONE = [
    (each("np.{}(x)", "exp exp2 expm1 sin cos tan sinh cosh tanh arctan arcsinh sinc square degrees"), [0, 0.6, -1.1]),
    (each("np.{}(x)", "arcsin arccos arctanh log1p"), [0, 0.6, -0.3]),
    (each("np.{}(x)", "log log2 log10 sqrt cbrt reciprocal abs negative"), [1, 0.3, 7]),
    (
        "np.arccosh(x), np.floor(x), np.sign(x), np.modf(x), np.frexp(x)[0], np.ldexp(x, 3), np.round(x, 1)",
        [1.72, 5.43],
    ),
    ("x**2, x**3, x**4, x**7, x**1, x**0, np.nextafter(x, 9), np.clip(x, -1, 1), np.nan_to_num(x)", [0, 0.7, -1.2]),
    ("x**-1, x**-2, x**-5, x**0.5, x**2.5, x**-0.3, 2**x, x**x, np.modf(x + 0.5)[0]", [1, 0.7]),
    (each("math.{}(x)", "erf erfc atan expm1") + ", math.fsum([x, x * x, 1e20, -1e20, -x])", [0, 0.8, -2]),
    (
        "math.gamma(x), math.lgamma(x), math.log(abs(x), 3), math.hypot(x, 1, 2), math.dist((x, 0), (2, x))",
        [1, 0.3, 12.5, -1.4],
    ),
    (
        each("special.{}(x)", "expit log_expit exprel ndtr log_ndtr softplus erfcx erfi dawsn rgamma cosm1"),
        [0, 1.3, -2],
    ),
    (each("special.{}(x)", "j0 j1 i0 i1 exp10 sindg cosdg tandg wrightomega"), [0, 1.3, -2]),
    (
        each("special.{}(x)", "logit entr erfinv erfcinv ndtri ellipk ellipe ellipkm1") + ", special.ndtri_exp(-x)",
        [0.5, 0.2],
    ),
    (each("special.{}(x)", "gammaln loggamma psi y0 y1 k0 k1 i0e i1e k0e k1e expi exp1 spence cotdg"), [1, 0.6, 3.5]),
    (
        each("special.{}(2.5, x)", "jv yv iv kv ive kve gammainc gammaincc chdtr chdtrc stdtr zeta hyp0f1 pdtr"),
        [0.7, 3],
    ),
    (
        each("special.{}(2.5, x)", "gammaincinv gammainccinv stdtrit") + ", special.expn(2, x), special.kn(2, x)",
        [0.3, 0.8],
    ),
    (each("special.{}(2.5, 1.5, x)", "betainc betaincc betaincinv betainccinv hyp1f1"), [0.3, 0.8]),
    ("special.hyp2f1(1.5, 2.0, 3.5, x), special.lambertw(x).real, special.polygamma(1, x), special.psi(x - 2)", [0.4]),
]
OF_TWO = [
    (
        "x * y, x / y, x**y, np.arctan2(x, y), np.hypot(x, y), np.logaddexp(x, y), np.logaddexp2(x, y)",
        [(1, 1), (0.4, 2.3)],
    ),
    ("x % y, np.fmod(x, y), x // y, divmod(x, y), math.remainder(x, y), np.copysign(x, y)", [(5.3, 2.1), (-5.3, 2.1)]),
    ("max(x, y), min(x, y), np.maximum(x, y), np.fmin(x, y), np.heaviside(x, y), np.float_power(x, y)", [(0.4, 2.3)]),
    (each("special.{}(x, y)", "xlogy xlog1py pseudo_huber huber owens_t")[:-1] + ")", [(0.7, 1.9)]),
    (
        "special.xlogy(x, y), special.xlog1py(x, y), special.boxcox(y, x), special.boxcox1p(y, x)",
        [(0, 1.9), (0.3, 0.5)],
    ),
    ("special.pseudo_huber(y, x), special.voigt_profile(x, y, y * y)", [(0, 1.9), (0.3, 0.5)]),
    (each("special.{}(x, y)", "beta betaln binom poch powm1 rel_entr kl_div"), [(2.5, 1.2), (1, 1)]),
]
COMPLEX = [
    each("parts(np.{}(z))", "exp sqrt log sin cos tan sinh cosh tanh expm1 log1p log10 exp2 square reciprocal"),
    each("parts(np.{}(z))", "arcsin arccos arctan arcsinh arccosh arctanh conj sign") + ", np.angle(z), abs(z)",
    "parts(z**2), parts(z**-3), parts(z**1.5), parts(z**z), parts(np.power(z, z)), parts((z + 2) / z), "
    "parts(cmath.exp(z))",
    each("parts(special.{}(z))", "erf erfc wofz gamma loggamma"),
]


@pytest.mark.parametrize(("expression", "points"), OF_ONE + OF_TWO)
def test_functions_of_scalars(expression, points):
    function = function_of(expression, "x, y" if isinstance(points[0], tuple) else "x")
    for point in points:
        check_derivatives(function, *map(float, np.atleast_1d(point)))


@pytest.mark.parametrize(("expression", "points"), [OF_ONE[0], OF_ONE[4], OF_ONE[7], OF_ONE[8], OF_TWO[0]])
def test_their_second_derivatives(expression, points):
    function = function_of(expression, "x, y" if isinstance(points[0], tuple) else "x")
    check_derivatives(function, *map(float, np.atleast_1d(points[0])), second=True)


@pytest.mark.parametrize("expression", COMPLEX)
def test_functions_of_complex_numbers(expression):
    function = doing(f"z = complex(x, y) ;; return {expression}", "x, y", special=special, parts=parts)
    for point in (0.4, 0.7), (-1.3, -0.2), (0.5, 1e-3):
        check_derivatives(function, *point)


OF_ARRAYS = [
    each("np.{}(a)", "sum mean prod max min var std median ptp trace nansum nanmean nanmax nanstd cumsum cumprod"),
    each("np.{}(a, axis=0)", "sum prod max var median cumsum cumprod sort diff flip nanmedian"),
    "np.quantile(a, [0.1, 0.75], axis=1), np.percentile(v, 30), np.average(a, 1, v), "
    "np.partition(v, 2)[2], np.unique(v)",
    "np.cov(a), np.corrcoef(a), np.gradient(v), np.trapezoid(v, a[0]), np.convolve(v, a[0]), "
    "np.correlate(v, a[1], 'full')",
    "np.interp(v, np.sort(a[0]), a[1]), np.polyval(v, a), np.polyfit(a[0], v, 2), np.linspace(v[0], v[1], 4)",
    "np.concatenate((a, a * v)), np.tile(v, 2), np.repeat(v, 2), np.roll(a, 1), np.pad(a, 1, 'reflect'), "
    "np.triu(a), np.diag(v)",
    "np.where(a > 0, a * v, v), np.take(v, np.argsort(a[0])), np.select([a > 1, a < 0], [a, a * a], v[0]), a[a > 0]",
    "np.bincount(np.array([0, 2, 2, 1, 0]), v), np.histogram(v, 3, weights=v * v)[0], np.maximum.accumulate(v)",
    "np.outer(v, v), np.kron(v, v), np.einsum('ij,kj,k->i', a, a, a[:, 0]), np.tensordot(a, a, (0, 0)), np.vdot(v, v)",
    "la.norm(a), la.norm(v, 1), la.norm(v, np.inf), la.norm(v, 3), la.norm(a, 2), la.norm(a, 'nuc'), "
    "la.norm(a, axis=1)",
    "special.logsumexp(a), special.logsumexp(a, 1, v * v), special.softmax(a, 0), special.log_softmax(v)",
    "special.logsumexp(v - v[::-1] * 0 - kb.stop_gradient(v) * 0), special.logsumexp(np.array([v[0], v[0], v[1]]))",
    "parts(np.fft.fft(a)), parts(np.fft.ifft(v, 8)), parts(np.fft.fft(v * 1j, 3, norm='ortho')), parts(np.fft.fft2(a))",
    "parts(np.fft.rfft(a)), parts(np.fft.rfft(a, 4)), np.fft.irfft(v + 1j * a[0]), np.fft.irfft(v + 1j * a, 7), "
    "np.fft.hfft(v)",
]


@pytest.mark.parametrize("expression", OF_ARRAYS)
def test_functions_of_arrays(expression):
    check_derivatives(
        function_of(expression, "a, v"), RANDOM.normal(size=(4, 5)), RANDOM.normal(size=5), tolerance=1e-5
    )


def test_ties_in_logsumexp_share_the_slope():
    np.testing.assert_allclose(kb.grad(special.logsumexp)(np.zeros(4)), 0.25)


# Small matrices take loops, and large ones the host. A vector's sign or phase is open, so only products of them count.
OF_MATRICES = [
    "a @ a, a @ v, v @ a, v @ v, a[:2] @ a.T, np.stack((a, a.T)) @ a, la.matrix_power(a / len(a), 3)",
    "la.solve(a, v), la.solve(np.stack((a, a.T)), a[:, :2]), la.inv(a), la.slogdet(a)[1], la.det(a / len(a))",
    "la.cholesky(a + a.T), la.cholesky(a, upper=True), la.eigvalsh(a), la.svdvals(a[:3])",
    "(lambda w, u: u * np.sin(w) @ u.T)(*la.eigh(a))",
    "(lambda u, s, vh: u * np.sin(s) @ vh)(*la.svd(a[:, :3], False)), (lambda u, s, vh: u @ vh[:3])(*la.svd(a[:3]))",
    "(lambda q, r: (q * q, r * r))(*la.qr(a[:, :3])), "
    "la.qr(a[:3], 'r') ** 2, (lambda q: q[:, 2:] @ q[:, 2:].T)(la.qr(a[:, :2], 'complete').Q)",
    "la.pinv(a[:3]), la.pinv(a[:, :2]), la.lstsq(a[:, :3], v)[:2], la.cond(a)",
    "(lambda w, u: (u * np.sin(w / 9) @ la.inv(u)).real)(*la.eig(a)), (la.eigvals(a) ** 2).sum().real",
    "parts((a + 1j * a.T) @ (a * 1j + v)), parts(la.solve(a + 1j * a.T, v)), parts(la.slogdet(a + 1j * v)[0])",
    "parts((lambda w, u: u * np.sin(w) @ u.conj().T)(*la.eigh(a + 1j * a.T))), "
    "parts((lambda u, s, vh: u @ vh)(*la.svd(a[:3] + 1j * a[1:4], False)))",
    "scipy.linalg.solve_triangular(a, v), scipy.linalg.cho_solve(scipy.linalg.cho_factor(a), v), "
    "scipy.linalg.expm(a / len(a))",
    "scipy.linalg.lu_solve(scipy.linalg.lu_factor(a), v), scipy.linalg.solve_banded((1, 1), "
    "a[:3] + np.array([[0], [9], [0]]), v)",
]


def matrix(order):
    return np.random.default_rng(order).normal(size=(order, order)) + np.diag(order + 3.0 * np.arange(1, order + 1))


@pytest.mark.parametrize("expression", OF_MATRICES)
def test_linear_algebra(expression):
    function = function_of(expression, "a, v")
    for order in 4, 50:
        check_derivatives(function, matrix(order), RANDOM.normal(size=order), tolerance=1e-5)


@pytest.mark.parametrize(
    "expression", ["a @ a @ v", "la.solve(a, v)", "la.cholesky(a) @ v", "np.abs(np.fft.rfft(a @ v))"]
)
def test_second_derivatives_of_host_routines(expression):
    check_derivatives(function_of(expression, "a, v"), matrix(50), RANDOM.normal(size=50), tolerance=1e-5, second=True)


@pytest.mark.parametrize(
    ("expression", "a"),
    [
        ("la.det(a)", np.array([[1.0, 2], [2, 4]])),
        ("la.det(a)", np.arange(9.0).reshape(3, 3)),
        ("la.pinv(a), la.lstsq(a, np.ones(3))[0], la.inv(a), scipy.linalg.expm(a), la.cholesky(a)", np.eye(3)),
        ("scipy.linalg.solve(a, np.arange(3.0)), scipy.linalg.inv(a), np.prod(a), np.cumprod(a)", np.eye(3)),
        ("scipy.linalg.expm(a)", np.zeros((2, 2))),
        ("la.eigvalsh(a).sum(), (lambda w, _: (w * w).sum())(*la.eigh(a))", np.eye(3)),
    ],
)
def test_matrices_at_which_a_formula_or_a_short_cut_would_fail(expression, a):
    check_derivatives(function_of(expression, "a"), a)


def test_a_product_reads_its_operands_as_they_were():
    statements = """
    h = np.zeros((6, 60))
    h[0] = v
    for t in range(1, 6):
        h[t] = np.tanh(a @ h[t - 1] / 99)
        a[t] *= 2
    return h
    """
    check_derivatives(doing(statements, "a, v"), matrix(60), RANDOM.normal(size=60))
