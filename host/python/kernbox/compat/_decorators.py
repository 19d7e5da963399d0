"""Numba's decorators: ours with its dialect, less the options that only steer LLVM."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kernbox import _decorators, _kernel, _stencils, experimental, extending
from kernbox._kernel import FunctionKernel, IndirectKernel, Kernel
from kernbox._locks import lazy_attribute
from kernbox._options import Options
from kernbox._resolve.functions import Description
from kernbox._ufuncs import UfuncKernel
from kernbox._unavailable import Unavailable
from kernbox.compat import _config, _freezing, _unsupported
from kernbox.types import Signature, Type, as_signature

_IGNORED = {
    "_dbg_extend_lifetimes", "_dbg_optnone", "_nrt", "debug", "forceinline", "forceobj", "inline", "looplift",
    "no_cfunc_wrapper", "no_cpython_wrapper", "no_rewrites", "nopython",
}  # fmt: skip


def translated(options: Mapping[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in options.items() if name not in _IGNORED}
    # Numba's `inline` may also be a function that decides.
    return {"dialect": "numba"} | kept | ({"inline": "always"} if options.get("inline") == "always" else {})


def _as_plain_array(value: object) -> object:
    """Numba takes any subclass of `ndarray` for its elements alone, unless it has a mask."""
    is_subclass = isinstance(value, np.ndarray) and type(value) is not np.ndarray
    return np.asarray(value) if is_subclass and not isinstance(value, np.ma.MaskedArray) else value


def _with_full_width(value: object) -> object:
    """Numba chooses a ufunc's loop as if Python's numbers were NumPy's widest."""
    return np.asarray(value)[()] if type(value) in (int, float, complex) else value


class Dispatcher(FunctionKernel):
    """A kernel with the rest of the interface of Numba's dispatcher."""

    @lazy_attribute
    def targetoptions(self) -> dict[str, Any]:
        """The options. A change takes effect at `recompile`."""
        return {"nopython": True, **self._options.given}

    @property
    def nopython_signatures(self) -> list[Signature]:
        return [overload.signature for overload in self.overloads.values()]

    def recompile(self) -> None:
        """Forget the compiled code."""
        self._options = Options("jit", translated(self.targetoptions))
        _freezing.refresh(self.py_func)
        self._drop_specializations()

    def _describe(self) -> Description:
        # Numba copies such a function into its callers before it looks at types, so they need fit no signature.
        described = super()._describe()
        return described._replace(signatures=()) if "inline" in self._options.given else described

    def disable_compile(self, val: bool = True) -> None:
        """Take the signatures that have been compiled as if they had been declared."""
        self._declared = (self._declared or tuple(Signature(None, types) for types in self.signatures)) if val else ()

    def _convert_argument(self, index: int, value: object, error: BaseException) -> object:
        plain = _as_plain_array(value)
        return super()._convert_argument(index, value, error) if plain is value else plain

    def parallel_diagnostics(self, signature: object = None, level: int = 1) -> None:
        print(self.explain(signature))

    def enable_caching(self) -> None:
        """Changes nothing: only `cache=True` at the decorator keeps code on disk."""


class IndirectDispatcher(Dispatcher, IndirectKernel):
    pass


Dispatcher._indirect = IndirectDispatcher


class CFunc(_kernel.CFunc, Dispatcher):
    pass


class DUFunc(UfuncKernel):
    """A ufunc whose loops can be declared one at a time. Until it is frozen, it takes other dtypes too."""

    _added: tuple[Signature, ...] = ()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not self._declared:
            arguments = tuple(map(_with_full_width, arguments))
        return super().__call__(*arguments, **keywords)

    def add(self, sig: object) -> None:
        self._added += (as_signature(sig),)

    def _compile_for_argtys(self, argtys: tuple[Type, ...], return_type: Type | None = None) -> None:
        self.add(Signature(return_type, argtys))

    def disable_compile(self) -> None:
        compiled = (Signature(None, types) for types in self.signatures)
        self._declared = self._declared or (*self._added, *compiled)
        self._forget()

    @property
    def _frozen(self) -> bool:
        return bool(self._declared)

    @_frozen.setter
    def _frozen(self, is_frozen: bool) -> None:
        if is_frozen:
            self.disable_compile()


