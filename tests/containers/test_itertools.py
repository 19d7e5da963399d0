"""`itertools` and `functools` give Python's items, and take from their input what Python's do."""

import collections
import dataclasses
import functools
import itertools
import operator
import sys

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import define, doing


def noting(taken):
    while True:
        taken[0] += 1
        yield int(taken[0])


def kernel_doing(statements):
    names = {name: getattr(itertools, name) for name in dir(itertools) if not name.startswith("_")}
    others = {"flatten": itertools.chain.from_iterable, "operator": operator, "noting": noting}
    return doing(
        statements, "a, b, n", collections=collections, itertools=itertools, functools=functools, **names, **others
    )


def check(statements):
    function = kernel_doing(statements)
    for items, n in ([3, 3, 1, 4, 4], 2), ([5], 0), ([2, 0, 7], 3), ([1, 2], -1), ([1, 2], 5):
        check_kernel(function, np.arange(4), items, n)


@pytest.mark.parametrize(
    "statements",
    [
        "return list(zip(count(n, 3), b)), list(islice(cycle(b), 7)), list(repeat('x', n)), list(zip(b, repeat(n)))",
        "c, k = count(0.5), cycle('ab') ;; return [(next(c), next(k)) for _ in b], next(c), list(cycle(b[:0]))",
        "return list(accumulate(b)), list(accumulate(a, max)), list(accumulate(b, operator.mul, initial=n))",
        "return list(chain(b, range(n), (1, 2))), list(itertools.chain.from_iterable([b, b])), list(flatten(()))",
        "return list(compress(b, a % 2)), list(dropwhile(lambda x: x > 2, b)), list(takewhile(lambda x: x > 2, b))",
        "return list(filterfalse(None, b)), list(starmap(pow, zip(b, b))), list(pairwise(b)), list(pairwise('a'))",
        "return list(islice(noting(a), n)), list(islice(noting(a), n, 3)), list(islice(noting(a), 1, 7, n + 1))",
        "it = iter(b) ;; return list(islice(it, 1)), list(islice(it, n, None)), list(it)",
        "return list(zip_longest(b, range(n), (x + 1 for x in b if x > 2))), list(zip_longest(b, b[1:], fillvalue=0))",
        "return [(k, list(g)) for k, g in groupby(b)], [k for k, _ in groupby(b, lambda x: x % 2)]",
        "return [(k, next(g)) for k, g in groupby(x // 2 for x in b)], [list(g) for _, g in list(groupby(b))]",
        "x, y = tee(v * 2 for v in b) ;; next(y) ;; return list(zip(x, y)), list(x), list(y)",
        "return list(product(b, 'xy')), list(product()), list(product(range(2), b[:1], repeat=3))",
        "return list(product((0, 1), b[:2], repeat=min(n, 2))), list(product(b, b[:0], repeat=3))",
        "return list(combinations(a, 2)), list(combinations(b, n)), list(combinations(range(n + 4), 5))",
        "return list(combinations_with_replacement(b, 2)), list(combinations_with_replacement(b[1:], n))",
        "return list(permutations(b)), list(permutations(b, n)), list(permutations('abc')), list(permutations(a, 2))",
        "return list(accumulate([n, 0.5, a[1]])), list(islice(count(n, 0.5), 2)), functools.reduce(max, [n, 2.5])",
        "c = combinations(b, 2) ;; b.clear() ;; return list(c)",
        "return functools.reduce(operator.add, a[:n]), functools.reduce(max, b), functools.reduce(operator.sub, b, n)",
        "return list(zip(count(True), b)), list(zip(count(True, n), b))",
        "f = functools.partial(lambda x, y, z=1: x * y - z, n, z=4) ;; return list(map(f, b)), f(1, z=2)",
        "f = functools.lru_cache(n)(lambda x: (b.append(x), len(b))[1]) ;; return [f(x) for x in b[:] * 2]",
        "f = functools.cache(lambda x, y=0: (b.append(y), len(b))[1]) ;; return f(n, y=1), f(n), f(x=n), f(n, y=1)",
    ],
)
def test_pythons_items(statements):
    check(statements)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="Python has no `batched` yet")
