"""Corners of Python's meaning: aliasing, the order of evaluation, late binding, and when an error is raised."""

import math
import textwrap

import numpy as np
import pytest

from support.arrays import sample
from support.compare import check_kernel
from support.source import define

CLOSING = (
    "log = [0]\ndef g():\n  try: yield from range(n)\n  except IndexError: log.append(8)\n  finally: log.append(9)\n"
)
# `a` is a vector of floats, `k` one of ints, `m` a matrix, `n` an int and `x` a float.
BODIES = [
    "fs = (lambda: n, lambda: n + 1)\nn = 7\nreturn fs[0]() + fs[1]()",
    "i = 100\nt = [i for i in range(3)]\nreturn i, t",
    "g = (v * n for v in a)\nn = 0\nreturn sum(g)",
    "g = (v for v in a)\na = a * 2\nreturn sum(g)",
    "t = (a, a)\nt[0][0] = 9\nreturn t[1][0]",
    "b = a\nb += 1\nreturn a[0]",
    "b = a\nb = b + 1\nreturn a[0], b[0]",
    "v = a[0]\na[0] = 99\nreturn v",
    "r = m[0]\nm[0] = 5\nreturn r",
    "m[0], m[1] = m[1], m[0]\nreturn m",
    "for v in a:\n  a[-1] = v + 1\nreturn v",
    "for i, v in enumerate(a):\n  a[(i + 1) % 12] += v\nreturn a",
    "l = [1]\nfor v in l:\n  if len(l) < 5: l.append(v + 1)\nreturn l",
    "l = [1, 2]\nj = l\nj += [3]\nreturn l",
    "l = [[0] * 2] * 2\nl[0][0] = 1\nreturn l",
    "d = {1: 2}\nfor q in d: d[q + 1] = 0\nreturn d",
    "try:\n  return 1\nfinally:\n  return 2",
    "for i in range(3):\n  try:\n    raise ValueError\n  finally:\n    continue\nreturn i",
    "try:\n  raise ValueError(n, x)\nexcept ValueError as e:\n  return e.args",
    "try:\n  a[99]\nexcept LookupError:\n  return 1\nreturn 0",
    "try:\n  a[99]\nexcept:\n  raise KeyError(3) from None",
    "try:\n  b = a + k[1:]\nexcept ValueError:\n  return 1\nreturn 0",
    "try:\n  b = k ** (k - 50)\nexcept ValueError:\n  return 1\nreturn 0",
    "b = k ** (k - 50)\na[0] = 1\nreturn b",
    "b = a[k]\na[0] = 1\nreturn 0",
    "return n is True, (n == 5) is True, (a[0] > 0) is True",
    "return True + True, True & False, ~True, -True, True * 2.5, True // True, True << 2",
    "return np.True_ + np.True_, (a[0] > 0) + (a[0] > 0), sum(a > 0), (a > 0).sum()",
    "return n >> 100, -n >> 100, n << 0, n % -3, -n // 2, divmod(-x, 2), x % -1, -0.0 % 5",
    "return a[::0]",
    "s = slice(1, n)\nreturn a[s], s.start, s.stop, s.step",
    "k[0] = 2.9\nk[1] = -2.9\nk[2] = True\nreturn k",
    "k[0] = np.nan\nreturn k",
    "k[0] = 1e30\nreturn k",
    "k[0] += 0.5\nreturn k",
    "k += 0.5\nreturn k",
    "a[:3] = [1, 2, 3]\na[3:5] = (n, x)\nreturn a",
    "a[:3] = [1, 2]\nreturn a",
    "p = q = []\np.append(1)\nreturn q",
    "def f(p, q=[]):\n  q.append(p)\n  return len(q)\nf(1)\nreturn f(2)",
    "def dec(f): return lambda v: f(v) + 1\n@dec\ndef g(v): return v * 2\nreturn g(n)",
    "it = iter(a)\nreturn next(it) + next(it)",
    "while (n := n - 1) > 0: x += n\nreturn x",
    'mode = "x" if n > 3 else "y"\nreturn 1 if mode == "x" else 2',
    "b = a if n > 3 else m[:, 0]\nb[0] = 1\nreturn b",
    "b = None\nfor i in range(n):\n  b = a.copy() if b is None else b + a\nreturn b",
    "i = 0\ni += (i := 5)\nreturn i",
    "def f():\n  a[0] = 100\n  return 1\na[0] += f()\nreturn a[0]",
    "def f():\n  a[0] = 100\n  return 1\nreturn a * 2 + f() + a",
    "def f():\n  a[0] = 100\n  return 1\nreturn a + f()",
    "b = a * 2\nc = b[1:]\nc[0] = 0\nreturn b + 1",
    "b = a * 2\nreturn b, b",
    "e = 5\ntry:\n  raise ValueError\nexcept ValueError as e:\n  pass\nreturn e",
    "try:\n  raise ValueError\nexcept ():\n  return 1",
    "c = KeyError\ntry:\n  c = ValueError\n  raise ValueError\nexcept c:\n  return 1",
    "try:\n  a[99]\nfinally:\n  raise",
    f"{CLOSING}for v in g():\n  if v == 1: continue\n  log.append(v)\n  if v == 2: break\nreturn log",
    f"{CLOSING}for i, v in enumerate(g()):\n  return v, log",
    f"{CLOSING}try:\n  for v in g(): a[99]\nexcept IndexError:\n  log.append(7)\nreturn log",
    "def g():\n  yield next(iter(k[:0]))\nreturn list(g())",
    "def g():\n  try:\n    yield next(iter(k[:0]))\n  except StopIteration:\n    yield k[0]\nreturn list(g())",
    "return [next(iter(k[:0])) for _ in a]",
    "def g():\n  yield n\n  yield 9\nf = lambda: 0\nfor v in g():\n  h, f = f, lambda v=v: v\n  x += h()\nreturn x",
    "def f(i): return a[i]\ntry:\n  try: f(99)\n  finally: a[0] = f(1)\nexcept IndexError: pass",
    "it = iter(range(n))\nreturn list(zip(it, it)), list(it)",
    "it = iter(k)\nreturn list(zip((v for v in a[:3]), it, it)), next(it)",
    "r = reversed(k)\nfor v in r: break\nreturn next(r), list(r), list(r)",
    "l = [1, 2, 3]\nr = reversed(l)\nl.clear()\nreturn list(r)",
    "u = np.uint64(-n % 2**64) + np.uint64(4)\nreturn u < 2**64, u == 2**64",
    "return -n > -2**70, 2**64 + 1 == 2.0**64, x < 2**70",
    "return divmod(-2**63, -n), -2**63 // n",
    "b = a if n > 9 else None\nreturn b.shape",
    "b, c = (a if n > 9 else None), (a if n < 9 else None)\nreturn hasattr(b, 'T'), hasattr(c, 'T')",
    "b = a if n > 9 else None\nreturn getattr(b, 'ndim', 7)",
    "return callable(abs if n else round), callable(a), a.__class__ is np.ndarray",
]


