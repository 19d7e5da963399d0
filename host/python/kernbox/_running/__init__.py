"""What a running kernel asks of Python: text, printing, random numbers, `yield` and tracebacks."""

__all__ = ["float_errors", "generators", "output", "random", "tracebacks", "warning"]
