"""What NumPy's and SciPy's functions do with such objects. Many call an object's own method, so none is assumed."""

import numpy as np

from ..primitives import Function, Value, describe, implements, is_array, is_number, refuse
from .arrow import Scalar
from .columns import Column
from .pandas_series import Series
from .pandas_times import PandasTime
from .sparse import Sparse
from .tables import Table

# They begin by making arrays of their arguments, and give arrays.
CONVERTING = (
    *("numpy.array", "numpy.asarray", "numpy.ascontiguousarray", "numpy.column_stack", "numpy.concatenate"),
    *("numpy.empty_like", "numpy.full_like", "numpy.ones_like", "numpy.zeros_like", "numpy.stack", "numpy.sort"),
    *("numpy.bincount", "numpy.convolve", "numpy.corrcoef", "numpy.cov", "numpy.diff", "numpy.dot", "numpy.histogram"),
    *("numpy.interp", "numpy.median", "numpy.percentile", "numpy.polyfit", "numpy.quantile", "numpy.unique"),
    *("numpy.nanmean", "numpy.nanmedian", "numpy.nanstd", "numpy.nansum", "numpy.nanvar", "numpy.where"),
    *("numpy.ndim", "numpy.shape", "numpy.size", "scipy.special.logsumexp"),
)
# pandas runs its own operator for these.
OPERATORS = (
    *("numpy.add", "numpy.subtract", "numpy.multiply", "numpy.divide", "numpy.floor_divide", "numpy.remainder"),
    *("numpy.divmod", "numpy.power", "numpy.bitwise_and", "numpy.bitwise_or", "numpy.bitwise_xor", "numpy.negative"),
    *("numpy.equal", "numpy.not_equal", "numpy.less", "numpy.less_equal", "numpy.greater", "numpy.greater_equal"),
)


@implements("hook.converts_frames")
def converts(name: str) -> bool:
    return name in CONVERTING


@implements("hook.frames_as_arrays")
def as_array(name: str, value: Value) -> Value:
    if isinstance(value, tuple):
        return tuple(as_array(name, item) for item in value)
    if isinstance(value, Column):
        return value._as_array()
    if isinstance(value, (PandasTime, Scalar, Sparse, Table)):
        decline(name, value)
    return value


def decline(name: str, arguments: Value) -> None:
    hint = "pass `.to_numpy()` of a column or a time, or `.toarray()` of a sparse matrix"
    refuse(f"in a kernel, {name} cannot take {describe(arguments)}", hint)


def apply_ufunc(function: Function, name: str, arguments: tuple[Value, ...]) -> Value:
    series = tuple(each for each in arguments if isinstance(each, Series))
    if len(series) == 0 or not all(isinstance(each, Series) or is_number(each) or is_array(each) for each in arguments):
        decline(name, arguments)
    result = function(*(each if is_number(each) else series[0]._operand(each) for each in arguments))
    return tuple(series[0]._made(each) for each in result) if isinstance(result, tuple) else series[0]._made(result)


@implements("hook.call_on_frames")
def call_on_frames(function: Function, name: str, is_ufunc: bool, arguments: Value, has_keywords: bool) -> Value:
    if not has_keywords and is_ufunc and name not in OPERATORS:
        return apply_ufunc(function, name, arguments)
    first = arguments[0] if len(arguments) == 1 and not has_keywords else None
    if isinstance(first, Series):
        for method in ("sum", "mean", "min", "max", "any", "all"):
            if function is getattr(np, method):
                return getattr(first, method)()
        if function is np.std or function is np.var:
            return first.std(ddof=0) if function is np.std else first.var(ddof=0)
    decline(name, arguments[0] if len(arguments) == 1 else arguments)
