"""Each path keeps its type where paths meet."""

import enum
import math
from typing import NamedTuple

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel

FLOATS = [np.array([]), np.array([-1.5, -2.0]), np.array([0.5, -3.0, 7.25, 2.0])]
STAMPS = np.array([1_700_000_000_123_456_701, 1_700_000_000_123_456_709, 5])


class Pair(NamedTuple):
    low: float
    high: float


class Mode(enum.IntFlag):
    READ = 1
    WRITE = 2


def clipped_twice(a):
    return [min(x, 100) * 2 for x in a]


def total_from_zero(a):
    total = 0
    for x in a:
        total += x
    return total


def total_of_the_positive(a):
    total = 0.0
    for x in a:
        if x > 0:
            total += x
    return total, total / 2


def greatest(a):
    best, where = -np.inf, -1
    for i in range(len(a)):
        if a[i] > best:
            best, where = a[i], i
    return best, where


def greatest_from_zero(a):
    best = 0
    for x in a:
        best = max(best, x)
    return best


def three_kinds(a):
    total = 0
    for i, x in enumerate(a):
        total += x if i % 2 else 0.5
    return total


def as_array(a):
    return np.array([x if x > 0 else 0 for x in a] + [0])


def builtins_of(a):
    return sum(a), min(a, default=0), max((x for x in a if x > 1), default=None), len(a) and a[0], len(a) or 0.5


@pytest.mark.filterwarnings("ignore::kernbox.KernelWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "function",
    [
        clipped_twice,
        total_from_zero,
        total_of_the_positive,
        greatest,
        greatest_from_zero,
        three_kinds,
        as_array,
        builtins_of,
    ],
)
def test_numbers_keep_their_types(function):
    others = [np.array([120, -7, 90, 3], np.int8), np.array([-4, -5], np.int8), STAMPS, np.array([0.1, 3e2], "f4")]
    for a in FLOATS + others:
        check_kernel(function, a)


def test_a_python_float_still_raises_where_numpys_does_not():
    def reciprocal(a):
        last = 0.0
        for x in a:
            last = x
        return 1 / last

    with np.errstate(divide="ignore"):
        for a in (np.array([]), np.array([0.0]), np.array([4.0])):
            check_kernel(reciprocal, a)


def picked(which, a):
    if which == 0:
        return None
    if which == 1:
        return 3
    if which == 2:
        return a[0]
    if which == 3:
        return a
    if which == 4:
        return a.reshape(2, -1).astype(np.int32)
    if which == 5:
        return "text"
    if which == 6:
        return (1, 2.5)
    if which == 7:
        return [True]
    return Pair(1.0, 2.0)


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x,
        lambda x: (x is None, isinstance(x, (int, float)), hasattr(x, "shape"), type(x) is str),
        lambda x: 0 if x is None else x * 2,
        lambda x: len(x) if isinstance(x, np.ndarray | str | tuple | list) else -1,
        lambda x: x[0, 1] if isinstance(x, np.ndarray) and x.ndim == 2 else 0,
        lambda x: f"{x}",
        lambda x: [x, x],
        lambda x: {"key": x}.get("key", 0.5),
    ],
)
def test_values_of_any_form_meet(use):
    def used(which, a):
        return use(picked(which, a))

    for which in range(9):
        check_kernel(used, which, np.arange(4.0))


def test_a_member_that_an_operation_cannot_take_fails_only_when_it_comes():
    def first(flag, a):
        x = a if flag else 1.5
        return x[0]

    check_kernel(first, True, np.ones(2))
    check_kernel(first, False, np.ones(2))


def test_that_failure_is_no_answer_for_a_handler():
    @kb.njit
    def guarded(flag):
        x = (1, 2) if flag else 1.5
        try:
            return x + 1
        except TypeError:
            return -1

    assert guarded(False) == 2.5
    with pytest.raises(TypeError, match="cannot be applied to tuple"):
        guarded(True)


def test_an_operation_that_no_member_takes_is_refused():
    with pytest.raises(kb.CompileError, match="cannot index"):
        kb.njit(lambda flag: (1 if flag else 2.5)[0])(True)


@pytest.mark.parametrize("terms", [0, 1, 3])
def test_a_number_becomes_an_array(terms):
    def series(x, terms):
        y = 0.0
        for k in range(terms):
            y += x**k / (k + 1)
        return y * 2 + 1

    check_kernel(series, np.array([0.5, 2.0]), terms)
    check_kernel(lambda rows, terms: sum(rows[:terms]), np.eye(3), terms)


