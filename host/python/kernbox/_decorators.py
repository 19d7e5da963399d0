"""The decorators, spelled as in Numba."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, SupportsIndex, TypeVar, Unpack, overload

from kernbox._interpreted import interpreted, is_jit_disabled
from kernbox._kernel import CFunc, FunctionKernel, Kernel, check_signatures
from kernbox._options import JitOptions, Options
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.types import Signature, Type, as_signature

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Function = Callable[..., Any]
Signatures = str | Signature | Sequence[Any]
_Kernel = TypeVar("_Kernel", bound=Kernel)
_Value = TypeVar("_Value")
_Parameters = ParamSpec("_Parameters")
_Function = TypeVar("_Function", bound=Function)
_OneOutput = TypeVar("_OneOutput", bound="Callable[..., complex | str | bytes | np.generic]")

# Beside those of `jit`.
VECTORIZE_OPTIONS = ("identity",)
GUVECTORIZE_OPTIONS = ("identity", "sizes", "writable_args")


class VectorizeOptions(JitOptions, total=False):
    identity: object


class GuvectorizeOptions(VectorizeOptions, total=False):
    sizes: Callable[..., Mapping[str, int]] | None
    writable_args: Sequence[str | int]


class UfuncDecorator(Protocol):
    @overload
    def __call__(self, function: _OneOutput, /) -> UfuncKernel[_OneOutput, NDArray[Any]]: ...
    @overload
    def __call__(self, function: _Function, /) -> UfuncKernel[_Function, tuple[NDArray[Any], ...]]: ...


@overload
def jit(
    signature_or_function: Signatures | None = None, **options: Unpack[JitOptions]
) -> Callable[[Callable[_Parameters, _Value]], FunctionKernel[_Parameters, _Value]]: ...
@overload
def jit(
    signature_or_function: Callable[_Parameters, _Value], **options: Unpack[JitOptions]
) -> FunctionKernel[_Parameters, _Value]: ...
def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Make a function a `FunctionKernel`, which is compiled for each combination of argument types that it gets.

    Write ``@jit`` alone, or with arguments. `njit` is another name for it.

    Args:
        signature_or_function: The function, or else a signature such as ``"float64(float64[:])"`` or a list of them.
            The kernel then accepts only those, and casts its arguments and result.

    Keyword Args:
        fastmath: Allow floating-point sums and products in loops to be regrouped.
        error_model: ``"numpy"`` makes Python's scalars give inf and nan where they would raise.
        overflow: What a Python int does beyond 64 bits. By default the call ends with OverflowError. With ``"raise"``
            the kernel can catch that error, and with ``"wrap"`` the int wraps.
        locals: The types of local variables, by name.
        timeout: The seconds after which a call raises `TimeLimitExceeded`.
        memory: The bytes that a call may hold at one time, as a number or as in ``"256MiB"``.
        parallel: Run `prange` loops and large array expressions on several threads.
        target: ``"parallel"`` is the same as ``parallel=True``.
        cache: Keep the machine code on disk, for later processes.
        dialect: ``"numba"`` selects Numba's rules for promotion, division and math errors.
        nogil: In Numba's dialect, let calls that can change their arguments run at the same time.

    Numba's ``boundscheck``, ``inline`` and ``nopython`` are accepted, and change nothing.
    """
    return decorate(FunctionKernel, signature_or_function, Options("jit", options))


njit = jit


@overload
def vectorize(ftylist_or_function: Signatures | None = None, **options: Unpack[VectorizeOptions]) -> UfuncDecorator: ...
@overload
def vectorize(
    ftylist_or_function: _OneOutput, **options: Unpack[VectorizeOptions]
) -> UfuncKernel[_OneOutput, NDArray[Any]]: ...
@overload
def vectorize(
    ftylist_or_function: _Function, **options: Unpack[VectorizeOptions]
) -> UfuncKernel[_Function, tuple[NDArray[Any], ...]]: ...
def vectorize(ftylist_or_function: Any = None, **options: Any) -> Any:
    """Make a function of scalars a `UfuncKernel`, which broadcasts. One that returns a tuple has several outputs.

    Args:
        ftylist_or_function: The function, or else a list of signatures. Without them the ufunc takes any dtypes that
            the function can handle.

    Keyword Args:
        identity: The value with which ``reduce`` starts, or ``"reorderable"`` to allow several axes without one.

    It also takes the options of `jit`.
    """
    return decorate(UfuncKernel, ftylist_or_function, Options("vectorize", options, VECTORIZE_OPTIONS))


