"""What all kernels share. Calls are dispatched by the native base class."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from kernbox import _native
from kernbox._kernel.inspectable import Inspectable
from kernbox._kernel.reloading import join_autoreload
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._wording import counted, readable
from kernbox.errors import CompileError, KernelWarning, met_undefined_name
from kernbox.types import Array, Scalar, Signature, Type, as_declared, as_signature

if TYPE_CHECKING:
    from kernbox._kernel.inspection import Overload
    from kernbox._kernel.profiling import Profile

Types = tuple[Type, ...]


class Configuration(NamedTuple):
    """What the native dispatcher needs to know."""

    arity: int | None
    inputs: int | None
    generalized: bool
    timeout: float | None
    memory: int | None
    disabled_passes: list[str]
    verify: bool
    cache: bool
    parallel: bool
    sandboxed: bool
    follows_numba: bool
    nogil: bool


class Kernel(_native.Dispatcher, Inspectable):
    """The base class of what the decorators make. It has its function's name and docstring, and can be pickled.

    The methods that show its compilation take a signature, as text or as type objects, and compile it if need be.
    Without one they cover all that has been compiled.
    """

    __name__: str
    __qualname__: str
    #: The undecorated function.
    py_func: Callable[..., Any]
    # A plain function. Declared as one, a type checker would take it for a method.
    _function: Any
    _declared: tuple[Signature, ...]
    _options: Options
    _warned: set[str]

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        raise TypeError("a kernel is made by `jit`, `vectorize` or `guvectorize`")

    @classmethod
    def _create(
        cls,
        original: Any,
        function: FunctionType,
        declared: tuple[Signature, ...],
        options: Options,
        *,
        arity: int | None = None,
        inputs: int | None = None,
        generalized: bool = False,
    ) -> Self:
        settings = options.timeout, options.memory, options.disabled_passes, options.verify
        switches = options.cache, options.parallel, options.rules is not None, options.follows_numba
        configuration = Configuration(arity, inputs, generalized, *settings, *switches, options.nogil)
        self = _native.Dispatcher.__new__(cls, configuration)
        self.py_func = functions.undecorated(original)
        functools.update_wrapper(self, function, updated=())
        vars(self)["__wrapped__"] = self.py_func
        self._function, self._declared, self._options, self._warned = function, declared, options, set()
        functions.remember(self.py_func)
        join_autoreload()
        return self

    # Inspection

    @property
    def source(self) -> str:
        """The text that is compiled."""
        return functions.source_of(functions.innermost(self.py_func)).text

    @property
    def source_file(self) -> str:
        """The name of the file that the function is in."""
        return functions.innermost(self.py_func).__code__.co_filename

    # With these, `inspect.getfullargspec` takes a kernel for a function.

    @property
    def __code__(self) -> Any:
        return self._function.__code__

    @__code__.setter
    def __code__(self, code: Any) -> None:
        # After an AttributeError, autoreload would search the kernel's memory for the field. Now it reloads the module.
        raise NotImplementedError("a kernel's code cannot be replaced; replace that of its `py_func`")

    @property
    def __defaults__(self) -> Any:
        return self._function.__defaults__

    @property
    def __kwdefaults__(self) -> Any:
        return self._function.__kwdefaults__

    @property
    def signatures(self) -> list[Types]:
        """The argument types that were declared, or else those that have been compiled."""
        return list(self.overloads)

    @property
    def overloads(self) -> dict[Types, Overload]:
        """The compiled form for each signature."""
        from kernbox._kernel.inspection import Overload

        found = {signature.args: Overload(self, signature.args, None) for signature in self._declared}
        for compiled in self._specializations():
            signature = self._signature_of(compiled.arguments)
            found[signature] = Overload(self, signature, compiled)
        return found

    def profile(self, /, *args: Any, **kwargs: Any) -> Profile:
        """Call the kernel, and return the time of each line of its source and of the functions that it calls.

        It runs the same machine code as any other call, and a timer looks at where the processor is.
        """
        from kernbox._kernel.profiling import Profile

        source = functions.source_of(functions.shown(self.py_func))
        lines = {
            (source.filename, number): text for number, text in enumerate(source.text.split("\n"), source.first_line)
        }
        return Profile(self.__name__, lambda: self(*args, **kwargs), lines)

    def _chosen(self, signature: object) -> list[Overload]:
        from kernbox._kernel.inspection import Overload

        overloads = self.overloads
        if signature is None:
            return list(overloads.values())
        wanted = as_signature(signature).args
        alike = [overload for types, overload in overloads.items() if tuple(map(as_declared, types)) == wanted]
        return [overloads[wanted]] if wanted in overloads else alike[-1:] or [Overload(self, wanted, None)]

    def __repr__(self) -> str:
        code = functions.shown(self.py_func).__code__
        compiled = "; ".join(f"({', '.join(map(repr, types))})" for types in self.signatures) or "not compiled yet"
        return f"<{self._heading()} at {code.co_filename}:{code.co_firstlineno}: {compiled}>"

    def _repr_html_(self) -> str:
        from kernbox._kernel.inspection import as_html

        return as_html(self, self._heading())

    def __reduce__(self) -> tuple[Any, ...]:
        from kernbox._pickling import reduce_kernel

        return reduce_kernel(type(self), self.py_func, definition_of(self))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    # What each kind of kernel defines

    def _heading(self) -> str:
        return f"kernel {self.__qualname__}"

    def _signature_of(self, arguments: Types) -> Types:
        """The signature under which code compiled for these types is listed."""
        raise NotImplementedError

    def _arguments_for(self, signature: Types) -> Types:
        """The types to compile for when there is only a signature to go by."""
        raise NotImplementedError

    def _remarks(self, compiled: _native.Specialization) -> list[str]:
        """What is done with the function as a whole, beside the compiler's remarks on its loops."""
        return []

    def _describe(self) -> functions.Description:
        source = functions.compiled_source(self._function)
        return functions.Description(self._function, source, self._options, self._declared)

    def _retire(self, successor: object) -> None:
        """A reload has put another kernel, or a plain function, in the place of this one."""
        self._drop_specializations()

    # Errors and warnings

    def _check_signatures(self) -> None:
        """Report a mistake at the decorator, unless it may be due to a name that is defined further down."""
        self._check_lengths()
        for signature in self._declared:
            # Libraries for Numba declare kernels that they never call, some with intrinsics that would be refused.
            if self._options.follows_numba:
                continue
            try:
                self._infer(self._arguments_for(signature.args))
            except CompileError as error:
                if not met_undefined_name(error):
                    raise

    def _check_lengths(self) -> None:
        count = len(self._parameters())
        for signature in self._declared:
            if len(signature.args) != count:
                message = f"`{self.__name__}` has {counted(count, 'parameter')}, but the signature {signature} does not"
                raise self._refusal(message, "give one type for each parameter")

    def _parameters(self) -> list[str]:
        return functions.parameter_names(self._function)

    def _refusal(self, message: str, hint: str) -> CompileError:
        code = functions.shown(self.py_func).__code__
        report = f'{message}\n  File "{code.co_filename}", line {code.co_firstlineno}, in {self.__name__}\nhint: {hint}'
        return CompileError(message, hint, "argument", (code.co_filename, code.co_firstlineno, 1), report)

    def _name_argument(self, index: int, error: BaseException) -> BaseException:
        """The error of an argument that could not be passed, with the argument's name."""
        subject = f"{self.__name__}() argument `{self._parameters()[index]}`"
        if isinstance(error, CompileError):
            return self._refusal(f"{subject}: {error.message}", error.hint)
        return OverflowError(f"{subject}: {error}") if type(error) is OverflowError else error

    def _refuse_types(self, given: Sequence[Type], fits: Callable[[Type, Type], bool]) -> CompileError:
        """Says which argument keeps a call from the nearest of the declared signatures."""

        def misfits(signature: Signature) -> list[int]:
            return [index for index, ty in enumerate(given) if not fits(ty, signature.args[index])]

        nearest = min(reversed(self._declared), key=lambda signature: len(misfits(signature)))
        index = (misfits(nearest) or [0])[0]
        name, found, wanted = self._parameters()[index], given[index], nearest.args[index]
        fix = f"pass `{name}` as {wanted}"
        if isinstance(element := wanted.dtype if isinstance(wanted, Array) else wanted, Scalar):
            if fits(Array(element, found.ndim, "A") if isinstance(found, Array) else element, wanted):
                spelled = f"np.{element}" if element.dtype.kind in "biufc" else repr(str(element))
                fix = f"convert it with `np.asarray({name}).astype({spelled})`"
        offered = ", ".join(map(repr, self._declared))
        message = f"{self.__name__}() argument `{name}` is {found}, which does not safely become {wanted}"
        return self._refusal(f"{message}\n  signatures: {offered}", f"{fix}, or add a signature, or remove them all")

    def _warn(self, text: str, place: tuple[Any, ...] | None) -> None:
        if text not in self._warned:
            filename, _, line, *_ = place or (self.source_file, "", self._function.__code__.co_firstlineno)
            warnings.warn_explicit(readable(text), KernelWarning, filename, line, self.__module__)
            self._warned.add(text)


# What other packages may do with a kernel. As methods, these would be among those that its user sees.

specializations_of, drop_specializations = Kernel._specializations, Kernel._drop_specializations
overloads_for = Kernel._chosen


def definition_of(kernel: Kernel) -> functions.Definition:
    return functions.Definition(kernel._function, kernel._declared, kernel._options)


def check_signatures(kernel: Kernel) -> None:
    kernel._check_signatures()
