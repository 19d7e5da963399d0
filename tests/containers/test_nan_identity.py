"""Containers find a NaN by identity, as Python's do, or say that they cannot tell."""

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing

GAPS = [1, np.nan, 2, np.nan, 1, np.nan]
COUNT = "counts[key] = counts.get(key, 0) + 1"


@pytest.mark.parametrize(
    "statements",
    [
        f"counts = {{}} ;; for x in a: ;;     key = np.nan if np.isnan(x) else x ;;     {COUNT} ;; "
        "return list(counts.values())",
        f"counts = {{}} ;; for key in a: ;;     if key != key: ;;         key = math.nan ;;     {COUNT} ;; "
        "return list(counts.values()), math.nan in counts, np.nan in counts",
        f"counts = {{}} ;; for key in a: ;;     {COUNT} ;; return counts.copy(), dict(counts), len(set(counts))",
        "return len(set(a)), len(set(list(a))), len({(x, 1) for x in a}), len({x * 2 for x in a}), len(set(a * 1j))",
        "return np.nan in [1.0, np.nan], math.nan in [np.nan], np.nan in list(a), a[1] in list(a), a[1] in [np.nan]",
        "return np.nan in (1.0, np.nan), a[1] in (np.nan, a[1]), (np.nan, 2).index(np.nan), (a[1], 1).count(a[1])",
        "return [np.nan] == [np.nan], list(a) == list(a), [np.nan, 1] < [np.nan, 2], [a[1], 1] < [a[1], 2]",
        "return (np.nan, 1) == (np.nan, 1), (a[1], 1) == (a[1], 1), (np.nan, 1) < (np.nan, 2), (a[1], 1) < (a[1], 2)",
        "x = [np.nan] * len(a) + [0.5] ;; x.remove(np.nan) ;; return x.count(np.nan), x[1:].index(np.nan)",
        "x = {np.nan, np.nan, math.nan} ;; x.discard(math.nan) ;; return len(x), np.nan in x, cmath.nan in x",
        "return {(np.nan, 1): 2}[np.nan, 1], np.nan in {None, np.nan}, a[1] in {0: a[1]}.values()",
        "x = set(a) ;; return len(x | {a[0]}), len(x - {a[0]}), len(x & {a[0]})",
        "return len({float(x) for x in a}), len(set(a.tolist()))",
        "x = a.tolist() ;; return x == x, x in [x]",
        "x = a[1] ;; return (x, 1) == (x, 2), (x, 1) in [(x, 2)], x in {1.0}",
    ],
)
def test_pythons_answer(statements):
    function = doing(statements, "a")
    for dtype in (np.float64, np.float32):
        check_kernel(function, np.array(GAPS, dtype))


def test_nat():
    times = np.array(["NaT", "2020-01-01", "NaT"], "M8[D]")
    check_kernel(lambda a: (len(set(a)), a[0] in list(a), (a[0],) == (a[0],)), times)


@pytest.mark.parametrize(
    "statements",
    [
        "x = a[1] ;; return x in [x]",
        "x = a[1] ;; return (x,) == (x,)",
        "x = a[1] ;; seen = set() ;; for _ in a: ;;     seen.add(x) ;; return len(seen)",
        "x = a[1] ;; y = x if len(a) > 1 else a[0] ;; return x in [y]",
        "x = a[1] ;; return x in (x for _ in a)",
        "return np.float64(np.nan) in [np.nan]",
        "return np.nan * 1.0 in [np.nan]",
        "return -(-(np.nan if len(a) else 1.0)) in [np.nan]",
        "return np.nan in b",
        "return len(set(b))",
        "return np.nan in [a[1], np.nan]",
        "return list(a)[1] in {a[1], a[1]}",
        "record = a.view(RECORD)[1] ;; return record in [record]",
        "try: ;;     return b.index(b[0]) ;; except ValueError: ;;     return -1",
    ],
)
def test_an_unknown_identity_is_an_error(statements):
    with pytest.raises(ValueError, match="two NaNs meet"):
        kb.njit(doing(statements, RECORD=np.dtype([("x", "f8")])))(np.array(GAPS), [float("nan"), float("nan")])


def test_containers_that_are_passed_in():
    def function(a, items, counts):
        counts[float(a[1])] = 5
        return a[1] in items, 1.0 in items, len(counts.copy()), len(set(counts))

    check_kernel(function, np.array(GAPS), [1.0, np.nan], {float("nan"): 1, float("nan"): 2})


def test_the_named_nan_comes_in_as_itself():
    function = doing("return missing in a, math.nan in a, b[missing], missing in [np.nan]", missing=np.nan)
    check_kernel(function, [1.0, np.nan], {np.nan: 2})


def test_the_named_nan_comes_back_as_itself():
    items, counts, distinct = kb.njit(lambda a: ([np.nan, 1.0], {np.nan: 2}, set(a)))(np.array(GAPS))
    assert np.nan in items and counts[np.nan] == 2
    assert len(distinct) == 5 and np.nan not in distinct


def test_many_nans_do_not_pile_up_under_one_hash():
    assert kb.njit(lambda a: len(set(a)), timeout=60)(np.full(1_000_000, np.nan)) == 1_000_000


def test_a_tuple_finds_its_own_array():
    check_kernel(lambda a: (a in (a, a), (a,) == (a,), (a,).count(a)), np.arange(3))


def test_what_one_arm_stores_is_still_new_in_the_other():
    def tally(values):
        counts = {}
        for value in values:
            if value in counts:
                counts[value] += 1
            else:
                counts[value] = 1
        return list(counts.values())

    values = np.array([np.nan, 1, np.nan, 2, 1])
    assert kb.njit(tally)(values) == tally(values) == [1, 2, 1, 1]
