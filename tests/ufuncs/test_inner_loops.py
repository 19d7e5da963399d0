"""NumPy calls an inner loop many times with operands that move. Short rows are reduced in fewer calls."""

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
