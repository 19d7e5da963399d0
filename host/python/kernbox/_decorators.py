"""The decorators, spelled as in Numba."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from kernbox._kernel import FunctionKernel, Kernel, check_signatures
from kernbox._options import Options
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.types import Signature, Type, as_signature

Function = Callable[..., Any]
Signatures = str | Signature | Sequence[Any]
_Kernel = TypeVar("_Kernel", bound=Kernel)
_Value = TypeVar("_Value")

# Beside those of `jit`.
VECTORIZE_OPTIONS = ("identity",)
GUVECTORIZE_OPTIONS = ("identity", "sizes", "writable_args")


@overload
def jit(signature_or_function: Function, **options: Any) -> FunctionKernel: ...
@overload
def jit(signature_or_function: Signatures | None = None, **options: Any) -> Callable[[Function], FunctionKernel]: ...
def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function, once for each combination of argument types that it is called with.

    Given a signature or a list of them, the kernel accepts only those, and casts its arguments and result.

    Options:
        fastmath: Allow floating-point sums and products in loops to be regrouped.
        error_model: "numpy" makes Python scalars give inf and nan where they would raise.
        overflow: "raise" makes a Python int raise OverflowError where it would wrap at 64 bits.
        locals: Types of local variables, by name.
        parallel: Run `prange` loops and large array expressions on several threads.
        cache: Keep the machine code on disk, for later processes.
        timeout: The seconds after which a call raises TimeLimitExceeded.
        memory: The bytes that a call may have allocated at one time, as a number or as in "256MiB".
        dialect: "numba" selects Numba's rules for promotion, division and math errors.

    `boundscheck`, `inline` and `nopython` are accepted and change nothing. `nogil` matters only in Numba's dialect.
    """
    return decorate(FunctionKernel, signature_or_function, Options("jit", options))


njit = jit


@overload
def vectorize(ftylist_or_function: Function, **options: Any) -> UfuncKernel: ...
@overload
def vectorize(ftylist_or_function: Signatures | None = None, **options: Any) -> Callable[[Function], UfuncKernel]: ...
def vectorize(ftylist_or_function: Any = None, **options: Any) -> Any:
    """Make a NumPy ufunc from a function of scalars. A function that returns a tuple has several outputs.

    Without signatures it takes any dtypes that the function can handle. It has the options of `jit`, and `identity`:
    the value with which `reduce` starts, or "reorderable" to allow several axes without one.
    """
    return decorate(UfuncKernel, ftylist_or_function, Options("vectorize", options, VECTORIZE_OPTIONS))


def guvectorize(
    ftylist: Signatures | None = None, signature: str | None = None, **options: Any
) -> Callable[[Function], GufuncKernel]:
    """Make a generalized ufunc from a function that fills its last parameters, given a layout such as "(n),()->(n)".

    The list of signatures may be left out; an output's dtype is then that of what the function stores in it. It has the
    options of `jit`, and:
        sizes: Takes the inputs' core dimensions by name, and returns a dict of those that only outputs have.
        writable_args: The names or positions of the inputs that the function changes.
    """
    if signature is None:
        ftylist, signature = None, ftylist if isinstance(ftylist, str) else None
    checked = Options("guvectorize", options, GUVECTORIZE_OPTIONS)
    checked.given["signature"] = checked_layout(signature)
    return decorator(GufuncKernel, ftylist, checked)


def prange(*bounds: int, independent: bool = False) -> range:
    """A `range` whose iterations may run in parallel. `independent=True` promises that they do not collide."""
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
        kernel = kind(function, signatures, options)
        check_signatures(kernel)
        return kernel

    return make
