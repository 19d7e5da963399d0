"""NumPy's functions raise under `np.errstate` where they do in NumPy, whatever steps a kernel takes instead."""

import itertools
import math

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same
from support.tables import each_function

KINDS = ("divide", "over", "under", "invalid")
PLAIN = np.array([4.1, 1.3, 7.7, 2.9, 9.2, 3.3, 8.6, 6.4, 5.9])
MIDDLE = np.arange(9) == 4
DATA = {
    "plain": PLAIN,
    "zeros": PLAIN * 0,
    "one zero": np.where(MIDDLE, 0, PLAIN),
    "one infinity": np.where(MIDDLE, np.inf, PLAIN),
    "NaN": PLAIN * np.nan,
    "large": PLAIN * 1e180,
    "small": PLAIN * 1e-180,
    "empty": PLAIN[:0],
}


def outcome(function, kind, *arguments):
    """Whether it raises, and what it leaves in its arguments."""
    arguments = [each.copy() for each in arguments]
    with np.errstate(all="ignore", **{kind: "raise"}):
        try:
            function(*arguments)
        except FloatingPointError:
            return True, arguments
        except (ValueError, IndexError, ZeroDivisionError):
            pass
    return False, arguments


def check_errors(function, cases, kinds=KINDS):
    kernel = kb.njit(function)
    for kind, arguments in itertools.product(kinds, cases):
        actual, expected = outcome(kernel, kind, *arguments), outcome(function, kind, *arguments)
        assert actual[0] == expected[0], (kind, arguments)
        assert_same(actual[1], expected[1], rtol=1e-12)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@each_function(
    lambda x: (x.sum(), x.reshape(-1, 3).sum(0)),
    lambda x: x.mean(),
    lambda x: x.std(),
    lambda x: np.nanmean(x),
    lambda x: np.nanstd(x, ddof=9),
    lambda x: np.median(x),
    lambda x: np.percentile(x, 90),
    lambda x: np.linalg.norm(x),
    lambda x: (np.convolve(x, x), np.einsum("i,i", x, x), np.vdot(x, x)),
    lambda x: (np.isclose(x, x), np.vander(x, 2), np.bincount(np.zeros(len(x), np.int64), x)),
    lambda x: np.linalg.inv(x.reshape(-1, 3)),
    lambda x: np.linalg.lstsq(np.ones((3, 2)), x[:3]),
    lambda x: np.linalg.pinv(np.zeros((len(x), 2))),
    lambda x: np.outer(x, np.ones(300)) @ np.outer(np.ones(300), x),
    lambda x: np.fft.fft(x),
    lambda x: math.prod(x),
    lambda x: np.divide(1, x, out=x),
    lambda x: np.multiply(x, x, out=x, where=x != 1),
    lambda x: np.multiply.at(x, np.arange(len(x)), x.copy()),
)
def test_functions(function):
    check_errors(function, [(each,) for each in DATA.values()])


@pytest.mark.parametrize("ufunc", [np.multiply, np.divmod, np.floor_divide, np.hypot, np.logaddexp])
@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_ufuncs(ufunc, dtype):
    limits = np.finfo(dtype)
    values = [np.array([each], dtype) for each in (0, 1, -1000, np.inf, limits.max, 3 * limits.smallest_subnormal)]
    check_errors(lambda a, b: ufunc(a, b), list(itertools.product(values, repeat=2)))


@each_function(lambda z: z - z, lambda z: z * 1e-200, lambda z: z.astype(np.complex64))
def test_each_part_of_a_complex_number_counts(function):
    check_errors(function, [(np.array([each]),) for each in (complex(np.inf, np.nan), 1 + 1e-200j, 1 + 2j)])


def test_storing_a_python_float_never_underflows():
    def store(a, b):
        a[0] = float(b[0])

    check_errors(store, [(np.ones(1, np.float32), np.array([each])) for each in (1e-60, 1e60)])
