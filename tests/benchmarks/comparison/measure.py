"""Times one kernel under every tool that can express it, and checks each answer against Numba's."""

import copy
import importlib.metadata
import math
import platform
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numba
import numpy as np

import kernbox as kb

from . import machine, pythran_build
from .cases import answer, assert_same, load, run_file

PEERS = ("Numba", "NumPy", "numexpr", "Pythran", "JAX")
# The size of the first call, which is then nearly all compilation.
TINY = 16
ROUNDS = 9
# A tool that has used this many seconds on a kernel takes no more than three turns.
PATIENCE = 0.15


@dataclass
class Row:
    name: str
    group: str
    run: dict[str, float] = field(default_factory=dict)
    compile: dict[str, float] = field(default_factory=dict)
    copy: float = 0.0

    def ratio(self, peer="Numba"):
        return self.run["kernbox"] / self.run[peer]

    @property
    def fastest_peer(self):
        return min((peer for peer in PEERS if peer in self.run), key=self.run.get)


@dataclass
class Contender:
    call: Callable
    compile_seconds: float | None = None
    prepare: Callable = copy.deepcopy

    def timed(self, arguments):
        """The seconds of one call on fresh arguments, its result, and those arguments."""
        fresh = self.prepare(arguments)
        return *timed(self.call, *fresh), fresh


def timed(function, *arguments):
    """Processor time leaves out other processes' turns on the core, and counts a tool's own threads."""
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def copy_seconds(size):
    """The time to move this many bytes, half read and half written, from a source as fresh as a kernel's arguments."""
    source = np.ones(size // 2, np.uint8)
    target = source.copy()
    return min(timed(np.copyto, target, source.copy())[0] for _ in range(ROUNDS))


def describe_machine():
    versions = ", ".join(f"{peer} {importlib.metadata.version(peer)}" for peer in PEERS)
    speeds = (f"{size / copy_seconds(size) / 1e9:.0f} GB/s" for size in (16 << 20, 512 << 20))
    return (
        f"- {machine.processor()}, {platform.system()}, CPython {platform.python_version()}.\n- {versions}.\n"
        "- A copy on one core reads and writes {} in all over 16 MiB, and {} over 512 MiB.".format(*speeds)
    )


def _import_jax():
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    return jax


def warm_up():
    """Keeps each compiler's start-up out of the first kernel's compile time."""
    for compiler in (kb, numba):
        compiler.njit(lambda x: x[0] + 1)(np.ones(2))
        compiler.vectorize(lambda x: x + 1)(np.ones(2))


class Suite:
    """A file of kernels, with a folder that holds the peers' forms of them."""

    def __init__(self, path: Path, forms: Path, peers):
        self.path, self.forms, self.peers = path, forms, peers
        self.cases = load(path, kb)
        self._numba_cases = load(path, numba)

    @cached_property
    def _numpy_forms(self):
        return run_file(self.forms / "numpy_forms.py", {})

    @cached_property
    def _numexpr_forms(self):
        return run_file(self.forms / "numexpr_forms.py", {})

    @cached_property
    def _jax_forms(self):
        shared = run_file(self.forms / "numpy_forms.py", {"numpy": _import_jax().numpy})
        return shared | run_file(self.forms / "jax_forms.py", {})

    def _numpy(self, name, arguments):
        return Contender(self._numpy_forms[name]) if name in self._numpy_forms else None

    def _numexpr(self, name, arguments):
        return Contender(self._numexpr_forms[name]) if name in self._numexpr_forms else None

    def _pythran(self, name, arguments):
        """Pythran has no ufuncs, and xsimd serves its array expressions. Other kernels it takes as they are."""
        is_ufunc = self.cases[name].group == "ufunc"
        takes_generator = any(isinstance(each, np.random.Generator) for each in arguments)
        if takes_generator or (is_ufunc and name not in self._numpy_forms):
            return None
        built = pythran_build.build(self.forms / "numpy_forms.py" if is_ufunc else self.path, name, arguments)
        return built and Contender(*built)

    def _jax(self, name, arguments):
        function = self._jax_forms.get(name)
        if function is None:
            return None
        jax = _import_jax()
        static = [i for i, value in enumerate(arguments) if isinstance(value, int)]

        def prepare(arguments):
            return jax.block_until_ready(
                [jax.device_put(x) for x in copy.deepcopy(arguments) if not isinstance(x, int)]
            )

        seconds, compiled = timed(lambda: jax.jit(function, static_argnums=static).lower(*arguments).compile())
        return Contender(lambda *arrays: jax.block_until_ready(compiled(*arrays)), seconds, prepare)

    def _contenders(self, name, arguments):
        found = {}
        for tool, case in (("kernbox", self.cases[name]), ("Numba", self._numba_cases[name])):
            found[tool] = Contender(case.kernel, case.decoration_seconds + timed(case.kernel, *case.arguments(TINY))[0])
        makers = {"NumPy": self._numpy, "numexpr": self._numexpr, "Pythran": self._pythran, "JAX": self._jax}
        found |= {peer: make(name, arguments) for peer, make in makers.items() if peer in self.peers}
        return {tool: contender for tool, contender in found.items() if contender}

    def measure(self, name):
        case = self.cases[name]
        arguments = case.arguments()
        contenders = self._contenders(name, arguments)
        _, result, after = contenders["Numba"].timed(arguments)
        expected = answer(result, arguments, after)
        for tool, contender in list(contenders.items()):
            try:
                _, got, changed = contender.timed(arguments)
                assert_same(answer(got, arguments, changed), expected, case.rtol)
            except Exception as error:
                if tool not in PEERS:
                    raise RuntimeError(f"kernbox does not give Numba's answer for {name}") from error
                print(f"{tool} is left out of {name}, since it does not give Numba's answer: {error}", file=sys.stderr)
                del contenders[tool]

        times = {tool: [] for tool in contenders}
        for _ in range(ROUNDS):
            for tool, contender in contenders.items():
                if len(times[tool]) < 3 or math.fsum(times[tool]) < PATIENCE:
                    times[tool].append(contender.timed(arguments)[0])
        arrays = {id(x): x for x in (*after, *expected) if isinstance(x, np.ndarray)}
        return Row(
            name,
            case.group,
            run={tool: min(seconds) for tool, seconds in times.items()},
            compile={tool: each.compile_seconds for tool, each in contenders.items() if each.compile_seconds},
            copy=copy_seconds(sum(x.nbytes for x in arrays.values())),
        )


def measure_files(files, forms, peers, only):
    """A row for each kernel of these files, or for each that `only` names."""
    # Numba's ufuncs report the flags that comparing with NaN sets.
    np.seterr(all="ignore")
    warm_up()
    rows = []
    for suite in (Suite(path, forms, peers) for path in files):
        for name in filter((only or suite.cases).__contains__, suite.cases):
            rows.append(suite.measure(name))
            print(f"{name:18}{rows[-1].ratio():6.2f} of Numba's time", file=sys.stderr)
    return rows
