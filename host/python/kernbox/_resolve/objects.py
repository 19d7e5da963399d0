"""What Python's classes and objects mean to a kernel. The native module asks, and keeps the answers that it can."""

from __future__ import annotations

import functools
import importlib
import itertools
import operator
import sys
from types import BuiltinFunctionType, EllipsisType, FunctionType, MethodType, ModuleType, NoneType, NotImplementedType
from typing import Any

import numpy as np

from kernbox import _native, _overloads, typed, types
from kernbox._resolve.addresses import function_at, is_function_pointer
from kernbox._resolve.array_api import stand_in_for
from kernbox._resolve.classes import check_not_redefined, describe_class, has_only_attributes
from kernbox._unavailable import Unavailable
from kernbox._values import frames
from kernbox._values.buffers import is_foreign_array
from kernbox._values.callbacks import Callback, ObjectMode, callback
from kernbox.errors import CompileError

FUNCTIONS = (FunctionType, MethodType, functools.partial, _native.Dispatcher)
_GETTERS = (operator.attrgetter, operator.itemgetter, operator.methodcaller)
_CONSTANTS = (
    *FUNCTIONS,
    *_GETTERS,
    functools._lru_cache_wrapper,
    BuiltinFunctionType,
    EllipsisType,
    ModuleType,
    NoneType,
    NotImplementedType,
    type,
    np.dtype,
    np.ufunc,
    types.Type,
    Unavailable,
)
_HEAP_TYPE = 1 << 9
# The compiler's name for it, although that module has no such member.
_NONE_TYPE = "builtins.NoneType"
# The library has only these members of these modules. Their other members are like any of the user's.
_SHARED_MODULES = {
    "array": ("array",),
    "dataclasses": ("FrozenInstanceError", "replace"),
    "datetime": ("date", "datetime", "timedelta"),
    "kernbox.typed": ("Dict", "List"),
    "mmap": ("mmap",),
    "time": tuple(
        clock + unit for clock in ("monotonic", "perf_counter", "process_time", "time") for unit in ("", "_ns")
    ),
    "warnings": ("warn",),
    "collections": ("Counter", "OrderedDict", "defaultdict", "deque"),
    "functools": ("cache", "lru_cache", "partial", "reduce"),
    "scipy": (),
    "scipy.linalg": (),
    "scipy.special": (),
}

# What to write in place of the parts of Python's library that people try most, by module or by member.
_ADVICE = {
    "copy": "use the `copy` method of an array or a container",
}


def category_of(cls: type) -> str:
    """How instances of a class are passed to a kernel."""
    if is_foreign_array(cls) or cls is Callback or cls is frames.Part or frames.class_name(cls):
        return "other"
    if is_function_pointer(cls):
        return "constant"
    _check_not_foreign(cls)
    if issubclass(cls, np.ndarray):
        _check_array_class(cls)
    check_not_redefined(cls)
    if issubclass(cls, np.ndarray):
        return "array"
    if issubclass(cls, np.generic):
        return "number" if np.dtype(cls).kind in "biufc" else "other"
    kind = describe_class(cls).kind
    if kind not in ("exception", "plain"):
        return {"dataclass": "instance", "jitclass": "jitclass"}.get(kind, "fields")
    if cls in (type(sys.float_info), type(sys.int_info)):
        return "constant"
    for builtin in (int, float, complex, tuple):
        if issubclass(cls, builtin):
            return builtin.__name__
    if issubclass(cls, _CONSTANTS) or cls is type(np.sum) or cls.__module__.startswith("numpy.lib."):
        return "constant"
    if frames.is_of_other_library(cls):
        return "other"
    # Of an instance that has more than attributes a kernel reads only those, which is of no use with a container.
    is_container = any(hasattr(cls, name) for name in ("__array__", "__iter__", "__len__"))
    package = cls.__module__.partition(".")[0]
    is_users = cls.__flags__ & _HEAP_TYPE and package != "numpy" and package not in sys.stdlib_module_names
    is_namespace = cls.__name__ in ("SimpleNamespace", "Namespace")
    if (is_users or is_namespace) and kind == "plain" and has_only_attributes(cls) and not hasattr(cls, "__array__"):
        return "instance"
    return "constant" if (is_users and not is_container) or is_namespace else "other"


def _check_not_foreign(cls: type) -> None:
    if any(base.__module__ in ("_ctypes", "_cffi_backend") for base in cls.__mro__):
        message = "a kernel cannot use C values or raw pointers, since WebAssembly sees only its own arrays"
        raise CompileError(message, "pass NumPy arrays and numbers, and call C functions outside the kernel")


def _check_array_class(cls: type[np.ndarray[Any, Any]]) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked and issubclass(cls, masked.MaskedArray):
        hint = "pass `.filled(value)` or `.compressed()`, or pass `.data` and `np.ma.getmaskarray(...)` separately"
        raise CompileError("a kernel would ignore the mask of a masked array", hint)
    if issubclass(cls, np.matrix) or cls.__array_ufunc__ is not np.ndarray.__array_ufunc__:
        message = f"a {cls.__name__} has arithmetic of its own, which a kernel would ignore"
        raise CompileError(message, "pass `np.asarray(...)` of it")


