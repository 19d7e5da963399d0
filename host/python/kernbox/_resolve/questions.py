"""What the real classes say to a kernel's `hasattr`, `isinstance` and attribute lookups."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from typing import Any, Literal

import numpy as np

from kernbox import _native
from kernbox._resolve.classes import slots_of
from kernbox._resolve.objects import FUNCTIONS, library_member
from kernbox.errors import CompileError

_ASK_FIRST = "find that out before the call, and pass the answer"
# The compiler has one name for each of these groups.
_GROUPS: dict[str, tuple[type, ...]] = {
    "builtins.function": (types.FunctionType, types.BuiltinFunctionType, np.ufunc, _native.Dispatcher),
    "builtins.generator": (types.GeneratorType, zip, map, enumerate, type(iter([]))),
    "functools.partial": (functools.partial, types.MethodType, types.BuiltinFunctionType),
    "builtins.module": (types.ModuleType,),
    "builtins.ellipsis": (types.EllipsisType,),
    "builtins._dict_keys": (type({}.keys()),),
    "builtins._dict_values": (type({}.values()),),
    "builtins._dict_items": (type({}.items()),),
}
# The compiler and the library have the special methods of these.
_BUILT_IN = (object, BaseException, tuple, int, float, str, bytes, types.ModuleType)
_METHODS_IN_C = (types.WrapperDescriptorType, types.MethodDescriptorType, types.BuiltinFunctionType)


def standard_attributes() -> list[tuple[str, list[str]]]:
    """By the compiler's name for each common class, what its instances have."""
    texts = ["", b"", bytearray(), np.str_(), np.bytes_()]
    containers: list[object] = [(), [], {}, set(), frozenset(), range(0), slice(0), np.zeros((1, 1))]
    numbers = [False, 0, 0.0, 0j, *(np.dtype(code).type() for code in "?bBhHiIlLefdFD")]
    others = [None, object(), np.datetime64(0, "s"), np.timedelta64(0, "s"), np.zeros(1, "i1,i1")[0]]
    listed = [(f"{type(one).__module__}.{type(one).__name__}", one) for one in (*texts, *containers, *numbers, *others)]
    # Some of what `dir` lists is there only to explain that it has been removed.
    return [
        (name, [attribute for attribute in dir(sample) if hasattr(sample, attribute)])
        for name, sample in [*listed, ("numpy.dtype", np.dtype(float))]
    ]


def attributes_of(name: str) -> list[str] | None:
    """The same for a module or any other class of the library, if every instance is known to have the same."""
    # SciPy may not be installed, and pandas makes attributes of labels.
    if name.startswith(("scipy", "pandas.")):
        return None
    if name in _native.LIBRARY_MODULES:
        return dir(library_member(name))
    classes = _classes_named(name)
    if len(classes) != 1 or name.startswith("numpy.") and name.endswith("info"):
        return None
    return dir(classes[0])


def _classes_named(name: str) -> tuple[type, ...]:
    if name in _GROUPS:
        return _GROUPS[name]
    module, _, member = name.rpartition(".")
    found = getattr(sys.modules.get(module), member, types.NoneType if member == "NoneType" else None)
    if not isinstance(found, type):
        return ()
    # Arrow has a class for each type of element.
    return (found, *found.__subclasses__()) if module == "pyarrow" else (found,)


def is_virtual_subclass(cls: type | str, base: type) -> bool:
    try:
        answers = {issubclass(one, base) for one in (_classes_named(cls) if isinstance(cls, str) else (cls,))}
    except TypeError:
        # A protocol with data members asks the instance.
        answers = set()
    if len(answers) != 1:
        raise CompileError(f"a kernel cannot tell whether this is an instance of `{base.__name__}`", _ASK_FIRST)
    return answers.pop()


def find_accessor(
    owner: Any, name: str, is_for_instance: bool
) -> tuple[Literal["property", "method", "absent"], type, object] | None:
    """How an attribute is found on a class, or `None` to read it from `owner`.

    The owner is an object or a class. With `is_for_instance` it is a class, and stands for one of its instances.
    """
    cls = owner if isinstance(owner, type) else type(owner)
    if name.endswith(".setter"):
        accessor = inspect.getattr_static(cls, name.removesuffix(".setter"), None)
        setter = accessor.fset if isinstance(accessor, property) else None
        return ("method", cls, setter) if isinstance(setter, FUNCTIONS) else ("absent", cls, None)
    base = next((base for base in cls.__mro__ if name in vars(base)), None)
    if base is None:
        # An instance does not find what the class has from its metaclass.
        return ("absent", cls, None) if is_for_instance else None
    found = vars(base)[name]
    if isinstance(found, property) and isinstance(found.fget, FUNCTIONS):
        return "property", cls, found.fget
    if cls is owner and isinstance(found, types.FunctionType | _native.Dispatcher):
        return "method", cls, found
    if is_for_instance and name in slots_of(cls):
        return "absent", cls, None
    is_built_in = base in _BUILT_IN or (issubclass(base, BaseException) and base.__module__ == "builtins")
    if is_built_in and (isinstance(found, _METHODS_IN_C) or (is_for_instance and base is not BaseException)):
        return "absent", cls, None
    is_descriptor = inspect.getattr_static(type(found), "__get__", None) and not isinstance(
        found, staticmethod | classmethod
    )
    if isinstance(found, _METHODS_IN_C) or (is_for_instance and is_descriptor):
        message = f"a kernel cannot follow `{name}` of `{cls.__name__}`"
        raise CompileError(message, "compute what it gives before the call, and pass that")
    return None
