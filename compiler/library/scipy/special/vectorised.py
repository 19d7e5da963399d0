"""The functions that are a few of the library's own, so that loops over them vectorise and need no host."""

from ...elementary import error_function, exponential, logarithm, roots
from ...elementary import gamma as gamma_function
from ...elementary.floats import INFINITY, NAN, SMALLEST_NORMAL, choose, double, is_nan, like
from ...primitives import Scalar, fabs, rint, select, ufunc
from .loops import inline
from .slopes import exprel_slope

_ROOT_OF_HALF = 0.7071067811865476


def _expit(x: Scalar) -> Scalar:
    return 1.0 / (1.0 + exponential.exp(-x))


def _expit_slopes(result: Scalar, x: Scalar) -> Scalar:
    return result * _expit(-x)


def _log_expit(x: Scalar) -> Scalar:
    tail = logarithm.log1p(exponential.exp(-fabs(x)))
    return select(x < 0.0, x - tail, -tail)


def _log_expit_slopes(result: Scalar, x: Scalar) -> Scalar:
    return _expit(-x)


def _logit(p: Scalar) -> Scalar:
    """The odds of the likelier outcome are 1 + gap, whose logarithm does not cancel near one half."""
    rarer = select(p < 0.5, p, 1.0 - p)
    gap = fabs(2.0 * p - 1.0) / fabs(rarer)
    if gap == INFINITY and rarer > 0.0:
        return logarithm.log(p)
    size = choose(p, rarer < 0.0, NAN, logarithm.log1p(gap))
    return select(p < 0.5, -size, size)


def _logit_slopes(result: Scalar, p: Scalar) -> Scalar:
    return 1.0 / (p * (1.0 - p))


def _ndtr(x: Scalar) -> Scalar:
    return 0.5 * error_function.erfc(double(x) * -_ROOT_OF_HALF)


def _gammaln(x: Scalar) -> Scalar:
    return select(x == -INFINITY, x, gamma_function.lgamma(x))


def _exprel(x: Scalar) -> Scalar:
    x = double(x)
    return choose(x, x == 0.0, 1.0, select(x == INFINITY, x, exponential.expm1(x) / x))


def _exprel_slopes(result: Scalar, x: Scalar) -> Scalar:
    return exprel_slope(double(x))


def _xlogy(x: Scalar, y: Scalar) -> Scalar:
    return choose(x, (x == 0.0) & ~is_nan(y), 0.0, x * logarithm.log(y))


def _xlogy_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    return logarithm.log(y), x / select((x == 0.0) & (y == 0.0), like(y, 1.0), y)


def _xlog1py(x: Scalar, y: Scalar) -> Scalar:
    return choose(x, (x == 0.0) & ~is_nan(y), 0.0, x * logarithm.log1p(y))


def _xlog1py_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    return logarithm.log1p(y), x / select((x == 0.0) & (y == -1.0), like(y, 1.0), 1.0 + y)


def _entr(x: Scalar) -> Scalar:
    return choose(x, x < 0.0, -INFINITY, choose(x, x == 0.0, 0.0, -x * logarithm.log(x)))


def _entr_slopes(result: Scalar, x: Scalar) -> Scalar:
    return -1.0 - logarithm.log(x)


def _divergence(x: Scalar, y: Scalar, inside: Scalar, at_zero: Scalar) -> Scalar:
    edge = choose(x, is_nan(x) | is_nan(y), NAN, choose(x, (x == 0.0) & (y >= 0.0), at_zero, INFINITY))
    return select((x > 0.0) & (y > 0.0), inside, edge)


def _rel_entr(x: Scalar, y: Scalar) -> Scalar:
    x, y = double(x), double(y)
    ratio = x / y
    if (ratio > 0.5) & (ratio < 2.0):
        logarithms = logarithm.log1p((x - y) / y)
    elif (ratio > SMALLEST_NORMAL[1]) & (ratio < INFINITY):
        logarithms = logarithm.log(ratio)
    else:
        logarithms = logarithm.log(x) - logarithm.log(y)
    return _divergence(x, y, x * logarithms, 0.0)


def _rel_entr_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    return logarithm.log(x / y) + 1.0, -_xlogy_slopes(result, x, y)[1]


def _kl_div(x: Scalar, y: Scalar) -> Scalar:
    x, y = double(x), double(y)
    return _divergence(x, y, x * logarithm.log(x / y) - x + y, y)


