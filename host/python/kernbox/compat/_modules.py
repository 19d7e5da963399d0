"""The modules of Numba and llvmlite that libraries import, and what each one holds."""

from __future__ import annotations

import importlib.machinery
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from kernbox import _kernel, _native, _threads, _ufuncs, experimental, extending, typed, types
from kernbox._decorators import literal_unroll, literally, prange
from kernbox._resolve.addresses import capsule_contents
from kernbox._values.callbacks import objmode
from kernbox.compat import _config, _decorators, _errors, _types, _unsupported
from kernbox.compat._unsupported import llvm_part
from kernbox.types import Type

# The release whose behaviour the tests compare with. Libraries read it to choose between interfaces.
VERSION = "0.68.1"

# Numba's compiler. Whatever these packages and their modules have beyond what is listed here is inert. Numba's
# older layouts stay missing, since libraries try to import them first.
_INTERNAL = ("llvmlite", "numba.core", "numba.cpython", "numba.experimental", "numba.misc", "numba.np", "numba.parfors")
_TYPE_MODULES = ("abstract", "containers", "misc", "npytypes", "scalars")
# The size of a thread's share of a loop is only a hint, and 0 is Numba's word for leaving it open. An empty
# `errstate` is a context that changes nothing, and that a kernel can enter too.
_CHUNKS = {
    "get_parallel_chunksize": lambda: 0,
    "set_parallel_chunksize": lambda n: 0,
    "parallel_chunksize": lambda n: np.errstate(),
}


class _Version(NamedTuple):
    major: int
    minor: int
    patch: int

    @property
    def short(self) -> tuple[int, int]:
        return self.major, self.minor


def as_dtype(ty: Any) -> np.dtype[Any]:
    if isinstance(ty, np.dtype):
        # What `.dtype` gives for a number's type, which in Numba has no such attribute.
        return ty
    ty = types.unliteral(ty)
    ty = ty.dtype if isinstance(ty, types.Literal) else ty
    if not isinstance(ty, types.Scalar):
        raise vars(_errors)["NumbaNotImplementedError"](f"{ty} is not the type of an array's elements")
    return ty.dtype


def is_nonelike(ty: object) -> bool:
    return ty is None or ty == types.none


def get_cython_function_address(module_name: str, function_name: str) -> int:
    """Python can call the function there. A kernel can if it is one of `scipy.special`, and then runs ours."""
    return capsule_contents(importlib.import_module(module_name).__pyx_capi__[function_name])[0]


def to_fixed_tuple(array: Any, length: int) -> tuple[Any, ...]:
    return tuple(array[position] for position in tuple(range(length)))


def tuple_setitem(items: tuple[Any, ...], index: int, value: Any) -> tuple[Any, ...]:
    return tuple(value if position == index else items[position] for position in tuple(range(len(items))))


def _public(module: ModuleType) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


def _picked(module: ModuleType, *names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names}


