"""`scipy.special` in kernels, against SciPy itself."""

import ctypes
import functools
import itertools
import subprocess
import sys

import numpy as np
import pytest
import scipy.special
from scipy import special
from scipy.special import cython_special

import kernbox as kb
from kernbox._native import library_entries
from kernbox._resolve import scipy_loops
from kernbox._resolve.addresses import capsule_contents
from support.compare import assert_same, check_kernel
from support.source import define, doing

NAMES = [name.rpartition(".")[2] for name, _ in library_entries() if name.startswith("scipy.special.")]
UFUNCS = [name for name in NAMES if isinstance(getattr(special, name), np.ufunc)]
X = np.array([0.3, 0.55, 0.85])
# Where the first arguments are orders, or have a domain of their own.
LEADING = {
    **dict.fromkeys(["bdtr", "bdtrc", "bdtri", "nbdtr", "nbdtrc", "nbdtri", "lpmv"], (2, 5)),
    **{name: (2,) for name in UFUNCS if name.startswith("mathieu_")},
    **dict.fromkeys(["expn", "kn", "yn", "pdtri", "smirnov", "smirnovi"], (4,)),
    **{name: (3,) for name in UFUNCS if name.startswith("eval_")},
    **{name: (1, 2) for name in UFUNCS if name.startswith(("obl_", "pro_"))},
    "pro_rad1": (1, 2, "x", "1 + x"),
    "pro_rad1_cv": (1, 2, "x", "6 + x", "1 + x"),
    "bdtrik": ("x", 9),
    "nbdtrik": ("x", 9),
    "chndtridf": (3,),
    "chndtrinc": (3,),
    "ndtri_exp": ("-x",),
    "nrdtrisd": (-1, 0.7),
}


@functools.cache
def function_of(expression, count):
    return doing(f"return {expression}", ", ".join("xyz"[:count]), special=special)


def check(expression, *arguments, rtol=1e-12, atol=0):
    check_kernel(function_of(expression, len(arguments)), *arguments, rtol=rtol, atol=atol)


def call_of(name, last="x"):
    leading, count = LEADING.get(name, ()), getattr(special, name).nin
    given = [*leading, *(f"x * {1 - place / 16}" for place in range(len(leading), count - 1)), last]
    return f"special.{name}({', '.join(map(str, given[:count]))})"


def check_each(calls, x):
    function = doing(f"return ({', '.join(calls)},)", "x", special=special)
    for call, actual, expected in zip(calls, kb.njit(function)(x), function(x)):
        assert not np.isnan(expected).any(), call
        np.testing.assert_allclose(actual, expected, rtol=1e-9, err_msg=call, strict=True)


@pytest.mark.parametrize("start", range(0, len(UFUNCS), 30))
def test_every_ufunc(start):
    check_each([call_of(name) for name in UFUNCS[start : start + 30]], np.float64(0.55))


def test_every_complex_loop():
    names = [name for name in UFUNCS if any("D->" in loop for loop in getattr(special, name).types)]
    check_each([call_of(name, "x + 0.25j") for name in names], np.float64(0.55))


EDGES = np.array([-np.inf, -800, -30, -2, -1, -0.5, -0.0, 0, 1e-300, 1e-30, 1e-9, 0.25, 0.5 - 1e-12, 0.5, 0.5 + 1e-12])
EDGES = np.concatenate([EDGES, [0.75, 1 - 1e-12, 1, 1.5, 2, 2.5, 30, 171.5, 705, 800, 1e300, np.inf, np.nan]])


@pytest.mark.parametrize(
    "name", "cbrt entr erf erfc exp2 expit expm1 exprel gamma gammaln log1p log_expit logit ndtr round".split()
)
def test_the_vectorised_ones_over_their_domains(name):
    check(f"special.{name}(x)", EDGES, atol=1e-15 if name == "gammaln" else 1e-300)
    check(f"special.{name}(x)", EDGES[np.abs(EDGES) != 1e300].astype(np.float32), rtol=2e-6, atol=1e-37)


@pytest.mark.parametrize("name", ["huber", "kl_div", "pseudo_huber", "rel_entr", "xlog1py", "xlogy"])
def test_those_of_two_arguments(name):
    check(f"special.{name}(x, y)", EDGES[:, None], EDGES, atol=1e-15 if name == "kl_div" else 1e-300)


