"""Applies a function of an element's neighbours at every position that has them all."""

import operator

import numpy as np

from ..core.iteration import ParallelRange
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    build,
    cast,
    counted,
    describe,
    follows_numba,
    get,
    implements,
    instance,
    is_array,
    is_constant,
    is_number,
    kind,
    note,
    noted_by,
    promoted,
    rarely,
    refuse,
    static_range,
)


class Neighbours:
    """An array whose indices count from a centre. All of the neighbourhood lies within the array."""

    array: Array
    centre: tuple[int, ...]
    neighborhood: Value

    def _position(self, axis: int, offset: Value) -> Value:
        if isinstance(offset, slice):
            if offset.start is None or offset.stop is None:
                refuse("a slice in a stencil needs both of its bounds", "write it as in `a[-1:2]`")
            return slice(self._position(axis, offset.start), self._position(axis, offset.stop - 1) + 1, offset.step)
        offset = operator.index(offset)
        if self.neighborhood is None:
            note((axis, offset))
            return self.centre[axis] + offset
        low, high = self.neighborhood[axis]
        if rarely((offset < min(low, 0)) | (offset > max(high, 0))):
            raise IndexError(f"the offset {offset} is outside the stencil's neighborhood, ({low}, {high})")
        return self.centre[axis] + offset

    def __getitem__(self, offsets: Value) -> Value:
        offsets = offsets if isinstance(offsets, tuple) else (offsets,)
        if len(offsets) != self.array.ndim:
            refuse(f"a stencil needs one offset for each axis of {describe(self.array)}", "write 0 for the centre")
        index = tuple(self._position(axis, offsets[axis]) for axis in static_range(len(offsets)))
        return get(self.array, index) if all(is_number(part) for part in index) else self.array[index]

    def __getattr__(self, name: str) -> Value:
        return getattr(self.array, name)


def visit(action: Function, bounds: Value, index: tuple[int, ...]) -> None:
    if len(index) == len(bounds):
        action(index)
    else:
        for position in counted(*bounds[len(index)]):
            visit(action, bounds, (*index, position))


@implements("kernbox.stencil")
class Stencil:
    """A stencil that is made inside a kernel."""

    function: Function
    neighborhood: Value
    cval: Value
    standard_indexing: Value

    def __new__(
        cls, function: Function, *, neighborhood: Value = None, cval: Value = None, standard_indexing: Value = ()
    ) -> Value:
        if not all(is_number(position) for position in standard_indexing):
            refuse(
                "inside a kernel, `standard_indexing` needs the positions of the parameters",
                "give those, or decorate the function outside the kernel",
            )
        return instance(
            cls, function=function, neighborhood=neighborhood, cval=cval, standard_indexing=standard_indexing
        )

    def _is_relative(self, arguments: Value, position: int) -> bool:
        return is_array(arguments[position]) and position not in self.standard_indexing

    def _at(self, arguments: Value, centre: tuple[int, ...]) -> Value:
        return self.function(
            *tuple(
                instance(Neighbours, array=arguments[position], centre=centre, neighborhood=self.neighborhood)
                if self._is_relative(arguments, position)
                else arguments[position]
                for position in static_range(len(arguments))
            )
        )

    def _result_dtype(self, arguments: Value) -> DType:
        """No element of an empty array is computed, but it has their dtype. That needs a rule that returns."""
        empty = (0,) * arguments[0].ndim
        unknown = np.empty(empty, np.bool)

        def tell_if_it_returns(centre: tuple[int, ...]) -> Value:
            result = self._at(arguments, centre) if get(unknown, centre) else None
            return np.False_ if is_constant(result) else np.int8(0)

        if build(empty, tell_if_it_returns).dtype == np.bool:
            return np.dtype(np.float64)
        return build(empty, lambda centre: promoted(self._at(arguments, centre))).dtype

    def _check(self, arguments: Value) -> None:
        first = arguments[0]
        if not self._is_relative(arguments, 0) or first.ndim != len(self.neighborhood):
            refuse(
                f"this stencil has offsets for {len(self.neighborhood)} axes, and was given {describe(first)}",
                "its first argument must be an array with that many, and not in `standard_indexing`",
            )
        for position in static_range(1, len(arguments)):
            if self._is_relative(arguments, position):
                other = arguments[position]
                if other.ndim != first.ndim:
                    refuse(f"a stencil cannot move over {describe(other)} too", "name it in `standard_indexing`")
                if any(other.shape[axis] < first.shape[axis] for axis in static_range(first.ndim)):
                    raise ValueError(f"an array of shape {other.shape} is smaller than the first, {first.shape}")

    def _check_cval(self, dtype: DType) -> None:
        """Numba converts it without a word."""
        if is_number(self.cval) and kind(dtype) in "biu" and not follows_numba():
            if cast(self.cval, dtype) != self.cval:
                raise ValueError(f"the stencil's result is {dtype}, which cannot hold the `cval` {self.cval}")

    def _found_neighborhood(self, arguments: Value) -> Value:
        offsets = noted_by(lambda: self._at(arguments, arguments[0].shape)) if self._is_relative(arguments, 0) else ()
        if len(offsets) == 0 or any(each is None for each in offsets):
            refuse(
                "the offsets of this stencil are not constants",
                "give the least and greatest offset on each axis, as in `neighborhood=((-1, 1), (-1, 1))`",
            )
        axes = static_range(arguments[0].ndim)
        reached = tuple(tuple(offset for own, offset in offsets if own == axis) for axis in axes)
        return tuple((min(each), max(each)) for each in reached)

    def __call__(self, *arguments: Value, out: Value = None) -> Array:
        if self.neighborhood is None:
            found, standard = self._found_neighborhood(arguments), self.standard_indexing
            whole = Stencil(self.function, neighborhood=found, cval=self.cval, standard_indexing=standard)
            return whole(*arguments, out=out)
        self._check(arguments)
        shape = arguments[0].shape
        if out is None:
            dtype = self._result_dtype(arguments)
            self._check_cval(dtype)
            out = np.zeros(shape, dtype) if self.cval is None else np.full(shape, self.cval, dtype)
        elif out.shape != shape:
            raise ValueError(f"`out` has the shape {out.shape}, and the stencil's first array {shape}")
        elif self.cval is not None:
            self._check_cval(out.dtype)
            out[...] = self.cval

        def store(centre: tuple[int, ...]) -> None:
            out[centre] = self._at(arguments, centre)

        bounds = tuple(
            (max(-self.neighborhood[axis][0], 0), shape[axis] - max(self.neighborhood[axis][1], 0))
            for axis in static_range(len(shape))
        )
        for position in ParallelRange(*bounds[0]):
            visit(store, bounds, (position,))
        return out
