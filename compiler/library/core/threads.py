"""The thread count of parallel loops. An exported module has one thread, as a sandbox has."""

import operator

from ..primitives import Value, host, implements, is_portable, type_of


@implements("kernbox.get_num_threads")
def get_num_threads() -> Value:
    """How many threads a parallel loop may use."""
    return 1 if is_portable() else host("threads.count", type_of(0))


@implements("kernbox.set_num_threads")
def set_num_threads(n: Value) -> None:
    """Set how many threads later parallel loops may use."""
    count = operator.index(n)
    if not is_portable():
        host("threads.set_count", None, count)


@implements("kernbox.get_thread_id")
def get_thread_id() -> Value:
    """The number of the thread that runs this iteration of a parallel loop."""
    return 0 if is_portable() else host("threads.number", type_of(0))
