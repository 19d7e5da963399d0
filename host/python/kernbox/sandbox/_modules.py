"""All that the top level of a text can import."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from kernbox import _decorators, _native, _threads, typed, types
from kernbox._resolve.objects import library_member
from kernbox._unavailable import Unavailable

_TYPE_MAKERS = (
    "Array", "CharSeq", "DictType", "ListType", "NPDatetime", "NPTimedelta", "Optional", "Set", "Tuple",
    "UniTuple", "UnicodeCharSeq", "from_dtype", "optional",
)  # fmt: skip


class Namespace:
    """Stands for a module of which a text sees only these members."""

    def __init__(self, name: str, members: Mapping[str, Any]) -> None:
        self.name, self.members = name, members


@dataclasses.dataclass(frozen=True)
class Decorator:
    """One of the decorators, with the arguments that it has been given so far."""

    name: str
    arguments: tuple[Any, ...] = ()
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)


def is_type_maker(value: object) -> bool:
    return any(value is getattr(types, name) for name in _TYPE_MAKERS)


@functools.cache
def type_names() -> dict[str, Any]:
    """What the text of a signature can name."""
    return {name: value for name, value in vars(types).items() if isinstance(value, types.Type) or name in _TYPE_MAKERS}


@functools.cache
def _own_modules() -> dict[str, Namespace]:
    hint = "write an ordinary function, and branch on `isinstance` or `.ndim` in it"
    overload = Unavailable("overload", "runs Python while compiling, so a sandbox refuses it", hint)
    jitclass = Unavailable(
        "jitclass", "needs a class, which a sandbox's text cannot define", "use a tuple or a record array"
    )
    modules: dict[str, Namespace] = {}
    for package, options in [("kernbox", {}), ("numba", {"dialect": "numba"})]:
        jit = Decorator("jit", (), options)
        inner = {
            "types": type_names(),
            "typed": {name: getattr(typed, name) for name in typed.__all__},
            "experimental": {"jitclass": jitclass},
            "extending": {"overload": overload, "register_jitable": Decorator("register_jitable", (), options)},
        }
        submodules = {name: Namespace(f"{package}.{name}", members) for name, members in inner.items()}
        members = {name: value for name, value in type_names().items() if name in types.__all__}
        members |= {name: Decorator(name, (), options) for name in ("vectorize", "guvectorize", "stencil")}
        members |= {name: getattr(_threads, name) for name in ("get_num_threads", "get_thread_id", "set_num_threads")}
        members |= {name: getattr(_decorators, name) for name in ("literal_unroll", "literally", "prange")}
        members |= {"jit": jit, "njit": jit, **submodules}
        modules |= {each.name: each for each in (Namespace(package, members), *submodules.values())}
    return modules


@functools.cache
def _library_members() -> dict[str, set[str]]:
    members: dict[str, set[str]] = {name: set() for name in _native.LIBRARY_MODULES}
    for qualified in [*members, *(name for name, _ in _native.library_entries())]:
        module, _, name = qualified.rpartition(".")
        members.get(module, set()).add(name)
    return members


def find_module(name: str) -> Namespace | ModuleType | None:
    if name in _own_modules():
        return _own_modules()[name]
    module = library_member(name) if name in _native.LIBRARY_MODULES else None
    return module if isinstance(module, ModuleType) else None


def member_names(module: Namespace | ModuleType) -> list[str]:
    """Of a real module, only those that the kernel library implements."""
    if isinstance(module, Namespace):
        return list(module.members)
    return [name for name in sorted(_library_members()[module.__name__]) if has_member(module, name)]


def has_member(module: Namespace | ModuleType, name: str) -> bool:
    if isinstance(module, Namespace):
        return name in module.members
    return name in _library_members()[module.__name__] and hasattr(module, name)


def member(module: Namespace | ModuleType, name: str) -> Any:
    """One for which `has_member` holds."""
    return module.members[name] if isinstance(module, Namespace) else getattr(module, name)
