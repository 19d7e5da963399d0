"""What a kernel runs in place of the functions by which SciPy and scikit-learn choose a library of arrays.

Those look through `sys.modules` and thread-local settings, which no kernel can. A kernel has only NumPy's arrays, so
their answers are known. Each package has its own copy of `array_api_compat`.
"""

from __future__ import annotations

import functools
import inspect
import re
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

Function = Callable[..., Any]


def _require_cpu(device: Any) -> None:
    if device is not None and device != "cpu":
        raise ValueError("Unsupported device for NumPy")


def _creating(function: Function) -> Function:
    def create(*arguments: Any, dtype: Any = None, device: Any = None) -> Any:
        _require_cpu(device)
        return function(*arguments, dtype=dtype)

    return create


def _passing_on(function: Function) -> Function:
    return lambda *arguments: function(*arguments)


class _Namespace:
    """The wrappers in `array_api_compat.numpy`, with the parameters of the standard."""

    @staticmethod
    def asarray(obj: Any, /, *, dtype: Any = None, device: Any = None, copy: Any = None) -> Any:
        _require_cpu(device)
        return np.asarray(obj, dtype, copy=copy)

    @staticmethod
    def astype(x: Any, dtype: Any, /, *, copy: bool = True, device: Any = None) -> Any:
        _require_cpu(device)
        return x.astype(dtype, copy=copy)

    @staticmethod
    def eye(n_rows: int, n_cols: Any = None, /, *, k: int = 0, dtype: Any = None, device: Any = None) -> Any:
        _require_cpu(device)
        return np.eye(n_rows, n_cols, k, dtype)

    @staticmethod
    def linspace(
        start: Any, stop: Any, /, num: int, *, dtype: Any = None, device: Any = None, endpoint: bool = True
    ) -> Any:
        _require_cpu(device)
        return np.linspace(start, stop, num, endpoint, dtype=dtype)

    @staticmethod
    def reshape(x: Any, /, shape: Any) -> Any:
        return np.reshape(x, shape)

    @staticmethod
    def std(x: Any, /, *, axis: Any = None, correction: Any = 0.0, keepdims: bool = False) -> Any:
        return np.std(x, axis=axis, ddof=correction, keepdims=keepdims)

    @staticmethod
    def var(x: Any, /, *, axis: Any = None, correction: Any = 0.0, keepdims: bool = False) -> Any:
        return np.var(x, axis=axis, ddof=correction, keepdims=keepdims)


_CREATING = ("arange", "empty", "empty_like", "full", "full_like", "ones", "ones_like", "zeros", "zeros_like")
_AS_IN_NUMPY = ("finfo", "iinfo", "isdtype", "matmul", "nonzero", "permute_dims", "sign")


def _common_dtype(operands: Any, force_floating: bool) -> Any:
    given = tuple(
        np.asarray(each) if isinstance(each, (list, tuple)) else each for each in operands if each is not None
    )
    return np.result_type(*given, 1.0) if force_floating else np.result_type(*given)


def _helpers(namespace: ModuleType) -> dict[str, Function]:
    """The private ones are replaced only while they have just these parameters."""

    def xp_result_type(*args: Any, force_floating: bool = False, xp: Any) -> Any:
        return _common_dtype(args, force_floating)

    def xp_promote(*args: Any, broadcast: bool = False, force_floating: bool = False, xp: Any) -> Any:
        dtype = _common_dtype(args, force_floating)
        arrays = tuple(None if each is None else np.asarray(each, dtype) for each in args)
        if broadcast:
            shape = np.broadcast_shapes(*tuple(each.shape for each in arrays if each is not None))
            arrays = tuple(
                each if each is None or each.shape == shape else np.broadcast_to(each, shape) for each in arrays
            )
        return arrays[0] if len(arrays) == 1 else arrays

    def get_namespace(*arrays: Any, remove_none: bool = True, remove_types: Any = (), xp: Any = None) -> Any:
        return namespace if xp is None else xp, False

    def get_namespace_and_device(
        *array_list: Any, remove_none: bool = True, remove_types: Any = (), xp: Any = None
    ) -> Any:
        return namespace if xp is None else xp, xp is not None, "cpu"

    def is_numpy(xp: Any) -> bool:
        return xp is namespace or xp is np

    return {
        **{each.__name__: each for each in (xp_result_type, xp_promote, get_namespace, get_namespace_and_device)},
        **dict.fromkeys(["is_numpy_namespace", "_is_numpy_namespace"], is_numpy),
        "array_namespace": lambda *xs, api_version=None, use_compat=None: namespace,
        "is_numpy_array": lambda x: isinstance(x, (np.ndarray, np.generic)),
        "device": lambda x, /: "cpu",
        "is_lazy_array": lambda x: False,
        "size": lambda x: x.size,
    }


@functools.cache
def _stand_in(namespace: ModuleType, function: Any, name: str) -> Function | None:
    if getattr(namespace, name, None) is function:
        if name in _CREATING or name in _AS_IN_NUMPY:
            return (_creating if name in _CREATING else _passing_on)(getattr(np, name))
        return getattr(_Namespace, name, None)
    if re.fullmatch(r"is_(cupy|dask|jax|ndonnx|pydata_sparse|torch|array_api_strict)_(array|namespace)", name):
        return lambda x: False
    helper = _helpers(namespace).get(name)
    has_same_parameters = helper and list(inspect.signature(helper).parameters) == list(
        inspect.signature(function).parameters
    )
    return helper if has_same_parameters else None


def stand_in_for(function: Any) -> Function | None:
    """What a kernel calls in the place of this function, if anything."""
    if not isinstance(function, FunctionType | functools._lru_cache_wrapper):
        return None
    module = str(function.__module__)
    if found := re.match(r"(\w+\.)*array_api_compat(?=\.)", module):
        package = found[0]
    else:
        # SciPy 1.18 has moved its copy.
        scipys = "scipy._external" if "scipy._external.array_api_compat" in sys.modules else "scipy._lib"
        copies = {"scipy._lib._array_api": scipys, "sklearn.utils._array_api": "sklearn.externals"}
        package = f"{copies.get(module)}.array_api_compat"
    namespace = sys.modules.get(f"{package}.numpy")
    return None if namespace is None else _stand_in(namespace, function, getattr(function, "__name__", ""))
