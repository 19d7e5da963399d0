"""The way in which a run under CPython says that its answer proves nothing."""


class Unspecified(BaseException):
    """kernbox does not promise CPython's answer for this run. No handler in a program can catch it."""

    # A `finally` clause that returns or breaks does swallow it.
    count = 0

    def __init__(self):
        Unspecified.count += 1
