"""Values survive both forms of a message, and no message makes the decoder do more than refuse it."""

import collections
import json
import os
import pickle
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from kernbox.protocol import values, wire

# KERNBOX_FUZZ_EXAMPLES=20000 gives a long run with fresh randomness.
LONG_RUN = int(os.environ.get("KERNBOX_FUZZ_EXAMPLES", 0))
fuzzing = settings(
    max_examples=LONG_RUN or 150,
    derandomize=not LONG_RUN,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
Point = collections.namedtuple("Point", "x y")

dtypes = arrays.nested_dtypes(max_leaves=4, max_itemsize=200).filter(lambda dtype: dtype.itemsize)
any_array = arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
keys = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.text(max_size=4) | st.just("type")
leaves = keys | st.floats() | st.complex_numbers() | st.binary(max_size=20) | any_array | dtypes
any_value = st.recursive(
    leaves | any_array.map(np.transpose) | arrays.from_dtype(np.dtype("f4")),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)


def described(value):
    """Equal for values of the same types and contents."""
    if isinstance(value, np.ndarray | np.generic):
        fields = value.dtype.names
        content = [described(value[name]) for name in fields] if fields else np.asarray(value).tobytes()
        return type(value), value.dtype, value.shape, content
    if isinstance(value, dict):
        return dict, [described(item) for item in value.items()]
    return (type(value), [described(item) for item in value]) if isinstance(value, list | tuple) else repr(value)


def binary(document, data=b""):
    text = json.dumps(document).encode()
    return b"KBX1" + struct.pack("<I", len(text)) + text + bytes(-(8 + len(text)) % 16) + data


def array_of(dtype="<f8", shape=(1,), offset=0):
    return {"type": "array", "dtype": dtype, "shape": list(shape), "offset": offset}


@fuzzing
@given(any_value, st.sampled_from([wire.BINARY, wire.JSON]))
def test_a_value_comes_back_the_same(value, media_type):
    assert described(values.decode(values.encode(value, media_type), media_type)) == described(value)


@pytest.mark.parametrize(
    "value",
    [{1, 2}, frozenset("a"), range(1, 9, 2), slice(None, 3), np.float32, bytearray(b"a"), Point(1, 2.0), "\ud800"],
    ids=ascii,
)
def test_other_values_come_back_the_same(value):
    assert repr(values.decode(values.encode(value, wire.BINARY), wire.BINARY)) == repr(value)


def test_the_layout_is_as_documented_and_arrays_are_the_callers_own():
    result = values.decode(binary([array_of("<i2", (2,)), array_of(">u2", (), 4)], b"\1\0\2\0\1\0"), wire.BINARY)
    assert [one.tolist() for one in result] == [[1, 2], 256]
    assert all(one.flags.owndata and one.flags.writeable for one in result)
    assert len(values.encode(np.zeros(100_000), wire.BINARY)) < 800_100


def test_only_the_elements_of_a_view_are_sent():
    records = np.array([(1, b"a secret")], [("open", "i1"), ("closed", "S8")])
    assert b"secret" not in values.encode(records[["open"]], wire.BINARY)
    assert b"secret" not in values.encode(np.array([b"shown", b"secret", b"shown"])[::2], wire.BINARY)


@pytest.mark.parametrize("value", [object(), np.array([None]), np.zeros(1, [("a", "O")]), print])
def test_what_only_a_pickle_could_carry_is_not_sent(value):
    with pytest.raises(TypeError, match="cannot be sent"):
        values.encode(value, wire.BINARY)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"", "starts with KBX1"),
        (pickle.dumps(np.zeros(2)), "starts with KBX1"),
        (b"KBX2\0\0\0\0", "has format b'KBX2'"),
        (b"KBX1\xff\xff\xff\xff{}", "ends inside"),
        (b"KBX1\1\0\0\0\xff", "not valid JSON"),
        (b"KBX1\xa0\x86\1\0" + b"[" * 100_000, "nested too deeply"),
        (binary(json.loads("[" * 50 + "]" * 50)), "nested more than"),
        (binary(float("nan")), "is written"),
        (binary(2**64), "64 bits"),
        (binary({"type": "pickle"}), "not a type"),
        (binary(array_of("|O8"), bytes(8)), "`dtype` is a string"),
        (binary(array_of({"fields": [["a", "O", 0]], "itemsize": 8}), bytes(8)), "`dtype` is a string"),
        (binary(array_of({"fields": [["a", "<f8", 4]], "itemsize": 8}), bytes(8)), "past the end of its record"),
        (binary(array_of("<M8[0s]"), bytes(8)), "cannot be zero"),
        (binary(array_of("|V0", (2**40,))), "`dtype` is a string"),
        (binary(array_of(shape=(2**40,)), bytes(8)), "reach past"),
        (binary(array_of(shape=(2**62, 2**62, 0))), "malformed"),
        (binary(array_of(shape=(-1,)), bytes(8)), "not negative"),
        (binary(array_of(offset=-8), bytes(16)), "past the data before it"),
        (binary([array_of(), array_of()], bytes(8)), "past the data before it"),
        (binary({**array_of(), "base64": "AAAA"}), "holds 3 bytes where 8"),
        (binary({"type": "set", "items": [[]]}), "unhashable"),
        (binary({"type": "namedtuple", "name": "a()", "fields": [], "items": []}), "identifier"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_message_is_refused_with_its_cause(message, cause):
    with pytest.raises(wire.WireError, match=cause):
        values.decode(message, wire.BINARY)


def test_json_that_would_inflate_is_refused_before_it_is_parsed():
    message = b"[" + b"[]," * wire.MAX_JSON_ITEMS + b"0]"
    tracemalloc.start()
    try:
        with pytest.raises(wire.MessageTooLarge):
            values.decode(message, wire.JSON)
        assert tracemalloc.get_traced_memory()[1] < len(message)
    finally:
        tracemalloc.stop()


def decode_or_refuse(message):
    try:
        value = values.decode(message, wire.BINARY)
    except wire.WireError:
        return
    if isinstance(value, np.ndarray):
        assert value.nbytes <= len(message) and not value.dtype.hasobject


@fuzzing
@given(any_value, st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 2), st.binary(max_size=2)), max_size=3))
def test_a_damaged_message_is_decoded_or_refused(value, edits):
    message = bytearray(values.encode(value, wire.BINARY))
    for position, removed, inserted in edits:
        position %= len(message)
        message[position : position + removed] = inserted
    decode_or_refuse(message)


