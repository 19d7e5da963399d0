"""Records are views of the elements of structured arrays, in every layout."""

import collections

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same, check_kernel

FIELDS = [("flag", "?"), ("x", "f8"), ("n", "i2"), ("half", "f2"), ("z", "c8"), ("when", "M8[s]")]
PACKED = np.dtype(FIELDS)
LAYOUTS = {
    "packed": PACKED,
    "aligned": np.dtype(FIELDS, align=True),
    "swapped": PACKED.newbyteorder(),
    "scattered": np.dtype(
        {
            "names": [name for name, _ in FIELDS],
            "formats": ["?", ">f8", "i2", ">f2", "c8", "M8[s]"],
            "offsets": [40, 1, 30, 11, 14, 43],
            "itemsize": 53,
        }
    ),
}
POINT = np.dtype([("x", "f8"), ("y", "f8")])
NESTED = np.dtype([("id", "u1"), ("at", POINT), ("grid", ">i4", (2, 3)), ("path", POINT, 2)])
every_layout = pytest.mark.parametrize("dtype", LAYOUTS.values(), ids=LAYOUTS)


def filled(dtype, length=5):
    array, random = np.zeros(length, dtype), np.random.default_rng(0)

    def fill(view):
        if view.dtype.names:
            for name in view.dtype.names:
                fill(view[name])
        else:
            view[...] = random.integers(0, 50, view.shape).astype(view.dtype)

    fill(array)
    return array


@every_layout
def test_fields_are_read_by_name_and_position(dtype):
    def read(a, i):
        r = a[i]
        return r["flag"], r["x"], r["n"], r["half"], r["z"], r["when"], r[1], r[-1], len(r)

    for i in (0, -1, 5):
        check_kernel(read, filled(dtype), i)
    check_kernel(read, filled(dtype)[::-2], 1)


@every_layout
def test_stores_write_through(dtype):
    def update(a):
        for r in a:
            r["x"] += r["n"]
            r[2] = 7.9
        a[1]["when"] += np.timedelta64(1, "h")
        a[2]["z"] = 1j
        a[3]["half"] = 0.1
        a[4]["flag"] = 0

    check_kernel(update, filled(dtype))


@every_layout
def test_whole_records_are_assigned(dtype):
    def assign(a, other):
        a[0] = a[1]
        a[2] = (0, 1, 2.5, 3, 4, np.datetime64("2020-01-01"))
        a[3] = other[4]
        a[4] = 1
        other[:2] = a[2]
        other[2:4] = a[:2]

    check_kernel(assign, filled(dtype), filled(LAYOUTS["aligned"]))


@every_layout
def test_padding_is_left_alone(dtype):
    def store(a):
        a[0] = (1, 2, 3, 4, 5, 6)

    actual, expected = (np.full(2 * dtype.itemsize, 0xAB, np.uint8) for _ in range(2))
    kb.njit(store)(actual.view(dtype))
    store(expected.view(dtype))
    assert_same(actual, expected)


def test_a_record_sees_later_stores_and_a_copy_does_not():
    def swap(a):
        kept, copied = a[0], a[0].copy()
        a[0], a[1] = a[1], a[0]
        return kept["x"], copied["x"]

    check_kernel(swap, filled(POINT))


def test_a_stored_value_must_fit():
    def store_field(a, n):
        a[0]["n"] = n

    def store_tuple(a, n):
        a[0] = (1, 1.0, n, 1.0, 1j, 1)

    for function in (store_field, store_tuple):
        check_kernel(function, filled(PACKED), 40_000)


def test_nested_records_and_subarrays():
    def update(a, i):
        r = a[i]
        r["at"]["x"] += r["grid"][1, 2]
        r["grid"][0] = 9
        r["path"][1]["y"] = r["id"]
        r["path"][0] = r["at"]
        a[0]["grid"] = r["grid"] * 2
        a[1] = (1, (2.0, 3.0), 4, r["path"])
        a[2]["at"] = (5, 6)
        return r["grid"], r["at"], r["path"]

    check_kernel(update, filled(NESTED), 3)
    check_kernel(lambda a, j: a[0]["grid"][0, j], filled(NESTED), 3)


def test_equality():
    def equal(a, b):
        return a[0] == b[0], a[0] != b[0], a[1] == b[1], a == b, a != b[0]

    for dtype, other in [(PACKED, LAYOUTS["scattered"]), (NESTED, NESTED), (POINT, [("x", "i4"), ("y", "f4")])]:
        a = filled(dtype)
        b = a.astype(other)
        b[1] = b[2]
        check_kernel(equal, a, b)
    check_kernel(equal, np.array([(np.nan, 0), (0.0, 0)], POINT), np.array([(np.nan, 0), (-0.0, 0)], POINT))


def test_unpacking_and_looping_over_fields():
    def fields(a, k):
        x, y = a[0]
        total = 0.0
        for name in a.dtype.names:
            total += a[1][name]
        for value in a[2]:
            total += value
        return x, y, total, tuple(a[3]), bool(a[0]), a[4][k]

    for k in (0, -1, 2):
        check_kernel(fields, filled(POINT), k)


def test_a_record_with_many_fields():
    def copy(a):
        a[0] = a[1]
        return a[0] == a[1]

    check_kernel(copy, filled([(f"f{index}", "i2") for index in range(40)]))


