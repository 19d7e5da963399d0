"""The inner loops of the ufuncs that `vectorize` and `guvectorize` make."""

from ..primitives import (
    Array,
    Function,
    Value,
    call_body,
    counted,
    describe,
    get,
    implements,
    is_array,
    kind,
    promoted,
    put,
    refuse,
    static_range,
)
from ..text.arrays import borrow_text


@implements("hook.elementwise_result")
def elementwise_result(kernel: Function, inputs: tuple[Value, ...], index: int) -> Value:
    return promoted(result_at(kernel, inputs, index))


def result_at(kernel: Function, inputs: tuple[Value, ...], index: int) -> Value:
    return call_body(kernel, *(get(each, index) if is_array(each) else each for each in inputs))


def input_element(operand: Value, index: int) -> Value:
    if not is_array(operand):
        return operand
    return borrow_text(operand[index, ...]) if kind(operand) in "SU" else get(operand, index)


@implements("hook.elementwise_loop")
def elementwise_loop(kernel: Function, inputs: tuple[Value, ...], outputs: tuple[Array, ...]) -> None:
    for index in counted(0, len(outputs[0])):
        # Text needs no copy, unless a store to one output could change what is about to be stored to another.
        if len(outputs) == 1:
            result = call_body(kernel, *(input_element(each, index) for each in inputs))
        else:
            result = result_at(kernel, inputs, index)
        results = result if len(outputs) > 1 else (result,)
        if result is None or not isinstance(results, tuple) or len(results) != len(outputs):
            refuse(
                f"this ufunc has {len(outputs)} output(s), but its function returns {describe(result)}",
                "return one value for each output, on every path",
            )
        for output in static_range(len(outputs)):
            put(outputs[output], index, results[output])


@implements("hook.generalized_loop")
def generalized_loop(kernel: Function, operands: tuple[Array, ...]) -> None:
    for index in counted(0, len(operands[-1])):
        call_body(kernel, *(get(each, index) for each in operands))
