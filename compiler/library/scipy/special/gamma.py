"""The relatives of the gamma, beta, error and zeta functions, and the exponential integrals."""

from ...primitives import Scalar, Value, ufunc
from .loops import evaluate


@ufunc("scipy.special.beta")
def beta(a: Scalar, b: Scalar) -> Scalar:
    return evaluate("beta", ("dd", "ff"), a, b)


@ufunc("scipy.special.betainc")
def betainc(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("betainc", ("fff", "ddd"), a, b, x)


@ufunc("scipy.special.betaincc")
def betaincc(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("betaincc", ("fff", "ddd"), a, b, x)


@ufunc("scipy.special.betainccinv")
def betainccinv(a: Scalar, b: Scalar, y: Scalar) -> Scalar:
    return evaluate("betainccinv", ("fff", "ddd"), a, b, y)


@ufunc("scipy.special.betaincinv")
def betaincinv(a: Scalar, b: Scalar, y: Scalar) -> Scalar:
    return evaluate("betaincinv", ("fff", "ddd"), a, b, y)


@ufunc("scipy.special.betaln")
def betaln(a: Scalar, b: Scalar) -> Scalar:
    return evaluate("betaln", ("dd", "ff"), a, b)


@ufunc("scipy.special.binom")
def binom(x: Scalar, y: Scalar) -> Scalar:
    return evaluate("binom", ("ff", "dd"), x, y)


@ufunc("scipy.special.dawsn")
def dawsn(x: Scalar) -> Scalar:
    return evaluate("dawsn", ("d", "f", "D", "F"), x)


@ufunc("scipy.special.erfcinv")
def erfcinv(y: Scalar) -> Scalar:
    return evaluate("erfcinv", ("f", "d"), y)


@ufunc("scipy.special.erfcx")
def erfcx(x: Scalar) -> Scalar:
    return evaluate("erfcx", ("d", "f", "D", "F"), x)


@ufunc("scipy.special.erfi")
def erfi(z: Scalar) -> Scalar:
    return evaluate("erfi", ("d", "f", "D", "F"), z)


@ufunc("scipy.special.erfinv")
def erfinv(y: Scalar) -> Scalar:
    return evaluate("erfinv", ("f", "d"), y)


@ufunc("scipy.special.exp1")
def exp1(z: Scalar) -> Scalar:
    return evaluate("exp1", ("f", "d", "F", "D"), z)


@ufunc("scipy.special.expi")
def expi(x: Scalar) -> Scalar:
    return evaluate("expi", ("f", "d", "F", "D"), x)


@ufunc("scipy.special.expn")
def expn(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("expn", ("ld", "ff", "dd"), n, x)


@ufunc("scipy.special.fresnel")
def fresnel(z: Scalar) -> Value:
    return evaluate("fresnel", ("d", "f", "D", "F"), z, count=2)


@ufunc("scipy.special.gammainc")
def gammainc(a: Scalar, x: Scalar) -> Scalar:
    return evaluate("gammainc", ("dd", "ff"), a, x)


@ufunc("scipy.special.gammaincc")
def gammaincc(a: Scalar, x: Scalar) -> Scalar:
    return evaluate("gammaincc", ("dd", "ff"), a, x)


@ufunc("scipy.special.gammainccinv")
def gammainccinv(a: Scalar, y: Scalar) -> Scalar:
    return evaluate("gammainccinv", ("dd", "ff"), a, y)


@ufunc("scipy.special.gammaincinv")
def gammaincinv(a: Scalar, y: Scalar) -> Scalar:
    return evaluate("gammaincinv", ("dd", "ff"), a, y)


@ufunc("scipy.special.gammasgn")
def gammasgn(x: Scalar) -> Scalar:
    return evaluate("gammasgn", ("d", "f"), x)


@ufunc("scipy.special.loggamma")
def loggamma(z: Scalar) -> Scalar:
    return evaluate("loggamma", ("d", "D", "f", "F"), z)


@ufunc("scipy.special.poch")
def poch(z: Scalar, m: Scalar) -> Scalar:
    return evaluate("poch", ("ff", "dd"), z, m)


@ufunc("scipy.special.psi", "scipy.special.digamma")
def psi(z: Scalar) -> Scalar:
    return evaluate("psi", ("d", "D", "f", "F"), z)


@ufunc("scipy.special.rgamma")
def rgamma(z: Scalar) -> Scalar:
    return evaluate("rgamma", ("d", "D", "f", "F"), z)


@ufunc("scipy.special.shichi")
def shichi(x: Scalar) -> Value:
    return evaluate("shichi", ("f", "d", "F", "D"), x, count=2)


@ufunc("scipy.special.sici")
def sici(x: Scalar) -> Value:
    return evaluate("sici", ("f", "d", "F", "D"), x, count=2)


@ufunc("scipy.special.spence")
def spence(z: Scalar) -> Scalar:
    return evaluate("spence", ("f", "d", "F", "D"), z)


@ufunc("scipy.special.wofz")
def wofz(z: Scalar) -> Scalar:
    return evaluate("wofz", ("D", "F"), z)


@ufunc("scipy.special.zetac")
def zetac(x: Scalar) -> Scalar:
    return evaluate("zetac", ("d", "f"), x)
