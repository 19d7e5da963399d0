"""Calls a kernel on the arrays of other libraries.

Given the real ufunc, pandas and `numpy.ma` would run it on whatever lies under their nulls, and Polars would force the
dtype of the inputs on its result. So only their labels are left to them.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from kernbox._ufuncs import nulls
from kernbox._ufuncs.nulls import Array, is_of
from kernbox._ufuncs.operands import LoopKernel
from kernbox.errors import CompileError

_NUMPYS_OWN = np.ndarray.__array_ufunc__
_PLAIN = {np.ndarray, bool, int, float, complex, list, tuple, slice, *np.sctypeDict.values()}


def is_foreign(operand: object) -> bool:
    is_special = _overrides, nulls.is_masked, nulls.is_arrow_column
    return type(operand) not in _PLAIN and any(test(operand) for test in is_special)


def _overrides(operand: object) -> bool:
    return getattr(type(operand), "__array_ufunc__", _NUMPYS_OWN) is not _NUMPYS_OWN


def _is_labelled(operand: object) -> bool:
    return is_of(operand, "pandas", "DataFrame", "Series", "Index") or is_of(operand, "polars", "Expr")


def are_handled(operands: Sequence[Any]) -> bool:
    """Whether some may have nulls, and none is of a library that needs the real ufunc, as Dask and xarray do."""
    others = list(filter(is_foreign, operands))
    return bool(others) and all(_is_labelled(each) or _is_column(each) or not _overrides(each) for each in others)


class _StandIn:
    """What a library gets in place of the ufunc, so that its calls on the unlabelled values come back here."""

    def __init__(self, kernel: LoopKernel) -> None:
        self._kernel = kernel

    def __getattr__(self, name: str) -> Any:
        return getattr(self._kernel.ufunc, name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return call(self._kernel, arguments, keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return _StandIn, (self._kernel,)


def call(kernel: LoopKernel, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    if not any(map(is_foreign, arguments)):
        return kernel._run(arguments, keywords)
    if kernel.signature:
        _refuse_masked(kernel, arguments)
    if not kernel.nin <= len(arguments) <= kernel.nargs or (len(arguments) > kernel.nin and "out" in keywords):
        # NumPy says what is wrong.
        return kernel._run(arguments, keywords)
    inputs, out = arguments[: kernel.nin], keywords.pop("out", None)
    outputs = out if isinstance(out, tuple) else (out,) if out is not None else (*arguments[kernel.nin :],)
    if any(output is not None for output in outputs):
        keywords["out"] = outputs + (None,) * (kernel.nout - len(outputs))

    for operand in inputs:
        if _is_labelled(operand):
            if kernel.signature and is_of(operand, "pandas", "DataFrame"):
                # Without a keyword, pandas hands over a lone frame's internal blocks, which are transposed parts of it.
                keywords.setdefault("subok", True)
            result = operand.__array_ufunc__(_StandIn(kernel), "__call__", *inputs, **keywords)
            if result is not NotImplemented:
                return result
    if not all(map(_is_column, filter(_overrides, inputs))):
        if are_handled(inputs):
            message = f"`{kernel.__name__}` cannot combine these objects of different libraries"
            raise kernel._refusal(message, "pass `.to_numpy()` of all but one")
        return kernel._run(inputs, keywords, is_exposed=True)
    return (_call_on_wholes if kernel.signature else _call_on_elements)(kernel, inputs, keywords)


def _is_column(operand: object) -> bool:
    return nulls.is_polars_column(operand) or nulls.is_extension_array(operand) or nulls.is_arrow_column(operand)


def _refuse_masked(kernel: LoopKernel, arguments: Sequence[Any]) -> None:
    for index, argument in enumerate(arguments[: kernel.nargs]):
        if nulls.is_masked(argument._meta if is_of(argument, "dask.array", "Array") else argument):
            error = CompileError("a kernel would ignore the mask of a masked array", "pass `.filled(value)`")
            raise kernel._name_argument(index, error)


def _call_on_wholes(kernel: LoopKernel, inputs: Sequence[Any], keywords: dict[str, Any]) -> Any:
    arrays = list(inputs)
    for index, operand in enumerate(inputs):
        try:
            arrays[index] = nulls.with_nans(operand) if _is_column(operand) else operand
        except CompileError as error:
            raise kernel._name_argument(index, error) from None
    result = kernel._run(arrays, keywords)
    return result if "out" in keywords else _as_columns(result, inputs, None)


def _call_on_elements(kernel: LoopKernel, inputs: Sequence[Any], keywords: dict[str, Any]) -> Any:
    masks = [nulls.mask_of(operand) for operand in inputs]
    found = [mask for mask in masks if mask is not None]
    if not found and not any(nulls.is_polars_column(each) or nulls.is_arrow_column(each) for each in inputs):
        # An explicit `out=None`, which `call` has dropped, keeps NumPy from warning of `where`.
        return kernel._run(inputs, {"out": (None,) * kernel.nout, **keywords} if "where" in keywords else keywords)
    arrays = [nulls.with_zeros(each, mask) if _is_column(each) else each for each, mask in zip(inputs, masks)]
    missing = np.asarray(functools.reduce(np.logical_or, found)) if found else None
    given = keywords.get("out", ())
    if missing is not None:
        where = np.asarray(keywords.get("where", True))
        # NumPy gives a masked output the masks of masked inputs, and no others.
        can_mark = not any(map(_is_column, inputs)) and all(out is None or nulls.is_masked(out) for out in given)
        if given and not can_mark and (where & missing).any():
            message = f"`{kernel.__name__}` has no result for a null, and `out` cannot mark one"
            raise kernel._refusal(message, "leave out `out`, or fill the nulls first")
        keywords = {"out": (None,) * kernel.nout, **keywords, "where": where & ~missing}
    result = kernel._run(arrays, keywords)
    if missing is not None:
        for made, out in zip(result if isinstance(result, tuple) else [result], keywords["out"]):
            # Under the nulls, it would show what its memory held before.
            if out is None and made.ndim:
                np.copyto(np.asarray(made), np.zeros((), made.dtype), where=missing)
    return result if given else _as_columns(result, inputs, missing)


def _as_columns(result: Any, inputs: Sequence[Any], missing: Array | None) -> Any:
    """The result as a column of the library of the first input that is one."""
    if isinstance(result, tuple):
        return tuple(_as_columns(each, inputs, missing) for each in result)
    model = next((each for each in inputs if nulls.is_polars_column(each) or nulls.is_nullable_pandas(each)), None)
    if model is None and not any(map(nulls.is_arrow_column, inputs)):
        return result
    mask = None if missing is None else np.broadcast_to(missing, result.shape).copy()
    is_pyarrows = model is None and any(is_of(each, "pyarrow", "Array", "ChunkedArray") for each in inputs)
    if is_pyarrows and np.ndim(result) == 1 and result.dtype.kind in "biufmM":
        return sys.modules["pyarrow"].array(np.asarray(result), mask=mask)
    if model is None or np.ndim(result) != 1:
        return result if mask is None else np.ma.array(result, mask=mask)
    values = np.asarray(result)
    places = np.flatnonzero(np.broadcast_to(False if missing is None else missing, values.shape))
    if nulls.is_polars_column(model):
        column = type(model)(model.name, values)
        return column.scatter(places, None) if places.size else column
    # pandas has no nullable float16.
    values = values.astype(np.float32) if values.dtype == np.float16 else values
    column = sys.modules["pandas"].array(values if values.dtype.kind in "biufcmM" else values.astype(object))
    column[places] = column.dtype.na_value
    return column


def refuse_nulls(kernel: LoopKernel, method: str, *operands: Any, used: Any = True) -> None:
    """For the methods that combine elements. `used` marks the ones that take part."""
    for mask in map(nulls.mask_of, filter(is_foreign, operands)):
        if mask is not None and (mask & np.asarray(used)).any():
            message = f"`{kernel.__name__}.{method}` would read what lies under a null or a mask"
            raise kernel._refusal(message, "fill or drop those elements first")
