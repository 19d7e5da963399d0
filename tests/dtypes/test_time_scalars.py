"""datetime64 and timedelta64: constructors, arithmetic, comparisons and conversions, judged by NumPy."""

import itertools

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same, check_kernel
from support.versions import NUMPY_RELEASE

NAT = np.iinfo(np.int64).min
COUNTS = np.array([0, 1, -1, 7, -7, 59, -400, 1234, NAT])
UNITS = ["Y", "3M", "W", "D", "6h", "45m", "s", "ms", "ns"]
Date, Span = np.datetime64, np.timedelta64
REFUSES_OVERFLOW = NUMPY_RELEASE >= 5


def times(code, unit):
    return COUNTS.view(f"{code}8[{unit}]")


def compare(a, b):
    return a == b, a != b, a < b, a <= b, a > b, a >= b


def combine_spans(a, b):
    return a + b, a - b, a / b, a // b, a % b, np.maximum(a, b), np.fmin(a, b), a < b, a == b


def combine_dates(a, b):
    return a - b, np.minimum(a, b), np.fmax(a, b), a >= b, a != b


def shift(date, span):
    return date + span, span + date, date - span


UNIT_PAIRS = [*itertools.combinations_with_replacement(UNITS, 2)][::2] + [("s", "D"), ("D", "Y"), ("M", "2Y")]


@pytest.mark.parametrize(("first", "second"), UNIT_PAIRS)
def test_units_are_promoted(first, second):
    check_kernel(combine_spans, times("m", first)[:, None], times("m", second))
    dates = times("M", first)
    if REFUSES_OVERFLOW and first[-1] in "YM" and second == "ns":
        dates = dates[np.abs(COUNTS) < 100]
    check_kernel(combine_dates, dates[:, None], times("M", second))
    check_kernel(shift, dates[:, None], times("m", second))


@pytest.mark.parametrize("unit", ["Y", "3M", "D"])
def test_a_date_that_a_finer_unit_cannot_hold(unit):
    """Where NumPy refuses overflow, it still lets a date in years or months wrap. A kernel refuses that too."""
    function, dates = lambda dates: dates.astype("M8[ns]"), np.array(["1570"], f"M8[{unit}]")
    if REFUSES_OVERFLOW:
        with pytest.raises(OverflowError):
            kb.njit(function)(dates)
    else:
        check_kernel(function, dates)


@pytest.mark.parametrize(("code", "unit"), [("M", "D"), ("m", "s")])
def test_scalars_compare_and_nat_is_unordered(code, unit):
    for a, b in itertools.product(times(code, unit), times(code, "h")):
        check_kernel(compare, a, b)


@pytest.mark.parametrize("time", [np.datetime64("2024-01-01"), np.timedelta64(3, "s")])
def test_a_scalar_has_the_measures_of_an_array_with_no_axes(time):
    check_kernel(lambda t: (t.shape, t.ndim, t.size, t.itemsize), time)


def test_scalar_arithmetic():
    for a, b in itertools.product(times("m", "s"), times("m", "m")):
        check_kernel(combine_spans, a, b)
        check_kernel(lambda a, b: (divmod(a, b), -a, +a, abs(a), np.abs(a), np.sign(a), bool(a)), a, b)


def test_what_is_missing():
    def missing(x):
        return np.isnat(x), np.isnan(x), np.isfinite(x), np.isinf(x)

    for values in (times("M", "D"), times("m", "ns"), Date("NaT"), Span("NaT"), Span(3)):
        check_kernel(missing, values)


@pytest.mark.parametrize("numbers", [[0, 1, -1, 2, -3, 2**62], [0.0, -0.0, 1.9, -0.3, 1e30, 1e-30, np.inf, np.nan]])
def test_spans_scale_by_numbers(numbers):
    def scale(span, number):
        return span * number, number * span, span / number, span // number

    check_kernel(scale, times("m", "s")[:, None], np.array(numbers))
    for number in numbers:
        check_kernel(scale, Span(-7, "D"), number)


@pytest.mark.parametrize("number", [3, True, np.int8(-3), np.uint32(5)])
def test_an_integer_counts_in_the_other_unit(number):
    check_kernel(lambda t, n: (t + n, n + t, t - n), times("M", "D"), number)
    check_kernel(lambda t, n: (t + n, n + t, t - n, n - t, np.maximum(t, n)), times("m", "h"), number)
    check_kernel(compare, times("m", "h"), number)


@pytest.mark.parametrize(
    "function",
    [
        lambda date, span: date + date,
        lambda date, span: span - date,
        lambda date, span: date * 2,
        lambda date, span: -date,
        lambda date, span: date < span,
        lambda date, span: date < 3,
        lambda date, span: span + 1.5,
        lambda date, span: span * span,
        lambda date, span: span % 2,
        lambda date, span: 2 / span,
        lambda date, span: span + np.timedelta64(1, "M"),
        lambda date, span: date + np.timedelta64(1, "Y"),
        lambda date, span: np.timedelta64(span, "M"),
        lambda date, span: int(span),
        lambda date, span: np.isnat(1.0),
        lambda date, span: np.maximum(date, span),
        lambda date, span: np.datetime64(1, "fortnight"),
    ],
)
def test_what_numpy_rejects_is_refused(function):
    arguments = Date(3, "D"), Span(2, "h")
    with pytest.raises(TypeError):
        function(*arguments)
    with pytest.raises(kb.CompileError):
        kb.njit(function)(*arguments)


