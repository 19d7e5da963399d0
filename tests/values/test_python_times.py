"""`datetime.date`, `datetime` and `timedelta`, among themselves and beside NumPy's times."""

import datetime
from datetime import date, timedelta

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel

LEAP, NOON = date(2024, 2, 29), datetime.datetime(1969, 12, 31, 12, 30, 5, 250)
SPANS = [timedelta(3, 5, 7), timedelta(-1, 1), timedelta(0), timedelta(microseconds=5), timedelta(200_000, 0, 1)]


def test_fields_and_text():
    def fields(day):
        numbers = day.year, day.month, day.day, day.weekday(), day.isoweekday(), day.toordinal(), hash(day)
        texts = day.isoformat(), repr(day), f"{day:%d %b %Y}", day.strftime("%j"), type(day).fromisoformat(str(day))
        return numbers, texts, day.replace(day=1), isinstance(day, date), isinstance(day, datetime.datetime), LEAP

    for day in (LEAP, date.min, date.max, NOON, datetime.datetime.max):
        check_kernel(fields, day)
    check_kernel(lambda t: (t.hour, t.minute, t.second, t.microsecond, t.date(), t.replace(hour=0), date.max), NOON)


def test_construction_checks_its_fields():
    def make(year, month, day):
        return date(year, month, day), datetime.datetime(year, month, day, minute=day), date.fromordinal(year)

    for fields in [(2023, 2, 28), (2023, 2, 29), (1900, 2, 29), (0, 1, 1), (2000, 13, 1), (2**40, 1, 1)]:
        check_kernel(make, *fields)


def test_a_span_rounds_its_parts_as_python_does():
    def make(amount, count):
        return timedelta(amount), timedelta(hours=amount, weeks=count), timedelta(microseconds=amount, seconds=count)

    for amount in (0.5, 1.5, -2.5, 1 / 3, 1e-7, 123456.789, 1e10, float("nan"), float("inf")):
        check_kernel(make, amount, -3)
    check_kernel(lambda n: timedelta(n), np.int64(1))


def test_arithmetic_of_spans():
    def sums(a, b):
        return a + b, a - b, -a, abs(a), a < b, a == b, a != b, bool(a), a.days, a.seconds, a.total_seconds(), max(a, b)

    def quotients(a, b):
        return a / b, a // b, a % b, divmod(a, b)

    def scaled(a, n):
        return a * n, n * a, a / n, a * (n / 3), a / (n / 7), a // n

    for a in SPANS:
        for b in SPANS:
            check_kernel(sums, a, b)
            check_kernel(quotients, a, b)
        for n in (2, -2, 7, 0, 10**15):
            check_kernel(scaled, a, n) if n < 10**15 or a.days > 0 else None
    check_kernel(lambda a: np.int32(2) * a + a * np.float32(0.5), SPANS[0])
    check_kernel(lambda a: timedelta.max + a, SPANS[0])


def test_arithmetic_of_dates():
    def moved(day, span):
        later = day + span
        return later, span + day, day - span, later - day, later > day, later == day, day == None  # noqa: E711

    for day in (LEAP, NOON, date.max, datetime.datetime.min):
        for span in SPANS:
            check_kernel(moved, day, span)
    check_kernel(lambda a, b: (a == b, a != b, a == 3), NOON.date(), NOON)
    check_kernel(lambda a, b: a < b, LEAP, NOON)


def test_times_in_containers():
    def tally(days, names):
        counts = {day: 0 for day in days}
        for day in sorted(days):
            counts[day] += 1
        return counts, names[LEAP], LEAP in days, min(days)

    check_kernel(tally, [LEAP, date(1, 1, 1), LEAP], {LEAP: "leap"})


@pytest.mark.parametrize("unit", ["M", "D", "s", "ns"])
def test_numpy_compares_and_combines_by_its_items(unit):
    def equal(ours, theirs):
        return ours == theirs, theirs != ours, theirs[0] == ours

    def combined(ours, theirs):
        return theirs < ours, ours <= theirs[0], theirs[0] - ours, theirs[0] + timedelta(1)

    for theirs in (["2024-02-29", "1969-12-31"], ["NaT", "2000"]):
        for ours in (LEAP, datetime.datetime(2024, 2, 29)):
            check_kernel(equal, ours, np.array(theirs, f"M8[{unit}]"))
            check_kernel(combined, ours, np.array(theirs, f"M8[{unit}]"))


@pytest.mark.parametrize("dtype", ["M8[Y]", "M8[W]", "M8[10ms]", "M8[ns]", "m8[M]", "m8[h]"])
def test_the_item_of_one_of_numpys_times(dtype):
    check_kernel(lambda times: [time.item() for time in times], np.array([-3, 10**15, -(2**63)]).view(dtype))


def test_spans_beside_numpys():
    check_kernel(lambda a, b: (a + b, b - a, b / a, a // b, a > b, NOON + b), SPANS[0], np.timedelta64(-90, "m"))
    for divide in (lambda a, b: a / b, lambda a, b: np.divide(a, b)):
        with pytest.raises(kb.CompileError, match="np.timedelta64"):
            kb.njit(divide)(np.ones(2, "m8[s]"), SPANS[0])


def test_conversion_to_numpy():
    def convert(times, moment, span):
        times[0] = moment
        made = np.datetime64(moment), np.datetime64(LEAP), np.datetime64(moment, "h"), np.timedelta64(span, "h")
        return made, np.array([moment], "M8[ms]"), times + np.timedelta64(span)

    check_kernel(convert, np.zeros(2, "M8[s]"), NOON, SPANS[1])


def test_a_time_zone_is_refused():
    with pytest.raises(kb.CompileError, match="time zone"):
        kb.njit(lambda moment: moment.hour)(NOON.replace(tzinfo=datetime.UTC))


def test_a_sandbox_has_dates_but_not_the_hosts_time_zone():
    text = "from datetime import date\nSTART = date(2024, 1, 1)\nf = lambda day, form: (day - START, format(day, form))"
    kernel = kb.Sandbox().compile(text).f
    assert kernel(LEAP, "%m") == (timedelta(59), "02")
    with pytest.raises(ValueError, match="directives"):
        kernel(LEAP, "%s")
