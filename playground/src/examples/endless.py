def collatz(n):
    """Never ends for 0. Cancel the run, or wait for the time limit."""
    steps = 0
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps
