"""Gives an array that a kernel returns the subclass of `ndarray` that NumPy would, or refuses if that is unknown.

A kernel computes on plain arrays, and the compiler tells by which operations each came from those that were lent.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernbox.errors import CompileError

Array = np.ndarray[Any, Any]
# Each operation, whether the array was its first operand, and whether the kernel has a scalar for its result.
Steps = Sequence[tuple[str, bool, bool]]
# A position among the lent arrays, if it is known, and the steps from there.
Descent = tuple[int | None, Steps]

OPERATIONS = {
    "slice": "slice __getattr__ flip fliplr flipud",
    "selection": "selection",
    "view": "asanyarray diagonal expand_dims moveaxis ravel reshape swapaxes T transpose",
    "copy": "astype copy empty_like flatten full_like ones_like repeat roll sort take zeros_like",
    "ufunc": "ufunc abs all any clip cumprod cumsum diff matmul max mean min prod squeeze std sum var",
    "plain": "arange array asarray ascontiguousarray asfortranarray bincount broadcast_to concatenate convolve empty "
    "flatnonzero full hstack interp nonzero ones stack vstack where zeros",
}
# Where the result of a plain array would be a scalar.
SCALAR_OPERATIONS = {
    "ufunc": "ufunc abs all amax amin any average matmul max mean median min nanmax nanmean nanmedian nanmin nanprod "
    "nanstd nansum nanvar prod ptp reduce std sum trapezoid var vecdot",
    "plain": "argmax argmin corrcoef count_nonzero dot inner interp isclose nanargmax nanargmin nanpercentile "
    "nanquantile percentile quantile round searchsorted take trace vdot linalg.cond linalg.det linalg.matrix_norm "
    "linalg.matrix_rank linalg.norm linalg.vector_norm " + " ".join(name for name in np.sctypeDict),
}
_KINDS, _SCALAR_KINDS = (
    {name: kind for kind, names in table.items() for name in names.split()} for table in (OPERATIONS, SCALAR_OPERATIONS)
)


def _kind_of(operation: str, gives_scalar: bool = False) -> str:
    if gives_scalar:
        return _SCALAR_KINDS.get(operation.split(".", 1)[-1], "unknown")
    module, _, name = operation.rpartition(".")
    if operation == "numpy.copy":
        return "plain"
    return _KINDS.get(name, "unknown") if module in ("", "numpy", "ndarray", "builtins") else "unknown"


def _inherits(source: Array, steps: Steps, result: Array) -> bool | None:
    """Whether the result has the class of the source, if that is known."""
    is_mapping, is_certain, is_copied = isinstance(source, np.memmap), True, False
    for operation, is_first, gives_scalar in steps:
        kind = _kind_of(operation, gives_scalar)
        # Records are reduced field by field, and a field is a plain array.
        if gives_scalar and (is_mapping or (isinstance(source, np.recarray) and source.dtype.names)):
            return False
        if kind == "plain" or (not is_first and kind not in ("ufunc", "unknown")):
            return False
        # A `memmap` gives up its class where it notices that the memory is not the file's.
        if is_mapping and (kind in ("ufunc", "selection") or (kind == "slice" and is_copied)):
            return False
        is_certain &= kind != "unknown"
        is_copied |= kind == "copy"
    if isinstance(source, np.recarray) and result.dtype.names is None:
        # Its fields are plain arrays.
        is_field = bool(steps) and _kind_of(steps[0][0]) in ("slice", "selection")
        return False if is_field or any(operation.endswith("__getattr__") for operation, *_ in steps) else None
    return is_certain or None


def with_class(result: Array, lent: Sequence[Array], lineage: Sequence[Descent] | None, made: Sequence[Descent]) -> Any:
    """The result as NumPy would have it. Without a `lineage`, it is a view or has some of those that were `made`."""
    subclassed = [array for array in lent if type(array) is not np.ndarray]
    viewed = [array for array in subclassed if np.may_share_memory(result, array)]
    if result.ndim == 0 and result.dtype.names:
        # It stands for one record, of which only a `recarray` has its own class.
        return result.view(np.recarray) if any(isinstance(array, np.recarray) for array in viewed) else result
    if lineage is None and type(result) is not np.ndarray:
        return result
    heirs, doubtful = [], viewed if lineage is None else []
    for position, steps in made if lineage is None else lineage:
        for source in subclassed:
            if position is None or lent[position] is source:
                inherits = _inherits(source, steps, result)
                if inherits and lineage is not None and (position is not None or len(lent) == 1):
                    heirs.append(source)
                elif inherits is not False:
                    doubtful.append(source)
    if suspects := doubtful or [heir for heir in heirs if type(heir) is not type(heirs[0])]:
        message = f"a kernel cannot tell whether NumPy would make this result a `{type(suspects[0]).__name__}`"
        raise CompileError(message, "pass `np.asarray(...)` of that argument")
    if not heirs:
        return np.asarray(result)
    return result if result is heirs[0] else np.ndarray.__array_wrap__(heirs[0], result, None, False)


def with_class_at(result: Any, position: Sequence[int], lent: Sequence[Array], lineage: Sequence[Descent]) -> Any:
    """The result, in which the scalar at a position within tuples is an array with no axes if NumPy's would be."""
    if not position:
        classed = with_class(np.asarray(result), lent, lineage, ())
        return result if type(classed) is np.ndarray else classed
    items = list(result)
    items[position[0]] = with_class_at(items[position[0]], position[1:], lent, lineage)
    return tuple.__new__(type(result), items)
