"""How the time to compile grows with the size of a kernel, for shapes that generated code has.

Usage: python tests/benchmarks/compile_growth.py [--size N] [SHAPE ...]

Each shape is compiled at one size and at four times that. Linear growth is a ratio of 4. The first figures leave out
Cranelift. The last is the longest that Ctrl-C would have waited.
"""

import argparse
import itertools
import signal
import sys
import time
from pathlib import Path

import numpy as np

import kernbox as kb

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.shapes import SHAPES, kernel_of_shape


def measure(shape, size):
    """The seconds of this thread and of all threads, and this one's longest time between two runs of a handler."""
    kernel, moments = kb.njit(kernel_of_shape(shape, size)), []
    signal.signal(signal.SIGALRM, lambda *_: moments.append(time.thread_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    start, all_start = time.thread_time(), time.process_time()
    try:
        kernel(np.ones(3), np.ones(3, np.int64))
    except OverflowError:
        pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    end, all_end = time.thread_time(), time.process_time()
    return end - start, all_end - all_start, max(b - a for a, b in itertools.pairwise([start, *moments, end]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--size", type=int, default=100)
    options = parser.parse_args()
    for shape in options.shapes:
        measure(shape, 2)
        try:
            small, large = measure(shape, options.size), measure(shape, 4 * options.size)
        except kb.CompileError as error:
            print(f"{shape:24} {error.message}", flush=True)
        else:
            growth = "".join(f"{a:9.3f} s {b:7.3f} s {b / a:5.1f}" for a, b in zip(small[:2], large, strict=False))
            print(f"{shape:24}{growth}{large[2]:9.3f} s", flush=True)


if __name__ == "__main__":
    main()
