"""`grad` and its relatives: each runs a function in a region, between flat arrays of derivatives."""

import numpy as np

from ..primitives import (
    Array,
    Function,
    Value,
    buffer_of,
    describe,
    differentiate,
    effects_of,
    get,
    implements,
    instance,
    is_constant,
    is_number,
    kind,
    members,
    promoted,
    put,
    refuse,
    refuse_derivative,
    seeds_in,
    static_range,
    sweep,
    taps_in,
)
from .rules import over
from .trees import flatten, is_leaf, like_leaf, mapped, obstacle, seeded, size_of, unflattened

TREES = "float32 or float64, an array of them, or a tuple, list, dict or dataclass of those"


class Call:
    """A function with its arguments, and the positions of those that it is differentiated by."""

    function: Function
    run: Function
    arguments: tuple[Value, ...]
    positions: tuple[int, ...]
    has_effects: bool
    changes: Value
    # The chosen arguments, in the form that they had on entry.
    chosen: tuple[Value, ...]

    def __new__(cls, function: Function, run: Function, arguments: tuple[Value, ...], argnums: Value) -> Value:
        positions = checked_positions(function, argnums, len(arguments))
        for position in positions:
            if obstacle(arguments[position]) is not None:
                refuse_derivative(
                    function,
                    f"argument {position} is or holds {obstacle(arguments[position])}, which has no derivative",
                    f"pass {TREES}; or choose other arguments with `argnums`",
                )
        given = tuple(arguments[position] for position in positions)
        has_effects, changes = effects_of(lambda: run(*arguments), given)
        chosen = tuple(
            mapped(given[place], lambda leaf, _: leaf, 0, True) if changes[place][1] else given[place]
            for place in static_range(len(given))
        )
        return instance(
            cls,
            function=function,
            run=run,
            arguments=arguments,
            positions=positions,
            has_effects=has_effects,
            changes=changes,
            chosen=chosen,
        )

    def traced(self, mode: str, seeds: Array, conclude: Function) -> Value:
        """Differentiate the call. `conclude(result)` taps it, and gives what to return and the number of sweeps."""

        def region() -> Value:
            inputs, start, arguments = over(seeds_in(buffer_of(seeds)), seeds), 0, self.arguments
            for place in static_range(len(self.positions)):
                at = self.positions[place]
                argument = seeded(arguments[at], inputs, start, self.changes[place])
                arguments, start = (*arguments[:at], argument, *arguments[at + 1 :]), start + size_of(argument)
            return conclude(self.run(*arguments))

        return differentiate(mode, region)

    def outputs(self, result: Value) -> Value:
        """A sum that starts from the int 0 counts as a float."""
        outputs = promoted(result)
        if obstacle(outputs) is not None:
            message = f"the result is or holds {obstacle(outputs)}, which has no derivative"
            refuse_derivative(self.function, message, f"return {TREES}")
        return outputs

    def forward(self, seeds: Array) -> tuple[Value, Array]:
        """The result, and its flat derivative along the seeds."""

        def conclude(result: Value) -> Value:
            outputs = self.outputs(result)
            tangents = np.zeros(size_of(outputs))
            tap(outputs, tangents)
            return (outputs, tangents), 1

        return self.traced("forward", seeds, conclude)

    def backward(self, cotangents_for: Function) -> tuple[Value, Array]:
        """The result, and the flat derivative of its sum with flat weights."""
        seeds = np.zeros(size_of(self.chosen))

        def conclude(result: Value) -> Value:
            cotangents = cotangents_for(promoted(result))
            tap(self.outputs(result), cotangents)
            return (result,), 1

        return self.traced("reverse", seeds, conclude)[0], seeds

    def by_columns(self) -> tuple[Value, Array]:
        """The result and its Jacobian matrix, from a call for each input."""
        count, place, columns = size_of(self.chosen), 0, []
        while True:
            seeds = np.zeros(count)
            seeds[place : place + 1] = 1.0
            outputs, column = self.forward(seeds)
            columns.append(column)
            place += 1
            if place >= count:
                break
        matrix = np.empty((len(column), count))
        for place in range(count):
            matrix[:, place] = columns[place]
        return outputs, matrix

    def by_rows(self, most: Value) -> tuple[Value, Array]:
        """The same from one call, and a sweep for each output. With more than `most` of those, it has no rows."""
        seeds = np.zeros(size_of(self.chosen))

        def collect(matrix: Array, row: int) -> None:
            for place in range(len(seeds) if row >= 0 else 0):
                put(matrix, (row, place), get(seeds, place))
                put(seeds, place, 0.0)

        def conclude(result: Value) -> Value:
            outputs = self.outputs(result)
            cotangents = np.zeros(size_of(outputs))
            matrix = np.empty((len(cotangents) if most is None or len(cotangents) <= most else 0, len(seeds)))
            tap(outputs, cotangents)

            def next_row(_: Value, row: int) -> None:
                collect(matrix, row - 1)
                put(cotangents, max(row - 1, 0), 0.0)
                put(cotangents, row, 1.0)

            sweep((), (), next_row)
            return (outputs, matrix), len(matrix)

        outputs, matrix = self.traced("reverse", seeds, conclude)
        collect(matrix, len(matrix) - 1)
        return outputs, matrix


