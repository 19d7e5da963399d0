"""`prange` gives the serial answer, whatever its iterations share and whoever calls it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import kernbox as kb
from support.compare import check_kernel

PARALLEL = {"parallel": True}


def test_iterations_that_add_to_one_element_lose_nothing():
    def tally(votes):
        counts = np.zeros(4, np.int64)
        for i in kb.prange(len(votes)):
            counts[votes[i]] += 1
        return counts

    check_kernel(tally, np.random.default_rng(0).integers(0, 4, 300_000), options=PARALLEL)


def test_the_index_is_a_signed_python_int():
    def offsets(n):
        out = np.zeros((n, 2))
        for i in kb.prange(n):
            out[i, 0], out[i, 1] = -i, (i - 3) // 2
        return out

    check_kernel(offsets, 11, options=PARALLEL)


def test_many_threads_call_one_parallel_kernel():
    @kb.njit(parallel=True)
    def multiples(n, step):
        count = 0
        for i in kb.prange(n):
            count += i % step == 0
        return count

    steps = [2, 4, 5, 10] * 6
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda step: multiples(200_000, step), steps)) == [200_000 // step for step in steps]
