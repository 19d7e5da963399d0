"""Ufuncs and gufuncs in a sandbox.

NumPy chooses their dtypes, as it does outside. Broadcasting and allocating happen in the module, so that one call is
one instance under one set of limits.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from kernbox import _native
from kernbox._kernel import Kernel, Types, check_signatures, definition_of, specializations_of
from kernbox._kernel.inspection import Overload
from kernbox._resolve import functions, objects
from kernbox._ufuncs import (
    BroadcastKernel,
    GufuncKernel,
    Requested,
    choose_loop,
    element_dtypes,
    forget_loops,
    how_to_size,
    nulls,
)
from kernbox._wording import counted
from kernbox.errors import MemoryLimitExceeded
from kernbox.sandbox._arguments import Dataset, Writable
from kernbox.sandbox._kernels import MAX_SPECIALIZATIONS, Entry, Report, Rules, SandboxKernel, read_signature
from kernbox.sandbox._stubs import FORWARDER_LINE, Parameter, stub
from kernbox.source import Source
from kernbox.types import Array, Tuple

_KEYWORDS = ("axis", "casting", "dtype", "initial", "keepdims", "order", "out", "where")
UFUNC_METHODS = ("accumulate", "at", "outer", "reduce", "reduceat")
UFUNC_ATTRIBUTES = ("identity", "nargs", "nin", "nout", "signature")

# The text's own globals may hide any builtin.
_ALLOCATING = """\
def entry(target, layouts, *operands):
    from builtins import tuple
    from numpy import zeros
    return target(*operands, *tuple(zeros(shape, dtype) for shape, dtype in layouts))"""

# For outputs whose dtypes are not those of the signature that was chosen.
_CONVERTING = """\
def entry(target, layouts, dtypes, *operands):
    from builtins import len, tuple, zip
    from numpy import copyto
    outputs = operands[-len(dtypes):]
    working = tuple(out.astype(dtype) for out, dtype in zip(outputs, dtypes))
    target(*operands[:-len(dtypes)], *working)
    for out, made in zip(outputs, working):
        copyto(out, made)
    return outputs"""

# An operand that is stretched along the rows is one number for each, which lets the loop over a row be vectorised.
_BY_ROWS = """\
def entry(target, layout, *operands):
    from numpy import empty, ndindex
    out = empty(*layout)
    for row in ndindex(out.shape[:-1]):
        out[row] = target(*(each[row] for each in operands))
    return out"""
_SHORTEST_ROW = 8


class SandboxUfunc(SandboxKernel):
    """A `vectorize` kernel in a sandbox. An `out` must be marked with `writable`."""

    kind = "ufunc"
    _definition: BroadcastKernel

    def __init__(self, definition: BroadcastKernel, rules: Rules) -> None:
        names = functions.parameter_names(definition_of(definition).function)
        super().__init__(
            definition, inspect.Signature([Parameter(name, Parameter.POSITIONAL_ONLY) for name in names]), rules
        )
        self._known_entries: dict[str, Entry] = {}
        self._loops: dict[tuple[Any, ...], Sequence[np.dtype[Any]]] = {}
        self._signatures: dict[Types, None] = {}

    def __getattr__(self, name: str) -> Any:
        if name in UFUNC_METHODS:
            return _Method(self, name)
        if name in UFUNC_ATTRIBUTES:
            return getattr(self._definition, name)
        raise AttributeError(f"a {self.kind} in a sandbox has no attribute {name!r}")

    def prepare_for(self, signature: object) -> _native.Specialization:
        examples = _examples(read_signature(signature).args[: self._definition.nin])
        # The signature of a ufunc is that of one element.
        if self.kind == "ufunc" and not any(example.ndim for example in examples):
            examples = [example[None] for example in examples]
        return self.prepare(*examples)

    @property
    def signatures(self) -> list[Types]:
        """The loops that have been chosen, listed as they are outside a sandbox."""
        return list(self._signatures)

    def _chosen(self, signature: object) -> list[Overload]:
        if signature is not None:
            found = [self.prepare_for(signature)]
        else:
            found = [compiled for entry in self._known_entries.values() for compiled in specializations_of(entry)]
        # Every entry takes the operands last, as a tuple.
        return [Overload(self._definition, cast(Tuple, one.arguments[-1]).types, one) for one in found]

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any], report: Report | None) -> Any:
        result = super()._call(arguments, keywords, report)
        given = self._given_outputs(arguments, keywords)
        results = [out.value if out else each for each, out in zip(_as_tuple(result), given, strict=True)]
        results = [
            each[()] if np.ndim(each) == 0 and not out else each for each, out in zip(results, given, strict=True)
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def _entry_for(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Kernel, tuple[Any, ...]]:
        outputs = self._given_outputs(arguments, keywords)
        inputs, dtypes = self._typed_inputs(arguments)
        if not keywords and outputs == [None] and (rows := _as_rows(inputs)):
            return self._entry(_BY_ROWS, ["layout"]), (self._definition, (rows[0], dtypes[0]), rows[1])
        keywords = keywords | {"out": tuple(outputs)} if any(outputs) else keywords
        return self._forwarder(keywords, ""), (self._definition, *keywords.values(), tuple(inputs))

    def _given_outputs(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Writable | None]:
        inputs, count = self._definition.nin, self._definition.nout
        if not inputs <= len(arguments) <= inputs + count:
            given = counted(len(arguments), "argument")
            raise TypeError(f"{self.__name__}() takes {counted(inputs, 'input')}, but was given {given}")
        outputs = arguments[inputs:] or _as_tuple(keywords.get("out", ()))
        if len(outputs) > count:
            raise ValueError(f"{self.__name__}() has {counted(count, 'output')}, but `out` has {len(outputs)}")
        if not all(out is None or isinstance(out, Writable) for out in outputs):
            raise ValueError(f"an output of {self.__name__}() is read-only; pass `kb.writable(...)` of it")
        return [*outputs, *[None] * (count - len(outputs))]

    def _typed_inputs(
        self, arguments: tuple[Any, ...], requested: Requested = ()
    ) -> tuple[list[Any], Sequence[np.dtype[Any]]]:
        """The inputs in the dtypes of the loop that NumPy chooses, and the dtypes of its outputs."""
        definition = self._definition
        inputs = [_operand(each) for each in arguments[: definition.nin]]
        given = tuple(type(each) if _is_python_number(each) else _array(each).dtype for each in inputs)
        if (dtypes := self._loops.get((given, requested))) is None:
            if MAX_SPECIALIZATIONS in (len(self._loops), len(self._signatures)):
                self._loops, self._signatures = {}, {}
                forget_loops(definition)
            if not self._loops:
                check_signatures(definition)
            dtypes, signature = choose_loop(definition, given, requested)
            self._signatures[signature] = None
            # A function of this process may capture a value whose type changes.
            if self._rules.outline:
                self._loops[given, requested] = dtypes
        return [self._cast(*pair) for pair in zip(inputs, dtypes, strict=False)], dtypes[definition.nin :]

    def _cast(self, operand: Any, dtype: np.dtype[Any]) -> Any:
        if _is_python_number(operand):
            return np.array(operand, dtype)[()]
        if isinstance(operand, Writable) or np.can_cast((array := _array(operand)).dtype, dtype, "equiv"):
            return operand
        if array.size * dtype.itemsize > self._rules.box.memory:
            raise MemoryLimitExceeded(
                f"as {dtype}, an input would pass the memory limit of {self._rules.box.memory} bytes"
            )
        return (operand._copy() if isinstance(operand, Dataset) else array).astype(dtype)

    def _forwarder(self, keywords: Sequence[str] | dict[str, Any], method: str) -> Entry:
        for name in set(keywords) - set(_KEYWORDS):
            raise TypeError(f"in a sandbox {self.__name__}() takes the keywords {', '.join(_KEYWORDS)}, not {name!r}")
        listed, passed = "".join(f"{name}, " for name in keywords), "".join(f", {name}={name}" for name in keywords)
        return self._entry(f"lambda target, {listed}*operands: target{method}(*operands{passed})", keywords)

    def _entry(self, text: str, names: Sequence[str] | dict[str, Any]) -> Entry:
        if text not in self._known_entries:
            parameters = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in ("target", *names)]
            # Stages and limits give lines without their files, so these must not be mistaken for the text's.
            first_line = FORWARDER_LINE if self._rules.outline or self._rules.keep_stages else 1
            source = Source(self.__name__, functions.FORWARDER_FILE, first_line, text)
            function = stub(source, [*parameters, Parameter("operands", Parameter.VAR_POSITIONAL)])
            limits = {name: getattr(definition_of(self._definition).options, name) for name in ("timeout", "memory")}
            entry = Entry(function, (), self._rules.options(limits))
            self._rules.declare(entry)
            self._known_entries[text] = entry
        return self._known_entries[text]


class _Method(SandboxKernel):
    """A method of a ufunc, such as `reduce`."""

    def __init__(self, ufunc: SandboxUfunc, name: str) -> None:
        super().__init__(ufunc._definition, inspect.Signature(), ufunc._rules)
        self._ufunc, self._name = ufunc, name

    def _entry_for(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Kernel, tuple[Any, ...]]:
        operands = tuple(np.asarray(each) if isinstance(each, list) else each for each in arguments)
        return self._ufunc._forwarder(keywords, f".{self._name}"), (self._definition, *keywords.values(), operands)


class SandboxGufunc(SandboxUfunc):
    """A `guvectorize` kernel in a sandbox. `sizes` is called with the core dimensions that it names."""

    kind = "gufunc"
    _definition: GufuncKernel

    def _entry_for(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Kernel, tuple[Any, ...]]:
        for name in keywords.keys() - {"out"}:
            raise TypeError(f"in a sandbox {self.__name__}() takes only the keyword `out`, not {name!r}")
        outputs = self._given_outputs(arguments, keywords)
        # As outside a sandbox, a function without signatures works in the dtypes of the outputs that it is given.
        is_requested = all(outputs) and not definition_of(self._definition).declared
        requested = tuple(np.asarray(_array(out)).dtype.newbyteorder("=") for out in outputs) if is_requested else ()
        inputs, dtypes = self._typed_inputs(arguments, requested)
        if any(np.asarray(_array(out)).dtype != dtype for out, dtype in zip(outputs, dtypes) if all(outputs)):
            return self._entry(_CONVERTING, ["layouts", "dtypes"]), (self._definition, (), dtypes, (*inputs, *outputs))
        if all(outputs):
            return self._entry(_ALLOCATING, ["layouts"]), (self._definition, (), (*inputs, *outputs))
        if any(outputs):
            raise TypeError(f"in a sandbox {self.__name__}() takes all of its outputs or none")
        layouts = tuple(zip(self._output_shapes([np.shape(_array(each)) for each in inputs]), dtypes, strict=True))
        return self._entry(_ALLOCATING, ["layouts"]), (self._definition, layouts, tuple(inputs))

    def _output_shapes(self, shapes: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
        """The module checks that the inputs agree."""
        cores, loops = self._definition.cores, []
        sizes: dict[str, int] = {}
        for name, shape, core in zip(self.parameters, shapes, cores, strict=False):
            if len(shape) < len(core):
                raise ValueError(f"{self.__name__}() argument `{name}` has too few dimensions for ({', '.join(core)})")
            loops.append(shape[: len(shape) - len(core)])
            sizes = dict(zip(core, shape[len(loops[-1]) :], strict=True)) | sizes
        if (function := definition_of(self._definition).options.given.get("sizes")) is not None:
            answer = function(**{name: sizes[name] for name in inspect.signature(function).parameters if name in sizes})
            if not isinstance(answer, dict):
                raise ValueError(f"the `sizes` of {self.__name__}() must return a dict of dimensions")
            sizes = {name: operator.index(size) for name, size in answer.items()} | sizes
        outputs = cores[len(shapes) :]
        for name in (name for core in outputs for name in core if name not in sizes and not name.isdigit()):
            fix = how_to_size(name)
            raise ValueError(f"no input of {self.__name__}() gives the size of core dimension `{name}`; {fix}")
        loop = np.broadcast_shapes(*loops)
        return [(*loop, *(int(name) if name.isdigit() else sizes[name] for name in core)) for core in outputs]


def sandboxed(definition: Kernel, signature: inspect.Signature, rules: Rules) -> SandboxKernel:
    """The kernel that users call."""
    if isinstance(definition, BroadcastKernel):
        return (SandboxGufunc if isinstance(definition, GufuncKernel) else SandboxUfunc)(definition, rules)
    return SandboxKernel(definition, signature, rules)


def _examples(types: Types) -> list[Any]:
    """An operand of each type."""
    return [
        np.zeros((2,) * ty.ndim, dtype, "F" if ty.layout == "F" else "C")
        if isinstance(ty, Array)
        else np.zeros((), dtype)[()]
        for ty, dtype in zip(types, element_dtypes(types), strict=True)
    ]


def _as_rows(inputs: list[Any]) -> tuple[tuple[int, ...], tuple[Any, ...]] | None:
    """If some inputs are stretched along long rows: the common shape, and views that give a row or a number each."""
    if not all(isinstance(each, np.ndarray | np.generic) for each in inputs):
        return None
    lengths = {each.shape[-1] for each in inputs if each.ndim}
    if len(lengths) != 2 or min(lengths) != 1 or max(lengths) < _SHORTEST_ROW:
        return None
    views = np.broadcast_arrays(*inputs)
    is_row = [each.shape[-1:] == views[0].shape[-1:] for each in inputs]
    views = tuple(view if it else view[..., 0] for view, it in zip(views, is_row, strict=True))
    return views[is_row.index(True)].shape, views


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _is_python_number(value: object) -> bool:
    return type(value) in (int, float, complex)


def _operand(value: Any) -> Any:
    if isinstance(array := _array(value), np.ndarray) and type(array) is not np.ndarray:
        # This refuses masked arrays and the like, which broadcasting would turn into plain ones.
        objects.category_of(type(array))
    is_ready = _is_python_number(value) or isinstance(value, Writable | Dataset | np.ndarray | np.generic)
    return value if is_ready else nulls.with_nans(value)


def _array(operand: Any) -> Any:
    return (
        operand.value if isinstance(operand, Writable) else operand.array if isinstance(operand, Dataset) else operand
    )