@pytest.mark.parametrize("body", BODIES)
def test_a_corner(body):
    function = define(f"def kernel(a, k, m, n, x):\n{textwrap.indent(body, '    ')}\n")
    arguments = sample(shape=12), sample("int64", 12, seed=3), sample(shape=(3, 4)), 5, 2.5
    check_kernel(function, *arguments)


def test_arrays_without_axes_in_math():
    check_kernel(lambda x: (math.sqrt(np.where(x > 0, x, 1.0)), math.floor(x), math.isnan(x)), np.array(2.25))
    check_kernel(lambda n: (math.isqrt(n), math.gcd(n, 6), math.ceil(n)), np.array(9))


def test_methods_and_builtins_that_mix_numbers_and_arrays():
    check_kernel(
        lambda a: (a[2].clip(0, 1), sum(k * a for k in (1, 2)), sum(a.reshape(2, 2), np.zeros(2))), np.arange(4.0)
    )


@pytest.mark.parametrize("dtypes", [("int8", "uint8"), ("int16", "uint16"), ("float16", "int16"), ("bool", "int8")])
def test_mixed_integers_get_the_narrowest_float_that_holds_both(dtypes):
    a, b = (np.ones(2, dtype) for dtype in dtypes)
    check_kernel(lambda a, b: (np.logaddexp2(a, b), np.hypot(a, b), np.arctan2(a[0], b[0])), a, b, rtol=2e-3)


def test_copies_keep_the_byte_order():
    check_kernel(lambda a: (a.imag, np.nan_to_num(a)), np.array([1.0, np.nan, np.inf], ">f8"))


@pytest.mark.parametrize("text", ["a\tb\n\tcd\te", b"\t\tx\r12\t", "\xe9\t\u20ac", ""])
def test_expandtabs(text):
    function = lambda text, size: (text.expandtabs(size), text.expandtabs())
    for size in (3, 1, 0, -1):
        check_kernel(function, text, size)


def test_the_type_of_none_as_a_value():
    nothing = type(None)
    function = lambda x: isinstance(x, nothing)
    check_kernel(function, None), check_kernel(function, 1)


@pytest.mark.parametrize("items", [range(-5, 3000), [i / 4 for i in range(40)], [True, False] * 9, [1, 2.5] * 9])
@pytest.mark.parametrize("use", ["np.array([{}])", "np.array([({0}), ({0})], np.int8)", "np.array(list(({})))"])
def test_long_tables_of_literals(items, use):
    check_kernel(define(f"def kernel():\n    return {use.format(', '.join(map(repr, items)))}"))