def test_unlike_values_are_unequal():
    check_kernel(lambda date, span: (date == span, date != span, date == 3, span == 2.0), Date(3, "D"), Span(2, "D"))


@pytest.mark.parametrize("sequence", [[1, 2], range(2), bytearray(2)])
def test_a_sequence_is_not_taken_for_one_unequal_value(sequence):
    with pytest.raises(kb.CompileError, match="make an array"):
        kb.njit(lambda items, span: span != items)(sequence, Span(1, "s"))


def test_units_too_far_apart_are_refused():
    with pytest.raises(kb.CompileError, match="too far apart"):
        kb.njit(lambda a, b: a + b)(Span(1, "D"), Span(1, "as"))


def test_constructors():
    def construct(n, date):
        spans = Span(n, "s"), Span(n), Span(), Span(n, "10ms"), Span(n, ("h", 6)), Span("NaT"), Span("-15", "m")
        return spans, Date(n, "D"), Date(), Date(None, "s"), Date("nat", "s"), Date(date), Date(date, "M")

    check_kernel(construct, -5, Date("1969-12-31T23:59"))
    check_kernel(lambda n: Date(n), 5)
    with pytest.raises(kb.CompileError, match="whole number"):
        kb.njit(lambda x: Span(x, "s"))(1.5)


@pytest.mark.parametrize(
    "text",
    [
        *("2020", "1969-12", "2020-02-29", "-0044-03-15", "12345-01-01", "2021-03-04 05", "1901-03-04T05:06Z"),
        *("2021-03-04T23:59:59", "1960-03-04T05:06:07.1", "2021-03-04T05:06:07.1234", "2021-03-04T05:06:07.123456789"),
        *("1970-01-01T00:00:01.123456789012345678", "NaT"),
    ],
)
def test_iso_text(text):
    check_kernel(lambda: (Date(text), Date(text, "Y"), Date(text, "W"), Date(text, "15m"), Date(text, "us")))


@pytest.mark.parametrize(
    "text", ["2021-02-29", "2021-13", "2021-1-1", "2021-01-01T24", "2021-01-01T00:60", "now", "2021-01-01x", "-", "1 "]
)
def test_bad_text_is_refused(text):
    with pytest.raises(kb.CompileError, match="not a time that a kernel can read"):
        kb.njit(lambda: Date(text))()


@pytest.mark.parametrize("code", "Mm")
@pytest.mark.parametrize("source", ["Y", "3M", "W", "D", "45m", "ms"])
def test_astype_between_units_rounds_down(code, source):
    dtypes = tuple(np.dtype(f"{code}8[{unit}]") for unit in ("2Y", "M", "W", "D", "7h", "us"))
    check_kernel(lambda x: tuple(x.astype(dtype) for dtype in dtypes), times(code, source))


def test_calendar_over_a_whole_cycle():
    days = np.arange(-800_000, 160_000).view("M8[D]")
    check_kernel(lambda x: (x.astype("M8[M]"), x.astype("M8[Y]")), days)
    check_kernel(lambda x: x.astype("M8[D]"), np.arange(-30_000, 30_000).view("M8[M]"))


def test_astype_to_and_from_numbers():
    def to_numbers(x):
        return x.astype(np.int64), x.astype(np.float32), x.astype(bool), x.astype("m8[ms]"), x.astype("M8")

    check_kernel(to_numbers, times("M", "s"))
    check_kernel(to_numbers, Date(-5, "s"))
    check_kernel(lambda t: (np.int64(t), np.float64(t), int(t), float(t), t.view(np.int64)), Span(5, "ns"))
    for numbers in (COUNTS, np.array([1.9, -1.9, np.nan, np.inf]), np.int16(-3), np.float32(2.5)):
        check_kernel(lambda x: (x.astype("M8[D]"), x.astype("m8[s]")), numbers)


def test_times_hash_as_in_the_installed_numpy():
    hashed = kb.njit(lambda t: hash(t))
    for group in (
        [Date("1960-03").astype(f"M8[{unit}]") for unit in ("M", "D", "6h", "s", "ns")],
        [Span(-1500, "ms"), Span(-150, "10ms"), Span(-1_500_000_000, "ns")],
        [Span(2, "Y"), Span(24, "M")],
    ):
        assert list(map(hashed, group)) == list(map(hash, group))
    assert len({hashed(Span(count, "ms")) for count in range(2000)}) == 2000


def test_captured_times_are_live():
    limit = Span(1, "h")
    kernel = kb.njit(lambda t: t + limit)
    assert_same(kernel(Date(0, "m")), Date(60, "m"))
    limit = Span(2, "h")
    assert_same(kernel(Date(0, "m")), Date(120, "m"))
    limit = Span(1, "s")
    assert_same(kernel(Date(0, "m")), Date(1, "s"))


def test_times_in_signatures():
    day, hour = kb.types.NPDatetime("D"), kb.types.NPTimedelta("h")
    assert kb.typeof(Date(1, "D")) == day
    kernel = kb.njit(kb.types.NPDatetime("h")(day, hour))(lambda date, span: date + span)
    assert_same(kernel(Date(1, "D"), Span(1, "h")), Date(25, "h"))
    with pytest.raises(TypeError):
        kernel(Span(1, "D"), Span(1, "h"))


def test_each_path_keeps_its_unit():
    kernel = kb.njit(lambda flag: Span(1, "s") if flag else Span(1, "h"))
    assert [str(kernel(flag)) for flag in (True, False)] == ["1 seconds", "1 hours"]
