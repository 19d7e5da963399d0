"""A Python int is exact or raises OverflowError. Masked hashes and products that are reduced stay exact."""

import itertools
import math
import random
import warnings

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import define, returning

TOP = 2**63 - 1
MASK = 2**64 - 1
EDGES = [0, 1, -1, 2, -3, 63, 64, 2**31, -(2**32) - 1, 3_037_000_500, 2**62 + 5, TOP - 1, TOP, -TOP, -TOP - 1]


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ZeroDivisionError, ValueError, OverflowError) as error:
        return type(error)


def unsigned(expression):
    """The expression of two ints that have been masked to 64 bits."""
    return define(f"def kernel(a, b):\n    a &= {MASK}\n    b &= {MASK}\n    return {expression}\n")


@pytest.mark.parametrize(
    "expression",
    [
        *["a + b", "a - b", "a * b", "a // b", "a % b", "-a", "~a", "abs(a)", "a * -7", "a * 3 + 1", "5 - a", "a << 5"],
        *["a << b % 70", "1 << b % 70", "a >> b % 70", "a ** (b % 70)", "a**3", "(-2) ** (b % 70)", "sum((a, b))"],
        *["divmod(a, b)[0]", "pow(a, b % 5)", "round(a, -1)", "round(a, -19)", "math.prod((a, b))", "a.bit_length()"],
    ],
)
def test_an_operation_raises_just_where_its_result_does_not_fit(expression):
    function = returning(expression)
    kernel = kb.njit(function)
    for a, b in itertools.product(EDGES, repeat=2):
        expected = outcome(function, a, b)
        fits = not isinstance(expected, int) or -TOP - 1 <= expected <= TOP
        assert outcome(kernel, a, b) == (expected if fits else OverflowError), (a, b)


@pytest.mark.parametrize(
    "expression",
    [
        *["a * b % 1000003", "a * b % (2**61 - 1)", "a * b % (2**64 - 59)", "a * b % -97", "(a * 31 + b) % (b | 1)"],
        *["a * b % 2**64", "a * b % 2**32", f"a * b & {MASK}", f"(a << 13 | b >> 3) & {MASK}", f"(a - b) * a & {MASK}"],
        *["a * b >> 64", f"a * b >> 32 & {MASK}", "a * b * a >> 16 & 0x7FFF", f"(a * b >> 64 ^ a * b) & {MASK}"],
        *["a**2 % 1000003", "(a << 40) % 1000003", "a * b // 2**64", f"~a & {MASK}", f"a ** (b & 99) & {MASK}"],
        *["a % b", "pow(a, b, 2**64 - 59)", "pow(a, 65537, b | 1)", "pow(a | 1, -1, 2**63)"],
    ],
)
@pytest.mark.parametrize("make", [returning, unsigned])
def test_a_reduced_result_is_exact(expression, make):
    function, rng = make(expression), random.Random(0)
    kernel, numbers = kb.njit(function), EDGES + [rng.randint(-TOP, TOP) >> rng.randrange(40) for _ in range(25)]
    for a, b in itertools.product(numbers, repeat=2):
        assert outcome(kernel, a, b) == outcome(function, a, b), (a, b)


@pytest.mark.parametrize(
    "expression",
    [
        *["a + b", "a - b", "a * b", "a // b", "a ^ -b", "a | b - 5", "a << 1", "a // -3", "-5 // a", "(a - 1) >> 1"],
        *["a * b // (a | 1)", "a * b * b % 1009", "(a * b >> 7) + a", "max(a, -b)", "a + 10**30", "(a + b) % 7"],
    ],
)
@pytest.mark.parametrize("make", [returning, unsigned])
def test_nothing_gives_another_number(expression, make):
    function = make(expression)
    kernel = kb.njit(function)
    for a, b in itertools.product(EDGES, repeat=2):
        is_small = 0 <= a < 100 and 0 <= b < 100 and not any(part in expression for part in ("10**30", "-b", "- 5"))
        assert outcome(kernel, a, b) in (outcome(function, a, b), *([] if is_small else [OverflowError])), (a, b)


