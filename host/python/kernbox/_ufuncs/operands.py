"""The operands of a ufunc or generalized ufunc: how many it has, and their types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from kernbox import _native
from kernbox._kernel import Kernel, Types
from kernbox._locks import lazy_attribute
from kernbox._wording import counted
from kernbox.types import Array, Scalar, Signature, Type

DType = np.dtype[Any]
# For each output, the dtype that a call asks for, or None.
Requested = tuple[DType | None, ...]

# Inputs, and also outputs. NumPy allows 64 in all.
_MAX_OPERANDS = 32


class LoopKernel(Kernel):
    """A kernel that is compiled as the inner loop of a ufunc."""

    #: The number of inputs.
    nin: int
    signature: str | None = None
    # With a signature, the names of the core dimensions of each operand.
    cores: list[list[str]]
    # The option as it was given. The library's reductions read it.
    _identity: Any
    # The operands that the function receives as arrays of one element.
    _boxed: Sequence[int] = ()
    # The `Loops` that rest on the inferences.
    _variants: dict[tuple[Requested, bool, str | None], Any]
    _inferences: list[_native.Inference]
    _inferred: dict[tuple[DType, ...], _native.Inference]
    # What the native base class needs to make a plain call: the ufunc, the inferences that it rests on, `nin`, its
    # `Loops` and their direct calls.
    _shortcut: tuple[np.ufunc, list[_native.Inference], int, object, _native.DirectCalls] | None

    def _start(self, inputs: int) -> Self:
        if not 0 < inputs <= _MAX_OPERANDS:
            message = f"`{self.__name__}` would be a ufunc with {inputs} inputs"
            raise self._refusal(
                message, f"a ufunc has from 1 to {_MAX_OPERANDS}, each a named parameter; or use `njit`"
            )
        self.nin, self._identity = inputs, self._options.given.get("identity")
        self._forget()
        self._allow_plain_calls()
        return self

    @lazy_attribute
    def nout(self) -> int:
        """The number of outputs."""
        outputs = self._count_outputs()
        if outputs > _MAX_OPERANDS or not (outputs or self.signature):
            message = f"`{self.__name__}` would be a ufunc with {outputs} outputs"
            raise self._refusal(message, f"a ufunc has from 1 to {_MAX_OPERANDS}; or use `njit`")
        return outputs

    @property
    def ufunc(self) -> np.ufunc:
        """The real `numpy.ufunc`, for code that needs one. Otherwise call the kernel."""
        ufunc: np.ufunc = self._variant()
        return ufunc

    @property
    def nargs(self) -> int:
        """The number of inputs and outputs."""
        return self.nin + self.nout

    @property
    def identity(self) -> Any:
        """The value with which a reduction starts, or None."""
        return None if isinstance(self._identity, str) else self._identity

    @property
    def types(self) -> list[str]:
        """The declared or compiled loops, in NumPy's notation."""
        loops = [self._declared_dtypes(signature) for signature in self._declared]
        loops = loops or [element_dtypes(compiled.arguments) for compiled in self._specializations()]
        codes = ("".join(dtype.char for dtype in dtypes) for dtypes in loops)
        return list(dict.fromkeys(f"{code[: self.nin]}->{code[self.nin :]}" for code in codes))

    @property
    def ntypes(self) -> int:
        """The number of `types`."""
        return len(self.types)

    def _current_inferences(self) -> list[_native.Inference]:
        """A new list from the moment that a captured value has changed."""
        if self._is_outdated(self._inferences):
            self._forget()
        return self._inferences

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
        if not self._options.parallel or self._options.rules:
            return []
        if obstacle := _native.thread_obstacle(compiled):
            return [f"the ufunc's loop runs on one thread: {obstacle}"]
        return ["the ufunc's loop runs in parallel, except where an output overlaps another operand"]

    def _run(self, arguments: Sequence[Any], keywords: dict[str, Any], is_exposed: bool = False) -> Any:
        """Leave the call to NumPy. `is_exposed` says that it will hand the ufunc to another library."""
        raise NotImplementedError

    def _variant(self, requested: Requested = (), reducing: bool = False, signature: str | None = None) -> Any:
        """`signature` spells that keyword of the calls, and is None if anyone may call the ufunc with any keywords."""
        raise NotImplementedError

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
            raise TypeError(f"`{self.__name__}` has {counted(self.nin, 'input')}, not {len(signature)}")
        dtypes = element_dtypes(signature)
        for declared in self._declared:
            if element_dtypes(declared.args)[: len(dtypes)] == dtypes:
                return self._loop_types(self._declared_dtypes(declared))
        return self._loop_types(dtypes if len(dtypes) == self.nargs else dtypes + self._natural_outputs(dtypes))


def element_dtypes(types: Sequence[Type]) -> list[DType]:
    elements = [ty.dtype if isinstance(ty, Array) else ty for ty in types]
    if not all(isinstance(element, Scalar) for element in elements):
        raise TypeError(f"the operands of a ufunc are scalars and arrays, unlike {tuple(types)}")
    return [element.dtype for element in elements if isinstance(element, Scalar)]
