"""The distributions of single numbers: how each is drawn, and what NumPy asks of its parameters."""

import numpy as np

from ...arrays.broadcasting import element_at, spread
from ...core.arrays import each_index
from ...core.creation import as_shape
from ...primitives import (
    DType,
    Scalar,
    Value,
    broadcast_shape,
    cast,
    dtype_of,
    is_number,
    is_python,
    new_array,
    numpy_release,
    outlined,
    put,
    sqrt,
    to_python,
)
from .angles import von_mises
from .counts import binomial, geometric, logarithmic, poisson, zipf
from .integers import integer_form, is_legacy
from .singles import single_gamma, single_unit, single_ziggurat
from .urns import hypergeometric

LARGEST_POISSON_MEAN = 9.223372006484771e18


@outlined
def gamma(source: Value, shape: float) -> float:
    if shape == 1:
        return float(source._exponential())
    if shape > 1:
        return float(source._gamma(shape))
    while shape > 0:
        unit, limit = source._unit(), source._exponential()
        excess = 0.0 if unit <= 1.0 - shape else float(-np.log((1 - unit) / shape))
        drawn = np.power(unit if unit <= 1.0 - shape else 1.0 - shape + shape * excess, 1.0 / shape)
        if drawn <= limit + excess:
            return float(drawn)
    return float(shape)


def beta(source: Value, a: float, b: float) -> float:
    """For small parameters, Jöhnk's method."""
    if not (a <= 1 and b <= 1):
        share = gamma(source, a)
        return share / (share + gamma(source, b))
    if not is_legacy(source) and max(a, b) < 3e-103:
        return float((a + b) * source._unit() < a)
    while True:
        first, second = source._unit(), source._unit()
        x, y = np.power(first, 1.0 / a), np.power(second, 1.0 / b)
        if x + y <= 1 and first + second > 0:
            return float(x / (x + y) if min(x, y) > 0 else 1 / (1 + np.exp(np.log(second) / b - np.log(first) / a)))


def open_unit(source: Value) -> float:
    while True:
        if (unit := source._unit()) > 0:
            return float(unit)


def laplace(source: Value, centre: float, scale: float) -> float:
    unit = open_unit(source)
    return float(centre - scale * np.log(2.0 - unit - unit) if unit >= 0.5 else centre + scale * np.log(unit + unit))


def logistic(source: Value, centre: float, scale: float) -> float:
    unit = open_unit(source)
    return float(centre + scale * np.log(unit / (1.0 - unit)))


def triangular(source: Value, left: float, mode: float, right: float) -> float:
    unit, base = source._unit(), right - left
    if unit <= (mode - left) / base:
        return float(left + sqrt(unit * ((mode - left) * base)))
    return float(right - sqrt((1.0 - unit) * ((right - mode) * base)))


def noncentral_chisquare(source: Value, df: float, shift: float) -> float:
    if shift != shift and not is_legacy(source):
        return np.nan
    if df > 1 and shift != 0:
        rest = 2.0 * gamma(source, (df - 1) / 2.0)
        normal = source._normal() + sqrt(shift)
        return float(rest + normal * normal)
    drawn = 2.0 * gamma(source, (df + 2 * poisson(source, shift / 2.0)) / 2.0)
    return drawn if shift == shift else np.nan


def wald(source: Value, mean: float, scale: float) -> float:
    """Michael, Schucany and Haas's choice between two roots."""
    normal = source._normal()
    square = mean * normal * normal
    if is_legacy(source) or numpy_release() < 4:
        root = mean + mean / (2 * scale) * (square - sqrt(4 * scale * square + square * square))
    else:
        root = mean * (1 - 2 / (1 + sqrt(1 + 4 * scale / square)))
    return float(root if source._unit() <= mean / (mean + root) else mean * mean / root)


def non_negative(name: str, value: float) -> None:
    if np.signbit(value) and value == value:
        raise ValueError(f"{name} < 0")


def positive(name: str, value: float) -> None:
    if value <= 0:
        raise ValueError(f"{name} <= 0")


def require(is_sound: bool, message: str) -> None:
    if not is_sound:
        raise ValueError(message)


def check_uniform(source: Value, low: float, high: float) -> None:
    if not np.isfinite(high - low):
        raise OverflowError(
            "Range exceeds valid bounds" if is_legacy(source) else "high - low range exceeds valid bounds"
        )
    if not is_legacy(source):
        non_negative("high - low", high - low)