def factorial(n):
    result = 1
    for i in range(2, n + 1):
        result *= i
    return result


def test_the_error_names_the_operation_and_the_ways_out():
    assert kb.njit(factorial)(20) == math.factorial(20)
    with pytest.raises(OverflowError, match='overflow="wrap"') as caught:
        kb.njit(factorial)(25)
    assert "float" in caught.value.hint
    assert str(caught.traceback[-1].statement).strip() == "result *= i"


@pytest.mark.parametrize("options", [{"overflow": "wrap"}, {"dialect": "numba"}])
def test_wrapping_can_be_asked_for(options):
    assert kb.njit(**options)(factorial)(25) % 2**64 == math.factorial(25) % 2**64


def test_only_a_kernel_that_asks_for_the_error_catches_it():
    def as_float(n):
        try:
            product = factorial(n)
        except OverflowError:
            return math.inf
        return float(product)

    assert kb.njit(overflow="raise")(as_float)(25) == math.inf
    with pytest.raises(OverflowError):
        kb.njit(as_float)(25)


@pytest.mark.parametrize(
    ("expression", "a", "error"),
    [
        ("int(a)", 1e30, OverflowError),
        ("a**0.5", -4.0, ValueError),
        ("math.perm(a)", 25, OverflowError),
    ],
)
def test_no_handler_sees_an_error_that_python_would_not_raise(expression, a, error):
    kernel = kb.njit(
        define(f"def kernel(a):\n    try:\n        return {expression}\n    except Exception:\n        return 0")
    )
    with pytest.raises(error):
        kernel(a)


def rotated(x, count):
    return x << count | x >> (64 - count)


def low_word(x):
    return x & MASK


def in_steps(data, seed):
    h = seed
    for byte in data:
        h ^= byte
        h *= 0x100000001B3
        h &= MASK
    return h & MASK


def masked_at_the_end(data, seed):
    for byte in data:
        seed = seed * 33 + byte if byte % 2 else seed * 65599 - byte
    return seed % 2**32, seed >> 16 & 0x7FFF


def with_helpers(data, seed):
    h = low_word(seed)
    for byte in data:
        h = low_word(rotated(low_word(h * 0x9E3779B97F4A7C15), 31) + byte)
    return h


def rolling(data, seed):
    for byte in data:
        seed = (seed * 911382323 + byte) % (2**61 - 1)
    return seed


def fibonacci(data, seed):
    a, b = seed, 1
    for _ in data:
        a, b = b, a + b
    return a & MASK


@pytest.mark.parametrize("function", [in_steps, masked_at_the_end, with_helpers, rolling, fibonacci])
def test_a_hash_is_exact_however_it_is_written(function):
    for seed, data in itertools.product([0, -5, TOP], [b"", b"a", bytes(range(200))]):
        check_kernel(function, data, seed)


def count_from(start, step, flags):
    for flag in flags:
        if flag:
            start += step
    return start


def nest(base, n):
    total = 0
    for i in range(n):
        for j in range(i):
            total += base + i * j
    return total


def test_a_loop_whose_guard_fails_is_still_exact():
    flags = np.arange(100) % 2 == 0
    assert "vectorised, " in (kernel := kb.njit(count_from), kernel(0, 3, flags))[0].explain()
    assert kernel(TOP - 50, 1, flags) == TOP
    assert kb.njit(nest)(2**57, 11) == nest(2**57, 11)
    for function, arguments in (
        (count_from, (TOP - 49, 1, flags)),
        (count_from, (0, -(2**58), flags)),
        (nest, (2**57, 12)),
    ):
        with pytest.raises(OverflowError):
            kb.njit(function)(*arguments)


