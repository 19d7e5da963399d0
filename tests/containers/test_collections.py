"""`deque`, `defaultdict`, `OrderedDict` and `Counter`."""

from collections import Counter, OrderedDict, defaultdict, deque

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing

NAMES = {cls.__name__: cls for cls in (Counter, OrderedDict, defaultdict, deque)}


@pytest.mark.parametrize(
    "statements",
    [
        "q = deque(a, n) ;; q.appendleft(9) ;; q.extend(q) ;; return q, q.maxlen, list(reversed(q)), np.array(q, int)",
        "q = deque(a) ;; q.extendleft(a) ;; q.rotate(n) ;; q.insert(n, 7) ;; q[-1] += 1 ;; del q[n] ;; return q, q[0]",
        "q = deque(a) ;; q.reverse() ;; q.remove(a[0]) ;; return q.count(3), q + q, q * n, q < q.copy(), q.index(1)",
        "q = deque(a) ;; return [q.pop() if x % 2 else q.popleft() for x in range(n)], f'{q}', 1 in q, sum(q)",
        "q = deque(a) ;; for x in q: ;;     q.append(x)",
        "d = defaultdict(list) ;; for x in a: d[x % 2].append(x) ;; return d, d[n], d.get(8), {1: [0]} | d, d.copy()",
        "d = defaultdict(lambda: defaultdict(int)) ;; for x in a: d[x][n] += 1 ;; return dict(d), isinstance(d, dict)",
        "d = defaultdict(None, {1: 2}) ;; return d[n - 1], d == {1: 2}",
        "d = OrderedDict.fromkeys(a, n) ;; d.move_to_end(a[0]) ;; d.move_to_end(a[-1], 0) ;; return d, d.popitem(0)",
        "d, e = OrderedDict(zip(a, a)), OrderedDict(zip(a[::-1], a[::-1])) ;; return d == e, d != dict(e), d | {0: 0}",
        "c = Counter(a) ;; c[n] += 2 ;; del c[77] ;; return c, c[50], c.most_common(n), list(c.elements()), c.total()",
        "c = Counter('xy', x=n) ;; c.subtract(z=1) ;; return c, OrderedDict(y=n, x=1), defaultdict(int, x=n)",
        "c, e = Counter(a), Counter({3: 1, 8: -2}) ;; return c + e, c - e, c | e, c & e, -e, +e, c <= e, c > e, c == e",
        "c = Counter(a) ;; c.subtract(a[:n]) ;; s = c == +c ;; c += Counter(a[1:]) ;; c &= Counter(a) ;; return c, s",
    ],
)
def test_pythons_results(statements):
    function = doing(statements, "a, n", **NAMES)
    for items, n in ([3, 3, 1, 4, 1], 2), ([5], 0), ([2, 0, 7], -1), ([1, 2], 5):
        check_kernel(function, items, n)


def test_long_runs_at_both_ends():
    def churn(steps):
        queue, recent, seen = deque(), OrderedDict(), []
        for step in steps.tolist():
            if step % 5 < 3:
                queue.append(str(step)) if step % 2 else queue.appendleft(str(step))
            elif queue:
                seen.append(queue.pop() if step % 2 else queue.popleft())
            recent[step % 40] = step
            recent.move_to_end(step % 40)
            while len(recent) > step % 23:
                seen.append(str(recent.popitem(last=False)[0]))
        return queue, recent, seen

    check_kernel(churn, np.random.default_rng(0).integers(0, 1000, 3000))


def test_one_that_is_returned_twice_is_one_object():
    first, second = kb.njit(doing("both = deque(a), Counter(a) ;; return both, both", "a", **NAMES))([1])
    assert first[0] is second[0] and first[1] is second[1]


def moved():
    ordered = OrderedDict(a=1, b=2, c=3)
    ordered.move_to_end("a")
    return ordered


def one():
    return 1


@pytest.mark.parametrize(
    ("statements", "makers"),
    [
        ("a.append(7.5) ;; return a, a.maxlen, a[0]", [deque, lambda: deque([1, 2]), lambda: deque([1, 2], 2)]),
        ("a.rotate() ;; a.appendleft(a.pop() * 2) ;; return a.popleft()", [deque, lambda: deque("abc", 3)]),
        ("a['x'] += 2 ;; return a, a['y']", [lambda: defaultdict(int), lambda: defaultdict(one, x=4), defaultdict]),
        ("for each in a: each[1].append(0) ;; return a[0]", [lambda: [defaultdict(list), defaultdict(deque)]]),
        ("a.move_to_end('b') ;; a['d'] = 4 ;; return a.popitem(False), list(a)", [moved]),
        ("a.update('abb') ;; del a['c'] ;; return a.most_common(2), a['z']", [Counter, lambda: Counter("cca")]),
    ],
)
def test_as_arguments(statements, makers):
    function = doing(statements, "a")
    kernel = kb.njit(function)
    for make in makers:
        ours, pythons = make(), make()
        assert repr((attempt(kernel, ours), ours)) == repr((attempt(function, pythons), pythons))


def attempt(function, argument):
    try:
        return function(argument)
    except LookupError as error:
        return type(error)


def test_one_that_is_passed_is_the_callers_own():
    queue, counts = deque([1]), Counter()
    first, second = kb.njit(lambda a, b: (a, b))(queue, counts)
    assert first is queue and second is counts


def test_a_sandbox_changes_only_what_is_writable():
    push, queue = kb.Sandbox().compile("def push(queue):\n    queue.appendleft(len(queue))").push, deque([5])
    with pytest.raises(ValueError):
        push(queue)
    push(kb.writable(queue))
    assert queue == deque([1, 5])
