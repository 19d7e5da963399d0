"""Values as text. The host does the formatting, so it is exactly Python's and NumPy's."""

from ..containers.arguments import lone
from ..primitives import (
    Value,
    code_points,
    describe,
    host,
    implements,
    is_number,
    is_portable,
    kind,
    members,
    refuse,
    type_of,
    unwrap,
)
from .strings import attempted, shown, text_from_host

EXCLAMATION_MARK = 33


@implements("hook.format")
def formatted(template: str, values: tuple[Value, ...]) -> Value:
    if template == "{:}" and len(members(values[0])) == 1:
        if type(values[0]) is str or (is_number(values[0]) and kind(values[0]) in "iu"):
            return str(values[0])
    plain = tuple(shown(value) for value in values)
    # A conversion, such as `!r`, needs an exception itself.
    if type_of(plain) is not type_of(values) and not any(point == EXCLAMATION_MARK for point in code_points(template)):
        return attempted("format_template", template, plain)
    return attempted("format_template", template, values)


@implements("builtins.format")
def format_(value: Value, format_spec: str = "", /) -> Value:
    """A value as text, laid out by a specification such as `.3f`."""
    return attempted("format", value, format_spec)


@implements("builtins.repr")
def repr_(value: Value, /) -> Value:
    """A value as Python would write it."""
    return text_from_host("repr", value)


@implements("builtins.ascii")
def ascii_(value: Value, /) -> Value:
    """`repr` with an escape for each character beyond ASCII."""
    return text_from_host("ascii", value)


def numeral(number: Value, specification: str) -> Value:
    number = lone(unwrap(number))
    if not is_number(number) or kind(number) not in "biu":
        refuse(f"{describe(number)} cannot be interpreted as an integer", "convert it with `int`")
    return format(number, specification)


@implements("builtins.bin")
def bin_(number: Value, /) -> Value:
    """An integer in binary, after `0b`."""
    return numeral(number, "#b")


@implements("builtins.oct")
def oct_(number: Value, /) -> Value:
    """An integer in octal, after `0o`."""
    return numeral(number, "#o")


@implements("builtins.hex")
def hex_(number: Value, /) -> Value:
    """An integer in hexadecimal, after `0x`."""
    return numeral(number, "#x")


@implements("builtins.print")
def print_(*values: Value, sep: Value = None, end: Value = None, file: None = None, flush: bool = False) -> None:
    """Write values to Python's `sys.stdout`."""
    if file is not None:
        refuse("a kernel can print only to `sys.stdout`", "leave out `file`, and use `contextlib.redirect_stdout`")
    if not all(part is None or isinstance(part, str) for part in (sep, end)):
        raise TypeError("sep and end must be None or a string")
    if not is_portable():
        host("text.print", None, tuple(shown(value) for value in values), sep, end, flush)
        return
    # The loader takes the words of one text.
    parts = tuple(shown(value) for value in values)
    host("text.print", None, (text_from_host("line", parts, sep, end),), None, "", flush)
