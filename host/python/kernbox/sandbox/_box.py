"""A sandbox: its limits, and the texts that it has compiled."""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar, overload

from kernbox import _locks, _native
from kernbox._imports import import_the_rest
from kernbox._kernel import Kernel, definition_of
from kernbox._native import byte_count, seconds
from kernbox._resolve import functions
from kernbox._stencils import StencilKernel, another_forwarder
from kernbox._ufuncs import BroadcastKernel
from kernbox.sandbox._kernels import Entry, Rules, SandboxKernel
from kernbox.sandbox._loading import Earlier, decoded, load
from kernbox.sandbox._ufuncs import SandboxUfunc, sandboxed

MAX_MEMORY = 4 << 30
_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")


class SandboxModule:
    """The kernels of a text, as attributes or by subscript, and its classes. Iterating gives the kernels' names."""

    def __init__(self, kernels: dict[str, SandboxKernel], classes: Mapping[str, type] = {}) -> None:
        self.__kernels, self.__classes = kernels, classes

    def __getitem__(self, name: str) -> SandboxKernel:
        if name not in self.__kernels:
            raise KeyError(f"the text has no function {name!r}; it has {', '.join(self.__kernels) or 'none'}")
        return self.__kernels[name]

    def __getattr__(self, name: str) -> Any:
        # Python and IPython look for special methods such as `_repr_html_`, and must not find a stranger's.
        if name.startswith("_SandboxModule__") or (name.startswith("_") and name.endswith("_")):
            raise AttributeError(name)
        try:
            found = self.__classes[name] if name in self.__classes else self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None
        vars(self)[name] = found
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self.__kernels)

    def __dir__(self) -> Iterable[str]:
        return [*self, *self.__classes]

    def __repr__(self) -> str:
        return f"<sandboxed module with {', '.join(self) or 'no functions'}>"


class Sandbox:
    """Compiles and runs kernels that are not trusted.

    Args:
        timeout: The seconds for each call.
        memory: The bytes for each call, as a number or as in "256MiB". The copies of its arguments count.
        output: The characters that each call may print.
        compile_timeout: The seconds for reading a text, and again for each compilation of a kernel.
        cache: The bytes of texts and machine code to keep, so that compiling the same text again costs nothing.
    """

    def __init__(
        self,
        timeout: float = 2.0,
        memory: int | str = "256MiB",
        *,
        output: int | str = "1MiB",
        compile_timeout: float = 10.0,
        cache: int | str = "64MiB",
    ) -> None:
        self.timeout = seconds(timeout, "timeout")
        self.memory = byte_count(memory, "memory")
        self.output = byte_count(output, "output")
        self.compile_timeout = seconds(compile_timeout, "compile_timeout")
        self.cache = byte_count(cache, "cache")
        if self.memory > MAX_MEMORY:
            raise ValueError(f"`memory` can be at most 4GiB, which is all that a sandbox can address, not {memory!r}")
        self._modules: OrderedDict[tuple[object, ...], tuple[SandboxModule, Rules]] = OrderedDict()

    @overload
    def compile(self, source: str | bytes, **settings: Any) -> SandboxModule: ...
    @overload
    def compile(self, source: BroadcastKernel, **settings: Any) -> SandboxUfunc: ...
    @overload
    def compile(self, source: Callable[_Parameters, _Value], **settings: Any) -> SandboxKernel[_Parameters, _Value]: ...
    def compile(self, source: Any, **settings: Any) -> Any:
        """Make a `SandboxModule` of a text, or a `SandboxKernel` of a function or a kernel.

        Bad syntax, and anything at the top level but imports, constants, functions and classes, is a `CompileError`.
        Types are checked at a kernel's first call.

        Keyword Args:
            filename: The file that errors say the text is in.
            first_line: The number that errors give its first line.
            disabled_passes: Optimisations to leave out.
            keep_stages: Keep the intermediate representation after each pass.
            portable: Compile as for export, with the module's own code in place of most host routines.
        """
        if sys.platform == "emscripten":
            return _native.compile_in_sandbox(self, source, settings)
        if isinstance(source, str | bytes):
            return self._compile_text(source, **settings)
        if not callable(source) or isinstance(source, SandboxKernel):
            raise TypeError(f"a sandbox compiles text, a function or a kernel, not {type(source).__name__}")
        return self._compile_function(source, **settings)

    @property
    def cached_bytes(self) -> int:
        """About how much the cache holds."""
        with _locks.TABLES:
            return sum(rules.constant_bytes + rules.code_bytes for _, rules in self._modules.values())

    def __repr__(self) -> str:
        return f"Sandbox(timeout={self.timeout}, memory={self.memory})"

    def _compile_text(
        self,
        text: str | bytes,
        filename: str = "<sandbox>",
        first_line: int = 1,
        disabled_passes: Iterable[str] = (),
        keep_stages: bool = False,
        portable: bool = False,
        earlier: Earlier | None = None,
    ) -> SandboxModule:
        passes = tuple(disabled_passes)
        key = text, filename, first_line, passes, keep_stages, portable, earlier and earlier.key
        with _locks.TABLES:
            if key in self._modules:
                self._modules.move_to_end(key)
                return self._modules[key][0]
        if not 0 < first_line < 1 << 23:
            raise ValueError(f"`first_line` must be a line number from 1, not {first_line!r}")
        rules = Rules(self, passes, keep_stages, portable)
        module = SandboxModule(*load(decoded(text), filename, first_line, rules, earlier))
        with _locks.TABLES:
            self._modules[key] = module, rules
        self._trim()
        return module

    def _compile_function(
        self,
        function: Callable[..., Any],
        disabled_passes: Iterable[str] = (),
        keep_stages: bool = False,
        portable: bool = False,
    ) -> SandboxKernel:
        rules = Rules(self, disabled_passes, keep_stages, portable)
        if isinstance(function, Kernel):
            _, declared, options = definition_of(function)
            kind = function.__class__ if isinstance(function, BroadcastKernel) else Entry
            compiled = another_forwarder(function) if isinstance(function, StencilKernel) else function.py_func
            definition: Kernel = kind(compiled, declared, rules.options(options.given))
            definition.py_func = function.py_func
        else:
            definition = Entry(function, (), rules.options({}))
        rules.declare(definition)
        return sandboxed(definition, functions.signature_of(definition_of(definition).function), rules)

    def _trim(self) -> None:
        with _locks.TABLES:
            excess = self.cached_bytes - self.cache
            while excess > 0:
                _, (_, rules) = self._modules.popitem(last=False)
                excess -= rules.constant_bytes + rules.code_bytes


def preload() -> None:
    """Import all that a later call could need, for a process that is about to give up its files."""
    import_the_rest()
    codecs = ["utf_8_sig", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "ascii", "latin_1"]
    others = ["numpy.ma", "numpy.rec", *(name for name in _native.LIBRARY_MODULES if not name.startswith("scipy"))]
    for name in [*(f"encodings.{name}" for name in codecs), *others]:
        importlib.import_module(name)
    # Seeding with text imports a hash.
    importlib.import_module("random").Random("")
    # From Python 3.15 the standard library leaves some imports until their first use.
    for name in list(getattr(sys, "lazy_modules", ())):
        if name.partition(".")[0] in sys.stdlib_module_names:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
    text = "import numpy as np\ndef warm(x):\n    print(x, x.astype(np.float32)[0], np.random.default_rng(0).normal())"
    Sandbox(timeout=60).compile(text).warm.run(importlib.import_module("numpy").ones(1))
