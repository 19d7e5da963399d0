"""`numpy.polynomial.polynomial`, and `np.i0`."""

import numpy as np
import pytest
from numpy.polynomial import polynomial, polyutils

from support.compare import check_kernel
from support.source import doing

SERIES = [np.array(each) for each in ([1.0, 2, 3, 0], [1, 2, 3], np.float32([2]), [0.0], [1j, 2], [], [np.inf, 1])]


def kernel_of(expression):
    return doing(f"return {expression}", polynomial=polynomial, polyutils=polyutils)


@pytest.mark.parametrize("name", ["polyadd", "polysub", "polymul", "polydiv", "polyval"])
def test_functions_of_two(name):
    function = kernel_of(f"polynomial.{name}(a, b)")
    for a in SERIES:
        for b in (np.array([1.0, 2.0]), np.float32([3]), np.array([0, 0])):
            check_kernel(function, a, b, rtol=1e-6, zero_sign=False)


@pytest.mark.parametrize(
    "expression",
    [
        "polynomial.polyder(a, b), polynomial.polyder(a, b, 0.5)",
        "polynomial.polyint(a, b)",
        "np.polynomial.polynomial.polyval(b, a), polynomial.polyval((1, b), a)",
        "polyutils.trimseq(a)",
    ],
)
def test_functions_of_one(expression):
    function = kernel_of(expression)
    for a in SERIES:
        for b in (-1, 0, 1, 2):
            check_kernel(function, a, b, rtol=1e-6, zero_sign=False)


@pytest.mark.parametrize("x", [2.0, np.array([[700.0, -30], [0, np.nan]]), np.arange(3), np.float32([0.5, np.inf])])
def test_i0(x):
    check_kernel(lambda x: np.i0(x), x, rtol=1e-6 if np.asarray(x).dtype == np.float32 else 1e-13)
