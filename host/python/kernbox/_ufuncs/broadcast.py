"""What ufuncs and generalized ufuncs share: their methods, and the NumPy ufuncs behind them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from kernbox._kernel import Types
from kernbox._locks import lazy_attribute
from kernbox._ufuncs import foreign, nulls
from kernbox._ufuncs.operands import DType, LoopKernel, Requested
from kernbox._ufuncs.short_loops import ShortLoops


class BroadcastKernel(LoopKernel):
    """A kernel that NumPy broadcasts.

    NumPy keeps one loop for each combination of input dtypes, forever. So that no call depends on an earlier one, a
    kernel has a separate ufunc for reductions, for each requested output dtype, for each `signature=` and for callers
    that it does not see. It starts them afresh when a captured value changes. All of them share the compiled code.
    """

    def _call(self, *arguments: Any, **keywords: Any) -> Any:
        """A call that cannot take `_shortcut`."""
        return foreign.call(self, arguments, keywords)

    def _run(self, arguments: Sequence[Any], keywords: dict[str, Any], is_exposed: bool = False) -> Any:
        ufunc = self._ufunc_for(keywords, is_exposed=is_exposed)
        if "where" in keywords and keywords.keys() <= {"where", "out"} and self.nout == 1 and not is_exposed:
            out = keywords.get("out", ())
            outputs = (*arguments[self.nin :], *(out if isinstance(out, tuple) else [out]))
            if len(arguments) >= self.nin and len(outputs) == 1 and (short := self._short_loops):
                if (result := short.where(ufunc, arguments[: self.nin], *outputs, keywords["where"])) is not None:
                    return result
        return ufunc(*arguments, **keywords)

    @lazy_attribute
    def _short_loops(self) -> ShortLoops | None:
        return None if self.signature or self._options.rules else ShortLoops(self)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """Like any ufunc, it does not bind. Defining this makes `help` treat it as a function."""
        return self

    def reduce(self, array: Any, axis: Any = 0, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.reduce`."""
        if foreign.is_foreign(array):
            if nulls.is_nullable_pandas(array) and nulls.mask_of(array) is not None and not arguments and not keywords:
                return sys.modules["pandas"].NA
            foreign.refuse_nulls(self, "reduce", array, used=keywords.get("where", True))
        ufunc = self._reducer(dtype)
        starts_anew = not arguments and "initial" not in keywords and "where" not in keywords
        if starts_anew and self._identity == -1 and _has_unsigned_elements(array, dtype):
            # With all bits set it suits `&`, and not a maximum. Either can start from the first element.
            keywords["initial"] = None
        if not arguments and keywords.keys() <= {"keepdims"} and (short := self._short_loops):
            if (result := short.reduce(ufunc, array, axis, dtype)) is not None:
                return np.expand_dims(result, axis) if keywords.get("keepdims") else result
        return ufunc.reduce(array, axis, dtype, *arguments, **keywords)

    def accumulate(self, array: Any, axis: Any = 0, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.accumulate`."""
        foreign.refuse_nulls(self, "accumulate", array)
        ufunc = self._reducer(dtype)
        if not arguments and not keywords and (short := self._short_loops):
            if (result := short.accumulate(ufunc, array, axis, dtype)) is not None:
                return result
        return ufunc.accumulate(array, axis, dtype, *arguments, **keywords)

    def reduceat(self, array: Any, indices: Any, axis: Any = 0, dtype: Any = None, *rest: Any, **keywords: Any) -> Any:
        """As `numpy.ufunc.reduceat`."""
        foreign.refuse_nulls(self, "reduceat", array, indices)
        ufunc = self._reducer(dtype)
        if not rest and not keywords and (short := self._short_loops):
            if (result := short.reduceat(ufunc, array, indices, axis, dtype)) is not None:
                return result
        return ufunc.reduceat(array, indices, axis, dtype, *rest, **keywords)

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
        ufunc = self._variant((), False, "")
        if not self._short_loops or self._short_loops.at(ufunc, array, indices, operand) is None:
            ufunc.at(array, indices, *operand)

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
        inferences = self._current_inferences()
        variants, key = self._variants, (requested, reducing, signature)
        if key not in variants:
            from kernbox._ufuncs.loops import Loops

            variants.setdefault(key, Loops(self, *key))
        ufunc = variants[key].ufunc
        if key == ((), False, ""):
            self._shortcut = ufunc, inferences, self.nin, variants[key], variants[key].direct_calls
        return ufunc

    def _retire(self, successor: object) -> None:
        from kernbox._ufuncs.loops import hand_over

        hand_over(self, successor)
        super()._retire(successor)


def choose_loop(
    kernel: BroadcastKernel, inputs: tuple[Any, ...], requested: Requested
) -> tuple[Sequence[DType], Types]:
    """The dtype of each operand for inputs of these dtypes or Python classes, and the signature of that loop."""
    dtypes = kernel._ufunc_for({}, requested).resolve_dtypes(inputs + (None,) * kernel.nout)
    return dtypes, kernel._signature_of(kernel._loop_types(dtypes))


forget_loops = BroadcastKernel._forget


def _has_unsigned_elements(array: Any, dtype: Any) -> bool:
    elements = np.asarray(array) if isinstance(array, list | tuple) else array
    kind = getattr(getattr(elements, "dtype", None) if dtype is None else np.dtype(dtype), "kind", None)
    return kind in ("b", "u") and np.size(elements) > 0