def check_negative_binomial(source: Value, n: float, p: float) -> None:
    require(is_legacy(source) or n == n, "n must not be NaN")
    positive("n", n)
    if is_legacy(source):
        require(0 <= p <= 1, "p < 0, p > 1 or p is NaN")
    else:
        require(0 < p <= 1, "p <= 0, p > 1 or p contains NaNs")
        is_large = (1 - p) / p * (n + 10 * sqrt(n)) > LARGEST_POISSON_MEAN
        require(not is_large, "n too large or p too small, see Generator.negative_binomial Notes")


def check_hypergeometric(source: Value, good: float, bad: float, sample: float) -> None:
    require(is_legacy(source) or max(good, bad) < 1e9, "both ngood and nbad must be less than 1000000000")
    require(not good + bad < sample, "ngood + nbad < nsample")
    non_negative("ngood", good)
    non_negative("nbad", bad)
    require(not is_legacy(source) or sample >= 1, "nsample < 1 or nsample is NaN")
    non_negative("nsample", sample)


def form_of(source: Value, method: str) -> Value:
    """A function that draws once and one that checks its parameters."""
    unit, normal, exponential = source._unit, source._normal, source._exponential
    unchecked, of_scale = lambda: None, lambda *parameters: non_negative("scale", parameters[-1])
    of_a, of_df = lambda a: positive("a", a), lambda df: positive("df", df)
    forms = (
        ("random", unit, unchecked),
        ("standard_normal", normal, unchecked),
        ("standard_exponential", exponential, unchecked),
        ("standard_cauchy", lambda: np.float64(normal()) / normal(), unchecked),
        ("uniform", lambda low, high: low + (high - low) * unit(), lambda low, high: check_uniform(source, low, high)),
        ("normal", lambda centre, scale: centre + scale * normal(), of_scale),
        (
            "lognormal",
            lambda mean, sigma: np.exp(mean + sigma * normal()),
            lambda _, sigma: non_negative("sigma", sigma),
        ),
        ("exponential", lambda scale: scale * exponential(), of_scale),
        ("rayleigh", lambda scale: scale * sqrt(2.0 * exponential()), of_scale),
        ("laplace", lambda centre, scale: laplace(source, centre, scale), of_scale),
        ("logistic", lambda centre, scale: logistic(source, centre, scale), of_scale),
        ("gumbel", lambda centre, scale: centre - scale * np.log(-np.log(1.0 - open_unit(source))), of_scale),
        ("pareto", lambda a: np.exp(exponential() / a) - 1 if is_legacy(source) else np.expm1(exponential() / a), of_a),
        ("power", lambda a: np.power(-np.expm1(-exponential()), 1.0 / a), of_a),
        ("weibull", lambda a: np.power(exponential(), 1.0 / a) if a != 0 else 0.0, lambda a: non_negative("a", a)),
        ("standard_gamma", lambda shape: gamma(source, shape), lambda shape: non_negative("shape", shape)),
        (
            "gamma",
            lambda shape, scale: scale * gamma(source, shape),
            lambda shape, scale: (non_negative("shape", shape), of_scale(scale)),
        ),
        ("beta", lambda a, b: beta(source, a, b), lambda a, b: (of_a(a), positive("b", b))),
        ("chisquare", lambda df: 2.0 * gamma(source, df / 2.0), of_df),
        ("standard_t", lambda df: sqrt(df / 2) * normal() / sqrt(gamma(source, df / 2)), of_df),
        (
            "f",
            lambda top, bottom: 2.0 * gamma(source, top / 2.0) * bottom / (2.0 * gamma(source, bottom / 2.0) * top),
            lambda top, bottom: (positive("dfnum", top), positive("dfden", bottom)),
        ),
        (
            "triangular",
            lambda left, mode, right: triangular(source, left, mode, right),
            lambda left, mode, right: (
                require(not left > mode, "left > mode"),
                require(not mode > right, "mode > right"),
                require(left != right, "left == right"),
            ),
        ),
        (
            "poisson",
            lambda mean: poisson(source, mean),
            lambda mean: (
                require(mean >= 0, "lam < 0 or lam is NaN"),
                require(mean <= LARGEST_POISSON_MEAN, "lam value too large"),
            ),
        ),
        (
            "binomial",
            lambda n, p: binomial(source, np.trunc(n), p),
            lambda n, p: (require(0 <= p <= 1, "p < 0, p > 1 or p is NaN"), non_negative("n", n)),
        ),
        (
            "geometric",
            lambda p: geometric(source, p),
            lambda p: require(0 < p <= 1, "p <= 0, p > 1 or p contains NaNs"),
        ),
        (
            "negative_binomial",
            lambda n, p: poisson(source, (1 - p) / p * gamma(source, n)),
            lambda n, p: check_negative_binomial(source, n, p),
        ),
        (
            "hypergeometric",
            lambda *counts: hypergeometric(source, *(int(each) for each in counts)),
            lambda *counts: check_hypergeometric(source, *(np.trunc(each) for each in counts)),
        ),
        ("logseries", lambda p: logarithmic(source, p), lambda p: require(0 <= p < 1, "p < 0, p >= 1 or p is NaN")),
        ("zipf", lambda a: zipf(source, a), lambda a: require(a > 1, "a <= 1 or a is NaN")),
        (
            "noncentral_chisquare",
            lambda df, shift: noncentral_chisquare(source, df, shift),
            lambda df, shift: (of_df(df), non_negative("nonc", shift)),
        ),
        (
            "noncentral_f",
            lambda top, bottom, shift: (
                noncentral_chisquare(source, top, shift) * bottom / (2.0 * gamma(source, bottom / 2.0) * top)
            ),
            lambda top, bottom, shift: (positive("dfnum", top), positive("dfden", bottom), non_negative("nonc", shift)),
        ),
        ("vonmises", lambda mu, kappa: von_mises(source, mu, kappa), lambda _, kappa: non_negative("kappa", kappa)),
        (
            "wald",
            lambda mean, scale: wald(source, mean, scale),
            lambda mean, scale: (positive("mean", mean), positive("scale", scale)),
        ),
    )
    return tuple((draw, check) for name, draw, check in forms if name == method)[0]


