"""What a running kernel asks of Python about text. The kernel library calls the entries of `ROUTINES`.

The kernel may be untrusted, and Python cannot be stopped while it builds a string. So each routine takes time and
memory in proportion to its arguments, which the host has already measured, or else within a fixed bound.
"""

from __future__ import annotations

import datetime
import hashlib
import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kernbox._running.limits import BeyondLimit
from kernbox._running.output import print_values
from kernbox._running.times import parse_iso, require_portable, scale_span

MAX_WIDTH = 100_000
MAX_LENGTH = 1 << 24

# A routine reports one of these by its position from 1, so that the kernel's own `try` can catch it.
_FAILURES = (ValueError, TypeError, IndexError, KeyError, OverflowError)
_CODECS = re.compile(r"utf-?(8(-sig)?|(16|32)(-?[lb]e)?)|(us-)?ascii|latin-?1|iso-?8859-1")
_HANDLERS = ("strict", "ignore", "replace", "backslashreplace", "surrogateescape", "surrogatepass")
_CHANGES = ("upper", "lower", "swapcase", "capitalize", "title", "casefold", "hex")
_CONVERSION = re.compile(r"%([-+ #0-9.*(]*).", re.DOTALL)
# Narrow fields that each take the next value, which `str.format` itself can be trusted with. It is much quicker.
_PLAIN_TEMPLATE = re.compile(r"(?:[^{}]++|\{\{|\}\}|\{(?:![rsa])?(?::(?:[^{}\d%]|%(?=\})|\d{1,2}(?!\d))*+)?\})*+")

Text = str | bytes | bytearray


def _width_of(specification: str) -> float:
    numbers = [float(digits) for digits in re.findall(r"\d+", specification)]
    if any(number > MAX_WIDTH for number in numbers):
        raise BeyondLimit(f"a width or precision in a kernel can be at most {MAX_WIDTH}")
    return sum(numbers)


def _check_length(length: float) -> None:
    if length > MAX_LENGTH:
        raise BeyondLimit(f"the fields of a template in a kernel can have at most {MAX_LENGTH} characters")


def _format(value: object, specification: str) -> str:
    if isinstance(value, datetime.date):
        require_portable(specification)
    if len(specification) > 5:
        _width_of(specification)
    return format(value, specification)


class _Formatter(string.Formatter):
    """`str.format` without attributes, through which a kernel's text could read any object of the process."""

    def __init__(self) -> None:
        self._length = 0

    def _counted(self, text: str) -> str:
        # Even an empty field takes time.
        self._length += len(text) + 256
        _check_length(self._length)
        return text

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if "." in field_name:
            raise BeyondLimit("a template in a kernel cannot name attributes; pass the attribute as the argument")
        return super().get_field(field_name, args, kwargs)

    def convert_field(self, value: object, conversion: str | None) -> object:
        return value if conversion is None else self._counted(super().convert_field(value, conversion))

    def format_field(self, value: object, format_spec: str) -> str:
        return self._counted(_format(value, format_spec))


def format_template(template: str, values: tuple[object, ...]) -> str:
    """`template.format(*values)`, within bounds."""
    return template.format(*values) if _PLAIN_TEMPLATE.fullmatch(template) else _Formatter().format(template, *values)


def _interpolate(template: Text, values: object) -> str:
    """Bytes come back as the characters with the same numbers."""
    _check_length(len(template))
    width = 0.0
    for flags in _CONVERSION.findall(template if isinstance(template, str) else template.decode("latin-1")):
        if "*" in flags or "(" in flags:
            raise BeyondLimit("a template in a kernel cannot have `%*` or `%(name)`; use an f-string")
        width += _width_of(flags) if flags else 0
    _check_length(width)
    result = template % values
    return result if isinstance(result, str) else result.decode("latin-1")


def _reporting(function: Callable[..., str]) -> Callable[..., tuple[int, str]]:
    """The routine that answers with 0 and the function's text, or with the number of a failure and its message."""

    def attempt(*arguments: object) -> tuple[int, str]:
        try:
            return 0, function(*arguments)
        except BeyondLimit as error:
            raise ValueError(*error.args) from None
        except _FAILURES as error:
            number = next(number for number, cls in enumerate(_FAILURES, 1) if isinstance(error, cls))
            return number, str(error.args[0] if len(error.args) == 1 else error)

    return attempt


_attempt_format = _reporting(_format)


def _line(values: tuple[object, ...], sep: str | None, end: str | None) -> str:
    """What `print` writes."""
    return (" " if sep is None else sep).join(map(str, values)) + ("\n" if end is None else end)


def _format_or_relay(*arguments: Any) -> object:
    """A portable module passes three: its values packed for the loader, the name of another routine, and the values."""
    if len(arguments) == 2:
        return _attempt_format(*arguments)
    _, routine, values = arguments
    return ROUTINES[routine](*values)


def _transcode(text: Text, encoding: str, errors: str) -> tuple[bool, Text, str, int, int]:
    """Whether it worked, the result, and otherwise the reason with the start and end of what is at fault."""
    if not _CODECS.fullmatch(encoding.lower().replace("_", "-")):
        raise LookupError(f"a kernel knows the encodings UTF-8, UTF-16, UTF-32, ASCII and Latin-1, not {encoding!r}")
    if errors not in _HANDLERS:
        raise LookupError(f"a kernel knows the error handlers {', '.join(_HANDLERS)}, not {errors!r}")
    try:
        result = text.encode(encoding, errors) if isinstance(text, str) else text.decode(encoding, errors)
    except (UnicodeEncodeError, UnicodeDecodeError) as error:
        return False, b"" if isinstance(text, str) else "", error.reason, error.start, error.end
    return True, result, "", 0, 0


def _call_method(text: Text, method: str) -> object:
    if method not in _CHANGES and not method.startswith("is"):
        raise AttributeError(f"a kernel cannot ask Python for `{method}`")
    return getattr(text, method)()


def _parse_int(text: Text, base: int) -> tuple[bool, bool, int]:
    """Whether it is a numeral, whether it fits, and its value."""
    try:
        number = int(text, base)
    except ValueError:
        return False, False, 0
    return (True, True, number) if -(2**63) <= number < 2**63 else (True, False, 0)


def _parser(parse: Callable[[Any], object], stand_in: object) -> Callable[[object], tuple[bool, object]]:
    def attempt(text: object) -> tuple[bool, object]:
        try:
            return True, parse(text)
        except ValueError:
            return False, stand_in

    return attempt


ROUTINES: dict[str, Callable[..., object]] = {
    **{function.__name__: function for function in (ascii, hash, repr)},
    "call_method": _call_method,
    "digest": lambda data: hashlib.sha512(data).digest(),
    "format": _format_or_relay,
    "format_template": _reporting(format_template),
    "interpolate": _reporting(_interpolate),
    "line": _line,
    "parse_float": _parser(float, 0.0),
    "parse_hex": _parser(bytes.fromhex, b""),
    "parse_int": _parse_int,
    "parse_iso": parse_iso,
    "print": print_values,
    "scale_span": scale_span,
    "str": str,
    "transcode": _transcode,
}
