"""Orthogonal polynomials and Legendre functions."""

from ...primitives import Scalar, ufunc
from .loops import evaluate


@ufunc("scipy.special.eval_chebyc")
def eval_chebyc(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_chebyc", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_chebys")
def eval_chebys(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_chebys", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_chebyt")
def eval_chebyt(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_chebyt", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_chebyu")
def eval_chebyu(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_chebyu", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_gegenbauer")
def eval_gegenbauer(n: Scalar, alpha: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_gegenbauer", ("ldd", "fff", "ffF", "ddd", "ddD"), n, alpha, x)


@ufunc("scipy.special.eval_genlaguerre")
def eval_genlaguerre(n: Scalar, alpha: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_genlaguerre", ("ldd", "fff", "ffF", "ddd", "ddD"), n, alpha, x)


@ufunc("scipy.special.eval_hermite")
def eval_hermite(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_hermite", ("ld",), n, x)


@ufunc("scipy.special.eval_hermitenorm")
def eval_hermitenorm(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_hermitenorm", ("ld",), n, x)


@ufunc("scipy.special.eval_jacobi")
def eval_jacobi(n: Scalar, alpha: Scalar, beta: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_jacobi", ("lddd", "ffff", "fffF", "dddd", "dddD"), n, alpha, beta, x)


@ufunc("scipy.special.eval_laguerre")
def eval_laguerre(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_laguerre", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_legendre")
def eval_legendre(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_legendre", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_sh_chebyt")
def eval_sh_chebyt(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_sh_chebyt", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_sh_chebyu")
def eval_sh_chebyu(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_sh_chebyu", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.eval_sh_jacobi")
def eval_sh_jacobi(n: Scalar, p: Scalar, q: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_sh_jacobi", ("lddd", "ffff", "fffF", "dddd", "dddD"), n, p, q, x)


@ufunc("scipy.special.eval_sh_legendre")
def eval_sh_legendre(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("eval_sh_legendre", ("ld", "ff", "fF", "dd", "dD"), n, x)


@ufunc("scipy.special.lpmv")
def lpmv(m: Scalar, v: Scalar, x: Scalar) -> Scalar:
    return evaluate("lpmv", ("fff", "ddd"), m, v, x)
