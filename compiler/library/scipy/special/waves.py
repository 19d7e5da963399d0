"""Elliptic integrals, and the hypergeometric, Mathieu, spheroidal and parabolic cylinder functions."""

from ...primitives import Scalar, Value, ufunc
from .loops import evaluate


@ufunc("scipy.special.agm")
def agm(a: Scalar, b: Scalar) -> Scalar:
    return evaluate("agm", ("ff", "dd"), a, b)


@ufunc("scipy.special.ellipe")
def ellipe(m: Scalar) -> Scalar:
    return evaluate("ellipe", ("d", "f"), m)


@ufunc("scipy.special.ellipeinc")
def ellipeinc(phi: Scalar, m: Scalar) -> Scalar:
    return evaluate("ellipeinc", ("dd", "ff"), phi, m)


@ufunc("scipy.special.ellipj")
def ellipj(u: Scalar, m: Scalar) -> Value:
    return evaluate("ellipj", ("dd", "ff"), u, m, count=4)


@ufunc("scipy.special.ellipk")
def ellipk(m: Scalar) -> Scalar:
    return evaluate("ellipk", ("d", "f"), m)


@ufunc("scipy.special.ellipkinc")
def ellipkinc(phi: Scalar, m: Scalar) -> Scalar:
    return evaluate("ellipkinc", ("dd", "ff"), phi, m)


@ufunc("scipy.special.ellipkm1")
def ellipkm1(p: Scalar) -> Scalar:
    return evaluate("ellipkm1", ("d", "f"), p)


@ufunc("scipy.special.elliprc")
def elliprc(x: Scalar, y: Scalar) -> Scalar:
    return evaluate("elliprc", ("ff", "dd", "FF", "DD"), x, y)


@ufunc("scipy.special.elliprd")
def elliprd(x: Scalar, y: Scalar, z: Scalar) -> Scalar:
    return evaluate("elliprd", ("fff", "ddd", "FFF", "DDD"), x, y, z)


@ufunc("scipy.special.elliprf")
def elliprf(x: Scalar, y: Scalar, z: Scalar) -> Scalar:
    return evaluate("elliprf", ("fff", "ddd", "FFF", "DDD"), x, y, z)


@ufunc("scipy.special.elliprg")
def elliprg(x: Scalar, y: Scalar, z: Scalar) -> Scalar:
    return evaluate("elliprg", ("fff", "ddd", "FFF", "DDD"), x, y, z)


@ufunc("scipy.special.elliprj")
def elliprj(x: Scalar, y: Scalar, z: Scalar, p: Scalar) -> Scalar:
    return evaluate("elliprj", ("ffff", "dddd", "FFFF", "DDDD"), x, y, z, p)


@ufunc("scipy.special.hyp0f1")
def hyp0f1(v: Scalar, z: Scalar) -> Scalar:
    return evaluate("hyp0f1", ("ff", "fF", "dd", "dD"), v, z)


