"""Type objects for signatures and `locals=`, spelled as in Numba: `float64(float64[:, ::1], int32)`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, cast, overload

import numpy as np

from kernbox import _native

__all__ = [
    "b1", "bool_", "boolean", "byte", "c8", "c16", "complex64", "complex128", "double", "f2", "f4", "f8", "float16",
    "float32", "float64", "from_dtype", "i1", "i2", "i4", "i8", "int8", "int16", "int32", "int64", "int_", "intc",
    "intp", "none", "optional", "typeof", "u1", "u2", "u4", "u8", "uint", "uint8", "uint16", "uint32", "uint64",
    "uintc", "uintp", "void",
]  # fmt: skip

# NumPy's limit.
_MAX_RANK = 64

# The classes that type objects have named, by id. The compiler may know one by its type alone.
DECLARED_CLASSES: dict[int, type] = {}


class Type:
    """The type of a value in a kernel. Calling it with argument types makes a signature that returns it."""

    def __call__(self, *arguments: Any) -> Signature:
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

    @overload
    def __call__(self, *arguments: Type) -> Signature: ...
    @overload
    def __call__(self, *arguments: Any) -> Any: ...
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

    @property
    def bitwidth(self) -> int:
        return 8 * self.dtype.itemsize

    @property
    def signed(self) -> bool:
        return self.dtype.kind == "i"

    @property
    def minval(self) -> int:
        return np.iinfo(self.dtype).min

    @property
    def maxval(self) -> int:
        return np.iinfo(self.dtype).max

    def __repr__(self) -> str:
        if self.python:
            return type(self.dtype.type().item()).__name__
        return "bool_" if self.dtype.kind == "b" else str(self.dtype).lstrip("|<")


class Array(Type):
    """An array. `layout` is "C", "F", "R" (only the last axis is contiguous) or "A" (any)."""

    def __init__(self, dtype: Scalar, ndim: int, layout: str, readonly: bool = False, aligned: bool = True) -> None:
        if not isinstance(dtype, Scalar) or ndim not in range(_MAX_RANK + 1) or layout not in ("C", "F", "R", "A"):
            raise TypeError("an array type takes an element type, a rank and a layout, as in `Array(float64, 2, 'C')`")
        self.dtype = Scalar(dtype.dtype)
        self.ndim = int(ndim)
        self.layout = "C" if ndim == 0 or (ndim == 1 and layout != "A") else layout
        self.readonly = bool(readonly)

    @property
    def mutable(self) -> bool:
        return not self.readonly

    def copy(self, **changes: Any) -> Array:
        """The type with another `dtype`, `ndim`, `layout` or `readonly`."""
        return Array(**vars(self) | changes)

    def __repr__(self) -> str:
        contiguous = {"C": self.ndim - 1, "R": self.ndim - 1, "F": 0}.get(self.layout)
        axes = ", ".join("::1" if axis == contiguous else ":" for axis in range(self.ndim)) or "()"
        notes = ["read-only"] * self.readonly + ["strided rows"] * (self.layout == "R")
        return f"{self.dtype}[{axes}]" + (f" ({', '.join(notes)})" if notes else "")


class CPointer(Array):
    """A pointer in the signature of a `kernbox.cfunc`. A caller in Python passes a contiguous vector for it."""

    def __new__(cls, dtype: Any = None, is_void: bool = False) -> Any:
        # Libraries for Numba declare pointers to pointers, in functions that they may never call.
        is_known = dtype is None or isinstance(dtype, Scalar)
        return super().__new__(cls) if is_known else Opaque(f"CPointer({dtype}) (a raw pointer)")

    def __init__(self, dtype: Scalar, is_void: bool = False) -> None:
        super().__init__(dtype, 1, "C")
        self.is_void = is_void

    def copy(self, **changes: Any) -> Array:
        return Array(self.dtype, 1, "C").copy(**changes)

    def __repr__(self) -> str:
        return "voidptr" if self.is_void else f"CPointer({self.dtype})"


class Tuple(Type):
    """A tuple, with a type for each item."""

    def __init__(self, types: Iterable[Type]) -> None:
        self.types = tuple(map(as_type, types))

    def __len__(self) -> int:
        return len(self.types)

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    def __getitem__(self, position: int) -> Type:
        return self.types[position]

    @property
    def count(self) -> int:
        return len(self.types)

    @property
    def dtype(self) -> Type:
        """The one type of all items."""
        if len(set(self.types)) != 1:
            raise AttributeError(f"the items of {self} do not have one type")
        return self.types[0]

    def __repr__(self) -> str:
        return f"tuple[{', '.join(map(repr, self.types))}]"


class Optional(Type):
    """A value of a type, or None."""

    def __init__(self, type: Type) -> None:
        self.type = as_type(type)

    def __repr__(self) -> str:
        return f"{self.type} | None"


class Text(Type):
    """`str` or `bytes`."""

    def __init__(self, unicode: bool) -> None:
        self.unicode = unicode

    def __repr__(self) -> str:
        return "str" if self.unicode else "bytes"


class Container(Type):
    """The base of the types of lists, dicts and sets."""

    class_name: ClassVar[str]

    def __init__(self, *types: Type) -> None:
        self.types = tuple(as_declared(as_type(ty)) for ty in types)

    def _item_types(self) -> Iterable[Type]:
        return map(as_item, self.types)

    def __repr__(self) -> str:
        return f"{self.class_name}[{', '.join(map(repr, self.types))}]"


class ListType(Container):
    """A list whose items have one type."""

    class_name = "list"

    def __init__(self, item_type: Type, reflected: bool = False) -> None:
        super().__init__(item_type)

    item_type = dtype = property(lambda self: self.types[0])


class DictType(Container):
    """A dict whose keys have one type, and whose values have one."""

    class_name = "dict"

    def __init__(self, key_type: Type, value_type: Type) -> None:
        super().__init__(key_type, value_type)

    key_type = property(lambda self: self.types[0])
    value_type = property(lambda self: self.types[1])


class Set(Container):
    """A set whose items have one type."""

    class_name = "set"

    def __init__(self, item_type: Type) -> None:
        super().__init__(item_type)


class NoneType(Type):
    """The type of None, and of the result of a function that returns nothing."""

    def __repr__(self) -> str:
        return "none"


class FunctionType(Type):
    """Declares a parameter that takes a function. That is compiled for the types that it is called with."""

    def __init__(self, signature: Signature) -> None:
        self.signature = signature

    def __repr__(self) -> str:
        return f"FunctionType({self.signature})"


class Opaque(Type):
    """A type that is inferred but cannot be declared, such as that of a range."""

    def __init__(self, description: str) -> None:
        self.description = description

    def __repr__(self) -> str:
        return str(self.description)


class Instance(Type):
    """A named tuple, a dataclass or an instance of a `jitclass`, with the names and types of what it holds."""

    def __init__(self, instance_class: type, fields: Iterable[tuple[str, Type]]) -> None:
        held = dict(fields)
        self.instance_class, self.fields, self.types = instance_class, tuple(held), tuple(held.values())

    def _key(self) -> tuple[object, ...]:
        # A jitclass is all that there is to its type, whatever an older pickle has of its fields.
        return (Instance, self.instance_class) if hasattr(self.instance_class, "_kernbox_fields") else super()._key()

    def _declare(self) -> type:
        return DECLARED_CLASSES.setdefault(id(self.instance_class), self.instance_class)

    def __repr__(self) -> str:
        return self.instance_class.__name__


class DeferredType(Type):
    """Stands for the instances of a `jitclass` in fields that are declared before it, such as its own."""

    def __init__(self) -> None:
        self._defined: Type | None = None

    def define(self, instance_type: Type) -> None:
        if self._defined is not None:
            raise TypeError("this deferred type has already been defined")
        self._defined = as_type(instance_type)

    def get(self) -> Type:
        if self._defined is None:
            raise TypeError("a deferred type is used before its `define` has been called")
        return self._defined

    def __eq__(self, other: object) -> bool:
        return self is other or (self._defined is not None and self._defined == other)

    def __hash__(self) -> int:
        return hash(DeferredType)

    def __repr__(self) -> str:
        return "deferred_type()" if self._defined is None else repr(self._defined)


class Literal(Type):
    """A value that is known while compiling, as an overload sees it."""

    def __init__(self, value: Any) -> None:
        self.literal_value = value

    def _key(self) -> tuple[object, ...]:
        return Literal, type(self.literal_value), self.literal_value

    @property
    def dtype(self) -> Scalar:
        """The type of the elements that a dtype or a scalar class stands for."""
        return from_dtype(self.literal_value)

    instance_type = dtype

    def __repr__(self) -> str:
        return f"Literal[{self.literal_value!r}]"


class Signature:
    """The types of a kernel's arguments, and of its result unless that is left to inference."""

    def __init__(self, return_type: Type | None, args: Iterable[Any]) -> None:
        self.return_type = return_type
        self.args = tuple(map(as_type, args))

    def as_type(self) -> FunctionType:
        return FunctionType(self)

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Signature) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.return_type, self.args))

    def __repr__(self) -> str:
        result = "" if self.return_type is None else "void" if self.return_type == none else self.return_type
        return f"{result}({', '.join(map(repr, self.args))})"


