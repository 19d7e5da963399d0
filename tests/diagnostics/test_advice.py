"""What people try first and kernels lack is refused with the way to write it."""

import collections
import copy
import functools
import itertools
import time
import warnings

import pytest
from refusals import refusal_of_body

MODULES = {module.__name__: module for module in (collections, copy, functools, itertools, time, warnings)}


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return max(a, 0)", "np.maximum"),
        ("return min(x, m)", "np.minimum"),
        ("return sum(m)", "axis=0"),
        ("return sum([2 * row for row in m])", "give it a start"),
        ("queue = collections.deque()", "use a list"),
        ("counts = collections.defaultdict(int)", "setdefault"),
        ("counts = collections.Counter(a)", "counts.get"),
        ("return copy.deepcopy(a)", "`copy` method"),
        ("return functools.reduce(max, a)", "write the loop"),
        ("for i, j in itertools.product(a, a): pass", "write the loops"),
        ("return time.perf_counter()", "outside the kernel"),
        ("warnings.warn('late')", "return a flag"),
    ],
)
def test_the_hint_names_the_way_out(body, advice):
    assert advice in refusal_of_body(body, **MODULES).hint
