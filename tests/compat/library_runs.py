"""Makes the calls of `library_calls` in a process of their own, on kernbox, on Numba or in plain Python."""

import dataclasses
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np


@dataclasses.dataclass
class Run:
    """One function's result or error. The times are of the processor, in seconds."""

    value: object = None
    error: str | None = None
    first: float = 0.0
    steady: float = 0.0


def run_library(engine, library, names=(), length=300, repeats=0):
    """Returns the time to import the library, the run of each function, and whether LLVM was loaded.

    Both engines get empty caches and one thread.
    """
    with tempfile.TemporaryDirectory() as folder:
        settings = {"NUMBA_CACHE_DIR": f"{folder}/numba", "KERNBOX_CACHE_DIR": f"{folder}/kernbox"}
        settings |= dict.fromkeys(["NUMBA_NUM_THREADS", "KERNBOX_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
        settings["NUMBA_DISABLE_JIT"] = str(int(engine == "python"))
        command = [sys.executable, __file__, f"{folder}/result", engine, library, str(length), str(repeats), *names]
        subprocess.run(command, env=os.environ | settings, check=True)
        imported, runs, has_llvm = pickle.loads(Path(folder, "result").read_bytes())
    return imported, {name: Run(**fields) for name, fields in runs.items()}, has_llvm


def difference(actual, expected, exact_types=True):
    """How two results differ, or None. Libraries use `fastmath`, so the last digits of a float may."""
    if isinstance(expected, list | tuple | set):
        if not isinstance(actual, type(expected)) or len(actual) != len(expected):
            return f"{actual!r} is not like {expected!r}"
        return next(filter(None, (difference(a, b, exact_types) for a, b in zip(actual, expected))), None)
    if exact_types and (type(actual), getattr(actual, "dtype", 0)) != (type(expected), getattr(expected, "dtype", 0)):
        return (
            f"{type(actual)} of {getattr(actual, 'dtype', '')} is not {type(expected)} of {np.asarray(expected).dtype}"
        )
    if np.shape(actual) != np.shape(expected):
        return f"the shape {np.shape(actual)} is not {np.shape(expected)}"
    # A Python float may be a float32 that was widened.
    is_single = np.array_equal(np.asarray(expected, np.float32), np.asarray(expected, float), equal_nan=True)
    tolerance = 1e-5 if is_single or not exact_types else 1e-8
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    if not np.allclose(actual, expected, rtol=tolerance, atol=tolerance * 10, equal_nan=True):
        return f"the values differ by up to {np.nanmax(np.abs(actual - expected))}"
    return None


def plain(value):
    """The value without the library's own classes, so that the other process need not import it."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return np.asarray(value) if isinstance(value, np.ndarray) else value


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


def steady_time(call, repeats):
    """The best of several batches, each long enough for the clock."""
    count = max(1, int(0.01 / max(timed(call)[1], 1e-6)))
    return min(timed(lambda: [call() is None for _ in range(count)])[1] for _ in range(repeats)) / count


def main(path, engine, library, length, repeats, *names):
    from library_calls import LIBRARIES

    def load():
        if engine == "kernbox":
            import kernbox

            kernbox.compat.install()
        return LIBRARIES[library](int(length))

    warnings.simplefilter("ignore")
    calls, imported = timed(load)
    runs = {}
    for name in names or calls:
        try:
            value, first = timed(calls[name])
            steady = steady_time(calls[name], int(repeats)) if int(repeats) else 0.0
            runs[name] = {"value": plain(value), "first": first, "steady": steady}
        except Exception as error:
            runs[name] = {"error": f"{type(error).__name__}: {error}"}
    has_llvm = any(name.startswith("llvmlite.binding.") for name in sys.modules)
    Path(path).write_bytes(pickle.dumps((imported, runs, has_llvm)))


if __name__ == "__main__":
    main(*sys.argv[1:])
