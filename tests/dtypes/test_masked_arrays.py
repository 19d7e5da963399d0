"""A masked array is refused by name wherever it appears, so a mask is never dropped."""

import collections
import dataclasses
import functools
import types

import numpy as np
import pytest

import kernbox as kb

MASKED = np.ma.masked_equal([4.0, -9999.0, 6.0], -9999.0)
RECORDS = np.ma.array(np.zeros(2, [("x", "f8")]), mask=[(True,), (False,)])
Named = collections.namedtuple("Named", "values")


@dataclasses.dataclass
class Holder:
    values: object


class Subclass(np.ma.MaskedArray):
    pass


VALUES = {
    "array": MASKED,
    "nothing masked": np.ma.array([1.0]),
    "subclass": MASKED.view(Subclass),
    "constant": np.ma.masked,
    "records": RECORDS,
    "record": RECORDS[0],
    "in a tuple": (1, (MASKED,)),
    "in a named tuple": Named(MASKED),
}
every_value = pytest.mark.parametrize("value", VALUES.values(), ids=VALUES)


@every_value
def test_as_an_argument(value):
    kernel = kb.njit(lambda x: x)
    kernel(MASKED.data)
    with pytest.raises(kb.CompileError, match="masked array"):
        kernel(value)


@every_value
def test_as_a_captured_value(value):
    namespace = types.SimpleNamespace(value=value)
    bound = functools.partial(lambda x: x, value)
    for function in (lambda: value, lambda: namespace.value, lambda x=value: x, lambda: bound()):
        with pytest.raises(kb.CompileError, match="masked array"):
            kb.njit(function)()


def test_as_an_attribute_that_is_read():
    holder = Holder(MASKED)
    assert kb.njit(lambda x: x)(holder) is holder
    for function, arguments in [(lambda x: x.values[1], [holder]), (lambda: holder.values[1], [])]:
        with pytest.raises(kb.CompileError, match=r"masked array|attribute `values`"):
            kb.njit(function)(*arguments)


def test_when_a_captured_array_becomes_masked():
    values = MASKED.data
    kernel = kb.njit(lambda: values[1])
    assert kernel() == -9999
    values = MASKED
    with pytest.raises(kb.CompileError, match="masked array"):
        kernel()


def test_a_ufunc_keeps_the_mask():
    result = kb.vectorize(lambda x: x * 2)(MASKED)
    assert result.tolist() == [8, None, 12]


def test_a_gufunc_would_mix_in_masked_elements():
    @kb.guvectorize("(n)->()")
    def total(values, out):
        out[0] = values.sum()

    with pytest.raises(kb.CompileError, match="masked array"):
        total(MASKED)
