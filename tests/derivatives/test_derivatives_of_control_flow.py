"""Derivatives through loops, exits, calls, stores and containers."""

import collections
import dataclasses
import heapq
import math

import numpy as np
import pytest

import kernbox as kb
from support.derivatives import check_derivatives
from support.source import doing

X = np.array([0.7, -1.3, 0.4, 2.1, -0.6, 1.5, 0.9])
GRID = np.random.default_rng(1).normal(size=(4, 5))


def descend(x, depth):
    if depth == 0:
        return x[0] * x[1]
    return math.sin(descend(x, depth - 1)) * x[depth] + descend(x[1:], depth - 1)


def squash_halves(x):
    if len(x) == 1:
        x[0] = math.tanh(x[0])
        return
    squash_halves(x[: len(x) // 2])
    x[-1] *= x[0]
    squash_halves(x[len(x) // 2 :])


def running_products(x):
    total = 1.0
    for each in x:
        total *= each
        yield total


@dataclasses.dataclass
class Body:
    place: float
    speed: float

    def step(self, force):
        self.speed += 0.1 * force
        self.place += 0.1 * self.speed


class Node:
    def __init__(self, weight, rest):
        self.weight, self.rest = weight, rest


NAMES = {
    "descend": descend,
    "squash_halves": squash_halves,
    "running_products": running_products,
    "Body": Body,
    "Node": Node,
    "heapq": heapq,
    "collections": collections,
    "TABLE": np.linspace(1, 2, 7),
}

LOOPS = [
    "t = 0 ;; for v in x: ;;     t += v * v * c ;; return t",
    "t = 1.0 ;; for v in x: ;;     t = t * v + c ;; return t",
    "a, b = c, 1.0 ;; for v in x: ;;     a, b = b * v, a + b ;; return a, b",
    "t = c ;; for i in range(5, 0, -2): ;;     t = math.sin(t * x[i]) ;; return t",
    "t = c ;; for i in range(len(x)): ;;     for j in range(i): ;;         t = math.cos(t) * x[i] + x[j] ;; return t",
    "t = c ;; for v in x: ;;     if v > 2: ;;         break ;;     t *= v ;; else: ;;     t += 1 ;; return t * t",
    "t = c ;; for v in x: ;;     if v < 0: ;;         t -= v * t ;;         continue ;;     t *= v ;; return t",
    "for i in range(10**12): ;;     if x[i] > 2: ;;         return x[i] * x[i - 1] * c ;; return c",
    "t = c ;; for a in x: ;;     for b in x: ;;         t = math.sin(t + a * b) ;;         if a * b < -2: ;; "
    "            return t * a ;; return t",
    "t, n = c, 0 ;; while t < 50: ;;     t = t * 1.5 + x[n % 7] ** 2 ;;     n += 1 ;; return t",
    "t = c ;; for v in x: ;;     u = abs(v) + 3 ;;     while u > 1: ;;         u *= 0.6 * c ;; "
    "    t += u * t ;; return t",
    "t = 0.0 ;; for i in range(7): ;;     t += c * i * x[i] + math.sqrt(c + i) ;; return t",
    "t = 0.0 ;; for v in x[:0]: ;;     t += v ;; return t + c * x[0]",
    "return x[0] * c if x[1] > 0 else x[2] / c if x[3] > 1 else c",
    "t = c ;; for v in x: ;;     try: ;;         t = t * math.sqrt(v) ;;     except ValueError: ;; "
    "        t = t + v * t ;; return t",
    "t = c ;; for v in x: ;;     try: ;;         t *= v ;;         if v > 2: ;;             break ;; "
    "    finally: ;;         t += v ;; return t",
    "best = None ;; for v in x: ;;     if best is None or v * c > best: ;;         best = v * c ;; "
    "return best * best if best else c",
    "return descend(x, 3) * c",
    "return sum(a * b for a, b in zip(running_products(x), running_products(x * c)))",
    "g = running_products(x) ;; a = next(g) ;; return a * c + sum(g)",
    "def f(n): ;;     return c if n == 0 else f(n - 1) * x[n] + TABLE[n] ;; return f(5)",
    "t = c ;; for i in kb.prange(len(x)): ;;     t += x[i] * TABLE[i] * c ;; return t",
    "z = complex(c, 1) ;; for v in x: ;;     z = z * complex(v, c) / (1 + z) ;; return abs(z), z.real",
]

STORES = [
    "for i in range(1, len(x)): ;;     x[i] = x[i] * x[i - 1] + c ;; return x",
    "x[1:] *= x[:-1] ;; x[::-1] += x * c ;; return x.sum(), x[0]",
    "x[2] = 3.0 ;; x[3] = x[2] * x[4] ;; x[4] = c ;; return x * x",
    "y = x.copy() ;; v = y[1:5] ;; v[0] *= c ;; y[2] = v[0] * v[3] ;; return y * y[1]",
    "y = np.zeros(3) ;; for i in range(len(x)): ;;     y[i % 3] = y[(i + 1) % 3] * c + x[i] ;; return y",
    "u, v = x.copy(), np.zeros(7) ;; for _ in range(5): ;;     v[1:] = u[1:] * u[:-1] * c ;;     u, v = v, u ;; "
    "return u, v",
    "u = x * c ;; u[1:] = u[:-1] ;; u[:-2] = u[2:] * c ;; u[1:] += u[:-1] ;; return u",
    "u = x ;; for _ in range(4): ;;     u = np.tanh(u * c + u[::-1]) ;; return u",
    "u = x ;; for _ in range(4): ;;     u = u * c ;;     u[0] = u[1] * u[2] ;; return u",
    "u = x if c > 0 else TABLE ;; v = TABLE if c > 0 else x ;; return u * u * v * c",
    "i = np.array([0, 3, 3, -1]) ;; y = x * c ;; y[i] = x[i[::-1]] ** 2 ;; return y[i] * y[:4]",
    "y = np.zeros(3) ;; np.add.at(y, np.array([0, 2, 0, 0, 2, 1, 0]), x * c) ;; return y * y",
    "x[x < 0] *= c ;; return x[x > 0.5] ** 2",
    "y = x.astype(np.complex128) ;; y.imag = x[::-1] * c ;; return (y * y).view(np.float64)",
    "r = x * c ;; r.sort() ;; return r",
    "squash_halves(x) ;; return x * c",
    "p, v = x[:3].copy(), x[3:6].copy() ;; for _ in range(20): ;; "
    "    v = v - c * p / np.linalg.norm(p) ** 3 * 0.1 ;;     p = p + 0.1 * v ;; return np.cross(p, v)",
]

CONTAINERS = [
    "a = [] ;; for v in x: ;;     a.append(v * c + (a[-1] * v if a else 0.0)) ;; return a",
    "a = [v * c for v in x] * 5 ;; a.insert(2, c) ;; a.reverse() ;; del a[3] ;; a[0] = 1.0 ;; "
    "return a.pop(4) * a[5], a",
    "a = sorted(v * c for v in x) ;; return a[0] * a[3], max(a), sum(a)",
    "a = [(i, v * c, np.float32(2)) for i, v in enumerate(x)] ;; a.sort(key=lambda t: t[1]) ;; "
    "return [i * v * w for i, v, w in a]",
    "a = [x * c] ;; for _ in range(3): ;;     a.append(a[-1] * a[0]) ;; a[1][2] = c ;; return a",
    "a = [x * c, x + c] ;; b = a[::-1] + a ;; b[0][1] *= b[1][2] ;; return np.stack(a)",
    "d = {} ;; for i in range(40): ;;     d[i] = x[i % 7] * d.get(i - 1, c) ;;     if i % 3 == 2: ;; "
    "        del d[i - 2] ;; return list(d.values())",
    "d = {'a': x * c, 'b': x} ;; d['c'] = d['a'] * d['b'] ;; return d",
    "d = {v * c: v for v in x} ;; return sum(k * v for k, v in d.items())",
    "h = [] ;; for v in x: ;;     heapq.heappush(h, v * c) ;; return heapq.heappop(h) * heapq.heappop(h)",
    "q = collections.deque(maxlen=3) ;; for v in x: ;;     q.append(v * c + sum(q)) ;; return q[0] * q[2]",
    "b = Body(c, 0.0) ;; for v in x: ;;     b.step(-v * b.place) ;; return b",
    "a = [Body(v, c) for v in x] ;; for b in a: ;;     b.step(a[0].place) ;; return [b.place * b.speed for b in a]",
    "n = None ;; for v in x: ;;     n = Node(v * c, n) ;; t = 1.0 ;; while n is not None: ;; "
    "    t, n = t * n.weight + 1, n.rest ;; return t",
]


@pytest.mark.parametrize("statements", LOOPS + STORES + CONTAINERS)
def test_both_modes_agree_with_differences(statements):
    check_derivatives(doing(statements, "x, c", **NAMES), X, 0.8)


@pytest.mark.parametrize("statements", [*LOOPS[4:11:2], LOOPS[16], *STORES[:7:3], STORES[5], *CONTAINERS[::4]])
def test_the_modes_compose_in_all_four_ways(statements):
    check_derivatives(doing(statements, "x, c", **NAMES), X, 0.8, second=True)


@pytest.mark.parametrize("grid", [GRID, np.asfortranarray(GRID), GRID[::-1, ::2], np.broadcast_to(GRID[0], (3, 5))])
def test_each_element_of_any_layout_has_its_own_derivative(grid):
    weights = np.arange(grid.size).reshape(grid.shape)
    np.testing.assert_array_equal(kb.grad(lambda a: (a * a * weights).sum())(grid), 2 * grid * weights)
