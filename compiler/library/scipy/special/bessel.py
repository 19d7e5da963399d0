"""The functions of Bessel, Airy, Struve and Kelvin."""

from ...primitives import Scalar, Value, ufunc
from .loops import evaluate


@ufunc("scipy.special.airy")
def airy(z: Scalar) -> Value:
    return evaluate("airy", ("f", "d", "F", "D"), z, count=4)


@ufunc("scipy.special.airye")
def airye(z: Scalar) -> Value:
    return evaluate("airye", ("f", "d", "F", "D"), z, count=4)


@ufunc("scipy.special.bei")
def bei(x: Scalar) -> Scalar:
    return evaluate("bei", ("f", "d"), x)


@ufunc("scipy.special.beip")
def beip(x: Scalar) -> Scalar:
    return evaluate("beip", ("f", "d"), x)


@ufunc("scipy.special.ber")
def ber(x: Scalar) -> Scalar:
    return evaluate("ber", ("f", "d"), x)


@ufunc("scipy.special.berp")
def berp(x: Scalar) -> Scalar:
    return evaluate("berp", ("f", "d"), x)


@ufunc("scipy.special.besselpoly")
def besselpoly(a: Scalar, lmb: Scalar, nu: Scalar) -> Scalar:
    return evaluate("besselpoly", ("ddd", "fff"), a, lmb, nu)


@ufunc("scipy.special.hankel1")
def hankel1(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("hankel1", ("fF", "dD"), v, z)


@ufunc("scipy.special.hankel1e")
def hankel1e(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("hankel1e", ("fF", "dD"), v, z)


@ufunc("scipy.special.hankel2")
def hankel2(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("hankel2", ("fF", "dD"), v, z)


@ufunc("scipy.special.hankel2e")
def hankel2e(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("hankel2e", ("fF", "dD"), v, z)


@ufunc("scipy.special.i0")
def i0(x: Scalar) -> Scalar:
    return evaluate("i0", ("d", "f"), x)


@ufunc("scipy.special.i0e")
def i0e(x: Scalar) -> Scalar:
    return evaluate("i0e", ("d", "f"), x)


@ufunc("scipy.special.i1")
def i1(x: Scalar) -> Scalar:
    return evaluate("i1", ("d", "f"), x)


@ufunc("scipy.special.i1e")
def i1e(x: Scalar) -> Scalar:
    return evaluate("i1e", ("d", "f"), x)


@ufunc("scipy.special.it2j0y0")
def it2j0y0(x: Scalar) -> Value:
    return evaluate("it2j0y0", ("f", "d"), x, count=2)


@ufunc("scipy.special.it2struve0")
def it2struve0(x: Scalar) -> Scalar:
    return evaluate("it2struve0", ("f", "d"), x)


@ufunc("scipy.special.iti0k0")
def iti0k0(x: Scalar) -> Value:
    return evaluate("iti0k0", ("f", "d"), x, count=2)


@ufunc("scipy.special.itj0y0")
def itj0y0(x: Scalar) -> Value:
    return evaluate("itj0y0", ("f", "d"), x, count=2)


@ufunc("scipy.special.itmodstruve0")
def itmodstruve0(x: Scalar) -> Scalar:
    return evaluate("itmodstruve0", ("f", "d"), x)


@ufunc("scipy.special.iv")
def iv(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("iv", ("ff", "dd", "fF", "dD"), v, z)


@ufunc("scipy.special.ive")
def ive(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("ive", ("ff", "dd", "fF", "dD"), v, z)


@ufunc("scipy.special.j0")
def j0(x: Scalar) -> Scalar:
    return evaluate("j0", ("d", "f"), x)


@ufunc("scipy.special.j1")
def j1(x: Scalar) -> Scalar:
    return evaluate("j1", ("d", "f"), x)


@ufunc("scipy.special.jv", "scipy.special.jn")
def jv(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("jv", ("ff", "dd", "fF", "dD"), v, z)


@ufunc("scipy.special.jve")
def jve(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("jve", ("ff", "dd", "fF", "dD"), v, z)


@ufunc("scipy.special.k0")
def k0(x: Scalar) -> Scalar:
    return evaluate("k0", ("d", "f"), x)


@ufunc("scipy.special.k0e")
def k0e(x: Scalar) -> Scalar:
    return evaluate("k0e", ("d", "f"), x)


@ufunc("scipy.special.k1")
def k1(x: Scalar) -> Scalar:
    return evaluate("k1", ("d", "f"), x)


@ufunc("scipy.special.k1e")
def k1e(x: Scalar) -> Scalar:
    return evaluate("k1e", ("d", "f"), x)


@ufunc("scipy.special.kei")
def kei(x: Scalar) -> Scalar:
    return evaluate("kei", ("f", "d"), x)


@ufunc("scipy.special.keip")
def keip(x: Scalar) -> Scalar:
    return evaluate("keip", ("f", "d"), x)


@ufunc("scipy.special.kelvin")
def kelvin(x: Scalar) -> Value:
    return evaluate("kelvin", ("f", "d"), x, count=4, is_complex=True)


@ufunc("scipy.special.ker")
def ker(x: Scalar) -> Scalar:
    return evaluate("ker", ("f", "d"), x)


@ufunc("scipy.special.kerp")
def kerp(x: Scalar) -> Scalar:
    return evaluate("kerp", ("f", "d"), x)


@ufunc("scipy.special.kn")
def kn(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("kn", ("ld", "ff", "dd"), n, x)


@ufunc("scipy.special.kv")
def kv(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("kv", ("ff", "dd", "fF", "dD"), v, z)


@ufunc("scipy.special.kve")
def kve(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("kve", ("ff", "dd", "fF", "dD"), v, z)


@ufunc("scipy.special.log_wright_bessel")
def log_wright_bessel(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("log_wright_bessel", ("ddd", "fff"), a, b, x)


@ufunc("scipy.special.modstruve")
def modstruve(v: Scalar, x: Scalar) -> Scalar:
    return evaluate("modstruve", ("dd", "ff"), v, x)


@ufunc("scipy.special.struve")
def struve(v: Scalar, x: Scalar) -> Scalar:
    return evaluate("struve", ("dd", "ff"), v, x)


@ufunc("scipy.special.wright_bessel")
def wright_bessel(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("wright_bessel", ("ddd", "fff"), a, b, x)


@ufunc("scipy.special.y0")
def y0(x: Scalar) -> Scalar:
    return evaluate("y0", ("d", "f"), x)


@ufunc("scipy.special.y1")
def y1(x: Scalar) -> Scalar:
    return evaluate("y1", ("d", "f"), x)


@ufunc("scipy.special.yn")
def yn(n: Scalar, x: Scalar) -> Scalar:
    return evaluate("yn", ("ld", "ff", "dd"), n, x)


@ufunc("scipy.special.yv")
def yv(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("yv", ("ff", "dd", "fF", "dD"), v, z)


@ufunc("scipy.special.yve")
def yve(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("yve", ("ff", "dd", "fF", "dD"), v, z)
