"""What differs between releases of NumPy, where a kernel follows the one that is installed."""

import subprocess
import sys

import numpy as np
from array_tables import check, table

SPECIAL = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 4.0, -2.0])


@table("""
    np.count_nonzero(w), np.quantile(w, np.float64(0.5)), np.unique(x * np.nan, axis=0), np.sinc(np.float16(0))
    np.round(b)[0] = 7
    w ** np.float64(2), b ** np.int64(2), (b > 1) ** 2
    x**0.5, x ** (len(x) / 14), x ** np.float64(len(x) / 14), np.power(x, 0.5)
    x[3] ** 0.5, x.astype(np.float16) ** 0.5
    np.linalg.eigvals(np.diag(w)).dtype, np.roots([1, -3, 2]).dtype, np.sign(np.array([-3, 0], "m8[s]"))
""")
def test_the_installed_release(code):
    check(code, x=[SPECIAL])


def test_a_later_release():
    """The answers are those of NumPy 2.5.5."""
    script = """
import numpy as np, pytest
np.__version__ = "2.5.5"
import kernbox as kb

assert kb.njit(lambda a: np.linalg.eigvals(a))(np.array([[0.0, -1.0], [1.0, 0.0]])).dtype == np.complex128
assert kb.njit(lambda p: np.roots(p))(np.float32([1, -3, 2])).dtype == np.float32
assert str(kb.njit(lambda t: np.sign(t))(np.array(["NaT", -3], "m8[s]"))) == "[nan -1.]"
assert np.isnat(kb.njit(lambda t: t * 2 + t)(np.timedelta64("NaT", "s")))
choose = lambda t: np.where(t == t, np.uint8(1), -1)
for function in lambda t: t * 2, lambda t: t + t, lambda t: t.astype("m8[ms]"), choose:
    with pytest.raises(OverflowError):
        kb.njit(function)(np.array([2**62], "m8[s]"))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
