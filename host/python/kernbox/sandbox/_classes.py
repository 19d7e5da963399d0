"""Classes that stand for those of a text. They hold its data, and each of their methods is a call in its sandbox."""

from __future__ import annotations

import collections
import dataclasses
import enum
import functools
import inspect
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from kernbox._resolve import functions
from kernbox._running.output import current_output
from kernbox.sandbox._kernels import Entry, Rules, SandboxKernel
from kernbox.sandbox._stubs import FORWARDER_LINE, Parameter, stub
from kernbox.source import Source

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor".split()
_OTHERS = "abs bool call complex contains eq float format ge getitem gt hash index int invert le len lt ne neg pos repr"
# Python and other libraries act on what other special methods answer: `__array_interface__` gives an address.
_OPERATORS = frozenset(
    f"__{name}__" for name in (*_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC), *_OTHERS.split(), "round", "str")
)
_WRAPPERS: dict[str, Callable[[Any], Any]] = {
    "Method": lambda function: function,
    "StaticMethod": staticmethod,
    "ClassMethod": classmethod,
    "Property": property,
}
_REMEMBERED_FLAGS = 4096
_BYTES_PER_PART = 64


class Outline(NamedTuple):
    """A class as the native reader gives it."""

    name: str
    documentation: str | None
    maker: str | None
    options: dict[str, bool]
    bases: list[type]
    # The name, a list of the default if there is one, and `init`, `compare` and `repr`.
    fields: list[tuple[str, list[Any], bool, bool, bool]]
    # The name, the role and the value.
    members: list[tuple[str, str, Any]]


class _MadeInSandbox(type):
    """Making an instance may run the text's code."""

    _kernbox_rules: Rules

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        if "_kernbox_sandboxed" not in vars(cls):
            raise TypeError(f"`{cls.__name__}` derives from a class of a sandbox, whose code only a kernel can run")
        return _called(_constructor(cls, tuple(keywords)), cls, arguments, *keywords.values())


def _constructor(cls: Any, keywords: tuple[str, ...]) -> SandboxKernel:
    if keywords not in cls._kernbox_constructors:
        if not all(keyword.isidentifier() for keyword in keywords):
            raise TypeError(f"{cls.__name__}() got a keyword that is not a name")
        names = ["cls", "arguments", *(f"value{position}" for position in range(len(keywords)))]
        passed = "".join(f", {keyword}={name}" for keyword, name in zip(keywords, names[2:], strict=True))
        text = f"lambda {', '.join(names)}: cls(*arguments{passed})"
        parameters, rules = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in names], cls._kernbox_rules
        source = Source(cls.__name__, functions.FORWARDER_FILE, FORWARDER_LINE, text)
        rules.declare(entry := Entry(stub(source, parameters), (), rules.options({})))
        cls._kernbox_constructors[keywords] = SandboxKernel(entry, inspect.Signature(parameters), rules)
    kernel: SandboxKernel = cls._kernbox_constructors[keywords]
    return kernel


def _called(kernel: SandboxKernel, /, *arguments: Any, **keywords: Any) -> Any:
    if current_output():
        # The inner call would have limits of its own, and could start yet another.
        raise TypeError(f"Python cannot call `{kernel.__name__}` for a kernel in a sandbox; call it in the kernel")
    return kernel(*arguments, **keywords)


def _method(kernel: SandboxKernel) -> Callable[..., Any]:
    return functools.wraps(kernel, updated=())(lambda *arguments, **keywords: _called(kernel, *arguments, **keywords))


def stand_in(outline: Outline, kernels: Mapping[int, SandboxKernel], rules: Rules) -> type:
    """`kernels` are what users call, by the address of each definition."""
    name, bases = outline.name, tuple(outline.bases)
    if not name.isidentifier() or len(name) > 200:
        raise ValueError("this is not a name for a class")
    is_exception = any(issubclass(base, BaseException) for base in bases)
    space: dict[str, Any] = {"__module__": "sandbox", "__doc__": outline.documentation or name}
    for member, role, value in outline.members:
        if role in _WRAPPERS and (member in _OPERATORS or not member.startswith("_")) and not is_exception:
            space[member] = _WRAPPERS[role](_method(kernels[id(value)]))
        elif role == "Member":
            space[member] = value
        elif role == "Constant" and not member.startswith("_") and not is_exception:
            # In an enum it is a member, and a dataclass would take it for a default.
            if all(member != field[0] for field in outline.fields):
                space[member] = value
    if outline.maker == "NamedTuple":
        names, defaults = [field[0] for field in outline.fields], [one for field in outline.fields for one in field[1]]
        bases = (collections.namedtuple(name, names, defaults=defaults, module="sandbox"),)
    elif outline.maker not in (None, "dataclass"):
        return _enum(outline, space)
    if is_exception or any(issubclass(base, tuple) for base in bases):
        return type(name, bases, {**space, "__slots__": ()})
    cls = _MadeInSandbox(name, bases, {**space, "_kernbox_rules": rules, "_kernbox_constructors": {}})
    return _dataclass(cls, outline) if outline.maker else cls


def _dataclass(cls: type, outline: Outline) -> type:
    cls.__annotations__ = {field[0]: Any for field in outline.fields}
    for name, _, init, compare, is_shown in outline.fields:
        setattr(cls, name, dataclasses.field(init=init, compare=compare, repr=is_shown))
    options = {name: outline.options[name] for name in ("eq", "frozen", "order", "repr", "unsafe_hash")}
    made: type = dataclasses.dataclass(init=False, **options)(cls)
    return made


def _enum(outline: Outline, space: dict[str, Any]) -> type:
    def fill(prepared: dict[str, Any]) -> None:
        for name, value in space.items():
            prepared[name] = value
        if outline.maker == "IntFlag":
            prepared["_missing_"] = classmethod(_flag_of)

    cls: Any = types.new_class(outline.name, (*outline.bases, getattr(enum, str(outline.maker))), exec_body=fill)
    made: type = enum.unique(cls) if outline.options.get("unique") else cls
    return made


def _flag_of(cls: Any, value: int) -> Any:
    """`IntFlag` keeps each combination for good, and a text could hand back ever more."""
    member = super(cls, cls)._missing_(value)
    if len(cls._value2member_map_) > _REMEMBERED_FLAGS:
        cls._value2member_map_.pop(value, None)
    return member


def weight_of(instance: object) -> int:
    """About the bytes of an instance and of all that it holds."""
    pending, seen, total = [instance], set(), 0
    while pending:
        if id(part := pending.pop()) in seen:
            continue
        seen.add(id(part))
        total += _BYTES_PER_PART
        if isinstance(part, np.ndarray | str | bytes | bytearray):
            total += part.nbytes if isinstance(part, np.ndarray) else len(part)
        elif isinstance(part, tuple | list | set | frozenset | dict):
            pending += [*part, *(part.values() if isinstance(part, dict) else ())]
        elif isinstance(type(part), _MadeInSandbox):
            pending += vars(part).values()
    return total