def test_batches():
    check("return list(batched(b, n)), [x + y for x, y in batched(a, 2)]")


def test_untrusted_text_has_them_too():
    text = """
from collections import Counter
from functools import reduce
import itertools
def sums(items):
    return Counter(reduce(max, batch) for batch in itertools.batched(items, 2))
"""
    found = kb.Sandbox().compile(text).sums([1, 5, 5, 2, 3])
    assert type(found) is collections.Counter and found == {5: 2, 3: 1}


@pytest.mark.parametrize(
    "statements",
    [
        "t = tuple(b) ;; return t, t[1:], t[-1], t + (n,), (n,) + t, t * 2, t == (1, 2), t < (3,), n in t, t == b",
        "seen = {tuple(sorted(p)) for p in permutations(b, 2)} ;; return sorted(seen), (1, 2) in seen, hash(tuple(b))",
        "t = tuple(x for x in b if x) ;; return isinstance(t, tuple), type(t) is tuple, np.array([t, t]), f'{t}'",
        "x, y = collections.deque(b[:2]) ;; return x, list(product(*[range(k) for k in (2, n)])), max(*[y] * 2)",
        "m = np.arange(36).reshape(6, 6) ;; t = tuple(a[1:3] + len(b) % 2) ;; m[t] += 1 ;; return m[t], m.item(t)",
        "s = list(a.reshape(2, 2).shape) ;; s[n % 2] += 1 ;; s.append(1) ;; return np.zeros(s), np.ones(tuple(s[1:]))",
        "s = [x + 1 for x in a.shape] + [2] * 2 ;; s.insert(0, 3) ;; del s[1] ;; s.pop() ;; return np.zeros(s)",
    ],
)
def test_tuples_whose_length_only_running_tells(statements):
    check(statements)


def test_a_shape_needs_a_length_that_is_known():
    with pytest.raises(kb.CompileError, match="write a tuple"):
        kb.njit(kernel_doing("return np.zeros(b)"))(0, [1, 2], 0)
    with pytest.raises(ValueError, match="compiled for 1 items"):
        kb.njit(kernel_doing("s = [1] ;; for x in b: ;;     a += np.ones(s).ndim ;;     s.append(x)"))(0, [1, 2], 0)


WEIGHTS = (3, 4, 5)
CALLS = np.zeros(1)


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@functools.lru_cache(maxsize=64)
def ways(total, count):
    if count == 0 or total < 0:
        return int(total == 0)
    return ways(total, count - 1) + ways(total - int(WEIGHTS[count - 1]), count)


@functools.cache
def tallied(n):
    CALLS[0] += 1
    return 0 if n == 0 else tallied(n - 1)


def test_a_cached_helper_is_computed_once_for_each_key():
    def kernel(n):
        first = fibonacci(n)
        fibonacci.cache_clear()
        counts = ways(count=3, total=n), [ways(total, 3) for total in range(n)]
        return first, fibonacci(n + 1), fibonacci(2.0), counts

    check_kernel(kernel, 80, options={"timeout": 20})


def test_a_cache_in_a_sandbox():
    assert kb.Sandbox().compile(lambda n: fibonacci(n))(80) == fibonacci(80)


@pytest.mark.parametrize("decorator", ["cache", "lru_cache", "lru_cache(8)", "lru_cache(maxsize=None)"])
def test_a_cache_in_untrusted_text(decorator):
    text = (
        f"import functools\n@functools.{decorator}\ndef f(n, low=2):\n    return n if n < low else f(n - 1) + f(n - 2)"
    )
    assert kb.Sandbox().compile(text).f(80) == fibonacci(80)


def test_a_cached_helper_with_effects_is_refused():
    with pytest.raises(kb.CompileError, match="repeat its effects"):
        kb.njit(lambda n: tallied(n))(3)


def with_cache(body, **names):
    """A helper, and a kernel that calls it. They share their globals."""
    function = define(
        f"@cache\ndef helper(n):\n    return {body}\ndef kernel(n):\n    return helper(n)",
        cache=functools.cache,
        **names,
    )
    return function.__globals__["helper"], kb.njit(function)


