"""`math.prod` and `math.sumprod`. Unlike the rest of `math` they apply the numbers' own operators, as `sum` does."""

import numpy as np

from ..elementary.floats import double, is_finite
from ..elementary.pairs import exact_product, exact_sum
from ..math.arguments import is_integer
from ..math.integers import checked_product, checked_sum
from ..primitives import Scalar, Value, as_written, implements, is_python, kind, to_python, unwrap


def _are_python_integers(a: Value, b: Value) -> Value:
    return is_integer(a) and is_integer(b) and is_python(a) and is_python(b)


@implements("math.prod")
@as_written
def prod(iterable: Value, *, start: Value = 1) -> Value:
    result = unwrap(start)
    for each in iterable:
        item = unwrap(each)
        result = checked_product(result, item) if _are_python_integers(result, item) else result * item
    return result


@implements("math.sumprod")
@as_written
def sumprod(p: Value, q: Value) -> Value:
    """Like CPython, this keeps extra precision only for Python's own floats."""
    if len(p) != len(q):
        raise ValueError("Inputs are not the same length")
    total: Scalar = 0
    low: Scalar = 0
    for first, second in zip(p, q):
        a, b = unwrap(first), unwrap(second)
        if _are_python_integers(a, b):
            term = checked_product(a, b)
            total = checked_sum(total, term) if _are_python_integers(total, term) else total + term
        elif is_python(total + a * b) and kind(total + a * b) == "f":
            term, term_low = exact_product(double(a), double(b))
            high, sum_low = exact_sum(double(total), term)
            total = to_python(high)
            with np.errstate(all="ignore"):
                low = to_python(low + term_low + sum_low) if is_finite(high) else 0.0
        else:
            total = total + a * b
    return total + low
