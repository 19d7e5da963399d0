"""Integer routines that `math` and NumPy share."""

import numpy as np

from ..primitives import Scalar, cast, kernel_math, remainder, select


def magnitude(n: Scalar) -> Scalar:
    """The absolute value as a uint64, which holds that of the most negative integer too."""
    bits = cast(n, np.uint64)
    return select(n < 0, -bits, bits)


@kernel_math
def common_divisor(a: Scalar, b: Scalar) -> Scalar:
    """The greatest common divisor of two uint64."""
    while b != 0:
        a, b = b, remainder(a, b)
    return a
