"""Type objects for signatures and `locals=`, spelled as in Numba: `float64(float64[:, ::1], int32)`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from kernbox import _native

__all__ = [
    "b1", "bool_", "boolean", "byte", "c8", "c16", "complex64", "complex128", "double", "f2", "f4", "f8", "float16",
    "float32", "float64", "from_dtype", "i1", "i2", "i4", "i8", "int8", "int16", "int32", "int64", "int_", "intc",
    "intp", "none", "optional", "typeof", "u1", "u2", "u4", "u8", "uint", "uint8", "uint16", "uint32", "uint64",
    "uintc", "uintp", "void",
]  # fmt: skip


class Type:
    """The type of a value in a kernel. Calling it with argument types makes a signature that returns it."""

    def __call__(self, *arguments: Any) -> Any:
        return Signature(self, arguments)

    def _key(self) -> tuple[object, ...]:
        return type(self), *vars(self).values()

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Type) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    @property
    def name(self) -> str:
        return repr(self)


class Scalar(Type):
    """A number, or any other element of an array. `python` marks Python's own bool, int, float or complex."""

    def __init__(self, dtype: Any, python: bool = False) -> None:
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.python = python

    def __call__(self, *arguments: Any) -> Any:
        """A signature, given types; the converted number, given a value."""
        if len(arguments) == 1 and not isinstance(arguments[0], Type):
            return self.dtype.type(arguments[0])
        return super().__call__(*arguments)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> Array:
        """An array of this type, with `:` for each axis and `::1` on a contiguous first or last one."""
        axes = axes if isinstance(axes, tuple) else (axes,)
        if any(axis not in (slice(None), slice(None, None, 1)) for axis in axes):
            raise TypeError(f"write each axis of an array type as `:` or `::1`, as in `{self}[:, ::1]`")
        layout = "C" if not axes or axes[-1].step else "F" if axes[0].step else "A"
        return Array(self, len(axes), layout)

    def __repr__(self) -> str:
        if self.python:
            return type(self.dtype.type().item()).__name__
        return "bool_" if self.dtype.kind == "b" else str(self.dtype).lstrip("|<")


class Array(Type):
    """An array. `layout` is "C", "F", "R" (only the last axis is contiguous) or "A" (any)."""

    def __init__(self, dtype: Scalar, ndim: int, layout: str, readonly: bool = False) -> None:
        if not isinstance(dtype, Scalar) or ndim < 0 or layout not in ("C", "F", "R", "A"):
            raise TypeError("an array type takes an element type, a rank and a layout, as in `Array(float64, 2, 'C')`")
        self.dtype = Scalar(dtype.dtype)
        self.ndim = ndim
        self.layout = "C" if ndim == 0 or (ndim == 1 and layout != "A") else layout
        self.readonly = readonly

    def __repr__(self) -> str:
        contiguous = {"C": self.ndim - 1, "R": self.ndim - 1, "F": 0}.get(self.layout)
        axes = ", ".join("::1" if axis == contiguous else ":" for axis in range(self.ndim)) or "()"
        notes = ["read-only"] * self.readonly + ["strided rows"] * (self.layout == "R")
        return f"{self.dtype}[{axes}]" + (f" ({', '.join(notes)})" if notes else "")


class Tuple(Type):
    def __init__(self, types: Iterable[Type]) -> None:
        self.types = tuple(map(as_type, types))

    def __repr__(self) -> str:
        return f"tuple[{', '.join(map(repr, self.types))}]"


class Optional(Type):
    """A value of a type, or None."""

    def __init__(self, type: Type) -> None:
        self.type = as_type(type)

    def __repr__(self) -> str:
        return f"{self.type} | None"


class Text(Type):
    def __init__(self, unicode: bool) -> None:
        self.unicode = unicode

    def __repr__(self) -> str:
        return "str" if self.unicode else "bytes"


class Container(Type):
    """The base of the types of lists, dicts and sets."""

    _class_name: ClassVar[str]

    def __init__(self, *types: Type) -> None:
        self.types = tuple(as_declared(as_type(ty)) for ty in types)

    def _item_types(self) -> Iterable[Type]:
        return map(as_item, self.types)

    def __repr__(self) -> str:
        return f"{self._class_name}[{', '.join(map(repr, self.types))}]"


class ListType(Container):
    _class_name = "list"

    def __init__(self, item_type: Type) -> None:
        super().__init__(item_type)