class Family(type):
    """A class of types for `isinstance`, as overloads use them. Calling one makes a member, if it has a `make`."""

    holds: Callable[[Type], bool]
    make: Callable[..., Type] | None

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, Type) and (cls.holds(value) or cls.holds(unliteral(value)))

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        if cls.make is None:
            raise TypeError(f"`{cls.__name__}` is for `isinstance`; it makes no type")
        return cls.make(*arguments, **keywords)


def family(name: str, holds: Callable[[Type], bool], make: Callable[..., Type] | None = None) -> Any:
    return Family(name, (), {"holds": holds, "make": make})


def _scalars(name: str, kinds: str, make: Callable[..., Type] | None = None) -> type[Scalar]:
    return cast(type[Scalar], family(name, lambda ty: isinstance(ty, Scalar) and ty.dtype.kind in kinds, make))


if TYPE_CHECKING:

    class _UniTuple(Tuple):
        def __init__(self, dtype: Type, count: int) -> None: ...


def _literals(name: str, holds: Callable[[object], bool]) -> Any:
    return family(name, lambda ty: isinstance(ty, Literal) and holds(ty.literal_value), Literal)


def unliteral(ty: Type) -> Type:
    """The type that a known number or text would have if it were not known."""
    return (
        typeof(ty.literal_value)
        if isinstance(ty, Literal) and type(ty.literal_value) in (bool, int, str, bytes)
        else ty
    )


