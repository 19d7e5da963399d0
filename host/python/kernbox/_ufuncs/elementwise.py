"""The kernels that `vectorize` makes."""

from __future__ import annotations

import contextlib
import dis
import inspect
import itertools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, Generic, Self, Unpack, overload

import numpy as np

from kernbox._kernel import Types
from kernbox._kernel.conversions import NEVER
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._typing import Result, Written
from kernbox._ufuncs.broadcast import BroadcastKernel
from kernbox._ufuncs.operands import DType, element_dtypes
from kernbox.errors import CompileError
from kernbox.types import Scalar, Signature, Tuple, Type

if TYPE_CHECKING:
    from kernbox._ufuncs.call_types import Array, Operand, Plain
    from kernbox._ufuncs.call_types import UfuncKeywords as _Keywords


class UfuncKernel(BroadcastKernel, Generic[Written, Result]):
    """A function of scalars compiled by `vectorize`. It has the methods, keywords and attributes of a NumPy ufunc.

    As an annotation it takes the function's type, and that of the result of a call on arrays.
    """

    py_func: Written

    if TYPE_CHECKING:
        # For one input, two, and more. Outputs may follow them.
        @overload
        def __call__(self: UfuncKernel[Callable[[Any], Any]], x: Array, /, **keywords: Unpack[_Keywords]) -> Result: ...
        @overload
        def __call__(
            self: UfuncKernel[Callable[[Any], Any]], x: Operand, /, *outputs: Operand, **keywords: Unpack[_Keywords]
        ) -> Any: ...
        @overload
        def __call__(
            self: UfuncKernel[Callable[[Any, Any], Any]], x: Array, y: Plain, /, **keywords: Unpack[_Keywords]
        ) -> Result: ...
        @overload
        def __call__(
            self: UfuncKernel[Callable[[Any, Any], Any]], x: Operand, y: Operand, /, **keywords: Unpack[_Keywords]
        ) -> Any: ...
        @overload
        def __call__(self, x: Array, y: Plain, z: Plain, /, *more: Plain, **keywords: Unpack[_Keywords]) -> Result: ...
        @overload
        def __call__(
            self, x: Operand, y: Operand, z: Operand, /, *more: Operand, **keywords: Unpack[_Keywords]
        ) -> Any: ...
        def __call__(self, *operands: Any, **keywords: Any) -> Any: ...

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        function = functions.with_named_parameters(original)
        code = function.__code__
        inputs = len(declared[0].args) if declared else code.co_argcount - len(function.__defaults__ or ())
        if 0 < inputs < len(functions.parameter_names(function)) and not code.co_flags & inspect.CO_VARARGS:
            function = functions.forwarder(function, inputs)
        if isinstance(identity := options.given.get("identity"), str) and identity != "reorderable":
            raise ValueError(f"`identity` must be a number, None or 'reorderable', not {identity!r}")
        return cls._create(original, function, declared, options, inputs=inputs)._start(inputs)

    def _count_outputs(self) -> int:
        """NumPy needs the number before any dtypes are known, so the commonest are tried if it is not spelled out."""
        for signature in self._declared:
            if signature.return_type is not None:
                return len(_items(signature.return_type))
        if spelled := _length_of_returned_tuple(functions.innermost(self.py_func)):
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

    def _describe(self) -> functions.Description:
        return super()._describe()._replace(elementwise=True)

    def _check_signatures(self) -> None:
        for signature in self._declared:
            results = () if signature.return_type is None else _items(signature.return_type)
            are_scalars = all(isinstance(ty, Scalar) for ty in (*signature.args, *results))
            if not are_scalars or len(results) not in (0, self.nout):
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
        if result == NEVER:
            message = f"`{self.__name__}` never returns for these inputs, so its output has no dtype"
            raise self._refusal(message, "give it a path that returns a value, or a signature that names the result")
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