def guvectorize(
    ftylist: Signatures | None = None, signature: str | None = None, **options: Unpack[GuvectorizeOptions]
) -> Callable[[_Function], GufuncKernel[_Function]]:
    """Make a function of arrays a `GufuncKernel`, which broadcasts. The function fills its last parameters.

    Args:
        ftylist: A list of signatures. It may be left out, and an output then has the dtype of what is stored in it.
        signature: The layout, which names each operand's core dimensions, as in ``"(n),()->(n)"``.

    Keyword Args:
        sizes: A function that takes the inputs' core dimensions by name, and returns a dict of those that only outputs
            have.
        writable_args: The names or positions of the inputs that the function changes.

    It also takes the options of `jit`.
    """
    if signature is None:
        ftylist, signature = None, ftylist if isinstance(ftylist, str) else None
    checked = Options("guvectorize", options, GUVECTORIZE_OPTIONS)
    checked.given["signature"] = checked_layout(signature)
    return decorator(GufuncKernel, ftylist, checked)


def cfunc(
    sig: str | Signature, **options: Unpack[JitOptions]
) -> Callable[[Callable[_Parameters, _Value]], CFunc[_Parameters, _Value]]:
    """Make a function a `CFunc`, which C can call through its ``address`` or its ``ctypes``.

    Args:
        sig: Its signature, of numbers, ``CPointer(...)`` and ``voidptr``, as in ``"float64(intc, CPointer(float64))"``.

    It also takes the options of `jit`.
    """
    if callable(sig) and not isinstance(sig, Type):
        raise TypeError("cfunc() needs a signature, as in `@cfunc('float64(float64)')`")
    return decorator(CFunc, sig, Options("cfunc", options))


def prange(*bounds: SupportsIndex, independent: bool = False) -> range:
    """A `range` whose iterations threads may share, in a kernel with ``parallel=True``.

    ``independent=True`` promises that no two iterations touch the same element.
    """
    return range(*bounds)


def literal_unroll(container: _Value) -> _Value:
    """The tuple itself. Numba needs this around a tuple of mixed types, over which a kernel can always loop."""
    return container


def literally(value: _Value) -> _Value:
    """The value itself. A kernel that passes one of its parameters to this is compiled for each value that it gets."""
    return value


def listed_signatures(declared: Any) -> Sequence[Any]:
    """Each signature that a decorator was given. A tuple of types is one."""
    if isinstance(declared, tuple) and any(isinstance(item, str | Signature | tuple) for item in declared):
        return declared
    return declared if isinstance(declared, list) else [] if declared is None else [declared]


def checked_layout(layout: object) -> str:
    if not isinstance(layout, str):
        raise TypeError("guvectorize() needs a layout, as in `@guvectorize('(n),()->(n)')`")
    return layout


def decorate(kind: type[Kernel], first: Any, options: Options) -> Any:
    if first is None or isinstance(first, str | Signature | Type | list | tuple):
        return decorator(kind, first, options)
    return decorator(kind, None, options)(first)


def decorator(kind: type[_Kernel], declared: Any, options: Options) -> Callable[[Function], _Kernel]:
    signatures = tuple(map(as_signature, listed_signatures(declared)))

    def make(function: Function) -> _Kernel:
        kernel: _Kernel = (interpreted(kind) if is_jit_disabled() else kind)(function, signatures, options)
        check_signatures(kernel)
        return kernel

    return make
