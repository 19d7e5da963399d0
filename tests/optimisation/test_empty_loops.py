"""A loop that runs at most once may not run at all, and then its loads must not either."""

import numpy as np
import pytest

from support.compare import check_kernel
from support.source import doing


@pytest.mark.parametrize(
    "statements",
    [
        "return c + 1, c[::-1] * 2, c[:, None] + np.ones(3), np.ones(3)[:, None] + c, c.sum()",
        "s = np.float64(0) ;; for i in range(len(c)): s += c[i] ;; return s",
        "s = np.float64(0) ;; for x in c: s += x ;; return s",
        "r = np.zeros(40) ;; for i in range(40): ;;     for j in range(len(c)): r[i] += c[j] ;; return r",
        "d, r = c + 1, np.zeros(40) ;; for i in range(40): ;;     if r[i] > 1: r[i] = d[0] ;; return r",
    ],
)
def test_at_most_one_element(statements):
    function = doing(f"c = a.copy()[:1] ;; {statements}", "a")
    for length in (0, 1, 2):
        check_kernel(function, np.ones(length))