def checked_positions(function: Function, argnums: Value, count: int) -> tuple[int, ...]:
    given = argnums if isinstance(argnums, tuple) else (argnums,)
    if not is_constant(given) or not all(is_number(each) and kind(each) in "iu" for each in given):
        refuse("`argnums` must be an integer or a tuple of them that is known while compiling", "write it as a literal")
    positions = ()
    for position in given:
        if not -count <= position < count or position % count in positions:
            problem = "twice" if -count <= position < count else f"of a call with {count} positional arguments"
            refuse_derivative(function, f"`argnums` names position {position} {problem}", "count the arguments from 0")
        positions = (*positions, position % count)
    return positions


def one_float(function: Function, result: Value) -> Value:
    """Of a union, only running tells."""
    is_scalar = lambda each: is_leaf(each) and np.ndim(each) == 0
    problem = f"a gradient needs one float as the result, not {describe(result)}"
    if not any(is_scalar(each) for each in members(result)):
        refuse_derivative(function, problem, "return one float, such as a sum; for more use `kb.jacobian` or `kb.vjp`")
    if len(members(result)) > 1 and not isinstance(result, (float, int, np.floating, np.integer)):
        raise TypeError(problem)
    return result


def tap(outputs: Value, derivatives: Array) -> None:
    flatten(outputs, outputs, over(taps_in(buffer_of(derivatives)), derivatives), 0, "")


def flattened(model: Value, tree: Value, role: str) -> Array:
    flat = np.empty(size_of(model))
    flatten(model, tree, flat, 0, role)
    return flat


def blocks(outputs: Value, inputs: Value, matrix: Array) -> Value:
    """A tree of the outputs' form, each of whose leaves is a tree of the inputs'."""

    def block(output: Value, row: int, leaf: Value, column: int) -> Value:
        values = matrix[row : row + size_of(output), column : column + size_of(leaf)]
        return like_leaf(leaf, np.ascontiguousarray(values).reshape(np.shape(output) + np.shape(leaf)))

    return mapped(outputs, lambda output, row: mapped(inputs, lambda leaf, column: block(output, row, leaf, column)))


class Derivative:
    function: Function
    argnums: Value

    def __new__(cls, fun: Function, argnums: Value = 0) -> Value:
        return instance(cls, function=fun, argnums=argnums)

    def _chosen(self, call: Call) -> Value:
        return call.chosen if isinstance(self.argnums, tuple) else call.chosen[0]

    def _gradient(self, run: Function, arguments: tuple[Value, ...]) -> tuple[Value, Value]:
        call = Call(self.function, lambda *given: one_float(self.function, run(*given)), arguments, self.argnums)
        result, flat = call.backward(lambda _: np.ones(1))
        return result, unflattened(self._chosen(call), flat)


@implements("kernbox.grad")
class Gradient(Derivative):
    """The function that gives the gradient of one with a float as its result."""

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        return self._gradient(lambda *given: self.function(*given, **keywords), arguments)[1]


@implements("kernbox.value_and_grad")
class ValueAndGradient(Derivative):
    """The function that gives the result of another and its gradient."""

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        return self._gradient(lambda *given: self.function(*given, **keywords), arguments)


@implements("kernbox.jacobian")
class Jacobian(Derivative):
    """The function that gives the derivative of each result of another by each input."""

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        call = Call(self.function, lambda *given: self.function(*given, **keywords), arguments, self.argnums)
        # Only a function without effects may run several times.
        outputs, matrix = call.by_rows(None if call.has_effects else max(size_of(call.chosen), 1))
        if not call.has_effects and not is_number(outputs) and len(matrix) < size_of(outputs):
            matrix = call.by_columns()[1]
        return blocks(outputs, self._chosen(call), matrix)


@implements("kernbox.hessian")
class Hessian(Derivative):
    """The function that gives the second derivatives of another."""

    def __call__(self, /, *arguments: Value, **keywords: Value) -> Value:
        def first(*given: Value) -> Value:
            return self._gradient(lambda *each: self.function(*each, **keywords), given)[1]

        call = Call(self.function, first, arguments, self.argnums)
        outputs, matrix = call.by_rows(None) if call.has_effects else call.by_columns()
        return blocks(outputs, self._chosen(call), matrix)


def all_arguments(function: Function, primals: Value) -> Call:
    if not isinstance(primals, tuple):
        refuse(f"`primals` must be a tuple of the arguments, not {describe(primals)}", "for one argument write `(x,)`")
    return Call(function, function, primals, static_range(len(primals)))


@implements("kernbox.jvp")
def jvp(fun: Function, primals: tuple[Value, ...], tangents: tuple[Value, ...]) -> tuple[Value, Value]:
    """The result of a call, and its derivative along a tangent for each argument."""
    call = all_arguments(fun, primals)
    outputs, flat = call.forward(flattened(primals, tangents, "the tangent"))
    return outputs, unflattened(outputs, flat)


@implements("kernbox.vjp")
def vjp(fun: Function, primals: tuple[Value, ...], cotangent: Value) -> tuple[Value, tuple[Value, ...]]:
    """The result of a call, and for each argument the gradient of that result's sum with the cotangent as weights."""
    call = all_arguments(fun, primals)
    result, flat = call.backward(lambda result: flattened(call.outputs(result), cotangent, "the cotangent"))
    return result, unflattened(call.chosen, flat)