def test_they_are_vectorised():
    kernel = kb.njit(lambda x: special.expit(x) + special.xlogy(x, x) + special.ndtr(x))
    kernel(X)
    assert "f64x2" in kernel.inspect_wat() and "routine" not in kernel.inspect_wat()


def test_special_values():
    x = np.array([-np.inf, -1, 0, 1, 2, np.inf, np.nan])
    check("special.ndtri(x), special.erfinv(x), special.psi(x), special.k0(x), special.log_ndtr(x)", x)
    check("special.gammainc(x, y), special.betainc(x, 2, y), special.kv(1, y), special.boxcox(x, y)", x[:, None], x)
    check("special.hyp2f1(1, 2, x, y), special.hyp1f1(1, x, y), special.ellipj(x, y)", x[3:5, None] * 1.5, x[1:5] * 1.5)


def test_the_loop_is_that_of_scipy():
    numbers = ["np.float32(2)", "np.int8(2)", "np.int64(2)", "2", "2.0"]
    pairs = [f"{a}, {b}" for a, b in itertools.product(numbers, repeat=2)]
    calls = [f"special.{name}({pair})" for name in ("beta", "kn") for pair in pairs]
    calls += [f"special.{name}({each})" for name in ("expit", "exp1") for each in [*numbers, "True", "np.float16(2)"]]
    check(", ".join([*calls, "special.jv(np.float32(2), 1j)", "special.hankel1(np.float32(1), 2)"]), rtol=1e-6)


@pytest.mark.parametrize(("first", "dtype"), [("ff", np.float32), ("dd", np.float64)])
def test_the_order_of_the_loops_is_that_of_the_running_release(monkeypatch, first, dtype):
    assert f" beta:{special.beta.types[0][:2]} " in scipy_loops.FIRST_LOOPS
    monkeypatch.setattr(scipy_loops, "FIRST_LOOPS", f" beta:{first} ")
    sandboxed = kb.Sandbox().compile("from scipy import special\ndef f(a, b): return special.beta(a, b)").f
    for kernel in kb.njit(lambda a, b: special.beta(a, b)), sandboxed:
        assert_same(kernel(np.float32(1), np.int8(2)), dtype(0.5))


def test_inverses_in_a_parameter():
    p, size = np.linspace(0.02, 0.98, 9)[:, None], np.array([0.7, 4.0, 90.0])
    check("special.bdtrin(7, x, 0.3), special.nbdtrin(7, x, 0.3), special.nbdtrik(x, y + 9, 0.3)", p, size, rtol=1e-9)
    check("special.ncfdtri(3, y, 2, x), special.nctdtrit(y, 1, x), special.nctdtrinc(y, x, 2)", p, size, rtol=1e-6)
    x, t = special.chndtrix(p, size, 2), special.stdtrit(size, p[5:])
    check("special.chndtridf(x, y, 2), special.chndtrinc(x, z, y)", x, p, size, rtol=1e-9)
    check("special.stdtridf(x, y)", p[5:], t, rtol=1e-8)


def test_keywords_sequences_and_several_outputs():
    check("special.j0(x, out=y, where=x > 0.5), special.airy(x), special.beta([1, 2, 3], x)", X, np.zeros(3))


def test_numpys_error_state_does_not_apply():
    kernel = kb.njit(lambda x, out: (special.gammaln(x), special.logit(x - 1, out=out), special.logsumexp(x - np.inf)))
    with np.errstate(all="raise"):
        assert_same(kernel(np.zeros(1), np.zeros(1)), (np.array([np.inf]), np.array([np.nan]), np.float64(-np.inf)))


def test_functions_that_are_no_ufuncs():
    check("special.zeta(x + 1), special.zeta(3, x), special.polygamma(2, x), special.lambertw(x, -1)", X)
    check("special.multigammaln(x + 2, 3), special.softplus(x), special.spherical_jn(2, x - 0.5, True)", X)
    check("special.spherical_yn(1, -x), special.spherical_in(3, -x), special.spherical_kn(2, -x)", X)
    check("special.comb(6, x), special.perm(6, x), special.factorial(x), special.factorial(5)", np.arange(-1, 8))
    check("special.comb(x, 3, exact=True), special.perm(x, 3, True), special.factorial(x, True), special.comb(x, 2)", 9)


