"""NumPy calls an inner loop many times with operands that move. Many short ones run as one kernel."""

import numpy as np
import pytest

import kernbox as kb


def mix(a, b):
    return (3 * a + b) % 101


@pytest.fixture(scope="module")
def ufunc():
    return kb.vectorize(mix)


REFERENCE = np.frompyfunc(mix, 2, 1)
TABLE = np.random.default_rng(0).integers(0, 100, (5000, 6))
VIEWS = {"whole": TABLE, "strided": TABLE[::-2, ::2], "by columns": TABLE[:300].copy("F"), "few rows": TABLE[:9]}


@pytest.mark.parametrize("axis", [0, 1, -1, -2])
@pytest.mark.parametrize("table", VIEWS.values(), ids=VIEWS)
def test_short_rows_combine_in_order(ufunc, table, axis):
    for method in "reduce", "accumulate":
        expected = getattr(REFERENCE, method)(table.astype(object), axis).astype(int)
        np.testing.assert_array_equal(getattr(ufunc, method)(table, axis), expected, strict=True)


@pytest.mark.parametrize("axis", [0, 1])
def test_short_rows_keep_the_identity_and_the_dtype(axis):
    ufunc = kb.vectorize(identity=7)(lambda a, b: a + b)
    found = ufunc.reduce(TABLE.astype(np.int8), axis, np.float32)
    np.testing.assert_array_equal(found, (TABLE.sum(axis) + 7).astype(np.float32), strict=True)


def test_operands_may_change_length_and_overlap_between_inner_loops(ufunc):
    values, mask = TABLE[:, 0].copy(), TABLE[:, 1] > 30
    found = ufunc(values, np.int64(5), where=mask, out=np.zeros_like(values))
    np.testing.assert_array_equal(found, np.where(mask, mix(values, 5), 0))
    wide = np.resize(values, (5, 20_000))
    np.testing.assert_array_equal(ufunc(wide, values[:5, None]), mix(wide, values[:5, None]))
    expected = values.astype(object)
    REFERENCE.at(expected, TABLE[:, 2], TABLE[:, 3].astype(object))
    ufunc.at(values, TABLE[:, 2], TABLE[:, 3])
    assert values.tolist() == expected.tolist()


PLACES = np.random.default_rng(1).integers(-6, 6, (2, 400))


@pytest.mark.parametrize(
    ("shape", "indices"),
    [
        ((6,), PLACES),
        ((6,), PLACES[0].astype(np.uint8) % 6),
        ((6, 7), tuple(PLACES)),
        ((6, 2), PLACES[0]),
        ((2, 6), (slice(None), PLACES[0])),
        ((400,), PLACES[0] > 0),
    ],
)
def test_at_updates_in_order(ufunc, shape, indices):
    array = np.resize(TABLE, shape)
    for values in 5, np.resize(TABLE.T, array[indices].shape):
        expected = array.astype(object)
        REFERENCE.at(expected, indices, np.asarray(values).astype(object))
        ufunc.at(array, indices, values)
        assert array.tolist() == expected.tolist()


def test_at_keeps_numpys_rules():
    add, negate = kb.vectorize(lambda a, b: a + b), kb.vectorize(lambda a: -a)
    ours, numpys = np.arange(400, dtype=np.int8), np.arange(400, dtype=np.int8)
    for array, (first, second) in (ours, (add, negate)), (numpys, (np.add, np.negative)):
        first.at(array, PLACES[0], 100)
        first.at(array, PLACES[1], array)
        second.at(array, PLACES[0])
        with pytest.raises(IndexError, match="index 400 is out of bounds"):
            first.at(array, np.arange(401), 1)
    np.testing.assert_array_equal(ours, numpys)


def test_a_scattered_mask_runs_the_function_only_where_it_is_true():
    divide, mask = kb.vectorize(error_model="python")(lambda a, b: int(a) // int(b)), TABLE % 3 > 0
    out = TABLE.copy()
    assert divide(out, TABLE % 3, out, where=mask) is out
    np.testing.assert_array_equal(out, np.floor_divide(TABLE, TABLE % 3, TABLE.copy(), where=mask))
    flat, expected = TABLE.flatten(), TABLE.flatten()
    divide(flat[:-1], 2, out=flat[1:], where=mask.ravel()[1:])
    np.floor_divide(expected[:-1], 2, out=expected[1:], where=mask.ravel()[1:])
    np.testing.assert_array_equal(flat, expected)
    with pytest.raises(ZeroDivisionError):
        divide(TABLE, TABLE % 3, out=out, where=~mask)


def test_short_segments_and_middle_axes(ufunc):
    values, starts = TABLE[:, 0], np.append(np.arange(0, 5000, 4), [9, 9, 2])
    assert ufunc.reduceat(values, starts).tolist() == REFERENCE.reduceat(values.astype(object), starts).tolist()
    blocks = TABLE.reshape(-1, 5, 3)
    for method, keywords in ("reduce", {}), ("reduce", {"keepdims": True}), ("accumulate", {}):
        expected = getattr(REFERENCE, method)(blocks.astype(object), 1, **keywords).astype(int)
        np.testing.assert_array_equal(getattr(ufunc, method)(blocks, 1, **keywords), expected, strict=True)


def test_short_loops_follow_signatures_captured_values_and_the_time_limit():
    weight = 1.0
    ufunc = kb.vectorize(["f4(f4, f4)", "f8(f8, f8)"])(lambda a, b: a + weight * b)
    for weight in 1.0, 2.0:
        expected = (TABLE[:, 0] + weight * TABLE[:, 1:].sum(1)).astype(np.float32)
        np.testing.assert_array_equal(ufunc.reduce(TABLE.astype(np.float32), 1), expected, strict=True)

    @kb.vectorize(timeout=0.05)
    def endless(a, b):
        while a >= 0:
            a = (a + b) % 7
        return a

    with pytest.raises(kb.TimeLimitExceeded):
        endless.at(TABLE[0].copy(), PLACES[0], 1)
