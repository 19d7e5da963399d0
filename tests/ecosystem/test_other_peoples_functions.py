"""Functions of SciPy and scikit-learn compile as they are, although they ask which library their arrays are of."""

import numpy as np
import pytest
from scipy import integrate, optimize
from scipy.signal import windows
from scipy.spatial import distance

import kernbox as kb
from support.compare import check_kernel
from support.source import returning

U = np.linspace(0.2, 1.5, 6)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (optimize.rosen_der, (np.arange(4),)),
        (integrate.cumulative_trapezoid, (U,)),
        (windows.triang, (7,)),
        (distance.euclidean, (U * 1e200, U**2)),
    ],
)
def test_scipys(function, arguments):
    check_kernel(function, *arguments, rtol=1e-13)


def test_scikit_learns():
    extmath = pytest.importorskip("sklearn.utils.extmath")
    check_kernel(extmath.softmax, U.reshape(2, 3), rtol=1e-13)


def test_an_order_in_a_variable_or_in_lower_case():
    function = returning("np.array(a, order=b).strides, np.asarray(a, order='f').strides")
    for order in ("C", "f", "K", "x"):
        check_kernel(function, np.ones((3, 2)).T, order)


@pytest.mark.parametrize("dtype", ["?", "u2", ">f4", "c16"])
def test_questions_about_dtypes(dtype):
    questions = "np.isdtype(a.dtype, 'numeric'), np.isdtype(a.dtype, ('integral', np.float32)), a.dtype.char"
    check_kernel(returning(questions, "a"), np.zeros(1, dtype))


def test_the_version_of_numpy():
    check_kernel(returning("np.__version__, np.__version__ < '2.0'", ""))


def test_the_letter_of_a_wide_integer_is_refused():
    with pytest.raises(kb.CompileError, match="several C types"):
        kb.njit(lambda a: a.dtype.char)(np.zeros(1, np.longlong))


def test_a_new_array_takes_its_order_in_lower_case():
    check_kernel(returning("np.ones((2, a), order='c').strides, np.zeros((2, a), order='f').strides", "a"), 3)


@pytest.mark.parametrize("value", [1, 2.5, np.float32(1), None, "ab", (1, 2), [1], {1: 2}, range(2), U, np.array(1.0)])
def test_whether_a_value_is_iterable(value):
    check_kernel(returning("np.iterable(a)", "a"), value)


@pytest.mark.parametrize("dividend", [U, U.astype(np.float32), U * 1j, np.array([1, 3, 2]), [2]])
def test_the_division_of_polynomials(dividend):
    for divisor in (np.array([1, 1]), U[:3].astype(np.float32), 2.0, U[:0]):
        check_kernel(returning("np.polydiv(a, b)"), dividend, divisor, rtol=1e-5, atol=1e-6)
