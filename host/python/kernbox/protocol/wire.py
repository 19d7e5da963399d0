"""The two forms of a message: plain JSON, and JSON followed by binary data. `values` says what the JSON means."""

from __future__ import annotations

import base64
import json
import struct
from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

BINARY = "application/vnd.kernbox"
JSON = "application/json"
# A reply that began before its work had ended. Each part has a status and a length: first what was printed, as UTF-8,
# and last the reply as it would otherwise have been.
STREAM = "application/vnd.kernbox.stream"
PART, PRINTED = struct.Struct("<HQ"), 100

# What a request can ask of a kernel beside calling it: a stage for some signature, or an attribute.
INSPECTIONS = ("explain", "inspect_asm", "inspect_ir", "inspect_types", "inspect_wasm", "inspect_wat")
ATTRIBUTES = ("identity", "nargs", "nout", "source")

OUTPUT_BYTES_AT_ONCE = 1 << 20
MAX_JSON_BYTES = 64 << 20
MAX_JSON_ITEMS = 1 << 22

# The digit is the version of the format.
_MAGIC = b"KBX1"
_PREFIX = struct.Struct("<4sI")
_ALIGNMENT = 16

Bytes = bytes | bytearray | memoryview
T = TypeVar("T")


class WireError(ValueError):
    """A message is malformed."""


class MessageTooLarge(WireError):
    """A message has more JSON than a reader accepts, or more data than its writer allows."""


class UnsupportedValue(TypeError):
    """A value has no form in a message."""


class Writer:
    """Collects the binary data of one message."""

    def __init__(self, media_type: str, max_data: int) -> None:
        self._is_binary = media_type == BINARY
        self._max_data = self._room = max_data
        self._parts: list[Bytes] = []
        self._size = 0

    def reserve(self, size: int) -> None:
        """Call it before making data, since a small array with strides of 0 can stand for any amount."""
        self._room -= size
        if self._room < 0:
            raise MessageTooLarge(f"its arrays are over the limit of {self._max_data} bytes")

    def add(self, data: memoryview) -> dict[str, Any]:
        """Returns the members that tell a reader where `data` is."""
        if not self._is_binary:
            return {"base64": base64.b64encode(data).decode()}
        padding = bytes(-self._size % _ALIGNMENT)
        self._parts += padding, data
        self._size += len(padding) + len(data)
        return {"offset": self._size - len(data)}

    def finish(self, document: object) -> bytes:
        text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        _check_size(text)
        if not self._is_binary:
            return text
        padding = bytes(-(_PREFIX.size + len(text)) % _ALIGNMENT)
        return b"".join([_PREFIX.pack(_MAGIC, len(text)), text, padding, *self._parts])


class Reader:
    """Splits a message into its JSON `document` and its data."""

    def __init__(self, message: Bytes, media_type: str) -> None:
        text, self._data = _split(memoryview(message)) if media_type == BINARY else (message, memoryview(b""))
        self._position = 0
        _check_size(text := bytes(text))
        try:
            self.document = json.loads(text.decode("utf-8-sig"), parse_constant=_refuse_constant)
        except RecursionError:
            raise WireError("the JSON is nested too deeply") from None
        except ValueError as error:
            raise WireError(f"the message is not valid JSON: {error}") from None

    def take(self, members: Mapping[str, Any], size: int) -> Bytes:
        """The `size` bytes that `members` point to. No byte is given out twice, so a message cannot inflate."""
        if "base64" in members:
            try:
                data = base64.b64decode(members["base64"], validate=True)
            except (TypeError, ValueError):
                raise WireError("`base64` is not valid Base64") from None
            if len(data) != size:
                raise WireError(f"`base64` holds {len(data)} bytes where {size} are needed")
            return data
        offset = members.get("offset")
        if type(offset) is not int or offset < self._position:
            raise WireError("data needs `base64`, or an `offset` that is past the data before it")
        if offset + size > len(self._data):
            raise WireError(f"{size} bytes at offset {offset} reach past the message's {len(self._data)} bytes of data")
        self._position = offset + size
        return self._data[offset : self._position]


def member(node: Mapping[str, Any], name: str, kind: type[T]) -> T:
    """A member of a decoded object, which must be there and have this type."""
    value = node.get(name) if type(node) is dict else None
    if type(value) is not kind:
        raise WireError(f"expected an object whose `{name}` has the type {kind.__name__}")
    return value


def read_count(value: object, name: str) -> int:
    if type(value) is not int or not 0 <= value < 2**63:
        raise WireError(f"`{name}` takes integers that are not negative")
    return value


def _split(message: memoryview) -> tuple[memoryview, memoryview]:
    if len(message) < _PREFIX.size or message[:3] != _MAGIC[:3]:
        raise WireError(f"a binary message starts with {_MAGIC.decode()} and the length of its JSON")
    magic, length = _PREFIX.unpack_from(message)
    if magic != _MAGIC:
        raise WireError(f"the message has format {magic!r}, and this version of kernbox reads {_MAGIC!r}")
    end = _PREFIX.size + length
    if end > len(message):
        raise WireError("the message ends inside its JSON")
    return message[_PREFIX.size : end], message[end + -end % _ALIGNMENT :]


def _check_size(text: bytes) -> None:
    # Parsed, an item takes dozens of times its length. Counting separators bounds that without parsing.
    too_many = len(text) > MAX_JSON_ITEMS and sum(map(text.count, b",[{")) > MAX_JSON_ITEMS
    if too_many or len(text) > MAX_JSON_BYTES:
        limit = f"{MAX_JSON_BYTES >> 20} MiB and {MAX_JSON_ITEMS} items"
        raise MessageTooLarge(f"the JSON of a message is limited to {limit}; use arrays, in the binary form")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f'{name} is written {{"type": "float", "value": "{float(name)}"}}')
