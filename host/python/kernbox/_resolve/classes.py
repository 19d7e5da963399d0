"""What the compiler is told of the user's classes: plain ones, dataclasses, named tuples, enums and jitclasses."""

from __future__ import annotations

import abc
import dataclasses
import enum
import inspect
from collections.abc import Iterable, Sequence
from types import FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from kernbox import _native
from kernbox.errors import CompileError

_ITEM_ACCESS = ("__getitem__", "__len__", "__iter__")
_BITWISE = ["__and__", "__or__", "__xor__"]
# They matter only as an instance is made, copied or pickled.
# What Python adds to a class when it is first pickled or inspected.
_MADE_ON_DEMAND = ("__slotnames__", "__annotations__", "__annotations_cache__", "__annotate_func__")
_LIFE_CYCLE = frozenset(
    {"__new__", "__init__", "__init_subclass__", "__class_getitem__", "__array_finalize__", "__getnewargs__"}
    | {"__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__copy__", "__deepcopy__", "__dir__"}
)
_TEXT = frozenset({"__repr__", "__str__", "__format__"})
_OF_METACLASS = ("__bool__", "__len__", "__eq__", "__ne__", "__instancecheck__", "__subclasscheck__")
_IMMUTABLE_TYPE = 1 << 8
FUNCTIONS = (FunctionType, _native.Dispatcher)


class Description(NamedTuple):
    """The native module's `HostClass`."""

    kind: str
    names: Sequence[str] = ()
    parameters: Sequence[str] = ()
    refused: Sequence[str] = ()
    attributes: Sequence[str] = ()
    special_methods: Sequence[str] = ()
    defined: Sequence[str] = ()
    slots: Sequence[str] | None = None
    is_abstract: bool = False
    is_frozen: bool = False
    equals_by_fields: bool = False


def describe_class(cls: Any) -> Description:
    """The kind of a user's class, the names of its fields or members, and what else it defines."""
    described = _describe_kind(cls)
    bases = [base for base in cls.__mro__ if base.__module__ != "builtins" or not base.__flags__ & _IMMUTABLE_TYPE]
    attributes = sorted({name for base in bases for name in vars(base) if isinstance(name, str)})
    special = redefined(cls, (name for name in attributes if name.startswith("__") and name not in _LIFE_CYCLE))
    has_own_metaclass = any(
        getattr(type(cls), name).__module__ not in ("abc", "typing", "typing_extensions")
        for name in redefined(type(cls), _OF_METACLASS)
    )
    return described._replace(
        refused=[*described.refused, *(["metaclass"] if has_own_metaclass else [])],
        attributes=attributes,
        special_methods=[*described.special_methods, *special],
        defined=[name for name in vars(cls) if isinstance(name, str)],
        slots=None if cls.__dictoffset__ else slots_of(cls),
        is_abstract=isinstance(cls, abc.ABCMeta),
    )


def digest_of_members(cls: type) -> int:
    """A hash of what a description rests on: the names in a class and its bases, and their special methods."""
    members = [(base, *member) for base in cls.__mro__[:-1] for member in list(vars(base).items())]
    return hash(
        frozenset(
            (id(base), name, id(value) if str(name).startswith("__") and callable(value) else None)
            for base, name, value in members
            if name not in _MADE_ON_DEMAND
        )
    )


def _describe_kind(cls: Any) -> Description:
    if hasattr(cls, "_kernbox_fields"):
        return Description("jitclass", list(cls._kernbox_fields))
    if issubclass(cls, enum.Enum):
        return _describe_enum(cls)
    if issubclass(cls, BaseException):
        return Description("exception", refused=["args"] if redefined(cls, ("__init__", "__new__")) else [])
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return _describe_named_tuple(cls)
    if hasattr(cls, "__dataclass_fields__"):
        return _describe_dataclass(cls)
    return _describe_instances(cls, "plain")


def slots_of(cls: type) -> list[str]:
    members = [member for base in cls.__mro__ for member in vars(base).values()]
    return [
        one.__name__ for one in members if isinstance(one, MemberDescriptorType) and not one.__name__.endswith("__")
    ]


def has_only_attributes(cls: type) -> bool:
    """Whether the attributes of an instance are all that there is to it, and reading one runs no code."""
    makers = [
        base for base in cls.__mro__ if not isinstance(vars(base).get("__new__", staticmethod(len)), staticmethod)
    ]
    return all(base in (object, SimpleNamespace) for base in makers) and not redefined(cls, ["__getattribute__"])


def _describe_instances(cls: Any, kind: str) -> Description:
    """What plain classes and dataclasses have in common."""
    has_own_init = bool(redefined(cls, ["__init__"])) or (kind == "plain" and isinstance(cls.__init__, FUNCTIONS))
    is_followed = (
        has_only_attributes(cls) and not redefined(cls, ("__new__", "__del__")) and not inspect.isabstract(cls)
    )
    is_followed &= not redefined(type(cls), ["__call__"]) and (
        cls.__init__ is object.__init__ or isinstance(cls.__init__, FUNCTIONS)
    )
    refused = [] if is_followed else ["__new__"]
    refused += ["__hash__"] if cls.__hash__ is None or redefined(cls, ("__eq__", "__hash__")) else []
    return Description(kind, refused=refused, special_methods=["__init__"] if has_own_init else [])


