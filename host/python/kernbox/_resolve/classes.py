"""The classes whose instances a kernel takes apart into fields: named tuples, dataclasses, enums and jitclasses."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Iterable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from kernbox.errors import CompileError

_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor")
_OPERATORS = (
    *(f"__{side}{name}__" for name in _BINARY for side in ("", "r")),
    *(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "invert", "abs", "bool")),
)
_ITEM_ACCESS = ("__getitem__", "__len__", "__iter__")


class Description(NamedTuple):
    """The native module's `HostClass`."""

    kind: str
    names: Sequence[str] = ()
    parameters: Sequence[str] = ()
    refused: Sequence[str] = ()


def describe_class(cls: Any) -> Description:
    """The kind of a user's class, and the names of its fields or members."""
    if hasattr(cls, "_kernbox_fields"):
        return Description("jitclass", list(cls._kernbox_fields))
    if issubclass(cls, enum.Enum):
        return _describe_enum(cls)
    if issubclass(cls, BaseException):
        return Description("exception", refused=["args"] if _redefined(cls, ("__init__", "__new__")) else [])
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return _describe_named_tuple(cls)
    if hasattr(cls, "__dataclass_fields__"):
        return _describe_dataclass(cls)
    return Description("plain")


def _redefined(cls: type, names: Iterable[str]) -> list[str]:
    """Those of the names for which the user has written a method."""
    methods = {name: inspect.unwrap(getattr(cls, name, len)) for name in names}
    return [
        name
        for name, method in methods.items()
        if isinstance(function := getattr(method, "__func__", method), FunctionType)
        and function.__module__ != "enum"
        and not _is_generated(function)
    ]


def _is_generated(function: FunctionType) -> bool:
    """Whether `namedtuple` or `dataclass` made it. They compile text, and then give the function another name."""
    return function.__code__.co_qualname.startswith(("__create_fn__.", "<lambda>"))


def _describe_enum(cls: type[enum.Enum]) -> Description:
    refused = ["__new__"] if _redefined(cls, ["_missing_"]) else []
    if issubclass(cls, enum.Flag):
        # Combinations are members too, but not among those that are listed.
        refused = ["__new__", "name", "__invert__", "__and__", "__or__", "__xor__", "__contains__"]
    # A kernel holds only a member's value.
    refused += sorted({name for member in cls for name in vars(member)})
    kind = "valueenum" if issubclass(cls, int | float | str | bytes) else "enum"
    return Description(kind, list(cls.__members__), refused=refused)


def _describe_named_tuple(cls: Any) -> Description:
    refused = ["__new__"] if _redefined(cls, ("__new__", "__init__", *_ITEM_ACCESS)) else []
    refused += ["__hash__"] if _redefined(cls, ("__eq__", "__hash__")) else []
    return Description("namedtuple", cls._fields, cls._fields, refused)


def _describe_dataclass(cls: Any) -> Description:
    import dataclasses

    fields = dataclasses.fields(cls)
    names = [field.name for field in fields]
    is_generated = isinstance(cls.__init__, FunctionType) and not _redefined(cls, ("__new__", "__init__"))
    parameters = list(inspect.signature(cls.__init__).parameters)[1:] if is_generated else []
    refused = [] if is_generated and set(parameters) <= set(names) else ["__new__"]
    if cls.__eq__ is object.__eq__:
        # Instances are then equal by identity, which a kernel's copies lack.
        refused += ["__eq__", "__hash__"]
    elif _redefined(cls, ("__eq__", "__hash__")) or not all(field.compare for field in fields):
        refused += ["__hash__"]
    return Description("dataclass", names, [name for name in parameters if name in names], refused)


def check_not_redefined(cls: type) -> None:
    """Refuse a subclass of a number or a tuple that would be taken for one, but behaves otherwise."""
    names: Sequence[str]
    if issubclass(cls, tuple):
        names = _ITEM_ACCESS if hasattr(cls, "_fields") else (*_ITEM_ACCESS, *_OPERATORS)
    else:
        names = _OPERATORS if issubclass(cls, int | float | complex) else ()
    if redefined := _redefined(cls, names):
        message = f"`{cls.__name__}` has its own `{redefined[0]}`, which a kernel would ignore"
        raise CompileError(message, "convert it to a plain number or tuple, or make the class a dataclass")


def instantiate(cls: Any, values: tuple[Any, ...]) -> object:
    """The named tuple, dataclass, enum member or instance of a `jitclass` with these fields."""
    if hasattr(cls, "_kernbox_fields"):
        return cls._from_state(*values)
    if issubclass(cls, enum.Enum):
        return cls(*values)
    if issubclass(cls, tuple):
        return tuple.__new__(cls, values)
    import dataclasses

    # The fields are final, so `__post_init__` must not run on them again.
    instance = object.__new__(cls)
    for field, value in zip(dataclasses.fields(cls), values, strict=True):
        object.__setattr__(instance, field.name, value)
    return instance
