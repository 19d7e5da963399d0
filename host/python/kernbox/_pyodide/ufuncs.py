"""Calls of ufuncs and gufuncs. The module broadcasts and allocates, since NumPy cannot be given a loop."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from kernbox._pyodide.bridge import lacking
from kernbox._pyodide.passing import Known
from kernbox._pyodide.programs import Target
from kernbox._wording import counted
from kernbox.sandbox import Writable

Run = Callable[[Target, Sequence[Any], Mapping[str, Any]], Any]

# Those of each method, after its operands.
_PARAMETERS = {
    "reduce": (1, "axis", "dtype", "out", "keepdims", "initial", "where"),
    "accumulate": (1, "axis", "dtype", "out"),
    "reduceat": (2, "axis", "dtype", "out"),
    "outer": (2,),
    "at": (3,),
}


def _operand(value: Any) -> Any:
    if type(value) in (bool, int, float, complex, np.ndarray, Writable) or isinstance(value, np.generic):
        return value
    if hasattr(value, "__array_ufunc__"):
        raise lacking(f"ufuncs on a {type(value).__name__}", "pass a plain array, with any nulls filled")
    return np.asarray(value)


def _keyword(name: str, value: Any) -> Any:
    if name == "dtype":
        return np.dtype(value)
    if isinstance(value, str):
        return Known(json.dumps({"kind": "constant", "value": value}))
    return _operand(value) if name == "where" else value


def _unmarked(value: Any) -> Any:
    return value.value if isinstance(value, Writable) else value


def _without_slices(array: Any, index: Any) -> Any:
    """An index of the same elements that is made of arrays alone."""
    parts = index if isinstance(index, tuple) else (index,)
    if not any(part is None or part is ... or isinstance(part, slice) for part in parts):
        return index
    shape = np.shape(array)
    return tuple(np.broadcast_to(places, shape)[index].copy() for places in np.indices(shape, sparse=True))


class Ufunc:
    """Has the methods of a `numpy.ufunc`. With a `signature` it is generalized."""

    def __init__(self, name: str, nin: int, signature: str | None, run: Run) -> None:
        self.__name__, self.nin, self.signature, self._run = name, nin, signature, run

    def __call__(self, /, *arguments: Any, out: Any = None, **keywords: Any) -> Any:
        if len(arguments) < self.nin:
            raise TypeError(f"{self.__name__}() takes {counted(self.nin, 'input')}, but was given {len(arguments)}")
        if arguments[self.nin :] and out is not None:
            raise TypeError("cannot specify 'out' as both a positional and keyword argument")
        outputs = arguments[self.nin :] or (out if isinstance(out, tuple) else (out,))
        outputs = () if all(each is None for each in outputs) else outputs
        keywords = {name: value for name, value in keywords.items() if value is not None and name != "subok"}
        known = () if self.signature else ("casting", "dtype", "order", "where")
        if unknown := [name for name in keywords if name not in known]:
            raise lacking(f"the keyword `{unknown[0]}` of {self.__name__}()", f"it has {', '.join(('out', *known))}")
        if any(each is None for each in outputs):
            raise lacking("calls with only some of their outputs", "pass all of them, or none")
        operands = list(map(_operand, arguments[: self.nin]))
        keywords = {name: _keyword(name, value) for name, value in keywords.items()}
        if self.signature:
            operands += outputs
        elif outputs:
            keywords["out"] = outputs[0] if len(outputs) == 1 else outputs
        result = self._run(Target("", is_ufunc=True), operands, keywords)
        if outputs:
            return _unmarked(outputs[0]) if len(outputs) == 1 else tuple(map(_unmarked, outputs))
        return tuple(map(_as_numpys, result)) if isinstance(result, tuple) else _as_numpys(result)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _PARAMETERS:
            raise AttributeError(f"in Pyodide a ufunc has no attribute {name!r}")
        return lambda *arguments, **keywords: self._method(name, arguments, keywords)

    def resolve_dtypes(self, *arguments: Any, **keywords: Any) -> Any:
        raise lacking("`resolve_dtypes`", "call the kernel on empty arrays, and look at the result")

    def _method(self, name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        count, *names = _PARAMETERS[name]
        assert isinstance(count, int)
        if len(arguments) > count + len(names):
            raise TypeError(f"{name}() takes at most {count + len(names)} arguments")
        keywords = dict(zip(map(str, names), arguments[count:]), **keywords)
        keywords = {key: value for key, value in keywords.items() if value is not None or key in ("axis", "initial")}
        if isinstance(out := keywords.get("out"), tuple) and len(out) == 1:
            out = keywords["out"] = out[0]
        spelled = f"keepdims={bool(keywords.pop('keepdims'))}" if "keepdims" in keywords else ""
        if name == "at" and len(arguments) > 1:
            arguments = (arguments[0], _without_slices(_unmarked(arguments[0]), arguments[1]), *arguments[2:])
        is_index = [name == "at" and at == 1 and isinstance(each, tuple) for at, each in enumerate(arguments)]
        operands = [
            tuple(map(_operand, each)) if it else _operand(each) for each, it in zip(arguments[:count], is_index)
        ]
        passed = {key: _keyword(key, value) for key, value in keywords.items()}
        result = self._run(Target(f".{name}", spelled=spelled), operands, passed)
        return _as_numpys(result) if out is None else _unmarked(out)


def _as_numpys(result: Any) -> Any:
    """A ufunc gives NumPy's scalars. A kernel's integers have 64 bits."""
    if result is None or (isinstance(result, np.ndarray) and result.ndim):
        return result
    return np.int64(result) if type(result) is int else np.asarray(result)[()]