@pytest.mark.parametrize("steps", [0, 1, 2])
def test_an_array_changes_its_dtype_and_rank(steps):
    def halved(a, steps):
        for _ in range(steps):
            a = a / 2
        total = 0
        for i in range(len(a)):
            total += a[i]
        return a, total

    def folded(a, steps):
        if steps > 0:
            a = a.sum(axis=0)
        if steps > 1:
            a = a.sum(axis=0)
        return a + 1

    check_kernel(halved, np.array([3, 8]), steps)
    check_kernel(folded, np.ones((2, 3)), steps)


@pytest.mark.parametrize("flag", [False, True])
def test_a_flag_decides_the_form_of_a_result(flag):
    def level(x, with_spread):
        return (x.min(), x.max()) if with_spread else x.min()

    def caller(x, flag):
        found = level(x, flag)
        if flag:
            low, high = found
            return high - low
        return found

    check_kernel(caller, np.array([1.0, 4.0]), flag)
    check_kernel(lambda a, flag: a[None if flag else 0], np.eye(2), flag)
    check_kernel(lambda a, flag: a.astype(np.int8 if flag else np.float32), np.eye(2), flag)
    check_kernel(lambda x, flag: (math.floor if flag else abs)(x), -2.5, flag)
    check_kernel(lambda flag: 10**30 if flag else 1, flag)
    check_kernel(lambda flag, x: int(x) if flag else -1, flag, np.uint64(2**64 - 1))


def test_containers_hold_mixed_items():
    def mixed(n):
        row = ["width", n, 2.5, None]
        row.append((n, n))
        settings = {"unit": "cm", 3: 2.5, (1, 2): [n]}
        settings[3.0] = n
        return row, row[1] * 2, settings, 2.5 in row, row.index(None), {1, "a"} == {"a", True}

    check_kernel(mixed, 12)
    check_kernel(lambda n: sorted([3, 2.5, np.float32(1), n, True]), -1)
    check_kernel(lambda n: [(1, "a", 2.5)[i] for i in range(n)], 3)


@pytest.mark.parametrize("base, exponent", [(2, 5), (2, -2), (0, -1), (-3, 0), (-2, -3)])
def test_a_power_is_an_int_or_a_float(base, exponent):
    check_kernel(lambda base, exponent: base**exponent, base, exponent)


def test_a_power_under_a_mask_may_still_pass_64_bits():
    check_kernel(lambda base, exponent: base**exponent & 0xFFFF, 31, 40)


@pytest.mark.parametrize("n", [0, 2])
def test_flags_are_added_to_zero(n):
    def modes(n):
        mask = 0
        for _ in range(n):
            mask |= Mode.WRITE
        return mask

    check_kernel(modes, n)


@pytest.mark.parametrize("flag", [False, True])
def test_an_exception_is_chosen(flag):
    def fail(flag):
        error = KeyError(f"{flag}!") if flag else ValueError("no")
        raise error

    check_kernel(fail, flag)


def test_a_ufunc_gives_its_results_one_dtype():
    relu = kb.vectorize(lambda x: x if x > 0 else 0)
    result = relu(np.array([-1, 2.5], np.float32))
    assert (result.dtype, result.tolist()) == (np.float32, [0, 2.5])


def test_numbas_dialect_converts():
    assert repr(kb.njit(dialect="numba")(lambda flag: 0.5 if flag else 0)(False)) == "0.0"


def test_a_tuple_that_grows_is_refused():
    @kb.njit
    def grown(n):
        items = ()
        for i in range(n):
            items += (i,)
        return items

    with pytest.raises(kb.CompileError, match="too many types"):
        grown(3)


def test_a_list_that_keeps_nesting_is_refused():
    @kb.njit
    def nested(a, n):
        rows = [a]
        for _ in range(n):
            rows = [rows]
        return len(rows)

    with pytest.raises(kb.CompileError, match="instances of a class"):
        nested(np.ones(2), 3)


@pytest.mark.parametrize("seed", [-5, 7])
def test_a_product_of_either_signedness_is_exact_under_a_modulus(seed):
    def mixed(seed):
        h = seed & 0xFFFFFFFFFFFFFFFF if seed < 0 else -seed
        return h * 0x7FFF_FFFF_FFFF % (2**61 - 1)

    check_kernel(mixed, seed)


def test_products_of_either_signedness_meet_and_are_masked():
    def mixed(seed, other):
        h = seed & 0xFFFFFFFFFFFFFFFF if seed < other else other
        return (h * 11400714819323198485 if h & 1 else h + other) % 2**32

    for arguments in [(-5, 2), (9, -3), (9, 4)]:
        check_kernel(mixed, *arguments)


def test_a_negative_int_meets_an_unsigned_product():
    def doubled(n, value):
        if n:
            value = (n * 3 & 0xFFFFFFFFFFFFFFFF) * 2
        return value

    for n in (0, 2**61):
        check_kernel(doubled, n, -7)