@dataclasses.dataclass(unsafe_hash=True)
class Box:
    size: int = 1


@pytest.mark.parametrize(
    ("body", "argument", "cause"),
    [
        ("n * TABLE[0]", 2, "reads a global"),
        ("n * ITEMS[0]", 2, "reads a global"),
        ("np.zeros(n)", 2, "gives an object"),
        ("n, [n]", 2, "gives an object"),
        ("n.size", Box(), "takes an object"),
    ],
)
def test_a_helper_whose_cache_could_go_stale_is_refused_and_the_hint_works(body, argument, cause):
    helper, kernel = with_cache(body, TABLE=np.ones(1), ITEMS=[1])
    with pytest.raises(kb.CompileError, match=cause):
        kernel(argument)
    check_kernel(lambda n: functools.cache(helper.__wrapped__)(n), argument)


def test_a_cached_helper_may_give_anything_that_cannot_change():
    helper, kernel = with_cache("n * SCALE, str(n), tuple(range(n)), frozenset([n]), None", SCALE=2.0)
    assert helper(3) == kernel(3)


def test_a_number_that_a_cached_helper_reads_cannot_be_rebound():
    helper, kernel = with_cache("n * SCALE", SCALE=2)
    assert kernel(5) == 10
    helper.__wrapped__.__globals__["SCALE"] = 3
    with pytest.raises(kb.CompileError, match="reads a global"):
        kernel(5)


@pytest.mark.parametrize("options", [{}, {"maxsize": None}, {"typed": True}])
@pytest.mark.parametrize(
    ("arguments", "keywords"), [((5,), {}), ((5.0, 1), {}), ((5,), {"m": 1}), ((), {"n": 5, "m": 2})]
)
def test_a_cache_that_is_stale_already_is_refused_until_it_is_cleared(options, arguments, keywords):
    scale = 2
    helper = functools.lru_cache(**options)(lambda n, m=0: n * scale + m)
    helper(*arguments, **keywords)
    assert kb.njit(lambda n: helper(n))(5) == 10
    scale, kernel = 3, kb.njit(lambda n: helper(n))
    with pytest.raises(kb.CompileError, match="cache_clear"):
        kernel(5)
    helper.cache_clear()
    assert kernel(5) == 15


def below_three(n):
    if n >= 3:
        raise StopIteration
    return n


def stops_deep_down(n, depth):
    return below_three(n) if depth == 0 else stops_deep_down(n, depth - 1)


@pytest.mark.parametrize(
    "expression",
    [
        "list(map(f, range(n)))",
        "list(map(lambda a, b: f(a + b), range(n), range(n)))",
        "list(map(lambda i: deep(i, n), range(n)))",
        "list(map(callback, range(n)))",
        "sum(filter(f, range(n)))",
        "tuple(map(f, (1, n, 2)))",
        "list(it.chain(map(f, range(n)), [7]))",
        "list(it.starmap(f, zip(range(n))))",
        "list(it.takewhile(f, range(1, n))), list(it.dropwhile(f, range(1, n))), list(it.filterfalse(f, range(n)))",
        "list(it.accumulate(range(n), lambda a, b: a + f(b)))",
        "next(map(f, [n]), -1)",
        "[f(i) for i in range(n)]",
        "max(range(n), key=f)",
        "sum(f(i) for i in range(n))",
        "sum(deep(i, n) for i in range(n))",
    ],
)
def test_a_function_that_raises_stop_iteration_ends_its_iterator(expression):
    names = {"f": below_three, "deep": stops_deep_down, "callback": kb.callback(below_three, int), "it": itertools}
    for n in (2, 6):
        check_kernel(doing(f"return {expression}", "n", **names), n)


def test_an_iterator_that_could_go_on_after_stop_iteration_gives_up():
    kernel = kb.njit(doing("items = map(f, [1, n, 2]) ;; return list(items), list(items)", "n", f=below_three))
    assert kernel(0) == ([1, 0, 2], [])
    with pytest.raises(NotImplementedError, match="StopIteration"):
        kernel(5)
