"""`kb.compat.install()`, and what `import numba` then gives."""

import ctypes
import inspect
import os
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import kernbox as kb
from kernbox.compat._modules import make_modules

MODULES = make_modules()
numba, ir = MODULES["numba"], MODULES["llvmlite.ir"]


def run_script(text, **environment):
    command = [sys.executable, "-c", textwrap.dedent(text)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_imports_give_kernbox():
    run_script("""
        import importlib.util, pickle, sys
        import numpy as np
        import kernbox as kb

        assert not kb.compat.is_installed()
        kb.compat.install()
        kb.compat.install()
        import numba.core.types
        from numba import cuda, float64, njit, types
        from numba.core.errors import TypingError
        from numba.experimental import jitclass
        from numba.typed import List

        doubled = njit(lambda x: x + x)
        assert isinstance(doubled, kb.Kernel) and pickle.loads(pickle.dumps(doubled))(np.uint8(200)) == 400
        assert importlib.util.find_spec("numba") and numba.core.types.float64 is types.float64 is float64
        assert not cuda.is_available() and not cuda.list_devices()
        assert numba.version_info.short == (0, 68) and not importlib.util.find_spec("numba.targets")

        # What a library takes from Numba's compiler is inert, and is not read from an installed Numba.
        import numba.core.compiler
        from numba.core import caching
        from numba.np.linalg import _LAPACK

        class Cache(caching.IndexDataCacheFile):
            pass

        assert not hasattr(numba.core.compiler, "__file__") and not _LAPACK().numba_xgesv(float64)
        try:
            cuda.cudadrv.devices.gpus.current
        except cuda.cudadrv.error.CudaSupportError:
            pass
        else:
            raise AssertionError("there is a device")

        before = np, bool
        from numba import *
        from numba.types import *
        assert (np, bool) == before and prange is kb.prange and uchar == types.uint8

        def halve(x):
            return x / 2

        numba.jit_module(error_model="numpy")
        assert isinstance(halve, kb.Kernel) and halve(3) == 1.5
    """)


def test_it_is_too_late_after_numba(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", np)
    with pytest.raises(RuntimeError, match="already imported"):
        kb.compat.install()


def test_the_switch_that_disables_compiling():
    run_script(
        """
        import kernbox as kb
        kb.compat.install()
        import numba
        function = lambda: 1
        assert numba.njit(function) is numba.njit("int64()")(function) is function
        """,
        NUMBA_DISABLE_JIT="1",
    )


def test_numbas_names_within_a_kernel():
    @numba.jit(nopython=True, debug=False, inline="always", fastmath={"nnan"}, locals={"small": numba.uint8})
    def kernel(n):
        items = numba.typed.List.empty_list(numba.types.int32)
        for i in numba.prange(n):
            small = i + 255
            items.append(numba.int32(small))
        return items, numba.stencil(lambda a: a[1], neighborhood=((0, 1),))(np.arange(3)).sum()

    assert kernel(2) == ([255, 0], 3)


def test_overloads_and_classes_have_the_dialect():
    def doubled(x):
        raise NotImplementedError

    @numba.extending.overload(doubled, inline="always")
    def choose(x):
        if not isinstance(x, numba.types.Integer):
            raise numba.errors.TypingError("integers only")
        return lambda x: x + x

    @numba.experimental.jitclass([("level", numba.uint8)])
    class Counter:
        def doubled(self):
            return doubled(self.level)

    counter = Counter()
    counter.level = 200
    assert counter.doubled() == 400
    with pytest.raises(numba.TypingError, match="integers only"):
        numba.njit(lambda x: doubled(x))(1.5)


def test_unsafe_tuple_functions():
    to_fixed_tuple, setitem = numba.np.unsafe.ndarray.to_fixed_tuple, numba.cpython.unsafe.tuple.tuple_setitem
    assert numba.njit(lambda a, i: setitem(to_fixed_tuple(a, 3), i, 9))(np.arange(5), 1) == (0, 9, 2)


def test_recompiling_with_other_options():
    inverse = numba.njit(lambda x: 1 / x)
    assert inverse(2.0) == 0.5 and inverse.nopython_signatures[0].return_type.dtype == np.float64
    inverse.targetoptions["error_model"] = "numpy"
    inverse.recompile()
    assert inverse(0.0) == np.inf


@numba.extending.intrinsic
def bits(context, x):
    return numba.int64(x), lambda context, builder, signature, arguments: builder.bitcast(arguments[0], ir.IntType(64))


@numba.jit(forceobj=True)
def interpreted(x):
    return x


@numba.cuda.jit("void(float64)")
def on_device(x):
    pass


class Proxy(numba.experimental.structref.StructRefProxy):
    pass


numba.experimental.structref.define_proxy(Proxy, None, ["x"])


class Wrapped(numba.types.WrapperAddressProtocol):
    def __wrapper_address__(self):
        return 0


wrapped = Wrapped()


def test_a_block_can_call_a_function_in_object_mode():
    @numba.njit
    def escapes(a):
        with numba.objmode(y=numba.float64):
            y = numba.jit(forceobj=True)(lambda x: type(x) is float and x)(a.item(0))
        return y

    assert escapes(np.full(1, 2.5)) == 2.5


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: bits(x), "`bits` is an intrinsic"),
        (lambda x: interpreted(x), "`interpreted` needs object mode"),
        (lambda x: numba.carray(x, 3), "cannot make an array"),
        (lambda x: on_device(x), "no CUDA device"),
        (lambda x: Proxy(x), "`Proxy` is a structref"),
        (lambda x: ir.IntType(8), "LLVM"),
        (lambda x: wrapped(x), "`Wrapped` is a C function"),
    ],
)
def test_declared_at_import_and_refused_at_use(function, reason):
    kernel = numba.njit("float64(float64)")(function)
    with pytest.raises(kb.CompileError, match=reason) as refused:
        kernel(1.0)
    assert refused.value.filename == __file__ and refused.value.hint


