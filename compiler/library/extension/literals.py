"""Numba's requests for what the compiler does in any case."""

from ..primitives import Value, implements


@implements("kernbox.literal_unroll")
def literal_unroll(container: Value) -> Value:
    """The tuple itself: a loop over a tuple of mixed types is always unrolled."""
    return container


@implements("kernbox.literally")
def literally(value: Value) -> Value:
    """The value itself: a constant stays known in the functions that it is passed to."""
    return value
