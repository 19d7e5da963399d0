"""Ranges, sequences and text with integers near the limits, unlike types and unusual arguments."""

import enum

import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing
from support.versions import needs_numpy_2_2

LARGEST, SMALLEST = 2**63 - 1, -(2**63)


class Level(enum.Enum):
    LOW = 1
    HIGH = 2


class Letter(str, enum.Enum):  # noqa: UP042
    X = "x"


@pytest.mark.parametrize(
    "statements",
    [
        "return range(0) == range(a, a), range(1, 2) == range(1, 2, 5), range(0, 5, 2) != range(0, 6, 2)",
        "return len(range(b, a))",
        "return bool(range(b, a)), bool(range(a, b)), list(range(0, b, b))",
        "return [x in range(b, a, 3) for x in (a - 1, a - 2, a - 3, 0)], 0 in range(a, b, b), -1 in range(a, b, b)",
        "r = range(-5, 300, 5) ;; return np.uint8(200) in r, 5.0 in r, 5.5 in r, 5j in r, None in r, 'a' in r",
        "return np.uint64(2**64 - 1) in range(-3, 0), np.float32(2**24) in range(2**24 + 1, 2**24 + 2)",
        "return range(3, None)",
        "return list(enumerate([1], a)), list(enumerate('a', a)), list(enumerate((1, 2), b))",
        "return slice(1, 5).indices(b)",
        "return [1] * 2**63",
        "return 'ab'.ljust(2**63)",
        "x = [1] ;; x.insert(2**63, 0)",
        "return 'ab'.find('b', 0, 2**64 - 1), [1, 2].index(2, 0, 2**64 - 1)",
        "return [1].pop(None)",
        "return 'a b'.split(' ', 0.5)",
        "return 'ab'.replace('a', '', 1.0)",
        "return 'a\\tb'.expandtabs(2.5)",
        "return '\\0\\1\\2'.translate([65, 66]), '\\0\\1\\2'.translate('xy')",
        "return bytes(np.array(3))",
        "return bytes(b'a', errors='ignore')",
        "x = bytearray(2) ;; x += x",
        "try: ;;     return np.int64(str(a) + '0') ;; except OverflowError: ;;     return np.int64(-1)",
        "return str(Letter.X), f'{Letter.X}', Level(Level.HIGH)",
        "return (3, 1) == np.int64(3), [3, 1] != np.int64(3), np.float32(1) == [3, 1]",
        "s = t = {1, 2} ;; s |= {3: 0}.keys() ;; return s, t, frozenset(t) | {3: 0}.keys(), [1, 5] - {1: 0}.keys()",
        "return bool(reversed([1][:0]))",
        "return list(reversed(reversed([1])))",
        pytest.param(
            "day, hour = np.datetime64('2020-01-01'), np.datetime64('2020-01-01T00') ;; return (day, 1) in {(hour, 1)}",
            marks=needs_numpy_2_2,
        ),
        "return np.datetime64('2020') == None, np.datetime64('2020') != None",
        "return np.timedelta64(2**63, 's')",
    ],
)
def test_pythons_answer(statements):
    check_kernel(doing(statements, Level=Level, Letter=Letter), LARGEST, SMALLEST)


@pytest.mark.parametrize(
    "expression",
    [
        "range(b, a)[5]",
        "len(range(a - 3, a, 2)[:])",
        "len(range(0, 10, 2)[::a])",
        "len(range(2**63, 2**63 + 2))",
        "len(list(enumerate([1, 2], a)))",
        "len(list(enumerate('ab', a)))",
        "len(list(enumerate('ab', 2**63)))",
        "int(str(a) + '0')",
    ],
)
def test_an_integer_that_does_not_fit_cannot_be_caught(expression):
    kernel = kb.njit(doing(f"try: ;;     return {expression} ;; except OverflowError: ;;     return 0"))
    with pytest.raises(OverflowError):
        kernel(LARGEST, SMALLEST)


def test_views_of_values_are_not_compared():
    with pytest.raises(kb.CompileError, match="one object"):
        kb.njit(lambda d: d.values() == d.values())({1: 2})


def test_a_range_is_a_key_only_in_its_plain_form():
    look_up = kb.njit(lambda r: r in {range(1, 2)})
    assert look_up(range(1, 2)) and not look_up(range(1, 3))
    with pytest.raises(ValueError, match="step of 1"):
        look_up(range(1, 2, 5))