def from_dtype(dtype: Any) -> Scalar:
    """The type of the elements of an array with this dtype."""
    # As a value, a dtype of objects is refused. An empty array of it would pass for one of strings.
    _native.type_of(np.dtype(dtype))
    array = _native.type_of(np.empty(0, dtype))
    assert isinstance(array, Array)
    return array.dtype


def typeof(value: object) -> Type:
    """The type that declares this value in a signature. A Python number gives NumPy's type of the same width."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return Instance(type(value), zip(value._fields, map(_native.type_of, value), strict=True))
    return as_declared(_native.type_of(value))


def as_declared(ty: Type) -> Type:
    """The type without the distinction between Python's scalars and NumPy's."""
    if isinstance(ty, Tuple):
        return Tuple(map(as_declared, ty.types))
    if isinstance(ty, Optional):
        return Optional(as_declared(ty.type))
    return Scalar(ty.dtype) if isinstance(ty, Scalar) else ty


def as_item(ty: Type) -> Type:
    """The type that a container of this declared type holds. Numbers as wide as Python's own are Python's."""
    if isinstance(ty, Tuple):
        return Tuple(map(as_item, ty.types))
    if isinstance(ty, Optional):
        return Optional(as_item(ty.type))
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
        except Exception as error:
            example = "write one such as 'float64(float64[:], int64)'"
            raise TypeError(
                f"{value!r} is not a signature ({error.args[0] if error.args else 'it is too large'}); {example}"
            ) from None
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
deferred_type = DeferredType
List = ListType
unicode_type = string = Text(unicode=True)
bytes_type = Text(unicode=False)

Boolean = _scalars("Boolean", "b")
Integer = _scalars("Integer", "iu")
Float = _scalars("Float", "f")
Complex = _scalars("Complex", "c")
Number = _scalars("Number", "iufc")
Record = _scalars("Record", "V")
NPDatetime = _scalars("NPDatetime", "M", lambda unit: Scalar(f"M8[{unit}]"))
NPTimedelta = _scalars("NPTimedelta", "m", lambda unit: Scalar(f"m8[{unit}]"))
CharSeq = _scalars("CharSeq", "S", lambda count: Scalar(f"S{count}"))
UnicodeCharSeq = _scalars("UnicodeCharSeq", "U", lambda count: Scalar(f"U{count}"))
UnicodeType = family("UnicodeType", lambda ty: ty == unicode_type)
UniTuple: type[_UniTuple] = family(
    "UniTuple", lambda ty: isinstance(ty, Tuple) and len(set(ty)) == 1, lambda dtype, count: Tuple([dtype] * count)
)
NamedTuple = family(
    "NamedTuple",
    lambda ty: isinstance(ty, Instance) and issubclass(ty.instance_class, tuple),
    lambda types, cls: Instance(cls, zip(cls._fields, types, strict=True)),
)
BaseTuple = family("BaseTuple", lambda ty: isinstance(ty, (Tuple, NamedTuple)))
Sequence = family("Sequence", lambda ty: isinstance(ty, (ListType, UniTuple)))
BooleanLiteral = _literals("BooleanLiteral", lambda value: type(value) is bool)
IntegerLiteral = _literals("IntegerLiteral", lambda value: type(value) is int)
StringLiteral = _literals("StringLiteral", lambda value: type(value) is str)
DType = _literals("DType", lambda value: isinstance(value, np.dtype))
NumberClass = _literals("NumberClass", lambda value: isinstance(value, type) and issubclass(value, np.generic))
# An argument that is left out has the type of its default, so nothing is ever of this class.
Omitted = family("Omitted", lambda ty: False, typeof)

voidptr = CPointer(uint8, is_void=True)
# Numba's signatures may name it. Their kernels are refused.
pyobject = Opaque("pyobject (which needs object mode)")
