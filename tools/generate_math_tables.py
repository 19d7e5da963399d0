"""Derive the constants, polynomials and tables in `compiler/library/elementary/tables` with mpmath.

Run it with no arguments to rewrite the files. It prints each polynomial's weighted error in units of roundoff.
"""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any
Curve = Callable[[Real], Real]
Entries = Iterator[tuple[str, str, Any]]

DESTINATION = Path(__file__).resolve().parent.parent / "compiler/library/elementary/tables"
SINGLE, DOUBLE = 24, 53
NODES = 96


def rounded(value: Real, precision: int = DOUBLE) -> float:
    with mp.workprec(precision):
        return float(+value)


def split(value: Real, *precisions: int) -> tuple[float, ...]:
    """Floats of the given precisions, largest first, whose sum approximates the value."""
    parts: list[float] = []
    for precision in precisions:
        parts.append(rounded(value - mp.fsum(parts), precision))
    return tuple(parts)


def split_both(value: Real) -> tuple[tuple[float, ...], ...]:
    return split(value, SINGLE, SINGLE), split(value, DOUBLE, DOUBLE)


def fit(curve: Curve, weight: Curve, low: Real, high: Real, terms: int, precision: int = DOUBLE) -> tuple[float, ...]:
    """Coefficients, constant first, that make `weight * (polynomial - curve)` small.

    Least squares at Chebyshev nodes is close to minimax. Coefficients are rounded one at a time and the rest are
    fitted again, so that they make up for the rounding.
    """
    nodes = [(low + high + (high - low) * mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
    columns = [[weight(x) * x**power for x in nodes] for power in range(terms)]
    residual = [weight(x) * curve(x) for x in nodes]
    gram = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
    coefficients = []
    for first in range(terms):
        moments = mp.matrix([mp.fdot(column, residual) for column in columns[first:]])
        coefficient = rounded(mp.lu_solve(gram[first:, first:], moments)[0], precision)
        residual = [left - coefficient * term for left, term in zip(residual, columns[first], strict=True)]
        coefficients.append(coefficient)
    print(f"  {terms} terms of {precision} bits: {float(max(map(abs, residual)) * 2**precision):.3g}")
    return tuple(coefficients)


def fit_both(curve: Curve, weight: Curve, low: Real, high: Real, terms: tuple[int, int]) -> tuple[Any, ...]:
    return fit(curve, weight, low, high, terms[0], SINGLE), fit(curve, weight, low, high, terms[1], DOUBLE)


def of_square(curve: Curve) -> Curve:
    return lambda z: curve(mp.sqrt(z))


def odd_tail(function: Curve) -> Curve:
    """The P of `function(r) = r + r**3 * P(r**2)`."""
    return of_square(lambda r: (function(r) - r) / r**3)


def identity(x: Real) -> Real:
    return x


def exp_tail(r: Real) -> Real:
    return (mp.expm1(r) - r) / r**2


def exponential() -> Entries:
    edge = mp.ln2 / 2 * 1.0001
    yield "LN2", "log(2) as a high and a low part, for float32 and float64.", split_both(mp.ln2)
    yield "LOG2_E", "1 / log(2), likewise.", split_both(1 / mp.ln2)
    yield "EXP", "exp(r) = 1 + r + r**2 P(r)", fit_both(exp_tail, lambda r: r * r / mp.exp(r), -edge, edge, (5, 10))
    yield "EXPM1", "expm1(r) = r + r**2 P(r)", fit_both(exp_tail, identity, -edge, edge, (6, 11))
    exp2 = (lambda r: (2**r - 1) / r, lambda r: r / 2**r, -0.5, 0.5)
    yield "EXP2", "2**r = 1 + r P(r)", fit_both(*exp2, (6, 11))
    yield "EXP2_SHORT", "The same in float64, for a float32 result.", fit(*exp2, 7)
    tail = fit(lambda r: exp_tail(r * mp.ln2) * mp.ln2**2, lambda r: r * r / 2**r, -0.52, 0.52, 5, SINGLE)
    yield "EXP2_TAIL", "2**r = 1 + r log(2) + r**2 P(r) in float32, a little beyond 1/2.", tail
    yield "SINH", "sinh(r) = r + r**3 P(r**2)", fit_both(odd_tail(mp.sinh), identity, 0, edge**2, (3, 5))
    cosh = of_square(lambda r: (mp.cosh(r) - 1) / r**2)
    yield "COSH", "cosh(r) = 1 + r**2 P(r**2)", fit_both(cosh, identity, 0, edge**2, (3, 6))


def logarithm() -> Entries:
    edge = (3 - 2 * mp.sqrt(2)) ** 2 * 1.0001
    yield "LOG10_2", "log10(2) as a high and a low part, for float32 and float64.", split_both(mp.log10(2))
    yield "LOG10_E", "log10(e), likewise.", split_both(mp.log10(mp.e))
    tail = odd_tail(mp.atanh)
    yield "LOG", "2 atanh(s) = 2 s + s**3 P(s**2)", fit_both(lambda z: 2 * tail(z), lambda z: z / 2, 0, edge, (3, 7))
    short = fit(of_square(lambda s: 2 * mp.atanh(s) / s / mp.ln2), lambda z: mp.ln2 / 2, 0, edge, 5)
    yield "LOG2_SHORT", "2 atanh(s) / log(2) = s P(s**2) in float64, for a float32 result.", short
    cbrt = fit(mp.cbrt, lambda m: 1 / mp.cbrt(m), mp.sqrt(0.5), mp.sqrt(2), 4, SINGLE)
    yield "CBRT", "A first guess at cbrt(m), for m within a factor of sqrt(2) of 1.", cbrt


def extended() -> Entries:
    def on_grid(value: Real, bits: int) -> Real:
        return mp.nint(value * 2**bits) / 2**bits

    steps = [mp.mpf(2) ** (mp.mpf(i) / 64) for i in range(64)]
    yield "EXP_STEPS", "2**(i / 64)", tuple(map(rounded, steps))
    yield "EXP_STEP_ERRORS", "What each lacks, relative to itself.", tuple(rounded(s / rounded(s) - 1) for s in steps)
    yield "EXP_SMALL", "exp(r) = 1 + r + r**2 P(r)", fit(exp_tail, lambda r: r * r, -mp.ln2 / 127, mp.ln2 / 127, 4)

    # Cells are evenly spaced in the bits of a float, and 1.0 is the middle of cell 74.
    centres = [1 + mp.mpf(i - 74) / (256 if i < 74 else 128) for i in range(128)]
    inverses = [on_grid(1 / centre, 7 if centre < 1 else 8) for centre in centres]
    logs = [-mp.log(inverse) for inverse in inverses]
    yield "LOG_ORIGIN", "The bits at which the first of 128 cells starts.", (1023 << 52) - (149 << 44)
    yield (
        "LOG_INVERSES",
        "Near 1 / m in each cell, so short that m * inverse - 1 is exact.",
        tuple(map(float, inverses)),
    )
    yield "LOG_HIGHS", "-log(inverse), to a multiple of 2**-42.", tuple(float(on_grid(log, 42)) for log in logs)
    yield "LOG_LOWS", "The rest of it.", tuple(rounded(log - on_grid(log, 42)) for log in logs)
    yield "LN2_SHORT", "log(2), split in the same way.", split(mp.ln2, 42, DOUBLE)
    small = fit(lambda r: (mp.log1p(r) - r + r * r / 2) / r**3, lambda r: r * r, -0.0068, 0.0068, 7)
    yield "LOG_SMALL", "log1p(r) = r - r**2 / 2 + r**3 P(r)", small


def trigonometric() -> Entries:
    edge = (mp.pi / 4 * 1.0001) ** 2
    yield "HALF_PI", "pi / 2 as a high and a low part, for float32 and float64.", split_both(mp.pi / 2)
    parts = split(mp.pi / 2, DOUBLE, 29, DOUBLE)
    yield "HALF_PI_PARTS", "pi / 2 in three parts. The second has an exact product with 24 bits.", parts
    yield "SIN", "sin(r) = r + r**3 P(r**2)", fit(odd_tail(mp.sin), identity, 0, edge, 6)
    cos = of_square(lambda r: (mp.cos(r) - 1 + r * r / 2) / r**4)
    yield "COS", "cos(r) = 1 - r**2 / 2 + r**4 P(r**2)", fit(cos, lambda z: z * z, 0, edge, 6)
    short = fit(of_square(lambda r: (mp.sinc(r) - 1) / r**2), identity, 0, 4 * edge, 5)
    yield "SIN_SHORT", "sin(r) = r + r**3 P(r**2) up to pi / 2 in float64, for a float32 result.", short
    yield "ASIN", "asin(r) = r + r**3 P(r**2)", fit_both(odd_tail(mp.asin), identity, 0, 0.25, (5, 12))
    yield "ATAN", "atan(r) = r + r**3 P(r**2)", fit_both(odd_tail(mp.atan), identity, 0, 0.25, (5, 12))
    with mp.workprec(1400):
        bits = int(mp.floor(mp.ldexp(2 / mp.pi, 64 * 19)))
    words = tuple((bits >> (64 * i)) % 2**64 for i in reversed(range(20)))
    yield "TWO_OVER_PI", "2 / pi in words of 64 bits, starting with its whole part.", words


def error_function() -> Entries:
    points = [mp.mpf(i) / 64 for i in range(6 * 64 + 1)]
    yield "ERF_VALUES", "erf(i / 64)", tuple(rounded(mp.erf(x)) for x in points)
    yield "ERF_SLOPES", "Its derivative.", tuple(rounded(2 / mp.sqrt(mp.pi) * mp.exp(-x * x)) for x in points)

    def curve(t: Real) -> Real:
        w = (t + 1) / 2
        x = 3 * w / (1 - w)
        return ((1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1) / w

    formula = "(1 + 2 x) exp(x**2) erfc(x) = 1 + w P(2 w - 1), where w = x / (x + 3)"
    yield "ERFC", formula, fit(curve, lambda t: (t + 1) / 2, -1, 0.81, 23)


def gamma() -> Entries:
    def log_gamma(x: Real) -> Real:
        return mp.log(abs(mp.gamma(x)))

    def stirling(w: Real) -> Real:
        x = 1 / w
        return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2 - w / 12) / w**3

    def zero_beside(pole: int, side: int) -> float:
        near, far = pole + side * mp.mpf(2) ** -80, pole + side * mp.mpf(0.5)
        for _ in range(120):
            middle = (near + far) / 2
            near, far = (middle, far) if log_gamma(middle) > 0 else (near, middle)
        return rounded(near)

    def row(x: float, rest: Iterable[float]) -> tuple[float, ...]:
        return (x, *split(log_gamma(x), DOUBLE, DOUBLE), *split(mp.psi(0, x), DOUBLE, DOUBLE), *rest)

    def taylor_row(x: float) -> tuple[float, ...]:
        return row(x, (rounded(mp.psi(n - 1, x) / mp.factorial(n)) for n in range(2, 12)))

    def fitted_row(cell: int) -> tuple[float, ...]:
        octave = 2.0 ** (cell // 8 - 1)
        x = octave * (1 + cell % 8 / 8)
        value, slope = log_gamma(x), mp.psi(0, x)
        below = octave / (16 if cell % 8 else 32)
        curve = (lambda t: (log_gamma(x + t) - value - slope * t) / t**2, lambda t: t * t / log_gamma(x + t))
        return row(x, fit(*curve, -below, octave / 16, 10))

    yield "HALF_LOG_TAU", "log(2 pi) / 2 as a high and a low part.", split(mp.log(2 * mp.pi) / 2, DOUBLE, DOUBLE)
    series = fit(of_square(stirling), lambda z: z**1.5, 0, mp.mpf(1) / 64, 7)
    yield "STIRLING", "Stirling's series is w / 12 + w**3 P(w**2), where w = 1 / x and x >= 8.", series
    negative = [zero_beside(-((half + 1) // 2), 1 if half % 2 else -1) for half in range(4, 33)]
    layout = (
        "Rows of 15 that expand lgamma: a point, the value and the slope there as high and low parts, and ten more "
        "coefficients. The first 33 points have four significant bits and run from 1/2 to 8. The others are the "
        "zeros from -2 down to -16."
    )
    rows = [*map(fitted_row, range(33)), *map(taylor_row, negative)]
    yield "EXPANSIONS", layout, tuple(value for entries in rows for value in entries)


def render(value: Any, indent: str = "") -> str:
    if len(repr(value)) < 90:
        return repr(value)
    inner = indent + "    "
    if isinstance(value[0], tuple):
        body = "\n".join(f"{inner}{render(item, inner)}," for item in value)
    else:
        body = textwrap.fill(repr(value)[1:-1] + ",", 120, initial_indent=inner, subsequent_indent=inner)
    return f"(\n{body}\n{indent})"


def module_text(topic: Callable[[], Entries]) -> str:
    text = '"""Written by tools/generate_math_tables.py. Polynomials start with their constant term."""\n\n# fmt: off\n'
    with mp.workprec(400):
        entries = list(topic())
    for name, meaning, value in entries:
        comment = textwrap.fill(meaning, 120, initial_indent="# ", subsequent_indent="# ")
        text += f"\n{comment}\n{name} = {render(value)}\n"
    return text


TOPICS = (exponential, logarithm, extended, trigonometric, error_function, gamma)

if __name__ == "__main__":
    for topic in TOPICS:
        print(topic.__name__)
        (DESTINATION / f"{topic.__name__}.py").write_text(module_text(topic))
