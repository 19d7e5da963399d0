"""Type objects, signature strings and `typeof`."""

import pickle

import numpy as np
import pytest

import kernbox as kb
from kernbox.types import Array, Tuple, as_signature


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("float64(float64[:, ::1], int32)", kb.float64(kb.float64[:, ::1], kb.int32)),
        ("void(f4[::1, :])", kb.void(Array(kb.float32, 2, "F"))),
        ("UniTuple(i8, 2)(b1)", Tuple([kb.int64, kb.int64])(kb.boolean)),
        ("f8(optional(f8))", kb.float64(kb.optional(kb.float64))),
        ("c16()", kb.complex128()),
        ("f8, u1[:]", (kb.float64, kb.uint8[:])),
        ("f8[:]", (kb.float64[:],)),
    ],
)
def test_a_string_spells_the_same_signature_as_objects(text, expected):
    signature = as_signature(text)
    assert signature == as_signature(expected) == pickle.loads(pickle.dumps(signature))


@pytest.mark.parametrize("text", ["flot64(f8)", "f8(f8", "f8(f8[3])", "", "3"])
def test_a_bad_signature_is_refused_at_the_decorator(text):
    with pytest.raises(TypeError, match="signature"):
        kb.njit(text)


def test_typeof_sees_layouts():
    grid = np.zeros((4, 6), np.float32)
    assert kb.typeof(grid) == kb.float32[:, ::1]
    assert kb.typeof(grid.T) == kb.float32[::1, :]
    assert kb.typeof(grid[:, ::2]) == kb.float32[:, :]
    assert kb.typeof(grid[:, :2]).layout == "R"
    assert kb.typeof(np.broadcast_to(grid, grid.shape)).readonly


def test_typeof_gives_declarable_scalars():
    values = (True, 1, 1.0, 1j, np.uint16(1), np.longlong(1), None)
    expected = (kb.boolean, kb.int64, kb.float64, kb.complex128, kb.uint16, kb.int64, kb.none)
    assert kb.typeof(values) == Tuple(expected)


@pytest.mark.parametrize(
    "dtype", ["f2", ">i4", "S3", ">U2", "M8[10ms]", "m8", [("a", ">f4"), ("b", [("c", "u1", (2, 3))])]], ids=str
)
def test_a_dtype_survives_the_trip_through_the_compiler_types(dtype):
    assert kb.from_dtype(dtype).dtype == np.dtype(dtype)


def test_renamed_fields_are_seen():
    array = np.zeros(1, [("a", "f8")])
    kb.typeof(array)
    array.dtype.names = ("b",)
    assert kb.typeof(array).dtype.dtype.names == ("b",)


def test_a_scalar_type_is_a_dtype_and_a_cast():
    assert np.zeros(1, kb.int16).dtype == np.int16
    assert repr(kb.float32(2)) == "np.float32(2.0)"
    assert kb.njit(lambda x: np.full(2, kb.float32(x), kb.types.float32))(3).dtype == np.float32