def _kl_div_slopes(result: Scalar, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    return logarithm.log(x / y), 1.0 - _xlogy_slopes(result, x, y)[1]


def _huber(delta: Scalar, r: Scalar) -> Scalar:
    delta, r = double(delta), double(r)
    return choose(r, delta < 0.0, INFINITY, select(fabs(r) <= delta, 0.5 * r * r, delta * (fabs(r) - 0.5 * delta)))


def _pseudo_huber(delta: Scalar, r: Scalar) -> Scalar:
    delta, r = double(delta), double(r)
    ratio = r / delta
    loss = delta * delta * exponential.expm1(0.5 * logarithm.log1p(ratio * ratio))
    return choose(r, delta < 0.0, INFINITY, choose(r, (delta == 0.0) | (r == 0.0), 0.0, loss))


def _pseudo_huber_slopes(result: Scalar, delta: Scalar, r: Scalar) -> tuple[Scalar, Scalar]:
    size = roots.hypot(delta, r)
    return (size - delta) ** 2 / size, delta * r / size


@ufunc("scipy.special.cbrt")
def cbrt(x: Scalar) -> Scalar:
    return inline(roots.cbrt, "cbrt", ("d", "f"), x)


@ufunc("scipy.special.entr")
def entr(x: Scalar) -> Scalar:
    return inline(_entr, "entr", ("f", "d"), x)


@ufunc("scipy.special.erf")
def erf(z: Scalar) -> Scalar:
    return inline(error_function.erf, "erf", ("d", "f", "D", "F"), z)


@ufunc("scipy.special.erfc")
def erfc(x: Scalar) -> Scalar:
    return inline(error_function.erfc, "erfc", ("d", "f", "D", "F"), x)


@ufunc("scipy.special.exp2")
def exp2(x: Scalar) -> Scalar:
    return inline(exponential.exp2, "exp2", ("d", "f"), x)


@ufunc("scipy.special.expit")
def expit(x: Scalar) -> Scalar:
    return inline(_expit, "expit", ("d", "f"), x)


@ufunc("scipy.special.expm1")
def expm1(x: Scalar) -> Scalar:
    return inline(exponential.expm1, "expm1", ("d", "f", "D", "F"), x)


@ufunc("scipy.special.exprel")
def exprel(x: Scalar) -> Scalar:
    return inline(_exprel, "exprel", ("d", "f"), x)


@ufunc("scipy.special.gamma")
def gamma(z: Scalar) -> Scalar:
    return inline(gamma_function.gamma, "gamma", ("d", "D", "f", "F"), z)


@ufunc("scipy.special.gammaln")
def gammaln(x: Scalar) -> Scalar:
    return inline(_gammaln, "gammaln", ("d", "f"), x)


@ufunc("scipy.special.huber")
def huber(delta: Scalar, r: Scalar) -> Scalar:
    return inline(_huber, "huber", ("ff", "dd"), delta, r)


@ufunc("scipy.special.kl_div")
def kl_div(x: Scalar, y: Scalar) -> Scalar:
    return inline(_kl_div, "kl_div", ("ff", "dd"), x, y)


@ufunc("scipy.special.log1p")
def log1p(x: Scalar) -> Scalar:
    return inline(logarithm.log1p, "log1p", ("d", "f", "D", "F"), x)


@ufunc("scipy.special.log_expit")
def log_expit(x: Scalar) -> Scalar:
    return inline(_log_expit, "log_expit", ("d", "f"), x)


@ufunc("scipy.special.logit")
def logit(x: Scalar) -> Scalar:
    return inline(_logit, "logit", ("d", "f"), x)


@ufunc("scipy.special.ndtr")
def ndtr(x: Scalar) -> Scalar:
    return inline(_ndtr, "ndtr", ("d", "f", "D", "F"), x)


@ufunc("scipy.special.pseudo_huber")
def pseudo_huber(delta: Scalar, r: Scalar) -> Scalar:
    return inline(_pseudo_huber, "pseudo_huber", ("ff", "dd"), delta, r)


@ufunc("scipy.special.rel_entr")
def rel_entr(x: Scalar, y: Scalar) -> Scalar:
    return inline(_rel_entr, "rel_entr", ("ff", "dd"), x, y)


@ufunc("scipy.special.round")
def round(x: Scalar) -> Scalar:
    return inline(rint, "round", ("f", "d"), x)


@ufunc("scipy.special.xlog1py")
def xlog1py(x: Scalar, y: Scalar) -> Scalar:
    return inline(_xlog1py, "xlog1py", ("dd", "ff", "DD", "FF"), x, y)


@ufunc("scipy.special.xlogy")
def xlogy(x: Scalar, y: Scalar) -> Scalar:
    return inline(_xlogy, "xlogy", ("dd", "ff", "DD", "FF"), x, y)