def draw_with_options(source: Value, method: str, dtype: DType, *inverse: Value) -> Value:
    """For float32, or for the exponential distribution by another method than the ziggurat."""
    unit = source._unit if np.dtype(dtype) == np.float64 else lambda: float(single_unit(source))
    if len(inverse) > 0:
        return lambda: cast(-np.log1p(-unit()), dtype)
    if method == "standard_gamma":
        return lambda shape: single_gamma(source, np.float32(shape))
    return unit if method == "random" else lambda: single_ziggurat(source, method == "standard_normal")


def functions_for(source: Value, method: str, dtype: DType, options: Value) -> Value:
    """Like `form_of`, for parameters of any type. `options` are empty, or start with the dtype."""
    if method in ("integers", "randint"):
        return integer_form(source, dtype, 0 if len(options) > 1 and options[1] else 1)
    draw, check = form_of(source, method)
    if len(options) > 1 or (len(options) == 1 and np.dtype(options[0]) == np.float32):
        draw = draw_with_options(source, method, *options)
    floats = lambda numbers: tuple(np.float64(each) for each in numbers)
    return lambda *numbers: draw(*floats(numbers)), lambda *numbers: check(*floats(numbers))


def numbers_at(parameters: Value, index: tuple[int, ...]) -> Value:
    return tuple(element_at(each, index) for each in parameters)


def sample_in_loops(
    source: Value, method: str, example: Scalar, size: Value, parameters: Value, options: Value
) -> Value:
    draw, check = functions_for(source, method, dtype_of(example), options)
    if size is None and all(is_number(each) for each in parameters):
        check(*parameters)
        drawn = cast(draw(*parameters), dtype_of(example))
        return to_python(drawn) if is_python(example) else drawn
    shape = broadcast_shape(*parameters) if len(parameters) > 0 else ()
    out = new_array(shape if size is None else as_shape(size), dtype_of(example))
    # NumPy does not look at the bounds of no integers.
    if out.size > 0 or method not in ("integers", "randint"):
        given = tuple(spread(each, shape) for each in parameters)
        for index in each_index(shape):
            check(*numbers_at(given, index))
    stretched = tuple(spread(each, out.shape) for each in parameters)
    for index in each_index(out.shape):
        put(out, index, draw(*numbers_at(stretched, index)))
    return out
