"""A loop sees what another thread writes to an array."""

import threading
import time

import numpy as np
import pytest

import kernbox as kb
from support.source import doing

LOOPS = [
    "while not flag[0]: pass",
    "while flag[0] == 0: count += 1",
    "while not flag.any(): count += 1",
    "while True:\n    if flag[0]: break\n    count += 1",
    "for i in range(2**62):\n    if flag[0]: return i",
    "for i in range(2**62):\n    for j in range(100): count ^= j\n    if flag[0]: break",
    "if not flag[0]:\n    while not flag[0]: count += 1",
    "try:\n    for i in range(2**62): assert not flag[0]\nexcept AssertionError: pass",
]


@pytest.mark.parametrize("dtype", [np.bool_, np.int64])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_flag_ends_a_loop(loop, dtype):
    kernel = kb.njit(nogil=True)(doing(f"count = 0\n{loop}\nreturn count", "flag"))
    flag = np.ones(1, dtype)
    kernel(flag)
    flag[0] = 0
    thread = threading.Thread(target=kernel, args=(flag,), daemon=True)
    thread.start()
    time.sleep(0.05)
    flag[0] = 1
    thread.join(30)
    assert not thread.is_alive()
