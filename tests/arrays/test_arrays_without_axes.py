"""An array with no axes goes wherever a number does."""

import bisect
import collections
import heapq
import operator
import random

import numpy as np
import pytest

from support.compare import check_kernel
from support.source import doing


@pytest.mark.parametrize(
    "statements",
    [
        "items = [1, 2, 3] ;; return a[i], items[i], 'abc'[:i], (1, 2, 3)[i], list(range(i)), items.pop(i), chr(i)",
        "a[0] = x ;; a[1:3] = i ;; a[[4]] = x ;; a[2] += x ;; a[..., -1] = a[..., 0]",
        "return np.zeros((i, i)), a.reshape(i, -1), np.arange(x), np.linspace(0, x, i)",
        "return math.comb(5, i), math.floor(x), 1 if i else 2, '%d %.2f' % (i, x), f'{x:.1f}', hex(i)",
        "return np.round(a / 3, i), np.histogram(a, i), np.linalg.norm(a, i), a.sum(initial=x), np.gradient(a, x)",
        "b, y = np.array([-0.0, -np.inf]), x / 5 ;; return np.power(b, y), b ** np.array(y), np.power(b, y, out=b)",
        "rng = np.random.default_rng(1) ;; return rng.choice(i), rng.multinomial(i, [0.5, 0.5]), rng.random(i)",
        "random.seed(1) ;; return random.randrange(i), heapq.nlargest(i, list(a)), bisect.bisect(a, x)",
    ],
)
def test_as_a_number(statements):
    function = doing(statements, "a, i, x", bisect=bisect, heapq=heapq, random=random)
    check_kernel(function, np.arange(6.0), np.array(2), np.array(2.5), rtol=1e-12)


@pytest.mark.parametrize(
    "statements",
    [
        "return 'ab' * i",
        "return i * b'ab'",
        "return np.array('%d') % 2",
        "return np.array([1])[0] * np.str_('ab')",
        "return 'ab' + np.array('c'), '%s|' % a",
        "items = held = [1, 2] ;; items *= i ;; return items, held",
        "items = held = [1, 2] ;; items += a ;; return items, held",
        "items = collections.deque([1, 2]) ;; items += a ;; return items",
        "return operator.iadd([1, 2], a)",
    ],
)
def test_beside_a_sequence_an_array_leads(statements):
    check_kernel(doing(statements, "a, i", collections=collections, operator=operator), np.arange(2.0), np.array(2))
