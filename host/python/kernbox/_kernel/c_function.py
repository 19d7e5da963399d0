"""The kernels that `cfunc` makes, and the arrays that they make of pointers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kernbox import _native, types
from kernbox._kernel.function import FunctionKernel
from kernbox._locks import lazy_attribute
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._typing import Parameters, Result
from kernbox.types import CPointer, Scalar, Signature, Type

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

# The functions whose bare addresses have been given out, which nothing would keep alive.
_PINNED: set[object] = set()


class CFunc(FunctionKernel[Parameters, Result]):
    """A function compiled by `cfunc`. Python and kernels can call it too, with a contiguous vector for each pointer."""

    _made: _native.CFunction | None = None

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        if len(declared) != 1 or declared[0].return_type is None:
            raise TypeError("cfunc() needs one signature with a result, as in `@cfunc('float64(float64)')`")
        return super().__new__(cls, original, declared, options)

    @property
    def ctypes(self) -> Any:
        """The C function as an object of `ctypes`, which `scipy.LowLevelCallable` takes. It keeps the code alive."""
        prototype, function = self._prototype, self._c_function()
        pointer = prototype(function.address)
        pointer._kernbox_function = function
        return pointer

    @property
    def address(self) -> int:
        """The address of the C function. It stays valid until the process ends."""
        import ctypes

        pointer = self.ctypes
        _PINNED.add(pointer._kernbox_function)
        return int(ctypes.cast(pointer, ctypes.c_void_p).value or 0)

    @lazy_attribute
    def _prototype(self) -> Any:
        import ctypes

        def in_c(ty: Type | None) -> Any:
            if isinstance(ty, CPointer):
                is_plain = not ty.is_void and ty.dtype.dtype.char in "?bBhHiIlLqQfd"
                return ctypes.POINTER(in_c(ty.dtype)) if is_plain else ctypes.c_void_p
            if not isinstance(ty, Scalar) or ty.dtype.char not in "?bBhHiIlLqQfd":
                hint = "use integers, float32, float64 and bools, and pass anything else by a `CPointer`"
                raise self._refusal(f"a C function cannot take or return {ty}", hint)
            return np.ctypeslib.as_ctypes_type(ty.dtype)

        result = self._declared[0].return_type
        if isinstance(result, CPointer):
            raise self._refusal("a kernel cannot return a pointer", "store the result through a pointer that it takes")
        return ctypes.CFUNCTYPE(None if result == types.none else in_c(result), *map(in_c, self._declared[0].args))

    @lazy_attribute
    def _entry(self) -> FunctionKernel:
        """A kernel that takes the arrays which the host lends for pointers."""
        signature = self._declared[0]
        passed = [
            f"pointer(x{place}, {place}, {ty.is_void})" if isinstance(ty, CPointer) else f"x{place}"
            for place, ty in enumerate(signature.args)
        ]
        names = ", ".join(f"x{place}" for place in range(len(passed)))
        text = f"lambda {names}: target({', '.join(passed)})"
        target = FunctionKernel(self._function, (), self._options)
        options = Options("cfunc", {name: value for name, value in self._options.given.items() if name != "locals"})
        entry = FunctionKernel(functions.stand_in(self, text, target=target, pointer=_pointer), self._declared, options)
        if not isinstance(signature.return_type, Scalar):
            return entry
        # A declared result may still be Python's number on one path and NumPy's on another, and C takes no union.
        text, number = f"lambda {names}: number(entry({names}))", signature.return_type.dtype.type
        return FunctionKernel(functions.stand_in(self, text, entry=entry, number=number), self._declared, options)

    def _c_function(self) -> _native.CFunction:
        # C's callers have no say in NumPy's modes, and may be on any thread.
        with np.errstate(all="ignore"):
            code = self._entry._specialize(self._declared[0].args)
        made = self._made
        if made is None or made.code is not code:
            made = self._made = _native.CFunction(self._entry, code, self._declared[0].return_type)
        return made

    def _check_signatures(self) -> None:
        self._check_lengths()
        if not self._options.follows_numba:
            _ = self._prototype
            self._entry._check_signatures()

    def _heading(self) -> str:
        return f"C function {self.__qualname__}"


CFunc._indirect = CFunc  # type: ignore[assignment]


def _pointer(lent: NDArray[Any], position: int, is_void: bool) -> Any:
    raise NotImplementedError("only a kernel has pointers")


def _viewed(pointer: Any, shape: int | Sequence[int], dtype: DTypeLike | None) -> NDArray[Any]:
    import ctypes

    if dtype is None and not isinstance(pointer, np.ndarray | ctypes._Pointer):
        raise TypeError("an array at a `voidptr` needs a dtype")
    given = dtype.dtype if isinstance(dtype, Scalar) else dtype
    own = pointer.dtype if isinstance(pointer, np.ndarray) else getattr(pointer, "_type_", None)
    element = np.dtype(own if given is None else given)
    count = math.prod(shape) if isinstance(shape, Sequence) else int(shape)
    if not isinstance(pointer, np.ndarray):
        if not (address := ctypes.cast(pointer, ctypes.c_void_p).value) and count:
            raise ValueError("this pointer is null")
        pointer = (ctypes.c_char * (count * element.itemsize)).from_address(address) if address else b""
    return np.ndarray(count, element, pointer)


def carray(ptr: Any, shape: int | Sequence[int], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """The memory at a pointer as an array in C's order, with no copy. A ``voidptr`` needs a ``dtype``.

    You answer for the pointer's being valid for that shape. Each access is checked against it.
    """
    return _viewed(ptr, shape, dtype).reshape(shape)


def farray(ptr: Any, shape: int | Sequence[int], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """As `carray`, in Fortran's order."""
    return _viewed(ptr, shape, dtype).reshape(shape, order="F")


for _function in (_pointer, carray, farray):
    vars(_function)["_kernbox_entry"] = f"kernbox.{_function.__name__}"
