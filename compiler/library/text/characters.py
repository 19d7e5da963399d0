"""Case, classes of characters and numerals. ASCII is handled here, and the host knows the rest of Unicode."""

import numpy as np

from ..containers.arguments import as_bound
from ..primitives import (
    DType,
    Function,
    Value,
    coerce,
    counted,
    dtype_of,
    get,
    give_up,
    implements,
    kind,
    put,
    refuse,
    type_of,
)
from .builder import new_builder
from .editing import Editing
from .portable import text_routine
from .units import is_ascii, is_digit, is_letter, is_lower, is_space, is_upper, to_lower, to_upper

# Any numeral of this many decimal digits fits 64 bits.
SAFE_DIGITS = 18


class Text(Editing):
    """All that `str`, `bytes` and `bytearray` share."""

    def _needs_unicode(self) -> bool:
        return isinstance(self, str) and not is_ascii(self._units)

    def _by_host(self, method: str) -> Value:
        if isinstance(self, bytearray):
            return bytearray(bytes(self)._by_host(method))
        return text_routine("call_method", type_of(self._part(0, 0)), self, method)

    def _asking_host(self, method: str) -> bool:
        return bool(text_routine("call_method", type_of(False), self, method))

    def _mapped(self, change: Function) -> Value:
        builder = new_builder(self._unit, len(self))
        changed = builder._grow(len(self))
        for index in counted(0, len(changed)):
            put(changed, index, change(get(self._units, index)))
        return self._finish(builder)

    def _all(self, test: Function, method: str) -> bool:
        for unit in self._units:
            if not test(unit):
                return isinstance(self, str) and bool(unit >= 128) and self._asking_host(method)
        return len(self) > 0

    def _has_one_case(self, wanted: Function, unwanted: Function, method: str) -> bool:
        if self._needs_unicode():
            return self._asking_host(method)
        return any(wanted(unit) for unit in self._units) and not any(unwanted(unit) for unit in self._units)

    def upper(self) -> Value:
        """In upper case."""
        return self._by_host("upper") if self._needs_unicode() else self._mapped(to_upper)

    def lower(self) -> Value:
        """In lower case."""
        return self._by_host("lower") if self._needs_unicode() else self._mapped(to_lower)

    def swapcase(self) -> Value:
        """With each letter in the other case."""
        return self._by_host("swapcase")

    def capitalize(self) -> Value:
        """With the first character in upper case and the rest in lower."""
        return self._by_host("capitalize")

    def title(self) -> Value:
        """With each word capitalised."""
        return self._by_host("title")

    def isascii(self) -> bool:
        """Whether every character is ASCII."""
        return is_ascii(self._units)

    def isalpha(self) -> bool:
        """Whether it has only letters, and some."""
        return self._all(is_letter, "isalpha")

    def isdigit(self) -> bool:
        """Whether it has only digits, and some."""
        return self._all(is_digit, "isdigit")

    def isalnum(self) -> bool:
        """Whether it has only letters and digits, and some."""
        return self._all(lambda unit: is_letter(unit) | is_digit(unit), "isalnum")

    def isspace(self) -> bool:
        """Whether it has only white space, and some."""
        return len(self) > 0 and all(is_space(unit) for unit in self._units)

    def isupper(self) -> bool:
        """Whether it has letters in upper case and none in lower."""
        return self._has_one_case(is_upper, is_lower, "isupper")

    def islower(self) -> bool:
        """Whether it has letters in lower case and none in upper."""
        return self._has_one_case(is_lower, is_upper, "islower")

    def istitle(self) -> bool:
        """Whether it has words, each of them capitalised."""
        return self._asking_host("istitle")

    def __int__(self) -> int:
        return self._integer(False)

    def _integer(self, is_bounded: bool) -> int:
        units, total = self._units, 0
        signs = int(len(units) > 0 and get(units, 0) == 45)
        index = signs
        while index < min(len(units), SAFE_DIGITS) and is_digit(get(units, index)):
            total = total * 10 + int(get(units, index)) - 48
            index += 1
        if signs < index == len(units):
            return -total if signs else total
        return parsed(self, 10, is_bounded)

    def __float__(self) -> float:
        is_valid, number = text_routine("parse_float", type_of((False, 0.0)), self)
        if not is_valid:
            raise ValueError(f"could not convert string to float: {self!r}")
        return float(number)

    def __cast__(self, dtype: DType) -> Value:
        if kind(dtype) == "c":
            refuse("a kernel cannot read a complex number from text", "convert its parts with `float`")
        if kind(dtype) in "iu":
            return coerce(self._integer(dtype_of(dtype) != np.uint64), dtype)
        return coerce(len(self) > 0 if kind(dtype) == "b" else float(self), dtype)


@implements("hook.parse_int")
def parse_int(text: Value, /, base: Value) -> int:
    if not isinstance(text, (str, bytes, bytearray)):
        refuse("int() can't convert non-string with explicit base", "leave out the base")
    return parsed(text, base, False)


def parsed(text: Value, base: Value, is_bounded: bool) -> int:
    """With `is_bounded`, it is for a type in which NumPy too has no room for more than an int64."""
    is_valid, fits, number = text_routine("parse_int", type_of((False, False, 0)), text, as_bound(base))
    if not is_valid:
        raise ValueError(f"invalid literal for int() with base {base}: {text!r}")
    if not fits:
        if is_bounded:
            raise OverflowError("Python int too large to convert to C long")
        give_up(OverflowError(f"a Python int in a kernel has 64 bits, and {text!r} does not fit"))
    return int(number)