LOGS = np.array([[1000.0, 1000.0, 0.0], [-np.inf, -np.inf, -np.inf], [0.0, -40.0, -50.0], [np.inf, 1.0, np.nan]])


def test_sums_of_exponentials():
    for logs in (LOGS, LOGS[:1], LOGS[1:2], LOGS[2:3], LOGS[:, :2].copy()):
        check("special.logsumexp(x), special.logsumexp(x[0], -1), special.logsumexp(x, axis=0, keepdims=True)", logs)
    check("special.logsumexp(x, b=y, axis=-1, return_sign=True)", LOGS, X - 0.55)
    check("special.logsumexp(x), special.logsumexp([1, 2]), special.logsumexp(x[:0])", X.astype(np.float32), rtol=1e-6)
    check("special.softmax(x, axis=1), special.log_softmax(x, 1), special.softmax(x[2])", LOGS, atol=1e-17)


def test_an_order_that_would_take_too_long_is_an_error():
    with pytest.raises(ValueError, match="eval_legendre would take too long"):
        kb.njit(lambda n: special.eval_legendre(n, 0.5))(10**9)


def test_a_loop_of_them_keeps_to_a_time_limit():
    with pytest.raises(kb.TimeLimitExceeded):
        kb.njit(timeout=0.05)(lambda x: special.smirnov(20_000, x).sum())(np.full(10**5, 0.01))


def test_in_ufuncs_and_on_threads():
    def tail(a, x):
        return scipy.special.gammaincc(a, x) + scipy.special.erfcx(x)

    x = np.linspace(0, 9, 3000)
    assert_same(kb.vectorize(tail)(2.5, x), tail(2.5, x), rtol=1e-12)
    assert_same(kb.njit(parallel=True)(tail)(2.5, x), tail(2.5, x), rtol=1e-12)


def test_a_sandbox_needs_no_scipy():
    text = "import scipy.special\nfrom scipy import linalg\nfrom scipy.special import ndtri\n"
    text += "def f(p): return ndtri(p) + scipy.special.expit(0.0) + linalg.det([[2.0]])"
    script = (
        f"import sys; sys.modules['scipy'] = None\nimport kernbox as kb\nprint(kb.Sandbox().compile({text!r}).f(0.5))"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script])) == pytest.approx(2.5)


def test_functions_that_are_fetched_by_address():
    def address_of(name):
        return capsule_contents(cython_special.__pyx_capi__[name])[0]

    class Wrapped:
        def __wrapper_address__(self):
            return address_of("gammainc")

    double = ctypes.c_double
    names = {"wrapped": Wrapped(), "pointer": ctypes.CFUNCTYPE(double, double)(address_of("ndtri"))}
    kernel = kb.njit(define("def kernel(x): return wrapped(2, x), pointer(x)", **names))
    assert_same(kernel(np.float32(0.25)), (special.gammainc(2, 0.25), special.ndtri(0.25)), rtol=1e-13)
    with pytest.raises(kb.CompileError, match="raw pointers"):
        kb.njit(define("def kernel(x): return other(x)", other=ctypes.CFUNCTYPE(double, double)(abs)))(1.0)


def test_a_confluent_series_that_ends():
    grid = np.array(
        list(itertools.product([-4.0, -2.0, -1.0], [-7.0, -4.0, -2.0, -1.0, -0.5], [-2.0, -0.5, 0.0, 4.0]))
    ).T
    check_kernel(lambda a, b, x: special.hyp1f1(a, b, x), *grid, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(
    "call",
    ["gammaincinv(a, b)", "gammainccinv(a, b)", "gdtria(b, a, 0.3)", "gdtrix(0.3, a, b)", "betaincinv(0 * a, 2, b)"],
)
def test_an_inverse_is_nan_for_a_shape_outside_its_domain(call):
    shapes, levels = np.meshgrid([-170.5, -1.5], [-2.0, 0.0, 0.5, 1.0, 2.0])
    assert np.isnan(kb.njit(doing(f"return special.{call}", special=special))(shapes, levels)).all()
