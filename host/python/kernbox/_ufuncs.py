"""The kernels that `vectorize` and `guvectorize` make. Each wraps a real `numpy.ufunc`, which broadcasts."""

from __future__ import annotations

import contextlib
import dis
import functools
import inspect
import itertools
import re
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kernbox import _functions, _native
from kernbox._kernel import Kernel, Types
from kernbox._options import Options
from kernbox._short_rows import has_short_rows, reduce_short_rows
from kernbox.errors import CompileError
from kernbox.types import Array, Scalar, Signature, Tuple, Type, none

if TYPE_CHECKING:
    from kernbox._loops import Loops

DType = np.dtype[Any]
# For each output, the dtype that a call asks for, or None.
Requested = tuple[DType | None, ...]

# Inputs, and also outputs. NumPy allows 64 in all.
_MAX_OPERANDS = 32


class BroadcastKernel(Kernel):
    """What ufuncs and generalized ufuncs share.

    NumPy keeps one loop for each combination of input dtypes, forever. So that no call depends on an earlier one, a
    kernel has a separate ufunc for reductions and for each requested output dtype, and starts them afresh when a
    captured value changes. All of them share the compiled code.
    """

    nin: int
    signature: str | None = None
    # The operands that the function receives as arrays of one element.
    _boxed: Sequence[int] = ()
    _variants: dict[tuple[Requested, bool], Loops]
    _inferences: list[_native.Inference]
    _inferred: dict[tuple[DType, ...], _native.Inference]
    # What the native base class needs to make a plain call: the ufunc, the inferences that it rests on, and `nin`.
    _shortcut: tuple[np.ufunc, list[_native.Inference], int] | None

    def _start(self, inputs: int) -> Self:
        if not 0 < inputs <= _MAX_OPERANDS:
            message = f"`{self.__name__}` would be a ufunc with {inputs} inputs"
            raise self._refusal(
                message, f"a ufunc has from 1 to {_MAX_OPERANDS}, each a named parameter; or use `njit`"
            )
        self.nin = inputs
        self._forget()
        return self

    @functools.cached_property
    def nout(self) -> int:
        outputs = self._count_outputs()
        if outputs > _MAX_OPERANDS or not (outputs or self.signature):
            message = f"`{self.__name__}` would be a ufunc with {outputs} outputs"
            raise self._refusal(message, f"a ufunc has from 1 to {_MAX_OPERANDS}; or use `njit`")
        return outputs

    @property
    def ufunc(self) -> np.ufunc:
        """The real ufunc."""
        ufunc: np.ufunc = self._variant()
        return ufunc

    @property
    def nargs(self) -> int:
        return self.nin + self.nout

    @property
    def identity(self) -> Any:
        identity = self._options.given.get("identity")
        return None if isinstance(identity, str) else identity

    @property
    def types(self) -> list[str]:
        """The declared or compiled loops, in NumPy's notation."""
        loops = [self._declared_dtypes(signature) for signature in self._declared]
        loops = loops or [element_dtypes(compiled.arguments) for compiled in self._specializations()]
        codes = ("".join(dtype.char for dtype in dtypes) for dtypes in loops)
        return list(dict.fromkeys(f"{code[: self.nin]}->{code[self.nin :]}" for code in codes))

    @property
    def ntypes(self) -> int:
        return len(self.types)

    def _call(self, *arguments: Any, **keywords: Any) -> Any:
        """A call that cannot take `_shortcut`."""
        return self._variant(self._requested(keywords) if keywords else ())(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """Like any ufunc, it does not bind. Defining this makes `help` treat it as a function."""
        return self

    def reduce(self, array: Any, axis: Any = 0, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.reduce`."""
        reduce = self._reducer(dtype).reduce
        # Each part would get a time limit of its own.
        if has_short_rows(array, axis) and not arguments and not keywords and self._options.timeout is None:
            return reduce_short_rows(lambda part, along: reduce(part, along, dtype), array, axis)
        return reduce(array, axis, dtype, *arguments, **keywords)

    def accumulate(self, array: Any, axis: Any = 0, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.accumulate`."""
        return self._reducer(dtype).accumulate(array, axis, dtype, *arguments, **keywords)

    def reduceat(self, array: Any, indices: Any, axis: Any = 0, dtype: Any = None, *rest: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.reduceat`."""
        return self._reducer(dtype).reduceat(array, indices, axis, dtype, *rest, **keywords)

    def outer(self, left: Any, right: Any, /, **keywords: Any) -> Any:
        """As `numpy.ufunc.outer`."""
        return self._variant(self._requested(keywords)).outer(left, right, **keywords)

    def at(self, array: Any, indices: Any, /, *operand: Any) -> None:
        """As `numpy.ufunc.at`."""
        self._variant().at(array, indices, *operand)

    def resolve_dtypes(self, dtypes: tuple[Any, ...], **keywords: Any) -> Any:
        """As `numpy.ufunc.resolve_dtypes`."""
        ufunc = self._reducer(None) if keywords.get("reduction") else self._variant(self._requested(keywords))
        return ufunc.resolve_dtypes(dtypes, **keywords)

    def _reducer(self, dtype: Any) -> Any:
        return self._variant(self._requested({"dtype": dtype}), reducing=True)

    def _requested(self, keywords: dict[str, Any]) -> Requested:
        wanted = [keywords.get("dtype")] * self.nout
        if isinstance(fixed := keywords.get("signature"), str | tuple) and len(fixed) >= self.nargs:
            wanted = list(fixed[-self.nout :])
        if all(dtype is None for dtype in wanted):
            return ()
        is_class = [isinstance(dtype, type) and issubclass(dtype, np.dtype) for dtype in wanted]
        return tuple(None if one is None else np.dtype(one.type if it else one) for one, it in zip(wanted, is_class))

    def _variant(self, requested: Requested = (), reducing: bool = False) -> Any:
        if self._is_outdated(self._inferences):
            self._forget()
        variants, inferences = self._variants, self._inferences
        if (requested, reducing) not in variants:
            from kernbox._loops import Loops

            variants.setdefault((requested, reducing), Loops(self, requested, reducing))
        ufunc = variants[requested, reducing].ufunc
        if not requested and not reducing:
            self._shortcut = ufunc, inferences, self.nin
        return ufunc

    def _forget(self) -> None:
        self._variants, self._inferences, self._inferred, self._shortcut = {}, [], {}, None

    def _infer_loop(self, *dtypes: DType) -> _native.Inference:
        """Infer types for operands of these dtypes, and watch the captured values on which the answer rests."""
        inference = self._inferred.get(dtypes)
        if inference is None:
            inference = self._inferred[dtypes] = self._infer(self._loop_types(dtypes))
            self._inferences.append(inference)
        return inference

    def _remarks(self, compiled: _native.Specialization) -> list[str]:
        if not self._options.parallel:
            return []
        if obstacle := _native.thread_obstacle(compiled):
            return [f"the ufunc's loop runs on one thread: {obstacle}"]
        return ["the ufunc's loop runs in parallel, except where an output overlaps another operand"]

    def _count_outputs(self) -> int:
        raise NotImplementedError

    def _declared_dtypes(self, signature: Signature) -> list[DType]:
        """The dtype of each operand."""
        raise NotImplementedError

    def _natural_outputs(self, inputs: Sequence[DType]) -> list[DType]:
        """The dtypes of what the function computes from these."""
        raise NotImplementedError

    def _loop_types(self, dtypes: Sequence[DType]) -> Types:
        """The types of the inner loop's arguments when all are contiguous."""
        return tuple(
            Array(
                Scalar(dtype), 1 + self._rank(index), "R", readonly=index < self.nin and index not in self._writable()
            )
            for index, dtype in enumerate(dtypes)
        )

    def _rank(self, operand: int) -> int:
        """The dimensions of an operand as the function receives it."""
        return 0

    def _writable(self) -> list[int]:
        return []

    def _arguments_for(self, signature: Types) -> Types:
        if len(signature) not in (self.nin, len(self._parameters())):
            raise TypeError(f"`{self.__name__}` has {self.nin} inputs, not {len(signature)}")
        dtypes = element_dtypes(signature)
        for declared in self._declared:
            if element_dtypes(declared.args)[: len(dtypes)] == dtypes:
                return self._loop_types(self._declared_dtypes(declared))
        return self._loop_types(dtypes if len(dtypes) == self.nargs else dtypes + self._natural_outputs(dtypes))


class UfuncKernel(BroadcastKernel):
    """A function of scalars compiled by `vectorize`. It has the methods, keywords and attributes of a NumPy ufunc."""

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        function = _functions.with_named_parameters(original)
        code = function.__code__
        inputs = len(declared[0].args) if declared else code.co_argcount - len(function.__defaults__ or ())
        if 0 < inputs < len(_functions.parameter_names(function)) and not code.co_flags & inspect.CO_VARARGS:
            function = _functions.forwarder(function, inputs)
        if isinstance(identity := options.given.get("identity"), str) and identity != "reorderable":
            raise ValueError(f"`identity` must be a number, None or 'reorderable', not {identity!r}")
        return cls._create(original, function, declared, options, inputs=inputs)._start(inputs)

    def _count_outputs(self) -> int:
        """NumPy needs the number before any dtypes are known, so the commonest are tried if it is not spelled out."""
        for signature in self._declared:
            if signature.return_type is not None:
                return len(_items(signature.return_type))
        if spelled := _length_of_returned_tuple(_functions.innermost(self.py_func)):
            return spelled
        guesses = [element_dtypes(signature.args) for signature in self._declared]
        for inputs in guesses or [[np.dtype(float)] * self.nin, [np.dtype(int)] * self.nin]:
            with contextlib.suppress(CompileError):
                return len(_items(self._result(inputs)))
        return 1

    def _result(self, inputs: Sequence[DType]) -> Type:
        # Inference does not look at the outputs, so one stands for all.
        return self._infer_loop(*inputs, np.dtype(bool)).result

    def _heading(self) -> str:
        return f"ufunc kernel {self.__qualname__}"

    def _describe(self) -> _functions.Description:
        return super()._describe()._replace(elementwise=True)

    def _check_signatures(self) -> None:
        for signature in self._declared:
            results = () if signature.return_type is None else _items(signature.return_type)
            if not all(isinstance(ty, Scalar) for ty in (*signature.args, *results)) or len(results) not in (
                0,
                self.nout,
            ):
                message = f"`vectorize` takes scalar types and one number of results, unlike {signature}"
                raise self._refusal(message, "write a signature such as 'float64(float64)', or use `guvectorize`")
        super()._check_signatures()

    def _signature_of(self, arguments: Types) -> Types:
        return tuple(map(Scalar, element_dtypes(arguments[: self.nin])))

    def _declared_dtypes(self, signature: Signature) -> list[DType]:
        inputs = element_dtypes(signature.args)
        if signature.return_type is None:
            return inputs + self._natural_outputs(inputs)
        return inputs + element_dtypes(_items(signature.return_type))

    def _natural_outputs(self, inputs: Sequence[DType]) -> list[DType]:
        result = self._result(inputs)
        results = _items(result)
        if any(str(ty) in ("str", "bytes") for ty in results):
            hint = (
                "declare one in a signature, with `types.UnicodeCharSeq(20)` for str or `types.CharSeq(20)` for bytes"
            )
            raise self._refusal(f"`{self.__name__}` returns text, and an array of text needs a length", hint)
        if len(results) != self.nout or not all(isinstance(ty, Scalar) for ty in results):
            count = "a scalar" if self.nout == 1 else f"a tuple of {self.nout} scalars"
            hint = "return the same number of scalars everywhere, as in `return a, b`; for arrays use `guvectorize`"
            raise self._refusal(f"`{self.__name__}` must return {count} on every path, but returns {result}", hint)
        return element_dtypes(results)


class GufuncKernel(BroadcastKernel):
    """A function of arrays compiled by `guvectorize`. It has the keywords and attributes of a generalized ufunc."""

    signature: str
    # The names of the core dimensions of each operand.
    _core: list[list[str]]

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        layout = "".join(options.given["signature"].split())
        dimension = r"(?:[A-Za-z_]\w*|[1-9]\d*)\??"
        operand = rf"\((?:{dimension}(?:,{dimension})*)?\)"
        operands = rf"{operand}(?:,{operand})*"
        # A function with no outputs changes its inputs, and its signatures let inference tell which.
        if not re.fullmatch(rf"{operands}(?:->{operands}){'?' if declared else ''}", layout, re.ASCII):
            raise ValueError(f"{layout!r} is not a layout; write inputs and outputs as in '(m,n),(n),()->(m)'")
        self = cls._create(original, _functions.with_named_parameters(original), declared, options, generalized=True)
        self.signature = layout
        self._core = [re.findall(r"\w+", operand) for operand in re.findall(r"\(.*?\)", layout)]
        inputs = layout.partition("->")[0].count("(")
        self._start(inputs)
        if len(self._parameters()) != self.nargs:
            message = f"`{self.__name__}` has {len(self._parameters())} parameters, but {layout} has {self.nargs}"
            raise self._refusal(message, "give the function one parameter for each input and each output")
        # As in Numba, a scalar input may be declared as an array, and is then read as `value[0]`.
        arrays = [index for index, ty in enumerate(declared[0].args if declared else ()) if isinstance(ty, Array)]
        changed = [*self._named_writable(), *range(inputs, self.nargs)]
        self._boxed = [index for index, core in enumerate(self._core) if not core and index in arrays + changed]
        return self

    def _call(self, *arguments: Any, **keywords: Any) -> Any:
        masked = sys.modules.get("numpy.ma")
        for index, argument in enumerate(arguments[: self.nargs] if masked else ()):
            if masked and isinstance(argument, masked.MaskedArray):
                error = CompileError("a kernel would ignore the mask of a masked array", "pass `.filled(value)`")
                raise self._name_argument(index, error)
        requested = self._requested(keywords) if keywords else ()
        out = arguments[self.nin :] or keywords.get("out")
        if out is not None and not requested and not self._declared:
            # The function works in the caller's own array, as it would under CPython.
            arrays = [*(out if isinstance(out, tuple) else [out]), *[None] * self.nout][: self.nout]
            requested = tuple(
                array.dtype.newbyteorder("=") if isinstance(array, np.ndarray) else None for array in arrays
            )
        pandas = sys.modules.get("pandas")
        if pandas and any(isinstance(argument, pandas.DataFrame) for argument in arguments):
            # Without a keyword, pandas hands over a lone frame's internal blocks, which are transposed parts of it.
            keywords.setdefault("subok", True)
        try:
            result = self._variant(requested)(*arguments, **keywords)
        except ValueError as error:
            raise self._name_dimension(error) from error.__cause__
        if self._lost_result:
            self._warn(self._lost_result, None)
        return result

    @functools.cached_property
    def _lost_result(self) -> str | None:
        """A warning for an output that the function never fills, since it returns the result or rebinds the name."""
        import ast

        nodes = list(ast.walk(_functions.syntax_of(_functions.source_of(self._function))))
        names = {(node.id, type(node.ctx)) for node in nodes if isinstance(node, ast.Name)}
        updated = {ast.unparse(node.target) for node in nodes if isinstance(node, ast.AugAssign)}
        returns = any(isinstance(node, ast.Return) and node.value for node in nodes)
        for name in self._parameters()[self.nin :]:
            if (name, ast.Load) not in names and name not in updated and (returns or (name, ast.Store) in names):
                cause = f"`{name} = ...` only rebinds the name" if (name, ast.Store) in names else "`return` is ignored"
                return f"`{self.__name__}` never fills its output `{name}`: {cause}\nhint: write `{name}[:] = ...`"
        return None

    def _name_dimension(self, error: ValueError) -> ValueError:
        """NumPy's complaint about core dimensions, in the names that the user chose."""
        found = re.match(r"\w+: (Input|Output) operand (\d+) (.*)", str(error))
        if not found or (error.__traceback__ and error.__traceback__.tb_next):
            return error
        index = int(found[2]) + (self.nin if found[1] == "Output" else 0)
        core, subject = self._core[index], f"{self.__name__}() argument `{self._parameters()[index]}`"
        if sizes := re.search(r"mismatch in its core dimension (\d+).*size (\d+) is different from (\d+)", found[3]):
            name = core[int(sizes[1])]
            first = next(other for other, names in zip(self._parameters(), self._core, strict=True) if name in names)
            origin = "the layout requires" if name.isdigit() else f"`{first}` has"
            message = f"has size {sizes[2]} in core dimension `{name}`, but {origin} size {sizes[3]}"
        elif unknown := re.search(r"core dimension (\d+) unspecified", found[3]):
            name = core[int(unknown[1])]
            fix = f"pass `out=`, or give `guvectorize` the option `sizes=lambda ...: {{'{name}': ...}}`"
            message = f"has core dimension `{name}`, whose size no input gives; {fix}"
        elif rank := re.search(r"not have enough dimensions \(has (\d+)", found[3]):
            message = f"has {rank[1]} dimensions, too few for its core dimensions ({', '.join(core)})"
        else:
            return error
        return ValueError(f"{subject} {message} (layout {self.signature})")

    def _heading(self) -> str:
        return f"gufunc kernel {self.__qualname__} {self.signature}"

    def _describe(self) -> _functions.Description:
        inputs = [[""] if index in self._boxed else core for index, core in enumerate(self._core[: self.nin])]
        return super()._describe()._replace(core_dimensions=(inputs, self._core[self.nin :]))

    def _check_signatures(self) -> None:
        sizes: Callable[..., Any] | None = self._options.given.get("sizes")
        if sizes is not None and not callable(sizes):
            raise TypeError("`sizes` must be a function, as in `sizes=lambda n: {'m': n - 1}`")
        for signature in self._declared:
            if signature.return_type not in (None, none):
                raise self._refusal(f"the signature {signature} has a result", "a gufunc fills its outputs; use `void`")
            for index, (name, ty) in enumerate(zip(self._parameters(), signature.args, strict=False)):
                rank = self._rank(index)
                if not isinstance(ty, Scalar | Array) or (ty.ndim if isinstance(ty, Array) else 0) != rank:
                    message = (
                        f"`{name}` is declared as {ty}, but the layout {self.signature} gives it {rank} dimensions"
                    )
                    raise self._refusal(
                        message, "declare one `:` for each core dimension, and `[:]` for a scalar output"
                    )
        super()._check_signatures()

    def _count_outputs(self) -> int:
        return len(self._core) - self.nin

    def _rank(self, operand: int) -> int:
        return len(self._core[operand]) + (operand in self._boxed)

    def _writable(self) -> list[int]:
        return self._named_writable() or ([] if self.nout else self._stored_inputs)

    @functools.cached_property
    def _stored_inputs(self) -> list[int]:
        dtypes = self._declared_dtypes(self._declared[0])
        operands = [Array(Scalar(dtype), 1 + self._rank(index), "R") for index, dtype in enumerate(dtypes)]
        return [index for index, stored in enumerate(self._infer(operands).stored) if stored is not None]

    def _named_writable(self) -> list[int]:
        given = self._options.given.get("writable_args", ())
        names = self._parameters() if given else []
        for item in given:
            if item not in names and item not in range(len(names)):
                raise ValueError(f"`writable_args` names {item!r}, but the parameters are {', '.join(names)}")
        return [names.index(item) if isinstance(item, str) else item for item in given]

    def _signature_of(self, arguments: Types) -> Types:
        dtypes = element_dtypes(arguments)
        for declared in self._declared:
            if element_dtypes(declared.args) == dtypes:
                return declared.args
        ranks = [ty.ndim - 1 for ty in arguments if isinstance(ty, Array)]
        return tuple(Array(Scalar(dtype), rank, "A") if rank else Scalar(dtype) for dtype, rank in zip(dtypes, ranks))

    def _declared_dtypes(self, signature: Signature) -> list[DType]:
        return element_dtypes(signature.args)

    def _natural_outputs(self, inputs: Sequence[DType]) -> list[DType]:
        """Starts from the narrowest dtype and widens it, since what is stored may depend on what was stored."""
        # A body such as `out /= count` does not compile for the narrower ones.
        wider = [np.result_type(inputs[0], zero) for zero in (0, 0.0, 0j) if inputs[0].kind in "biufc"]
        refusals = []
        for start in dict.fromkeys([np.dtype(bool), inputs[0], *wider]):
            try:
                return self._widen_outputs(inputs, start)
            except CompileError as error:
                refusals.append(error)
        raise refusals[1 if inputs[0].kind != "b" else 0]

    def _widen_outputs(self, inputs: Sequence[DType], start: DType) -> list[DType]:
        outputs, tried = [start] * self.nout, []
        while outputs not in tried:
            tried.append(outputs)
            stored = self._infer_loop(*inputs, *outputs).stored[self.nin :]
            outputs = [inputs[0] if dtype is None else dtype for dtype in stored]
        return outputs


def element_dtypes(types: Sequence[Type]) -> list[DType]:
    elements = [ty.dtype if isinstance(ty, Array) else ty for ty in types]
    if not all(isinstance(element, Scalar) for element in elements):
        raise TypeError(f"the operands of a ufunc are scalars and arrays, unlike {tuple(types)}")
    return [element.dtype for element in elements if isinstance(element, Scalar)]


def _items(result: Type) -> tuple[Type, ...]:
    return result.types if isinstance(result, Tuple) else (result,)


def _length_of_returned_tuple(function: FunctionType) -> int | None:
    for before, instruction in itertools.pairwise(dis.get_instructions(function)):
        value = {"RETURN_VALUE": before, "RETURN_CONST": instruction}.get(instruction.opname)
        if value and value.opname == "BUILD_TUPLE":
            return int(value.argval)
        if value and value.opname.endswith("_CONST") and isinstance(value.argval, tuple):
            return len(value.argval)
    return None