TAGS = "array scalar tuple set frozenset dict float complex bytes bytearray range slice dtype scalar_type namedtuple"
numbers = st.integers(-1, 9) | st.sampled_from([2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1, 2**64, 0.5, True, None])
words = st.sampled_from(["a", "b", "", "nan", "F", "AAAA", "_", "ª", "class"]) | st.text(max_size=3)
odd_shapes = st.lists(numbers, max_size=3)
odd_dtypes = st.recursive(
    st.from_regex(r"[<>|]?[biufcSUVMmOT][0-9]{0,10}(\[[0-9]{0,10}[a-zA-Z]{1,2}\])?", fullmatch=True)
    | st.sampled_from(["<f8", "|u1", "<U1", "<m8[s]", "<U999999999", "|V999999999"]),
    lambda inner: (
        st.fixed_dictionaries({"base": inner, "shape": odd_shapes})
        | st.fixed_dictionaries(
            {"fields": st.lists(st.tuples(words | numbers, inner, numbers), max_size=3), "itemsize": numbers}
        )
    ),
    max_leaves=3,
)
odd_documents = st.recursive(
    numbers | words,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.fixed_dictionaries(
            {
                "type": st.sampled_from(TAGS.split()) | inner,
                "dtype": odd_dtypes,
                "shape": odd_shapes,
                "offset": numbers,
            },
            optional={"items": st.lists(inner, max_size=3), "fields": st.lists(words | inner, max_size=2)}
            | dict.fromkeys(["value", "real", "imag", "size", "name", "order", "base64"], inner),
        )
    ),
    max_leaves=6,
)


@fuzzing
@given(odd_documents | st.builds(array_of, odd_dtypes, odd_shapes), st.binary(min_size=64, max_size=64))
def test_a_crafted_message_is_decoded_or_refused(document, data):
    decode_or_refuse(binary(document, data))


@fuzzing
@given(st.sampled_from(["u1", "f8"]), numbers, st.lists(st.tuples(numbers, numbers | st.integers(-20, 20)), max_size=3))
def test_a_view_stays_within_its_buffer_or_is_refused(dtype, start, axes):
    buffer = np.zeros(64, np.uint8)
    members = {"shape": [length for length, _ in axes], "strides": [stride for _, stride in axes]}
    try:
        view = values.view_of([buffer], members | {"buffer": 0, "dtype": np.dtype(dtype), "start": start})
    except wire.WireError:
        return
    low, high = np.lib.array_utils.byte_bounds(view)
    assert buffer.ctypes.data <= low < high <= buffer.ctypes.data + 64
