"""How the time to compile grows with the size of a kernel, for shapes that generated code has.

Usage: python tests/benchmarks/compile_growth.py [--size N] [SHAPE ...]

Each shape is compiled at one size and at four times that. Linear growth is a ratio of 4.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

import kernbox as kb

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.shapes import SHAPES, kernel_of_shape


def seconds(shape, size):
    kernel, start = kb.njit(kernel_of_shape(shape, size)), time.process_time()
    kernel(np.ones(3), np.ones(3, np.int64))
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--size", type=int, default=100)
    options = parser.parse_args()
    for shape in options.shapes:
        seconds(shape, 2)
        try:
            small, large = seconds(shape, options.size), seconds(shape, 4 * options.size)
        except kb.CompileError as error:
            print(f"{shape:24} {error.message}", flush=True)
        else:
            print(f"{shape:24} {small:7.3f} s {large:7.3f} s {large / small:6.1f}", flush=True)


if __name__ == "__main__":
    main()