def redefined(cls: type, names: Iterable[str]) -> list[str]:
    """Those of the names for which the user has written a method."""
    found = {name: next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None) for name in names}
    found = {name: method.__func__ if isinstance(method, classmethod) else method for name, method in found.items()}
    methods = {name: inspect.unwrap(method) for name, method in found.items() if callable(method)}
    return [
        name
        for name, method in methods.items()
        if isinstance(function := getattr(method, "__func__", method), FunctionType)
        and function.__module__ != "enum"
        and not _is_generated(function)
    ]


def _is_generated(function: FunctionType) -> bool:
    """Whether `namedtuple` or `dataclass` made it. They compile text, and then give the function another name."""
    name, module = function.__code__.co_qualname, str(function.__globals__.get("__name__"))
    return name.startswith("__create_fn__.") or (name == "<lambda>" and module.startswith("namedtuple_"))


def _describe_enum(cls: type[enum.Enum]) -> Description:
    refused = ["__new__"] if redefined(cls, ["_missing_"]) else []
    kind = "valueenum" if issubclass(cls, int | float | str | bytes) else "enum"
    if issubclass(cls, enum.Flag):
        # Combinations are members too, but not among those that are listed.
        refused = ["__new__", "name", "__invert__", "__contains__"]
        if kind == "valueenum" and getattr(cls, "_boundary_", None) is enum.KEEP:
            kind = "flag"
        else:
            refused += _BITWISE
    # A kernel holds only a member's value.
    refused += sorted({name for member in cls for name in vars(member)})
    return Description(kind, list(cls.__members__), refused=refused)


def _describe_named_tuple(cls: Any) -> Description:
    refused = ["__new__"] if redefined(cls, ("__new__", "__init__", *_ITEM_ACCESS)) else []
    refused += ["__hash__"] if redefined(cls, ("__eq__", "__hash__")) else []
    return Description("namedtuple", cls._fields, cls._fields, refused)


def _describe_dataclass(cls: Any) -> Description:
    fields, described = dataclasses.fields(cls), _describe_instances(cls, "dataclass")
    is_generated = isinstance(cls.__init__, FunctionType) and not described.special_methods
    is_frozen, compares_all = cls.__dataclass_params__.frozen, all(field.compare for field in fields)
    refused = [*described.refused, *([] if is_generated or described.special_methods else ["__new__"])]
    # The constructor calls only a `__post_init__` that the class had when it became a dataclass.
    if is_generated and hasattr(cls, "__post_init__") != ("__post_init__" in cls.__init__.__code__.co_names):
        refused.append("__new__")
    if cls.__eq__ is not object.__eq__ and (not compares_all or any(field.hash is not None for field in fields)):
        refused.append("__hash__")
    # A subclass that is no dataclass itself is frozen only in part.
    if is_frozen and "__dataclass_params__" not in vars(cls):
        refused.append("__setattr__")
    return described._replace(
        names=[field.name for field in fields],
        parameters=list(inspect.signature(cls.__init__).parameters)[1:] if is_generated else [],
        refused=refused,
        special_methods=[
            *described.special_methods,
            *([] if compares_all or cls.__eq__ is object.__eq__ else ["__eq__"]),
        ],
        is_frozen=is_frozen and "__setattr__" not in refused,
        equals_by_fields=cls.__eq__ is not object.__eq__,
    )


def default_factory(owner: Any, name: str) -> object:
    """What makes the default of a dataclass's field, if anything does."""
    field = getattr(owner, "__dataclass_fields__", {}).get(name) if isinstance(owner, type) else None
    return None if field is None or field.default_factory is dataclasses.MISSING else field.default_factory


def check_not_redefined(cls: type) -> None:
    """Refuse a class whose instances would be taken for plainer ones, but behave otherwise."""
    base = next((base for base in cls.__mro__ if base.__flags__ & _IMMUTABLE_TYPE), object)
    written = [one for one in cls.__mro__ if not one.__flags__ & _IMMUTABLE_TYPE and one.__module__ != "enum"]
    own = {name for one in written if not one.__module__.startswith("numpy") for name in vars(one)}
    if issubclass(cls, tuple) and hasattr(cls, "_fields") or hasattr(cls, "__dataclass_fields__"):
        names = redefined(cls, ("__getattribute__", *(_ITEM_ACCESS if issubclass(cls, tuple) else ())))
    elif issubclass(cls, int | float | complex | tuple | str | bytes | np.ndarray | np.generic):
        # Python makes the text of an enum's member, from the member itself.
        harmless = _LIFE_CYCLE | _TEXT if issubclass(cls, enum.Enum) else _LIFE_CYCLE
        # A special method that the base lacks, such as `__iadd__`, changes an operator too.
        special = redefined(cls, (name for name in own if name.startswith("__")))
        overriding = [name for name in own if hasattr(base, name) and not name.startswith("__")]
        names = sorted({*special, *([] if issubclass(cls, enum.Enum) else overriding)} - harmless)
    else:
        return
    if names:
        hint = "convert it to a plain number, tuple or text, or make the class a dataclass"
        raise CompileError(
            f"`{cls.__name__}` has its own `{names[0]}`, which a kernel would ignore",
            "pass `np.asarray(...)` of it" if issubclass(cls, np.ndarray) else hint,
        )


def instantiate(cls: Any, values: tuple[Any, ...]) -> object:
    """The named tuple or the enum member with these fields."""
    if issubclass(cls, BaseException):
        raise CompileError(f"a `{cls.__name__}` can leave a kernel only by being raised", "use `str(...)` of it")
    return cls(*values) if issubclass(cls, enum.Enum) else tuple.__new__(cls, values)
