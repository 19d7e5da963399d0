"""Arrays as they come from files and other libraries, and updates that overlap their own input."""

import numpy as np
import pytest

import kernbox as kb
from support.arrays import sample
from support.compare import check_kernel
from support.source import define


@pytest.mark.parametrize(
    "update", ["a[2:] += a[:-2]", "a[:-1] *= a[1:]", "a -= a[::-1]", "a[1:] = a[:-1]", "a /= a[:1]"]
)
def test_an_update_reads_the_values_from_before_it(update):
    check_kernel(define(f"def kernel(a):\n    {update}\n"), sample(shape=70))


def test_a_store_to_a_read_only_array_says_so():
    @kb.njit
    def clear_last(a):
        a[-1] = 0

    with pytest.raises(ValueError, match="read-only"):
        clear_last(sample(layout="read-only"))


def test_a_search_that_finds_nothing_leaves_its_variable_unbound():
    def last_negative(a):
        for i, value in enumerate(a):
            if value < 0:
                place = i
        return place

    assert check_kernel(last_negative, sample(shape=90)) > 0
    assert check_kernel(last_negative, np.ones(90)) is None


def test_missing_times_are_neither_early_nor_late():
    def punctuality(planned, actual, grace):
        late = on_time = missing = 0
        for i in range(len(planned)):
            delay = actual[i] - planned[i]
            late += int(delay > grace)
            on_time += int(delay <= grace)
            missing += int(np.isnat(delay))
        return late, on_time, missing

    planned = np.array(["2024-02-28T23:50", "2024-02-29T08:00", "2024-02-29T09:00"], "datetime64[m]")
    actual = np.array(["2024-02-29T00:20:00", "NaT", "2024-02-29T09:04:59"], "datetime64[s]")
    assert check_kernel(punctuality, planned, actual, np.timedelta64(5, "m")) == (1, 1, 1)


def test_a_gufunc_declared_contiguous_honours_strides():
    @kb.guvectorize(["void(float64[::1], float64[::1])"], "(n)->(2)")
    def ends(row, out):
        out[0], out[1] = row[0], row[-1]

    table = sample(shape=(5, 8))
    for view in (table[:, ::3], table.T, table[::-1, ::-1]):
        np.testing.assert_array_equal(ends(view), view[:, [0, -1]], strict=True)


def test_records_are_selected_by_a_bytes_field():
    def rainfall_at(readings, station):
        total = np.float32(0)
        for reading in readings:
            if reading["station"] == station:
                total += reading["rain"]
        return total

    readings = np.array([(b"OSL", 1), (b"OSLO", 2), (b"", 4), (b"OSL", 8)], [("station", "S4"), ("rain", "f4")])
    assert [check_kernel(rainfall_at, readings, name) for name in (b"OSL", b"OSLO", b"", b"O")] == [9, 2, 4, 0]