def _applied(decorate: Callable[[Any], Any], first: object) -> Any:
    """The decorator, or its result if `first` is the function and not signatures."""
    return decorate(first) if callable(first) and not isinstance(first, Type) else decorate


def _freezing_if(has_signatures: bool, decorate: Any) -> Any:
    return functools.partial(_freezing.decorate_frozen, decorate) if has_signatures else decorate


def _decorate(kind: type[Kernel], first: Any, options: Options) -> Any:
    has_signatures = isinstance(first, str | Signature | list | tuple) and first != []
    return _freezing_if(has_signatures, _decorators.decorate(kind, first, options))


def jit(signature_or_function: Any = None, locals: Mapping[str, Any] | None = None, **options: Any) -> Any:
    if _config.DISABLE_JIT:
        return _applied(lambda function: function, signature_or_function)
    if options.get("forceobj"):
        return _applied(_unsupported.InterpretedFunction, signature_or_function)
    checked = Options("jit", translated(options) | ({"locals": locals} if locals else {}))
    return _decorate(Dispatcher, signature_or_function, checked)


def jit_module(**options: Any) -> None:
    """Compile each function that the calling module has defined so far."""
    names = sys._getframe(1).f_globals
    for name, value in list(names.items()):
        if inspect.isfunction(value) and value.__globals__ is names:
            names[name] = jit(value, **options)


def cfunc(sig: Any, **options: Any) -> Any:
    return _decorate(CFunc, sig, Options("cfunc", translated(options)))


def _unless_unavailable(decorator: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(decorator)
    def adapted(*arguments: Any, **options: Any) -> Any:
        stand_in: Callable[[Any], Unavailable]
        if options.get("forceobj") or options.get("target") == "cuda":
            stand_in = _unsupported.object_mode_ufunc if options.get("forceobj") else _unsupported.device_function
            return _applied(stand_in, arguments[0] if arguments else None)
        return decorator(*arguments, **translated(options))

    return adapted


def _with_dialect(decorator: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(decorator)
    def adapted(*arguments: Any, jit_options: Mapping[str, Any] | None = None, **settings: Any) -> Any:
        return decorator(*arguments, jit_options=translated(jit_options or {}), **settings)

    return adapted


def overload(func: object, jit_options: Mapping[str, Any] | None = None, **settings: Any) -> Any:
    return extending.overload(func, translated(jit_options or {}), **settings)


def register_jitable(function: Any = None, /, **options: Any) -> Any:
    return extending.register_jitable(function, **translated(options))


def jitclass(cls_or_spec: Any = None, spec: Any = None) -> Any:
    if _config.DISABLE_JIT:
        return cls_or_spec if isinstance(cls_or_spec, type) else lambda cls: cls
    return experimental.jitclass(cls_or_spec, spec, dialect="numba")


@_unless_unavailable
def vectorize(ftylist_or_function: Any = None, **options: Any) -> Any:
    checked = Options("vectorize", options, _decorators.VECTORIZE_OPTIONS)
    return _decorate(DUFunc, ftylist_or_function, checked)


@_unless_unavailable
def guvectorize(ftylist: Any = None, signature: str | None = None, **options: Any) -> Any:
    return _freezing_if(bool(ftylist and signature), _decorators.guvectorize(ftylist, signature, **options))


overload_method = _with_dialect(extending.overload_method)
overload_attribute = _with_dialect(extending.overload_attribute)


@functools.wraps(_stencils.stencil)
def stencil(func_or_mode: Any = "constant", **options: Any) -> Any:
    return _stencils.stencil(func_or_mode, **translated(options))