def test_python_can_call_a_function_that_asks_for_object_mode():
    class Table:
        @numba.jit("pyobject(pyobject, pyobject)", forceobj=True)
        def lookup(self, key="a"):
            """Finds a key."""
            return self, {"a": None, "b": print}[key]

    table = Table()
    assert table.lookup() == (table, None) and Table.lookup(self=table, key="b") == (table, print)
    assert Table.lookup.__doc__ == "Finds a key." and list(inspect.signature(table.lookup).parameters) == ["key"]
    assert interpreted(table) is interpreted.py_func(table) is table
    assert pickle.loads(pickle.dumps(interpreted)) is interpreted


def test_python_is_refused_too():
    by_pointer = numba.cfunc("void(CPointer(CPointer(float64)))")(lambda pointer: None)
    for use, reason in [
        (lambda: numba.vectorize(["f8(f8)"], forceobj=True)(lambda x: x)(1.0), "object mode"),
        (lambda: on_device[1, 32](1.0), "no CUDA device"),
        (lambda: by_pointer(0), "raw pointer"),
        (lambda: by_pointer.address, "cannot take"),
        (lambda: Proxy(1), "structref"),
    ]:
        with pytest.raises(kb.CompileError, match=reason):
            use()
    with pytest.raises(numba.cuda.CudaSupportError):
        numba.cuda.to_device(np.ones(1))


def test_a_c_function_and_a_class_that_holds_its_own_kind():
    address = numba.extending.get_cython_function_address("scipy.special.cython_special", "j0")
    bessel = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_int)(address)
    assert bessel(0.0, 0) == 1.0
    assert numba.njit(lambda x: bessel(x, 0))(1.5) == pytest.approx(bessel(1.5, 0), rel=1e-14)

    link = numba.deferred_type()

    @numba.experimental.jitclass({"next": numba.optional(link)})
    class Node:
        def __init__(self):
            self.next = None

    link.define(Node.class_type.instance_type)
    first = Node()
    first.next = Node()
    assert first.next.next is None


def test_a_gufunc_with_no_outputs():
    @numba.guvectorize(["float32[:], int64[:], float32[:]", "float64[:], int64[:], float64[:]"], "(n),(n),(k)")
    def add_at(values, places, totals):
        for value, place in zip(values, places):
            totals[place] += value

    values, totals = np.arange(6.0).reshape(2, 3), np.ones((2, 2))
    values.flags.writeable = False
    assert not add_at(values, np.array([0, 1, 0]), totals)
    assert not add_at(values, np.array([0, 1, 0], np.int8), totals)
    kb.Sandbox().compile(add_at)(values, np.array([0, 1, 0]), kb.writable(totals))
    assert totals.tolist() == [[7, 4], [25, 13]]


def test_the_numba_engine_of_pandas():
    run_script("""
        import kernbox as kb
        kb.compat.install()
        import numpy as np, pandas as pd

        frame = pd.DataFrame(np.random.default_rng(0).random((30, 2))).assign(key=np.arange(30) % 3)
        for compute in [
            lambda **engine: frame.rolling(4).apply(lambda x: x.max() - x[0], raw=True, **engine),
            lambda **engine: frame.rolling(4).var(**engine),
            lambda **engine: frame.expanding().max(**engine),
            lambda **engine: frame.ewm(com=0.5).mean(**engine),
            lambda **engine: frame.groupby("key").sum(**engine),
        ]:
            pd.testing.assert_frame_equal(compute(engine="numba"), compute())
    """)
