"""Stands for `numba.config`. `DISABLE_JIT` has its effect; libraries only read the others."""

import os

from kernbox import _threads

DISABLE_JIT = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
NUMBA_NUM_THREADS = NUMBA_DEFAULT_NUM_THREADS = _threads.get_num_threads()
THREADING_LAYER = "default"
THREADING_LAYER_PRIORITY = ["tbb", "omp", "workqueue"]
CACHE_DIR = ""
CPU_NAME = CPU_FEATURES = None
BOUNDSCHECK = True
DEBUG = DISABLE_PERFORMANCE_WARNINGS = ENABLE_CUDASIM = IS_32BITS = USING_SVML = False
DISABLE_CUDA = True
MACHINE_BITS = 64
