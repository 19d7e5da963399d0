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


@pytest.mark.parametrize(
    "statements",
    [
        "m = c.reshape(2, 2) ;; return P.polyval(x, m), P.polyval(2.0, m), P.polyval(x[:2], m, False)",
        "return P.polyint(c, 2, [1, 2], 3, 0.5), P.polypow(c, 2), P.polytrim(c, 2), P.polyfromroots(c), P.polyroots(c)",
        "return P.polyvander(x, 2), P.polyfit(x, x**3, 2, w=x)",
        "p = P.Polynomial(c, [0, 4]) ;; return p, p(x), (p * p - 1).coef, (2 - p / 3).deriv(), p != +p, list(p)",
        "p = P.Polynomial(c, [0, 4]) ;; return p.integ(1, [3], 1).coef, p.convert().coef, (p**2 % p.cutdeg(1)).coef",
        "p = P.Polynomial.fit(x, x * x - 1, 2) ;; return p.coef, p.domain, p.roots(), p.fromroots(c), p.basis(2)",
    ],
)
def test_columns_fits_and_the_class(statements):
    function = doing(statements, "c, x", P=np.polynomial.polynomial)
    check_kernel(function, np.array([-6.0, 11, -6, 1]), np.arange(6.0), rtol=1e-9, atol=1e-9)
