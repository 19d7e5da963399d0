"""The methods that cut text apart, put it together and pad it."""

from ..containers.arguments import as_size
from ..containers.lists import new_list
from ..primitives import Array, Value, get, type_of
from .builder import new_builder
from .sequence import Sequence
from .units import between, ends_line, find_first, find_last, is_space


class Editing(Sequence):
    def _new_list(self) -> Value:
        return new_list(type_of(self._part(0, 0)), 4)

    def _separator(self, sep: Value) -> Array:
        units = self._units_of(sep)
        if len(units) == 0:
            raise ValueError("empty separator")
        return units

    def split(self, sep: Value = None, maxsplit: int = -1) -> Value:
        """A list of the parts between separators, or between runs of white space."""
        units, parts, start, maxsplit = self._units, self._new_list(), 0, as_size(maxsplit)
        if sep is not None:
            separator = self._separator(sep)
            while len(parts) != maxsplit and (stop := find_first(units, separator, start, len(units))) >= 0:
                parts.append(self._part(start, stop))
                start = stop + len(separator)
            parts.append(self._part(start, len(units)))
            return parts
        while start < len(units):
            stop = start + 1
            if not is_space(get(units, start)):
                while stop < len(units) and (len(parts) == maxsplit or not is_space(get(units, stop))):
                    stop += 1
                parts.append(self._part(start, stop))
            start = stop
        return parts

    def rsplit(self, sep: Value = None, maxsplit: int = -1) -> Value:
        """Like `split`, but counting from the end."""
        parts = self._new_list()
        for part in reversed(self[::-1].split(None if sep is None else sep[::-1], maxsplit)):
            parts.append(part[::-1])
        return parts

    def splitlines(self, keepends: bool = False) -> Value:
        """A list of the lines."""
        units, lines, start = self._units, self._new_list(), 0
        while start < len(units):
            stop = start
            while stop < len(units) and not ends_line(get(units, stop)):
                stop += 1
            is_pair = stop + 1 < len(units) and get(units, stop) == 13 and get(units, stop + 1) == 10
            after = min(stop + (2 if is_pair else 1), len(units))
            lines.append(self._part(start, after if keepends else stop))
            start = after
        return lines

    def _around(self, start: int, stop: int) -> tuple[Value, Value, Value]:
        return self._part(0, start), self._part(start, stop), self._part(stop, len(self))

    def partition(self, sep: Value, /) -> tuple[Value, Value, Value]:
        """What comes before the first separator, the separator, and what comes after."""
        start = find_first(self._units, self._separator(sep), 0, len(self))
        return self._around(len(self) if start < 0 else start, len(self) if start < 0 else start + len(sep))

    def rpartition(self, sep: Value, /) -> tuple[Value, Value, Value]:
        """What comes before the last separator, the separator, and what comes after."""
        start = find_last(self._units, self._separator(sep), 0, len(self))
        return self._around(max(start, 0), 0 if start < 0 else start + len(sep))

    def join(self, iterable: Value, /) -> Value:
        """The items one after another, with this text between them."""
        builder, is_first = new_builder(self._unit, 16), True
        for item in iterable:
            if not is_first:
                builder._add(self._units)
            builder._add(self._units_of(item))
            is_first = False
        return self._finish(builder)

    def replace(self, old: Value, new: Value, /, count: int = -1) -> Value:
        """A copy with each occurrence of one part, or the first so many, changed to another."""
        units, part, count = self._units, self._units_of(old), as_size(count)
        builder, copied, start, done = new_builder(self._unit, len(units)), 0, 0, 0
        while done != count and (place := find_first(units, part, start, len(units))) >= 0:
            builder._add(between(units, copied, place))
            builder._add(self._units_of(new))
            copied, start, done = place + len(part), place + max(len(part), 1), done + 1
        builder._add(between(units, copied, len(units)))
        return self._finish(builder)

    def _strip(self, chars: Value, left: bool, right: bool) -> Value:
        units, start, stop = self._units, 0, len(self)

        def is_stripped(index: int) -> bool:
            return is_space(get(units, index)) if chars is None else get(units, index) in self._units_of(chars)

        while left and start < stop and is_stripped(start):
            start += 1
        while right and start < stop and is_stripped(stop - 1):
            stop -= 1
        return self._part(start, stop)

    def strip(self, chars: Value = None, /) -> Value:
        """Without white space, or these characters, at either end."""
        return self._strip(chars, True, True)

    def lstrip(self, chars: Value = None, /) -> Value:
        """Without white space, or these characters, at the start."""
        return self._strip(chars, True, False)

    def rstrip(self, chars: Value = None, /) -> Value:
        """Without white space, or these characters, at the end."""
        return self._strip(chars, False, True)

    def removeprefix(self, prefix: Value, /) -> Value:
        """Without a prefix, if it has it."""
        return self._part(len(self._units_of(prefix)) if self.startswith(prefix) else 0, len(self))

    def removesuffix(self, suffix: Value, /) -> Value:
        """Without a suffix, if it has it."""
        return self._part(0, len(self) - (len(self._units_of(suffix)) if self.endswith(suffix) else 0))

    def _margin(self, width: Value) -> int:
        return max(as_size(width), len(self)) - len(self)

    def _padded(self, left: int, right: int, fillchar: Value) -> Value:
        if fillchar is not None and len(fillchar) != 1:
            raise TypeError("The fill character must be exactly one character long")
        fill = 32 if fillchar is None else get(self._units_of(fillchar), 0)
        builder = new_builder(self._unit, left + len(self) + right)
        builder._fill(fill, left)
        builder._add(self._units)
        builder._fill(fill, right)
        return self._finish(builder)

    def ljust(self, width: int, fillchar: Value = None, /) -> Value:
        """Padded on the right to a width."""
        return self._padded(0, self._margin(width), fillchar)

    def rjust(self, width: int, fillchar: Value = None, /) -> Value:
        """Padded on the left to a width."""
        return self._padded(self._margin(width), 0, fillchar)

    def center(self, width: int, fillchar: Value = None, /) -> Value:
        """Padded on both sides to a width."""
        margin = self._margin(width)
        left = (margin >> 1) + (margin & as_size(width) & 1)
        return self._padded(left, margin - left, fillchar)

    def expandtabs(self, tabsize: int = 8) -> Value:
        """With each tab replaced by the spaces up to the next multiple of a width."""
        builder, line_start, tabsize = new_builder(self._unit, len(self)), 0, as_size(tabsize)
        for unit in self._units:
            if unit != 9:
                builder._fill(unit, 1)
            elif tabsize > 0:
                builder._fill(32, tabsize - (len(builder) - line_start) % tabsize)
            if unit in (10, 13):
                line_start = len(builder)
        return self._finish(builder)

    def zfill(self, width: int, /) -> Value:
        """Padded to a width with zeros, which come after any sign."""
        units, margin = self._units, self._margin(width)
        signs = int(len(units) > 0 and get(units, 0) in (43, 45))
        builder = new_builder(self._unit, len(units) + margin)
        builder._add(between(units, 0, signs))
        builder._fill(48, margin)
        builder._add(between(units, signs, len(units)))
        return self._finish(builder)
