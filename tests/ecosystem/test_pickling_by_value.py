"""A kernel travels as its text and captured values, so the receiver needs none of the sender's files."""

import copy
import functools
import math
import multiprocessing
import pickle
import pickletools
import pkgutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import kernbox as kb

CELL = """
import math
import kernbox as kb, numpy as np
from math import sqrt as root

TABLE = np.array([10.0, 20.0])

def is_even(n):
    return n == 0 or is_odd(n - 1)

@kb.njit
def is_odd(n):
    return n != 0 and is_even(n - 1)

def make(power):
    @kb.vectorize(identity=0)
    def blend(a, b):
        "Mixes two numbers."
        return root(a**power) + TABLE[int(is_odd(math.floor(b)))]
    return blend

blend = make(2)

@kb.guvectorize(["void(f8[:], f8[:])"], "(n)->(m)", sizes=lambda n: {"m": n // 2})
def thin(x, out):
    for i in range(out.size):
        out[i] = x[2 * i]
"""


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    main = sys.modules["__main__"]
    shell = InteractiveShell(ipython_dir=str(tmp_path_factory.mktemp("ipython")))
    shell.run_cell(CELL).raise_error()
    sys.modules["__main__"] = main
    return shell.user_ns


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kernels_from_a_notebook_run_under_every_start_method(notebook, method):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(notebook["is_odd"], 7).result() is True
        assert pool.submit(notebook["blend"], -3.0, [0, 1]).result().tolist() == [13, 23]
        assert pool.submit(notebook["blend"].ufunc, -3.0, 1).result() == 23
        assert pool.submit(notebook["thin"], np.arange(5)).result().tolist() == [0, 2]


def test_a_copy_keeps_names_source_and_options_but_no_machine_code(notebook):
    original = notebook["blend"]
    before = pickle.dumps(original)
    original(1.0, 1.0)
    assert pickle.dumps(original) == before
    restored = pickle.loads(before)
    for name in ("__name__", "__qualname__", "__module__", "__doc__", "source", "source_file", "identity"):
        assert getattr(restored, name) == getattr(original, name)
    assert restored.py_func(-3.0, 1) == restored(-3.0, 1) == 23
    assert pickle.loads(pickle.dumps(restored))(-3.0, 1) == 23
    assert copy.deepcopy(original) is original


class Line:
    def __init__(self, slope):
        self.slope = slope

    def at(self, x):
        return self.slope * x


def test_partials_methods_defaults_and_annotations_travel():
    def apply(x: Path, inner=lambda x: x + 1, *, outer=math.sqrt) -> Path:
        return outer(inner(x))

    helpers = (lambda x: -x, functools.partial(apply, outer=abs))
    for function in (apply, Line(3).at, helpers[1], lambda x: helpers[0](helpers[1](x))):
        assert pickle.loads(pickle.dumps(kb.njit(function)))(8) == function(8)


def test_another_format_is_refused(monkeypatch):
    from kernbox import _pickling

    stored = pickle.dumps(kb.njit(lambda x: x))
    monkeypatch.setattr(_pickling, "FORMAT", _pickling.FORMAT + 1)
    with pytest.raises(pickle.UnpicklingError, match="format"):
        pickle.loads(stored)


def test_numpy_ufuncs_still_pickle_by_name(notebook):
    assert notebook["blend"].ufunc is not None
    assert pickle.loads(pickle.dumps(np.hypot)) is np.hypot


def test_kernels_from_a_notebook_run_on_a_distributed_cluster(notebook):
    import dask.array as da
    from distributed import Client, LocalCluster

    grid = np.arange(24.0).reshape(4, 6)
    lazy = da.from_array(grid, chunks=(1, 6))
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        np.testing.assert_array_equal(notebook["blend"](lazy, lazy).compute(), notebook["blend"](grid, grid))
        assert client.gather(client.map(notebook["is_odd"], [2, 3])) == [False, True]


def test_the_dask_example_runs():
    example = Path(__file__).parents[2] / "examples" / "dask_cluster.py"
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, timeout=120)
    assert "agrees with NumPy: True" in done.stdout, done.stderr


def test_a_pickle_names_only_modules_that_are_part_of_the_format():
    prange = kb.prange

    def count(n):
        yield from prange(n)

    def fill(x, out):
        out[:] = x

    kernels = [kb.njit(count), kb.vectorize(lambda x: x).ufunc, kb.guvectorize("(n)->(n)")(fill), kb.njit(fill)]
    texts = {text for _, text, _ in pickletools.genops(pickle.dumps(kernels)) if isinstance(text, str)}
    modules = {text.removeprefix("kernbox.") for text in texts if text.startswith("kernbox.")}
    assert modules == {"_decorators", "_kernel", "_pickling", "_ufuncs"}


def test_a_helper_keeps_the_options_that_were_registered_for_it():
    double = kb.extending.register_jitable(dialect="numba")(lambda x: x + x)
    assert pickle.loads(pickle.dumps(kb.njit(lambda x: double(x))))(np.uint8(200)) == 400


def test_a_stored_ufunc_finds_the_function_that_it_names():
    class Stored:
        def __reduce__(self):
            return pkgutil.resolve_name("kernbox._ufuncs:BroadcastKernel._variant"), (kernel, (), False)

    kernel = kb.vectorize(lambda x: x + 1)
    assert pickle.loads(pickle.dumps(Stored()))(np.arange(2)).tolist() == [1, 2]
