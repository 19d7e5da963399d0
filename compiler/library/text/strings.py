"""`str` and `bytes`: views of code units that never change. NumPy's scalars are the same classes with another tag."""

import operator

import numpy as np

from ..containers.arguments import as_size
from ..containers.lists import ITEMS
from ..derivatives.rules import seen_as
from ..primitives import (
    Array,
    Buffer,
    Type,
    Value,
    buffer_of,
    cast,
    constant_data,
    counted,
    describe,
    dtype_of,
    get,
    implements,
    instance,
    is_array,
    is_constant,
    is_number,
    kind,
    make_view,
    offset_of,
    put,
    quotient,
    rarely,
    refuse,
    type_of,
    unwrap,
)
from .builder import Builder, new_builder
from .characters import Text
from .portable import text_routine
from .sequence import Sequence, as_byte
from .units import between, is_ascii, is_digit

# The tags: any text; an `np.str_` or `np.bytes_`; text in a builder's buffer, which `+` may extend in place.
PLAIN, NUMPY, BUILT = 0, 1, 2
ASCII_CODECS = ("utf-8", "utf8", "UTF-8", "ascii", "latin-1", "latin1")


def text_of(units: Array, tag: int) -> Value:
    cls = Bytes if units.itemsize == 1 else Str
    return instance(cls, buffer=buffer_of(units), offset=offset_of(units), length=len(units), tag=tag)


def finished(builder: Value, start: int = 0) -> Value:
    return text_of(builder._view(start, len(builder) - start), BUILT)


def converted(units: Array, unit: Value) -> Value:
    """New text with the same numbers as its code units."""
    builder = new_builder(unit, len(units))
    builder._add(units)
    return finished(builder)


@implements("hook.text")
def literal(constant: Value) -> Value:
    return text_of(constant_data(constant), PLAIN)


class Immutable(Text):
    buffer: Buffer
    offset: int
    length: int
    tag: int

    @property
    def _units(self) -> Array:
        return make_view(self.buffer, self.offset, (self.length,), "C", self._unit, False)

    def _finish(self, builder: Value, start: int = 0) -> Value:
        return finished(builder, start)

    def _part(self, start: int, stop: int) -> Value:
        return text_of(between(self._units, start, stop), PLAIN)

    @property
    def _is_numpy(self) -> bool:
        return self.tag == NUMPY

    def _extensible(self, extra: int) -> tuple[Value, int]:
        # What lies beyond a builder's length belongs to no text. Using it makes `+=` in a loop take linear time.
        if self.tag == BUILT:
            builder = instance(Builder, buffer=self.buffer, _unit=self._unit)
            start = quotient(self.offset - ITEMS, dtype_of(self._unit).itemsize)
            if start + self.length == len(builder):
                return builder, start
        return Sequence._extensible(self, extra)

    def item(self) -> Value:
        """One of NumPy's text scalars as Python's own."""
        return self._part(0, self.length)


def decimal(number: Value) -> Value:
    rest = cast(number, np.uint64)
    rest = ~rest + 1 if number < 0 else rest
    builder, start = new_builder(np.uint32, 20), 20
    digits = builder._grow(20)
    while start == 20 or rest != 0:
        start -= 1
        put(digits, start, rest % 10 + 48)
        rest //= 10
    if number < 0:
        start -= 1
        put(digits, start, 45)
    return finished(builder, start)


def text_from_host(routine: str, *arguments: Value) -> Value:
    return text_routine(routine, type_of(literal("")), *arguments)


def shown(value: Value) -> Value:
    """Something with the same `str` that the host can be given: for an exception, that comes from its arguments."""
    if not isinstance(value, BaseException):
        return value
    if hasattr(value, "__str__"):
        return value.__str__()
    if len(value.args) != 1:
        return value.args if len(value.args) > 1 else ""
    return repr(value.args[0]) if isinstance(value, KeyError) else value.args[0]


def attempted(routine: str, *arguments: Value) -> Value:
    """Like `text_from_host`, for a routine that reports failures by the numbers of `kernbox._running.text`."""
    failure, text = text_routine(routine, type_of((0, literal(""))), *arguments)
    if rarely(failure != 0):
        if failure == 1:
            raise ValueError(text)
        if failure == 2:
            raise TypeError(text)
        if failure == 3:
            raise IndexError(text)
        if failure == 4:
            raise KeyError(text)
        raise OverflowError(text)
    return text


def transcoded(text: Value, encoding: Value, errors: Value) -> Value:
    model = literal(b"" if isinstance(text, str) else "")
    answer = type_of((False, model, literal(""), 0, 0))
    is_valid, result, reason, start, end = text_routine("transcode", answer, text, encoding, errors)
    if rarely(not is_valid):
        if isinstance(text, str):
            raise UnicodeEncodeError(encoding, text, start, end, reason)
        raise UnicodeDecodeError(encoding, bytes(text), start, end, reason)
    return result


def is_ascii_codec(encoding: Value) -> bool:
    return is_constant(encoding) and encoding in ASCII_CODECS


