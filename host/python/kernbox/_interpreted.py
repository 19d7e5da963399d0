"""What the decorators make under `KERNBOX_DISABLE_JIT=1`: kernels whose calls run their functions in the interpreter.

They are kernels in every other way: they can be inspected, pickled, or given to a sandbox, which compiles them.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernbox._kernel import CFunc, Kernel, definition_of
from kernbox._resolve import functions
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.types import Array, Scalar, Signature, Tuple, Type

DType = np.dtype[Any]

_STAND_INS: dict[type, type] = {}


def is_jit_disabled() -> bool:
    return os.environ.get("KERNBOX_DISABLE_JIT", "") not in ("", "0")


def interpreted(kind: type[Kernel]) -> Any:
    """The class that stands in for a kind of kernel."""
    ways = {GufuncKernel: _Gufunc, UfuncKernel: _Ufunc, CFunc: _CFunction}
    way = next((way for base, way in ways.items() if issubclass(kind, base)), _Function)
    if kind not in _STAND_INS:
        bases = (_Stencil if hasattr(kind, "neighborhood") else way, kind)
        _STAND_INS[kind] = type(kind.__name__, bases, {"_compiled": kind})
    return _STAND_INS[kind]


def _dtype_in(declared: Type | None) -> DType | None:
    element = declared.dtype if isinstance(declared, Array) else declared
    return element.dtype if isinstance(element, Scalar) else None


def _as_element(value: Any, dtype: DType | None) -> Any:
    return value if dtype is None or isinstance(value, np.ndarray) else np.asarray(value).astype(dtype)[()]


def _dtype_of(operand: Any) -> DType:
    return operand.dtype if isinstance(getattr(operand, "dtype", None), np.dtype) else np.asarray(operand).dtype


def _signature_for(kernel: Any, operands: Sequence[Any]) -> Signature | None:
    """The first that takes them with no conversion, or else with a safe one, or else with one within their kinds."""
    declared = definition_of(kernel).declared
    for casting, signature in itertools.product(("no", "safe", "same_kind"), declared):
        wanted = ((each, _dtype_in(ty)) for each, ty in zip(operands, signature.args))
        if all(dtype is None or np.can_cast(_dtype_of(each), dtype, casting) for each, dtype in wanted):  # type: ignore[arg-type]
            return signature
    if declared:
        raise TypeError(f"{kernel.__name__}() has no signature for these arguments")
    return None


class _Interpreted:
    py_func: Any
    _compiled: type[Kernel]
    _indirect: type

    def __init_subclass__(cls) -> None:
        # The interpreter needs no variant for each value of a literal.
        cls._indirect = cls

    def _allow_plain_calls(self) -> None:
        pass

    def _check_signatures(self) -> None:
        """Its function may hold what no kernel can, such as `breakpoint()`."""

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild, (version, _, *arguments), *rest = self._compiled.__reduce__(self)  # type: ignore[arg-type]
        return rebuild, (version, self._compiled, *arguments), *rest


class _Function(_Interpreted):
    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if not definition_of(self).declared:  # type: ignore[arg-type]
            return self.py_func(*arguments, **keywords)
        bound = functions.signature_of(self.py_func).bind(*arguments, **keywords)
        bound.apply_defaults()
        signature = _signature_for(self, list(bound.arguments.values()))
        assert signature is not None
        for (name, value), ty in zip(list(bound.arguments.items()), signature.args):
            bound.arguments[name] = _as_element(value, _dtype_in(ty))
        return _as_element(self.py_func(*bound.args, **bound.kwargs), _dtype_in(signature.return_type))


class _CFunction(_Function):
    _prototype: Any

    @property
    def ctypes(self) -> Any:
        pointer = self._prototype(self._called_from_c)
        pointer._kernbox_function = lambda: pointer
        return pointer

    def _called_from_c(self, *arguments: Any) -> Any:
        try:
            return self.py_func(*arguments)
        except Exception:
            import traceback

            traceback.print_exc()
            return np.nan if self._prototype._restype_ and self._prototype._restype_._type_ in "fd" else 0


class _Ufunc(_Interpreted):
    nin: int
    _identity: Any

    def _apply(self, method: str, operands: Sequence[Any], *arguments: Any, **keywords: Any) -> Any:
        """NumPy's ufunc of objects does the work. It gives the function Python's scalars, which are turned back."""
        signature, requested = _signature_for(self, operands), keywords.pop("dtype", None)
        dtypes = [None if type(each) in (int, float, complex) else _dtype_of(each) for each in operands]
        dtypes = list(map(_dtype_in, signature.args)) if signature else dtypes
        result = signature.return_type if signature else None
        declared = [_dtype_in(each) for each in (result.types if isinstance(result, Tuple) else [result])]
        seen: list[set[DType]] = []

        def element(*values: Any) -> Any:
            elements = (value if isinstance(value, np.generic) and not signature else _as_element(value, dtype)
                        for value, dtype in zip(values, dtypes))  # fmt: skip
            given = self.py_func(*elements)
            for place, each in enumerate(given if isinstance(given, tuple) else [given]):
                seen.extend([set()] * (place == len(seen)))
                seen[place].add(np.asarray(each).dtype)
            return given if isinstance(given, tuple) else _as_element(given, declared[0] or np.asarray(given).dtype)

        identity = {"identity": None if self._identity == "reorderable" else self._identity}
        ufunc = np.frompyfunc(element, self.nin, 1, **(identity if self._identity is not None else {}))
        out = keywords.pop("out", None)
        objects = getattr(ufunc, method)(*arguments, **keywords)
        if method == "at":
            return None
        fallback = _dtype_of(operands[0])
        found = [np.result_type(*each) for each in seen] or [fallback]
        wanted = [
            requested or own or dtype for dtype, own in zip(found, itertools.chain(declared, itertools.repeat(None)))
        ]
        parts = [objects] if len(wanted) == 1 else [_picker(place)(objects) for place in range(len(wanted))]
        results = []
        for part, dtype, given in zip(parts, wanted, out if isinstance(out, tuple) else [out, *[None] * len(wanted)]):
            if method == "__call__" and "where" in keywords:
                part = np.where(keywords["where"], part, 0 if given is None else given)
            if given is not None:
                given[...] = part
            results.append(
                given
                if given is not None
                else part.astype(dtype)
                if hasattr(part, "astype")
                else _as_element(part, dtype)
            )
        return results[0] if len(results) == 1 else tuple(results)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        operands, outputs = arguments[: self.nin], {"out": arguments[self.nin :]} if arguments[self.nin :] else {}
        return self._apply("__call__", operands, *operands, **outputs, **keywords)

    def outer(self, a: Any, b: Any, /, **keywords: Any) -> Any:
        return self._apply("outer", (a, b), a, b, **keywords)

    def at(self, a: Any, indices: Any, /, *others: Any) -> None:
        self._apply("at", (a, *others), a, indices, *others)

    def reduce(self, array: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._apply("reduce", (array, array), array, *arguments, **keywords)

    def accumulate(self, array: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._apply("accumulate", (array, array), array, *arguments, **keywords)

    def reduceat(self, array: Any, *arguments: Any, **keywords: Any) -> Any:
        return self._apply("reduceat", (array, array), array, *arguments, **keywords)


def _picker(place: int) -> Callable[[Any], Any]:
    return lambda tuples: (
        tuples[place] if isinstance(tuples, tuple) else np.frompyfunc(lambda it: it[place], 1, 1)(tuples)
    )


class _Untyped(np.ndarray[Any, Any]):
    """An output without a declared dtype. It holds objects, and notes the dtypes that are stored in it or its views."""

    stored: list[Any]

    def __array_finalize__(self, parent: Any) -> None:
        self.stored = getattr(parent, "stored", [])

    def __setitem__(self, index: Any, value: Any) -> None:
        if (dtype := np.asarray(value).dtype).kind != "O" and dtype not in self.stored:
            self.stored.append(dtype)
        super().__setitem__(index, value)

    def typed(self) -> np.ndarray[Any, Any]:
        found = np.array(self.tolist()).reshape(self.shape)
        is_told = self.stored and np.can_cast(found.dtype, np.result_type(*self.stored), "same_kind")
        return found.astype(np.result_type(*self.stored)) if is_told else found


class _Gufunc(_Interpreted):
    nin: int
    cores: list[list[str]]
    _boxed: list[int]

    def __call__(self, /, *arguments: Any, out: Any = None, axis: int | None = None) -> Any:
        inputs, count = [np.asarray(each) for each in arguments[: self.nin]], len(self.cores) - self.nin
        given = [*(arguments[self.nin :] or (out if isinstance(out, tuple) else [out])), *[None] * count][:count]
        signature = _signature_for(self, inputs)
        dtypes = list(map(_dtype_in, signature.args)) if signature else [None] * len(self.cores)

        def with_core_last(array: Any, core: list[str]) -> Any:
            return np.moveaxis(array, axis, -1) if axis is not None and core and array is not None else array

        inputs = [with_core_last(np.asarray(*each), core) for each, core in zip(zip(inputs, dtypes), self.cores)]
        outputs = [with_core_last(each, core) for each, core in zip(given, self.cores[self.nin :])]
        loops, sizes = self._dimensions([*inputs, *outputs])
        for place, (core, dtype) in enumerate(zip(self.cores[self.nin :], dtypes[self.nin :])):
            if outputs[place] is None:
                made = np.zeros((*loops, *(sizes[name] for name in core)), object if dtype is None else dtype)
                outputs[place] = made.view(_Untyped) if dtype is None else made
        views = []
        for array, core in zip([*inputs, *outputs], self.cores):
            shape = (*loops, *array.shape[array.ndim - len(core) :])
            views.append(array if array.shape == shape else np.broadcast_to(array, shape))
        # Python's numbers adapt to the dtypes beside them.
        plain = {place: each for place, each in enumerate(arguments) if type(each) in (int, float) and not signature}
        for index in np.ndindex(loops):
            parts = (view[(*index, None) if place in self._boxed else index] for place, view in enumerate(views))
            self.py_func(*(plain.get(place, part) for place, part in enumerate(parts)))
        results = []
        for own, made, core in zip(given, outputs, self.cores[self.nin :]):
            typed = made.typed() if isinstance(made, _Untyped) else made
            results.append(
                own if own is not None else np.moveaxis(typed, -1, axis) if axis is not None and core else typed[()]
            )
        return results[0] if count == 1 else tuple(results) or None

    def _dimensions(self, operands: list[Any]) -> tuple[tuple[int, ...], dict[str, int]]:
        """The shape over which it loops, and the size of each core dimension."""
        sizes = {name: int(name) for core in self.cores for name in core if name.isdigit()}
        shapes = []
        for array, core in zip(operands, self.cores):
            if array is None:
                continue
            rank = array.ndim - len(core)
            if rank < 0 or any(sizes.setdefault(name, size) != size for name, size in zip(core, array.shape[rank:])):
                raise ValueError(f"an operand of shape {array.shape} does not fit the core dimensions {core}")
            shapes.append(array.shape[:rank])
        if missing := {name for core in self.cores for name in core} - set(sizes):
            rule = definition_of(self).options.given.get("sizes")  # type: ignore[arg-type]
            if rule is None:
                raise ValueError(f"no operand gives the size of the core dimension `{min(missing)}`")
            sizes |= rule(
                **{name: size for name, size in sizes.items() if name in functions.signature_of(rule).parameters}
            )
        return np.broadcast_shapes(*shapes), sizes


class _Neighbours:
    """An array whose indices count from a centre."""

    def __init__(self, array: Any, centre: tuple[int, ...]) -> None:
        self._array, self._centre = array, centre

    def __getitem__(self, offsets: Any) -> Any:
        pairs = zip(offsets if isinstance(offsets, tuple) else (offsets,), self._centre, strict=True)
        moved = (slice(it.start + at, it.stop + at, it.step) if isinstance(it, slice) else it + at for it, at in pairs)
        return self._array[tuple(moved)]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._array, name)


class _Stencil(_Interpreted):
    neighborhood: Any

    def __call__(self, /, *arguments: Any, out: Any = None, **keywords: Any) -> Any:
        options = definition_of(self).options.given  # type: ignore[arg-type]
        bound = functions.signature_of(self.py_func).bind(*arguments, **keywords).arguments
        relative = {name for name, value in bound.items() if isinstance(value, np.ndarray)}
        relative -= set(options.get("standard_indexing", ()))
        shape, cval = next(iter(bound.values())).shape, options.get("cval")
        inner = [
            range(max(-low, 0), size - max(high, 0)) for (low, high), size in zip(self.neighborhood, shape, strict=True)
        ]
        results = {
            centre: self.py_func(**bound | {name: _Neighbours(bound[name], centre) for name in relative})
            for centre in itertools.product(*inner)
        }
        out = np.zeros(shape, np.array(list(results.values())).dtype) if out is None else out
        if cval is not None:
            out[...] = cval
        for centre, value in results.items():
            out[centre] = value
        return out
