"""Masks and arrays of positions in subscripts."""

import itertools

import numpy as np
import pytest
from array_tables import check, check_refused, numbered, table

import kernbox as kb


@table("""
    v[p]
    a[p]
    a[:, p]
    b[p, p], b[p[:, None], p], b[1, p], b[p, -1], b[..., p], b[None, p, None]
    b[p, n]
    b[p, [0, 1, 2]]  # raises
    t[:, [0], [1, 2]], t[[1, 0], :, [1, 2]], t[0, :, [1, 2]], t[[[0], [1]], ..., 1:], t[:, 0, [1]]
    w[[0, -1]], w[[[0], [1]]], w[[]], w[range(2)], w[((1, 2),)], w[[True, False, True, False]], b[np.array(1), [0]]
    w[np.array([2**63 + 1], np.uint64)]  # raises
    d[p[:2]], d[np.array([True, False, True, True])], d[None][:, [1]]
    v[v.real > 2], v[v != v], v[np.ones(len(v), bool)]
    a[a.real > 3], a[a.real.sum(axis=1) > 20], a[:, a.real.sum(axis=0) > 12]
    t[t[:, :, 0] > 5], t[:, t[0] > 5], t[t[:, :, 0] > 5, 1], t[..., t.sum(axis=(0, 1)) > 60]
    v[w > 1]  # raises
    a[b > 3]
    b[:, v.real > 2]
    b[True], b[n > 0], b[:, n > 0, [1]], z[z > 2], b[np.array(False)], b[True, 1]
    w[p][...] = 7
    w[p].sum(), w[p] * w[p] + 1
    v[p] = 7
    a[p] = a[:1] + 1
    a[[0, 0]] = w
    b[:, p] = p + 1
    b[p, p] = 2.5
    b[[0, 1]] = [[[1, 2, 3, 4]]]
    b[[0, 1]] = 300  # raises
    t[[1, 0], :, [1, 2]] = np.arange(t.shape[1])
    w[p] += 1; b[p, 1:] *= 2
    w[[3, 2, 1, 0]] = w
    p[p] = 3
    d[[0, 1]] = d[2:]; d[np.array([True, False, False, True])] = d[1]
    v[v.real > 2] = 0
    a[a.real > 3] *= 2
    a[a.real > 3] = [1]
    b[b > 3] = np.arange(n + 3)
    b[b[:, 0] > 3] = w; b[:, w > 1] += 1; b[n > 0] = 3; z[z > 2] = 1
    w[w > 1] = w[:3]
    m = w > 1; m[m] = False; m
    np.broadcast_to(w, 4)[[0]] = 1  # raises
""")
def test_subscripts(code):
    check(code)


def test_every_mixture_of_parts():
    parts = ["p", "1", "::-1", "None", "...", "m"]
    mixtures = [each for each in itertools.product(parts, repeat=3) if {"p", "m"} & set(each) and each.count("...") < 2]
    for mixture in [*mixtures[::3], (":", "p", "...", "p")]:
        index = ", ".join(mixture)
        inputs = {"x": [numbered((3, 3, 3))], "p": [np.array([[2, 0]])], "m": [np.array([True, False, True])]}
        check(f"y = x[{index}]; x[{index}] = -y; y", **inputs)


def test_long_arrays_with_repeated_positions():
    random = np.random.default_rng(0)
    inputs = {"x": [random.random(1001)], "p": [random.integers(-9, 9, 1001)]}
    check("y = x.copy(); y[p] = x; x[x < 0.5] = 0; y, x[p], x[x > 0.7], np.flatnonzero(x)", **inputs)


def test_fields():
    check("r['y'] += r['x']; r['x'] = 3; r['y'][0] = 1; r['x']", r=[numbered((2, 2), [("x", "i2"), ("y", "f4")])])


def test_a_gather_makes_no_temporary():
    kernel = kb.njit(memory="1MiB")(lambda x, positions: np.count_nonzero(x[positions] > 0))
    assert kernel(np.ones(3), np.zeros(1 << 21, np.int8)) == 1 << 21


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("w[w]", "indices must be integers"),
        ("r[['x']]", "several fields at once"),
        ("w[p, p]", "too many indices"),
        ("w[b > 1]", "too many indices"),
        ("b[b > 1] = b", "takes a row of values"),
    ],
)
def test_refused(code, message):
    check_refused(code, message, r=[numbered(2, [("x", "i2")])])
