"""The thread count of parallel loops."""

import operator

from ..primitives import Value, host, implements, type_of


@implements("kernbox.get_num_threads")
def get_num_threads() -> Value:
    """How many threads a parallel loop may use."""
    return host("threads.count", type_of(0))


@implements("kernbox.set_num_threads")
def set_num_threads(n: Value) -> None:
    """Set how many threads later parallel loops may use."""
    host("threads.set_count", None, operator.index(n))


@implements("kernbox.get_thread_id")
def get_thread_id() -> Value:
    """The number of the thread that runs this iteration of a parallel loop."""
    return host("threads.number", type_of(0))
