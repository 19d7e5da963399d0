"""Stores whose values or mask overlap the target. NumPy copies those first in some functions, and not in others."""

import numpy as np
import pytest
from array_tables import check, table

from support.arrays import sample
from support.compare import check_kernel
from support.source import define

ROWS = [np.arange(8), np.arange(16.0)[::-2]]
FLAGS = [np.arange(8) % 5 == 1, np.arange(8) < 5, (np.arange(16) == 4)[::2]]


@table("""
    x[::2] = x[:4]
    x[1:5] = x[::2]
    x[6:2:-1] = x[::-2]
    x[:4] = x[::2]; x[1:] = x[:-1]; x[:] = x[::-1]
    x[np.arange(8) >= 2] = x[:6]
    x[np.arange(8) >= 2] = x[::-1][:6]
    x[np.arange(8) % 2 == 1] = x[:4]
    x[[1, 2, 3]] = x[:3]; np.put(x, [1, 2, 3], x[:3]); np.putmask(x, x >= 0, x[::-1])
    np.copyto(x[1:], x[:-1], where=np.arange(7) != 2)
    np.copyto(x[::2], x[:4], where=np.arange(4) >= 0)
    np.place(x, np.arange(8) >= 2, x[:6])
    x.flat[1:] = x[:-1]
    x.flat[[1, 2, 3]] = x[:3]
    y = x.reshape(2, 4); y.flat[:] = y.T
    x.flat = x[::-1]
    np.concatenate((x[4:], x[:4]), out=x)
""")
def test_values(code):
    check(code, x=ROWS)


@table("""
    x[1:][x[:-1]] = True
    x[1:][x[:-1]] = False
    x[x] = False
    y = x.reshape(4, 2); y[1:][y[:-1]] = True
    y = x.reshape(2, 4); y[:, 1:][y[:, :-1]] = False
    np.copyto(x[1:], True, where=x[:-1])
    y = x.reshape(2, 4).T; np.copyto(y[1:], True, where=y[:-1])
    np.place(x[1:], x[:-1], True)
    np.putmask(x[1:], x[:-1], True)
""")
def test_masks(code):
    check(code, x=FLAGS)


@pytest.mark.parametrize(
    "update", ["a[2:] += a[:-2]", "a[:-1] *= a[1:]", "a -= a[::-1]", "a[1:] = a[:-1]", "a /= a[:1]"]
)
def test_an_update_reads_the_values_from_before_it(update):
    check_kernel(define(f"def kernel(a):\n    {update}\n"), sample(shape=70))
