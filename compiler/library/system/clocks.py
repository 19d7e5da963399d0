"""The clocks of `time`. Each call asks Python, in its place among the kernel's stores."""

from ..primitives import Value, host, implements, is_sandboxed, refuse, type_of


def reading(clock: str, example: Value) -> Value:
    if is_sandboxed():
        refuse(
            f"a sandbox has no clock, so it refuses `time.{clock}`",
            "leave it out; `kernel.run(...).seconds` times a call",
        )
    return host("time.read_clock", type_of(example), clock)


@implements("time.monotonic")
def monotonic() -> Value:
    """Seconds of a clock that never goes back."""
    return reading("monotonic", 0.0)


@implements("time.monotonic_ns")
def monotonic_ns() -> Value:
    """The same in nanoseconds."""
    return reading("monotonic_ns", 0)


@implements("time.perf_counter")
def perf_counter() -> Value:
    """Seconds of the finest clock."""
    return reading("perf_counter", 0.0)


@implements("time.perf_counter_ns")
def perf_counter_ns() -> Value:
    """The same in nanoseconds."""
    return reading("perf_counter_ns", 0)


@implements("time.process_time")
def process_time() -> Value:
    """Seconds of the processor time of the process."""
    return reading("process_time", 0.0)


@implements("time.process_time_ns")
def process_time_ns() -> Value:
    """The same in nanoseconds."""
    return reading("process_time_ns", 0)


@implements("time.time")
def time() -> Value:
    """Seconds of the time since 1970."""
    return reading("time", 0.0)


@implements("time.time_ns")
def time_ns() -> Value:
    """The same in nanoseconds."""
    return reading("time_ns", 0)
