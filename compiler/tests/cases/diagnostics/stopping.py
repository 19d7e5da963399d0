"""An embedder can end a compilation in the middle of the passes."""


def stopped(x, y):
    return (x * y + 1).sum()
    # given (float64[::1], float64[::1]) stopped
    # >>> error
    # limit: compiling this kernel exceeds the time limit
    # hint: split the kernel
