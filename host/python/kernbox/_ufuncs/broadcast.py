"""What ufuncs and generalized ufuncs share: their methods, and the NumPy ufuncs behind them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kernbox import _native
from kernbox._kernel import Kernel, Types
from kernbox._locks import lazy_attribute
from kernbox._ufuncs import foreign, nulls
from kernbox._ufuncs.short_rows import has_short_rows, reduce_short_rows
from kernbox._wording import counted
from kernbox.types import Array, Scalar, Signature, Type

if TYPE_CHECKING:
    from kernbox._ufuncs.loops import Loops

DType = np.dtype[Any]
# For each output, the dtype that a call asks for, or None.
Requested = tuple[DType | None, ...]

# Inputs, and also outputs. NumPy allows 64 in all.
_MAX_OPERANDS = 32


class BroadcastKernel(Kernel):
    """A kernel that NumPy broadcasts.

    NumPy keeps one loop for each combination of input dtypes, forever. So that no call depends on an earlier one, a
    kernel has a separate ufunc for reductions, for each requested output dtype, for each `signature=` and for callers
    that it does not see. It starts them afresh when a captured value changes. All of them share the compiled code.
    """

    nin: int
    signature: str | None = None
    # The option as it was given. The library's reductions read it.
    _identity: Any
    # The operands that the function receives as arrays of one element.
    _boxed: Sequence[int] = ()
    _variants: dict[tuple[Requested, bool, str | None], Loops]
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
        self.nin, self._identity = inputs, self._options.given.get("identity")
        self._forget()
        return self

    @lazy_attribute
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
        return len(self.types)

    def _call(self, *arguments: Any, **keywords: Any) -> Any:
        """A call that cannot take `_shortcut`."""
        if any(map(foreign.is_foreign, arguments)):
            return foreign.call(self, arguments, keywords)
        return self._run(arguments, keywords)

    def _run(self, arguments: Sequence[Any], keywords: dict[str, Any], is_exposed: bool = False) -> Any:
        """Leave the call to NumPy. `is_exposed` says that it will hand the ufunc to another library."""
        return self._ufunc_for(keywords, is_exposed=is_exposed)(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """Like any ufunc, it does not bind. Defining this makes `help` treat it as a function."""
        return self

    def reduce(self, array: Any, axis: Any = 0, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.reduce`."""
        if foreign.is_foreign(array):
            if nulls.is_nullable_pandas(array) and nulls.mask_of(array) is not None and not arguments and not keywords:
                return sys.modules["pandas"].NA
            foreign.refuse_nulls(self, "reduce", array, used=keywords.get("where", True))
        reduce = self._reducer(dtype).reduce
        starts_anew = not arguments and "initial" not in keywords and "where" not in keywords
        if starts_anew and self._identity == -1 and _has_unsigned_elements(array, dtype):
            # With all bits set it suits `&`, and not a maximum. Either can start from the first element.
            keywords["initial"] = None
        # Each part would get a time limit of its own.
        if has_short_rows(array, axis) and not arguments and not keywords and self._options.timeout is None:
            return reduce_short_rows(lambda part, along: reduce(part, along, dtype), array, axis)
        return reduce(array, axis, dtype, *arguments, **keywords)

    def accumulate(self, array: Any, axis: Any = 0, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.accumulate`."""
        foreign.refuse_nulls(self, "accumulate", array)
        return self._reducer(dtype).accumulate(array, axis, dtype, *arguments, **keywords)

    def reduceat(self, array: Any, indices: Any, axis: Any = 0, dtype: Any = None, *rest: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.reduceat`."""
        foreign.refuse_nulls(self, "reduceat", array, indices)
        return self._reducer(dtype).reduceat(array, indices, axis, dtype, *rest, **keywords)

    def outer(self, left: Any, right: Any, /, **keywords: Any) -> Any:
        """As `numpy.ufunc.outer`."""
        if (nulls.is_masked(left) or nulls.is_masked(right)) and self.nin == 2 and not self.signature:
            left, right = (each if nulls.is_masked(each) else nulls.with_nans(each) for each in (left, right))
            return self._call(left[(..., *[None] * right.ndim)], right, **keywords)
        foreign.refuse_nulls(self, "outer", left, right)
        return self._ufunc_for(keywords).outer(left, right, **keywords)

    def at(self, array: Any, indices: Any, /, *operand: Any) -> None:
        """As `numpy.ufunc.at`."""
        for other in (*indices, *operand) if isinstance(indices, tuple) else (indices, *operand):
            if foreign.is_foreign(other):
                foreign.refuse_nulls(self, "at", other)
        if foreign.is_foreign(array) and (mask := nulls.mask_of(array)) is not None:
            used = np.zeros_like(mask)
            used[indices] = True
            foreign.refuse_nulls(self, "at", array, used=used)
        self._variant((), False, "").at(array, indices, *operand)

    def resolve_dtypes(self, dtypes: tuple[Any, ...], **keywords: Any) -> Any:
        """As `numpy.ufunc.resolve_dtypes`."""
        return self._ufunc_for(keywords, reducing=bool(keywords.get("reduction"))).resolve_dtypes(dtypes, **keywords)

    def _reducer(self, dtype: Any) -> Any:
        return self._variant(() if dtype is None else self._requested({"dtype": dtype}), True, "")

    def _ufunc_for(
        self, keywords: dict[str, Any], outputs: Requested = (), reducing: bool = False, is_exposed: bool = False
    ) -> Any:
        """The ufunc for a call with these keywords. Unless they ask for dtypes, `outputs` does."""
        if not keywords:
            return self._variant(outputs, reducing, None if is_exposed else "")
        fixed = keywords.get("signature", keywords.get("sig"))
        spelled = repr(fixed) if fixed is not None else None if is_exposed else ""
        return self._variant(self._requested(keywords) or outputs, reducing, spelled)

    def _requested(self, keywords: dict[str, Any]) -> Requested:
        wanted = [keywords.get("dtype")] * self.nout
        fixed = keywords.get("signature", keywords.get("sig"))
        if isinstance(fixed, str | tuple) and len(fixed) >= self.nargs:
            wanted = list(fixed[len(fixed) - self.nout :])
        if all(dtype is None for dtype in wanted):
            return ()
        is_class = [isinstance(dtype, type) and issubclass(dtype, np.dtype) for dtype in wanted]
        return tuple(None if one is None else np.dtype(one.type if it else one) for one, it in zip(wanted, is_class))

    def _variant(self, requested: Requested = (), reducing: bool = False, signature: str | None = None) -> Any:
        """`signature` spells that keyword of the calls, and is None if anyone may call the ufunc with any keywords."""
        inferences = self._current_inferences()
        variants, key = self._variants, (requested, reducing, signature)
        if key not in variants:
            from kernbox._ufuncs.loops import Loops

            variants.setdefault(key, Loops(self, *key))
        ufunc = variants[key].ufunc
        if key == ((), False, ""):
            self._shortcut = ufunc, inferences, self.nin
        return ufunc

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


def _has_unsigned_elements(array: Any, dtype: Any) -> bool:
    elements = np.asarray(array) if isinstance(array, list | tuple) else array
    kind = getattr(getattr(elements, "dtype", None) if dtype is None else np.dtype(dtype), "kind", None)
    return kind in ("b", "u") and np.size(elements) > 0


def element_dtypes(types: Sequence[Type]) -> list[DType]:
    elements = [ty.dtype if isinstance(ty, Array) else ty for ty in types]
    if not all(isinstance(element, Scalar) for element in elements):
        raise TypeError(f"the operands of a ufunc are scalars and arrays, unlike {tuple(types)}")
    return [element.dtype for element in elements if isinstance(element, Scalar)]