def describe_constant(value: Any) -> tuple[str, str]:
    """The kind of a value that is known while compiling, and its name."""
    if function_at(value) or stand_in_for(value):
        return "function", ""
    _check_not_foreign(type(value))
    stand_in = vars(value).get("_kernbox_unavailable") if isinstance(value, type) else value
    if isinstance(stand_in, Unavailable):
        raise stand_in.refusal()
    if value is callback:
        hint = "write `report = kb.callback(...)` outside the kernel, and call `report` in it"
        raise CompileError("a kernel cannot make a callback", hint)
    if isinstance(value, ObjectMode):
        hint = "import it outside the function, and write `with objmode(...):` as a statement of its own"
        raise CompileError("a kernel cannot use `objmode` in this way", hint)
    if isinstance(value, types.Scalar):
        return ("library", f"numpy.{value.dtype.name}") if value.dtype.kind in "biufc" else ("dtype", "")
    if isinstance(value, types.Type):
        return "type", ""
    if name := library_name(value):
        return "library", name
    is_overloaded = id(value) in _overloads.FUNCTIONS
    if callable(value) and not is_overloaded and (advice := _advice_for(value)):
        raise CompileError(f"`{value.__name__}` is not supported in a kernel", advice)
    if isinstance(value, FUNCTIONS):
        return "function", ""
    if isinstance(value, type):
        _check_not_foreign(value)
        return "class", ""
    if isinstance(value, BuiltinFunctionType | np.ufunc) and not is_overloaded:
        message = f"`{value.__name__}` is compiled code that kernels have no counterpart of"
        raise CompileError(message, "write it in Python, or wrap it with `kb.callback` outside the kernel")
    return "namespace", value.__name__ if isinstance(value, ModuleType) else type(value).__name__


def _advice_for(value: Any) -> str | None:
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    return name and (_ADVICE.get(f"{module}.{name}") or _ADVICE.get(f"{module}"))


def library_name(value: Any) -> str | None:
    """The qualified name of a library module or of a member of one, whether or not kernels support it."""
    if isinstance(value, ModuleType):
        # kernbox is read as a namespace, since many of its members are NumPy's types by another name.
        is_namespace = value.__name__ == "kernbox" or value.__name__ in _SHARED_MODULES
        return value.__name__ if value.__name__ in _native.LIBRARY_MODULES and not is_namespace else None
    if isinstance(value, BuiltinFunctionType) and value == itertools.chain.from_iterable:
        return "itertools.chain.from_iterable"
    if isinstance(value, FunctionType) and "_kernbox_entry" in vars(value):
        return str(vars(value)["_kernbox_entry"])
    if value is NotImplemented:
        return "builtins.NotImplemented"
    if value is NoneType:
        return _NONE_TYPE
    if value is typed.List or value is typed.Dict:
        return f"kernbox.typed.{value.__name__}"
    if isinstance(value, type) and value.__module__ == "numpy" and issubclass(value, np.integer):
        # `np.longlong` is a class of its own, and the same type.
        if not value.__subclasses__() and np.dtype(value).kind in "iu":
            return f"numpy.{np.dtype(value).name}"
    name = getattr(value, "__name__", None) if callable(value) else None
    is_numpy_object = name is None and type(value).__module__.startswith("numpy.")
    for module in _native.LIBRARY_MODULES:
        members = getattr(sys.modules.get(module), "__dict__", {})
        if isinstance(name, str) and members.get(name) is value and _belongs_to_library(module, name):
            return f"{module}.{name}"
        if is_numpy_object and (found := next((key for key, member in members.items() if member is value), None)):
            return f"{module}.{found}"
    return None


def _belongs_to_library(module: str, name: str) -> bool:
    if module.startswith("scipy"):
        return f"{module}.{name}" in _entries()
    return name in _SHARED_MODULES.get(module, [name])


@functools.cache
def _entries() -> frozenset[str]:
    return frozenset(name for name, _ in _native.library_entries())


def as_library_object(value: Any) -> tuple[str, list[tuple[str, Any]]] | None:
    """For a callable that Python's library has made, the class that stands for it in a kernel, and the fields."""
    if isinstance(value, functools._lru_cache_wrapper) and not stand_in_for(value):
        limit = value.cache_parameters()["maxsize"]
        fields = [("__wrapped__", value.__wrapped__), ("_limit", limit), ("_lasts_for", "process")]
        return "functools._lru_cache_wrapper", fields
    if type(value) in _GETTERS and (recipe := value.__reduce__())[0] is type(value):
        return f"operator._{type(value).__name__}", [("keys", recipe[1])]
    return None


def library_member(name: str) -> object:
    if name == _NONE_TYPE:
        return NoneType
    if name in _native.LIBRARY_MODULES:
        return importlib.import_module(name)
    module, _, member = name.rpartition(".")
    return getattr(library_member(module), member)


def is_same_value(now: Any, then: Any) -> bool:
    """Whether two captured objects compile to the same code."""
    if type(now) is not type(then):
        return False
    if isinstance(now, tuple):
        return len(now) == len(then) and all(a is b or is_same_value(a, b) for a, b in zip(now, then, strict=True))
    if isinstance(now, np.number | complex):
        # Unlike `==`, this tells the zeros apart and finds NaN equal to itself.
        return np.array(now).dtype == np.array(then).dtype and np.array(now).tobytes() == np.array(then).tobytes()
    return isinstance(now, str | bytes | MethodType | np.dtype) and bool(now == then)