Pair = collections.namedtuple("Pair", "first second")


def test_new_arrays_of_a_captured_dtype():
    def make(n):
        zeros, points = np.zeros((2, n), NESTED), np.empty(n, POINT)
        for i in range(n):
            points[i] = Pair(i, -i)
            zeros[1, i]["at"] = points[i]
        return zeros, points, np.zeros_like(points), np.ones(n, POINT), points.copy(), np.array([(1.0, 2.0)], POINT)

    for n in (0, 3):
        check_kernel(make, n)


def test_record_arguments_and_results_share_memory():
    @kb.njit
    def bump(r):
        r["x"] += 1
        return r

    a = np.zeros(3, POINT)
    bump(a[1])["y"] = 5
    kb.njit(lambda a: a[2])(a)["y"] = 7
    assert a.tolist() == [(0, 0), (1, 5), (0, 7)]
    assert_same(kb.njit(lambda: np.ones(2, POINT)[1])(), np.ones(2, POINT)[1])
    assert kb.typeof(a[0]) == kb.from_dtype(POINT)
    assert kb.njit(kb.float64(kb.from_dtype(POINT)))(lambda r: r["y"])(a[1]) == 5


def test_a_captured_record_is_live():
    a = np.zeros(1, POINT)
    origin = a[0]
    kernel = kb.njit(lambda: origin["x"])
    assert kernel() == 0
    a["x"] = 4
    assert kernel() == 4


def test_fields_as_attributes():
    def move(a, r):
        a[0].x = a[1].y + r.x
        a.y[2] += 1
        a.x *= 2
        return a.x.shape, a.y

    actual, expected = (filled(POINT).view(np.recarray) for _ in range(2))
    assert_same(kb.njit(move)(actual, actual[3]), move(expected, expected[3]))
    assert_same(np.asarray(actual), np.asarray(expected))
    assert kb.njit(lambda a: a[1].at.y)(filled(NESTED)) == filled(NESTED)[1]["at"]["y"]


def set_field(a):
    a[0]["id"] = 1


def set_attribute(a):
    a[0].at.x = 1


def set_subarray(a):
    a[0]["grid"][0, 0] = 1


def set_column(a):
    a.id = 1


def set_record(a):
    a[0] = a[1]


@pytest.mark.parametrize("store", [set_field, set_attribute, set_subarray, set_column, set_record])
def test_read_only_arrays_stay_read_only(store):
    a = filled(NESTED)
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        kb.njit(store)(a)
    assert_same(a, filled(NESTED))


def test_read_only_records_stay_read_only():
    def store(r):
        r["x"] = 1

    a = np.frombuffer(bytes(16), POINT)
    with pytest.raises(ValueError, match="read-only"):
        kb.njit(store)(a[0])
    with pytest.raises(ValueError, match="read-only"):
        store(kb.njit(lambda a: a[0])(a))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, k: a[0]["weight"], "no field `weight`"),
        (lambda a, k: a[0].weight, "no field `weight`"),
        (lambda a, k: a.shap, "has no attribute `shap`"),
        (lambda a, k: a[0][k], "must be known while compiling"),
        (lambda a, k: a[0].size, r"write `\['size'\]`"),
        (lambda a, k: a[0] == (1, 2.0), "only with a record"),
        (lambda a, k: a[0] < a[1], "cannot be applied"),
        (lambda a, k: np.array([(1, 2, 3)], a.dtype), "cannot store 3 fields"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(kb.CompileError, match=message):
        kb.njit(function)(np.zeros(2, [("size", "i4"), ("price", "f8")]), 1)


@every_layout
def test_vectorize_over_records(dtype):
    a = filled(dtype)
    assert_same(kb.vectorize(lambda r, scale: r["x"] * scale + r["n"])(a, 2.0), a["x"] * 2.0 + a["n"])


def test_vectorize_returns_records():
    a = filled(POINT)
    further = kb.vectorize(lambda p, q: p if p["x"] > q["x"] else q)
    expected = np.where(a["x"] > a["x"][::-1], a, a[::-1])
    assert_same(further(a, a[::-1]), expected)
    assert_same(kb.njit(lambda a: further(a, a[::-1]))(a), expected)


@pytest.mark.parametrize(
    "records",
    [
        np.ones(2, [("x", ">i4"), ("y", "<f8", 2)]),
        np.ones(2, [("x", "i1"), ("y", "f8"), ("z", "i2")])[["x", "z"]],
        np.ones(2, np.dtype([("x", "i1"), ("y", ">f8")], align=True)),
    ],
)
def test_joined_records_are_native_and_lose_their_gaps(records):
    check_kernel(lambda a: (np.concatenate((a, a)), np.resize(a, 3), np.array([a[0], a[1]]), np.roll(a, 1)), records)


def test_records_are_selected_by_a_bytes_field():
    def rainfall_at(readings, station):
        total = np.float32(0)
        for reading in readings:
            if reading["station"] == station:
                total += reading["rain"]
        return total

    readings = np.array([(b"OSL", 1), (b"OSLO", 2), (b"", 4), (b"OSL", 8)], [("station", "S4"), ("rain", "f4")])
    assert [check_kernel(rainfall_at, readings, name) for name in (b"OSL", b"OSLO", b"", b"O")] == [9, 2, 4, 0]
