"""Elementary functions in other units, or without cancellation."""

from ...primitives import Scalar, ufunc
from .loops import evaluate


@ufunc("scipy.special.cosdg")
def cosdg(x: Scalar) -> Scalar:
    return evaluate("cosdg", ("d", "f"), x)


@ufunc("scipy.special.cosm1")
def cosm1(x: Scalar) -> Scalar:
    return evaluate("cosm1", ("d", "f"), x)


@ufunc("scipy.special.cotdg")
def cotdg(x: Scalar) -> Scalar:
    return evaluate("cotdg", ("d", "f"), x)


@ufunc("scipy.special.exp10")
def exp10(x: Scalar) -> Scalar:
    return evaluate("exp10", ("d", "f"), x)


@ufunc("scipy.special.powm1")
def powm1(x: Scalar, y: Scalar) -> Scalar:
    return evaluate("powm1", ("ff", "dd"), x, y)


@ufunc("scipy.special.radian")
def radian(d: Scalar, m: Scalar, s: Scalar) -> Scalar:
    return evaluate("radian", ("ddd", "fff"), d, m, s)


@ufunc("scipy.special.sindg")
def sindg(x: Scalar) -> Scalar:
    return evaluate("sindg", ("d", "f"), x)


@ufunc("scipy.special.tandg")
def tandg(x: Scalar) -> Scalar:
    return evaluate("tandg", ("d", "f"), x)


@ufunc("scipy.special.wrightomega")
def wrightomega(z: Scalar) -> Scalar:
    return evaluate("wrightomega", ("f", "d", "F", "D"), z)