@ufunc("scipy.special.hyp1f1")
def hyp1f1(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("hyp1f1", ("fff", "ffF", "ddd", "ddD"), a, b, x)


@ufunc("scipy.special.hyp2f1")
def hyp2f1(a: Scalar, b: Scalar, c: Scalar, z: Scalar) -> Scalar:
    return evaluate("hyp2f1", ("dddd", "dddD", "ffff", "fffF"), a, b, c, z)


@ufunc("scipy.special.hyperu")
def hyperu(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("hyperu", ("fff", "ddd"), a, b, x)


@ufunc("scipy.special.mathieu_a")
def mathieu_a(m: Scalar, q: Scalar) -> Scalar:
    return evaluate("mathieu_a", ("ff", "dd"), m, q)


@ufunc("scipy.special.mathieu_b")
def mathieu_b(m: Scalar, q: Scalar) -> Scalar:
    return evaluate("mathieu_b", ("ff", "dd"), m, q)


@ufunc("scipy.special.mathieu_cem")
def mathieu_cem(m: Scalar, q: Scalar, x: Scalar) -> Value:
    return evaluate("mathieu_cem", ("fff", "ddd"), m, q, x, count=2)


@ufunc("scipy.special.mathieu_modcem1")
def mathieu_modcem1(m: Scalar, q: Scalar, x: Scalar) -> Value:
    return evaluate("mathieu_modcem1", ("fff", "ddd"), m, q, x, count=2)


@ufunc("scipy.special.mathieu_modcem2")
def mathieu_modcem2(m: Scalar, q: Scalar, x: Scalar) -> Value:
    return evaluate("mathieu_modcem2", ("fff", "ddd"), m, q, x, count=2)


@ufunc("scipy.special.mathieu_modsem2")
def mathieu_modsem2(m: Scalar, q: Scalar, x: Scalar) -> Value:
    return evaluate("mathieu_modsem2", ("fff", "ddd"), m, q, x, count=2)


@ufunc("scipy.special.mathieu_sem")
def mathieu_sem(m: Scalar, q: Scalar, x: Scalar) -> Value:
    return evaluate("mathieu_sem", ("fff", "ddd"), m, q, x, count=2)


@ufunc("scipy.special.obl_ang1")
def obl_ang1(m: Scalar, n: Scalar, c: Scalar, x: Scalar) -> Value:
    return evaluate("obl_ang1", ("ffff", "dddd"), m, n, c, x, count=2)


@ufunc("scipy.special.obl_ang1_cv")
def obl_ang1_cv(m: Scalar, n: Scalar, c: Scalar, cv: Scalar, x: Scalar) -> Value:
    return evaluate("obl_ang1_cv", ("fffff", "ddddd"), m, n, c, cv, x, count=2)


@ufunc("scipy.special.obl_cv")
def obl_cv(m: Scalar, n: Scalar, c: Scalar) -> Scalar:
    return evaluate("obl_cv", ("fff", "ddd"), m, n, c)


@ufunc("scipy.special.obl_rad1")
def obl_rad1(m: Scalar, n: Scalar, c: Scalar, x: Scalar) -> Value:
    return evaluate("obl_rad1", ("ffff", "dddd"), m, n, c, x, count=2)


@ufunc("scipy.special.obl_rad1_cv")
def obl_rad1_cv(m: Scalar, n: Scalar, c: Scalar, cv: Scalar, x: Scalar) -> Value:
    return evaluate("obl_rad1_cv", ("fffff", "ddddd"), m, n, c, cv, x, count=2)


@ufunc("scipy.special.pbdv")
def pbdv(v: Scalar, x: Scalar) -> Value:
    return evaluate("pbdv", ("ff", "dd"), v, x, count=2)


@ufunc("scipy.special.pbvv")
def pbvv(v: Scalar, x: Scalar) -> Value:
    return evaluate("pbvv", ("ff", "dd"), v, x, count=2)


@ufunc("scipy.special.pbwa")
def pbwa(a: Scalar, x: Scalar) -> Value:
    return evaluate("pbwa", ("ff", "dd"), a, x, count=2)


@ufunc("scipy.special.pro_ang1")
def pro_ang1(m: Scalar, n: Scalar, c: Scalar, x: Scalar) -> Value:
    return evaluate("pro_ang1", ("ffff", "dddd"), m, n, c, x, count=2)


@ufunc("scipy.special.pro_ang1_cv")
def pro_ang1_cv(m: Scalar, n: Scalar, c: Scalar, cv: Scalar, x: Scalar) -> Value:
    return evaluate("pro_ang1_cv", ("fffff", "ddddd"), m, n, c, cv, x, count=2)


@ufunc("scipy.special.pro_cv")
def pro_cv(m: Scalar, n: Scalar, c: Scalar) -> Scalar:
    return evaluate("pro_cv", ("fff", "ddd"), m, n, c)


@ufunc("scipy.special.pro_rad1")
def pro_rad1(m: Scalar, n: Scalar, c: Scalar, x: Scalar) -> Value:
    return evaluate("pro_rad1", ("ffff", "dddd"), m, n, c, x, count=2)


@ufunc("scipy.special.pro_rad1_cv")
def pro_rad1_cv(m: Scalar, n: Scalar, c: Scalar, cv: Scalar, x: Scalar) -> Value:
    return evaluate("pro_rad1_cv", ("fffff", "ddddd"), m, n, c, cv, x, count=2)