def test_a_total_of_python_ints_is_shared_among_threads():
    @kb.njit(parallel=True)
    def total(values):
        result = count = 0
        for i in kb.prange(len(values)):
            if values[i] > 0:
                result += int(values[i])
                count += 1
        return result, count

    with warnings.catch_warnings(action="error"):
        assert total(np.full(2**17, 2**45)) == (2**62, 2**17)
    assert "runs in parallel" in total.explain()
    with pytest.raises(OverflowError):
        total(np.full(2**17, 2**46))


@pytest.mark.parametrize(("scale", "offset"), [(3, 1), (3, -2), (2, -5), (7, 2**62), (5, -TOP)])
def test_a_product_with_an_offset_raises_at_either_end(scale, offset):
    kernel = kb.njit(returning(f"{scale} * a + {offset}", "a"))
    ends = [(end - shift) // scale for end in (TOP, -TOP - 1) for shift in (0, offset)]
    for a in (end + step for end in ends for step in (-1, 0, 1, 2)):
        fits = all(-TOP - 1 <= each <= TOP for each in (scale * a, scale * a + offset))
        assert outcome(kernel, a) == (scale * a + offset if fits else OverflowError), a


@pytest.mark.parametrize("start", ["a", "a & MASK"])
@pytest.mark.parametrize("mask", ["0xFFFFFFFF", "MASK", "2**61 - 1"])
def test_a_rotation_is_exact_however_its_variable_began(start, mask):
    lines = f"h = {start}\n    for _ in range(3):\n        h &= MASK\n        h = (h << 13 | h >> 51) & {mask}"
    function = define(f"def kernel(a):\n    {lines}\n    return h\n", MASK=MASK)
    for a in EDGES:
        check_kernel(function, a)


@pytest.mark.parametrize("made", ["a * 3 & MASK", "int(np.uint64(a))"])
@pytest.mark.parametrize(
    "use",
    [
        *["np.array([h, h + 1]) - 20", "np.full(2, h)", "np.negative(h)", "np.diff((h, 1))", "np.asarray([[h]])"],
        *[
            "np.array([h], np.uint64)",
            "np.full(2, h, dtype='u8')",
            "np.uint64(h)",
            "np.sqrt(h)",
            "np.minimum(h, 4)",
            "np.arange(h)",
        ],
    ],
)
def test_numpy_takes_an_unsigned_int_for_an_int64(made, use):
    check_kernel(define(f"def kernel(a):\n    h = {made}\n    return {use}\n", MASK=MASK), 5)


def test_a_large_hash_has_numpys_dtype():
    check_kernel(unsigned("np.array([a, b], np.uint64), np.sqrt(np.float64(a))"), -1, 2)
    check_kernel(unsigned("np.array([a, b]), np.array([a, a])"), -1, 2)


def test_a_wide_int_passes_a_handler_that_changes_it():
    def shifted(a, n, h):
        value = h**2 >> n % 70
        try:
            for _ in range(3):
                a[0] = n
        except ArithmeticError:
            value += n
        return value

    for n in (5, -5):
        check_kernel(shifted, np.zeros(1, np.uint32), n, 3**21)


def test_a_product_of_constants_is_exact_under_a_modulus():
    def first_step(m):
        state = 14695981039346656037
        return (state * 11400714819323198485 + m) % (2**64 - 59)

    for m in (0, -5, 2**62):
        check_kernel(first_step, m)


def test_a_small_product_and_a_large_term_are_exact_under_a_modulus():
    check_kernel(returning("(a % 2**32 * 65599 + b) % 1000003", "a, b"), 130, 2**63 - 1)


@pytest.mark.parametrize("name", ["add", "maximum", "logical_and", "hypot", "less"])
def test_a_ufunc_of_two_unsigned_ints(name):
    for k in (2, -2):
        check_kernel(returning(f"np.{name}(k % 2**64, k % 2**64)", "k"), k)


@pytest.mark.parametrize("expression", ["a < k % 2**64", "max(k % 2**64, a)"])
def test_numpys_bool_meets_an_unsigned_int(expression):
    for k in (2, -2):
        check_kernel(returning(expression, "a, k"), np.True_, k)