class DictType(Container):
    _class_name = "dict"

    def __init__(self, key_type: Type, value_type: Type) -> None:
        super().__init__(key_type, value_type)


class Set(Container):
    _class_name = "set"

    def __init__(self, item_type: Type) -> None:
        super().__init__(item_type)


class NoneType(Type):
    def __repr__(self) -> str:
        return "none"


class Opaque(Type):
    """A type that is inferred but cannot be declared, such as that of a function."""

    def __init__(self, description: str) -> None:
        self.description = description

    def __repr__(self) -> str:
        return self.description


class Signature:
    """The types of a kernel's arguments, and of its result unless that is left to inference."""

    def __init__(self, return_type: Type | None, args: Iterable[Any]) -> None:
        self.return_type = return_type
        self.args = tuple(map(as_type, args))

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Signature) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.return_type, self.args))

    def __repr__(self) -> str:
        result = "" if self.return_type is None else "void" if self.return_type == none else self.return_type
        return f"{result}({', '.join(map(repr, self.args))})"


def UniTuple(dtype: Type, count: int) -> Tuple:
    return Tuple([dtype] * count)


def NPDatetime(unit: str) -> Scalar:
    return Scalar(f"M8[{unit}]")


def NPTimedelta(unit: str) -> Scalar:
    return Scalar(f"m8[{unit}]")


def CharSeq(count: int) -> Scalar:
    return Scalar(f"S{count}")


def UnicodeCharSeq(count: int) -> Scalar:
    return Scalar(f"U{count}")


def from_dtype(dtype: Any) -> Scalar:
    """The type of the elements of an array with this dtype."""
    array = _native.type_of(np.empty(0, dtype))
    assert isinstance(array, Array)
    return array.dtype


def typeof(value: object) -> Type:
    """The type that declares this value in a signature. A Python number gives NumPy's type of the same width."""
    return as_declared(_native.type_of(value))


def as_declared(ty: Type) -> Type:
    """The type without the distinction between Python's scalars and NumPy's."""
    if isinstance(ty, Tuple):
        return Tuple(map(as_declared, ty.types))
    return Scalar(ty.dtype) if isinstance(ty, Scalar) else ty


def as_item(ty: Type) -> Type:
    """The type that a container of this declared type holds. Numbers as wide as Python's own are Python's."""
    if isinstance(ty, Tuple):
        return Tuple(map(as_item, ty.types))
    return Scalar(ty.dtype, python=True) if ty in (bool_, int64, float64, complex128) and isinstance(ty, Scalar) else ty


def as_type(value: object) -> Type:
    """A type object, given one or a NumPy dtype or scalar class."""
    if isinstance(value, Type):
        return value
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return from_dtype(value)
    raise TypeError(f"{value!r} is not a type; write one such as `kernbox.float64` or `kernbox.int32[:]`")


def as_signature(value: object) -> Signature:
    """A signature, given one, its text, or a tuple of argument types."""
    if isinstance(value, str):
        try:
            # The text is the caller's own code, in which the names of this module are the only ones defined.
            value = eval(value.strip(), {"__builtins__": {}}, globals())
        except (NameError, SyntaxError, TypeError) as error:
            example = "write one such as 'float64(float64[:], int64)'"
            raise TypeError(f"{value!r} is not a signature ({error.args[0]}); {example}") from None
        value = (value,) if isinstance(value, Type) else value
    if isinstance(value, Signature):
        return value
    if isinstance(value, tuple):
        return Signature(None, value)
    raise TypeError(f"{value!r} is not a signature; write `float64(float64[:], int64)` or a tuple of argument types")


boolean = bool_ = b1 = Scalar("bool")
int8 = i1 = Scalar("int8")
int16 = i2 = Scalar("int16")
int32 = i4 = intc = Scalar("int32")
int64 = i8 = intp = int_ = Scalar("int64")
uint8 = u1 = byte = Scalar("uint8")
uint16 = u2 = Scalar("uint16")
uint32 = u4 = uintc = Scalar("uint32")
uint64 = u8 = uintp = uint = Scalar("uint64")
float16 = f2 = Scalar("float16")
float32 = f4 = Scalar("float32")
float64 = f8 = double = Scalar("float64")
complex64 = c8 = Scalar("complex64")
complex128 = c16 = Scalar("complex128")
none = void = NoneType()
optional = Optional
List = ListType
unicode_type = string = Text(unicode=True)
bytes_type = Text(unicode=False)