@implements("builtins.str")
class Str(Immutable):
    """Unicode text."""

    def __new__(cls, object: Value = "", encoding: Value = None, errors: Value = None) -> Value:
        if encoding is not None or errors is not None:
            return object.decode("utf-8" if encoding is None else encoding, "strict" if errors is None else errors)
        if type(object) is str:
            return object if is_constant(object) else object.item()
        if is_number(object) and kind(object) in "iu" and not is_constant(object):
            return decimal(object)
        return text_from_host("str", shown(object))

    @property
    def _unit(self) -> Type:
        return np.uint32

    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> Value:
        """The bytes that spell it in an encoding."""
        if is_ascii_codec(encoding) and is_ascii(self._units):
            return converted(self._units, np.uint8)
        return transcoded(self, encoding, errors)

    def format(self, *values: Value) -> Value:
        """The template with its fields filled in by position."""
        return attempted("format_template", self, values)

    def __mod__(self, values: Value) -> Value:
        return attempted("interpolate", self, values)

    def translate(self, table: Value, /) -> Value:
        """With each character whose code is a key or a position of the table replaced by a code, a str or nothing."""
        builder = new_builder(np.uint32, len(self))
        for unit in self._units:
            if not (int(unit) in table if isinstance(table, dict) else unit < len(table)):
                builder._fill(unit, 1)
            elif table[int(unit)] is not None:
                replacement = unwrap(table[int(unit)])
                builder._add((replacement if isinstance(replacement, str) else chr(replacement))._units)
        return finished(builder)

    @staticmethod
    def maketrans(x: Value, y: Value, z: Value = None, /) -> Value:
        """A table for `translate` that maps the characters of one str to those of another, and drops a third's."""
        if len(x) != len(y):
            raise ValueError("the first two maketrans arguments must have equal length")
        table = {ord(old): ord(new) for old, new in zip(x, y)}
        if z is not None:
            for dropped in z:
                table[ord(dropped)] = None
        return table

    def casefold(self) -> Value:
        """In a form for comparing without regard to case."""
        return self._by_host("casefold")

    def isdecimal(self) -> bool:
        """Whether it has only decimal digits, and some."""
        return self._all(is_digit, "isdecimal")

    def isnumeric(self) -> bool:
        """Whether it has only numerals, and some."""
        return self._all(is_digit, "isnumeric")

    def isidentifier(self) -> bool:
        """Whether it is a valid name in Python."""
        return self._asking_host("isidentifier")

    def isprintable(self) -> bool:
        """Whether every character is printable."""
        return self._asking_host("isprintable")


class Binary(Text):
    """All that `bytes` and `bytearray` share."""

    @property
    def _unit(self) -> Type:
        return np.uint8

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> Value:
        """The text that the bytes spell in an encoding."""
        if is_ascii_codec(encoding) and is_ascii(self._units):
            return converted(self._units, np.uint32)
        return transcoded(self, encoding, errors)

    def __mod__(self, values: Value) -> Value:
        return self._copy_of(attempted("interpolate", self, values)._units)

    def hex(self) -> Value:
        """Two hexadecimal digits for each byte."""
        return text_from_host("call_method", self, "hex")

    def translate(self, table: Value, /) -> Value:
        """With each byte replaced by its entry in a table of 256."""
        replacements = self._units_of(table)
        if len(replacements) != 256:
            raise ValueError("translation table must be 256 characters long")
        return self._mapped(lambda unit: get(replacements, int(unit)))

    @staticmethod
    def maketrans(frm: Value, to: Value, /) -> Value:
        """A table for `translate` that maps each byte of one text to that of another."""
        if len(frm) != len(to):
            raise ValueError("maketrans arguments must have same length")
        table = bytearray(range(256))
        for index in counted(0, len(frm)):
            table[frm[index]] = to[index]
        return bytes(table)


def collect_bytes(source: Value, encoding: Value, errors: Value) -> Value:
    """A builder of what `bytes(source)` holds."""
    source, builder = unwrap(source), new_builder(np.uint8, 16)
    if hasattr(source, "_require_writable"):
        # A buffer gives its memory, and not its items.
        source = source._view
    if isinstance(source, str) != (encoding is not None):
        refuse("a str needs an encoding to become bytes, and nothing else takes one", "write `text.encode()`")
    if errors is not None and encoding is None:
        refuse("only a str with an encoding takes `errors`", "leave it out")
    if isinstance(source, str):
        builder._add(source.encode(encoding, "strict" if errors is None else errors)._units)
    elif isinstance(source, (bytes, bytearray)):
        builder._add(source._units)
    elif is_number(source) or (is_array(source) and source.ndim == 0 and kind(source) in "iu"):
        if source < 0:
            raise ValueError("negative count")
        builder._fill(0, as_size(source))
    elif is_array(source):
        whole = np.empty(source.shape, source.dtype)
        whole[...] = source
        seen_as(whole, np.uint8)
        builder._add(make_view(buffer_of(whole), 0, (whole.nbytes,), "C", np.uint8, False))
    else:
        for item in source:
            builder._fill(as_byte(item), 1)
    return builder


@implements("builtins.bytes")
class Bytes(Immutable, Binary):
    """A sequence of bytes that cannot change."""

    def __new__(cls, source: Value = b"", encoding: Value = None, errors: Value = None) -> Value:
        if isinstance(source, bytes) and encoding is None and errors is None:
            return source.item()
        return finished(collect_bytes(source, encoding, errors))

    @staticmethod
    def fromhex(string: Value, /) -> Value:
        """The bytes that pairs of hexadecimal digits spell."""
        is_valid, data = text_routine("parse_hex", type_of((False, literal(b""))), string)
        if not is_valid:
            raise ValueError("non-hexadecimal number found in fromhex() arg")
        return data


@implements("builtins.ord")
def ord_(character: Value, /) -> int:
    """The code of one character or byte."""
    if not isinstance(unwrap(character), (str, bytes, bytearray)):
        refuse(f"ord() expected string of length 1, but {describe(character)} found", "an item of bytes is its code")
    if len(character) != 1:
        raise TypeError(f"ord() expected a character, but string of length {len(character)} found")
    return int(get(character._units, 0))


@implements("builtins.chr")
def chr_(code: Value, /) -> Value:
    """The character with a code point."""
    if not 0 <= operator.index(code) < 0x110000:
        raise ValueError("chr() arg not in range(0x110000)")
    builder = new_builder(np.uint32, 1)
    builder._fill(code, 1)
    return finished(builder)