def _contents() -> dict[str, dict[str, Any]]:
    errors = {name: value for name, value in _public(_errors).items() if name not in ("CompileError", "KernelWarning")}
    type_objects = _types.members()
    threads = _picked(_threads, "get_num_threads", "get_thread_id", "set_num_threads") | _CHUNKS
    decorators = _picked(_decorators, "cfunc", "guvectorize", "jit", "stencil", "vectorize") | {"njit": _decorators.jit}
    extensions = {
        **_picked(_decorators, "overload", "overload_attribute", "overload_method", "register_jitable"),
        "__getattr__": _inert_member,
        "as_numba_type": experimental.as_type_object,
        "get_cython_function_address": get_cython_function_address,
        "intrinsic": _unsupported.intrinsic,
        "is_jitted": extending.is_jitted,
    }
    driver = {"_raise_driver_not_found": _unsupported.no_device, "CudaSupportError": _unsupported.CudaSupportError}
    return {
        **{name: {} for name in (*_INTERNAL, "llvmlite.binding", "llvmlite.ir", "numba.core.typing")},
        "numba": {
            **{function.__name__: function for function in (literal_unroll, literally, prange)},
            **_picked(types, *types.__all__),
            **_picked(_kernel, "carray", "farray"),
            **_types.C_TYPES,
            **decorators,
            **errors,
            **threads,
            "__version__": VERSION,
            "__kernbox_version__": _native.__version__,
            "deferred_type": types.DeferredType,
            "jit_module": _decorators.jit_module,
            "objmode": objmode,
            "pndindex": np.ndindex,
            "threading_layer": lambda: "kernbox",
            "version_info": _Version(*map(int, VERSION.split("."))),
        },
        "numba.core.decorators": decorators,
        "numba.core.dispatcher": {"Dispatcher": _decorators.Dispatcher},
        "numba.core.errors": errors,
        "numba.core.extending": extensions,
        "numba.core.registry": {"CPUDispatcher": _decorators.Dispatcher},
        "numba.core.typing.typeof": {"typeof": types.typeof},
        "numba.core.types": type_objects,
        **{f"numba.core.types.{name}": type_objects for name in _TYPE_MODULES},
        "numba.cpython.unsafe": {},
        "numba.cpython.unsafe.tuple": {"tuple_setitem": tuple_setitem},
        "numba.cuda": _unsupported.CUDA,
        "numba.cuda.cudadrv": {},
        "numba.cuda.cudadrv.devices": {"gpus": _unsupported.CUDA["gpus"]},
        "numba.cuda.cudadrv.driver": driver,
        "numba.cuda.cudadrv.error": driver,
        "numba.errors": errors,
        "numba.experimental": {"jitclass": _decorators.jitclass},
        "numba.extending": extensions,
        "numba.np.numpy_support": {
            "as_dtype": as_dtype,
            "from_dtype": types.from_dtype,
            "is_nonelike": is_nonelike,
            "numpy_version": tuple(map(int, np.__version__.split(".")[:2])),
        },
        "numba.np.ufunc": decorators | threads,
        "numba.np.ufunc.dufunc": {"DUFunc": _decorators.DUFunc},
        "numba.np.ufunc.gufunc": {"GUFunc": _ufuncs.GufuncKernel},
        "numba.np.ufunc.parallel": threads,
        "numba.np.unsafe": {},
        "numba.np.unsafe.ndarray": {"to_fixed_tuple": to_fixed_tuple},
        "numba.typed": _picked(typed, "Dict", "List"),
        "numba.typed.typeddict": {"Dict": typed.Dict},
        "numba.typed.typedlist": {"List": typed.List},
        "numba.types": type_objects,
        "numba.experimental.structref": {"define_proxy": _unsupported.define_proxy, "register": lambda cls: cls},
    }


def _inert_member(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return llvm_part(name)


def _is_internal(name: str) -> bool:
    return any(f"{name}.".startswith(f"{package}.") for package in _INTERNAL)


class InertModules:
    """Finds and loads every other module of Numba's compiler."""

    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if _is_internal(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _inert_member


def make_modules() -> dict[str, ModuleType]:
    modules = {"numba.config": _config, "numba.core.config": _config}
    for name, members in _contents().items():
        module = modules[name] = ModuleType(name, f"kernbox, standing in for {name}.")
        # An empty path keeps the import system from the files of an installed Numba.
        vars(module).update(members, __path__=[], __spec__=importlib.machinery.ModuleSpec(name, None, is_package=True))
        if _is_internal(name) and not name.startswith(("numba.core.types", "numba.core.errors")):
            vars(module)["__getattr__"] = _inert_member
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(modules[parent], child, module)
    # A star must not bring in `numba.np`, which would hide NumPy, nor `bool`, nor what our own modules import.
    scalars = [*types.__all__, *(name for name in _types.C_TYPES if name != "bool")]
    functions = [name for name, value in _public(modules["numba"]).items() if not isinstance(value, ModuleType | Type)]
    vars(modules["numba"])["__all__"] = sorted({*scalars, *functions, "experimental"})
    for name in ("numba.types", "numba.core.types"):
        vars(modules[name])["__all__"] = scalars
    return modules
