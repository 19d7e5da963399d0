"""`stencil`: a function of an element's neighbours, applied at every position of an array."""

from __future__ import annotations

import ast
import contextlib
import inspect
import operator
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, Self, Unpack, cast, overload

import numpy as np

from kernbox import _native
from kernbox._decorators import decorator
from kernbox._kernel import FunctionKernel, Types, definition_of
from kernbox._options import JitOptions, Options
from kernbox._resolve import functions
from kernbox._typing import Parameters
from kernbox.errors import CompileError
from kernbox.types import Signature, none

if TYPE_CHECKING:
    from numpy.typing import NDArray

Neighborhood = tuple[tuple[int, int], ...]
_NOT_CONSTANT = (ArithmeticError, AttributeError, LookupError, NameError, SyntaxError, TypeError)
OPTIONS = ["cval", "neighborhood", "standard_indexing"]
_Parameters = ParamSpec("_Parameters")


class StencilOptions(JitOptions, total=False):
    cval: object
    neighborhood: Sequence[Sequence[int]] | None
    standard_indexing: Sequence[str]


@overload
def stencil(
    func_or_mode: Literal["constant"] = "constant", **options: Unpack[StencilOptions]
) -> Callable[[Callable[_Parameters, Any]], StencilKernel[_Parameters]]: ...
@overload
def stencil(
    func_or_mode: Callable[_Parameters, Any], **options: Unpack[StencilOptions]
) -> StencilKernel[_Parameters]: ...
def stencil(func_or_mode: Any = "constant", **options: Any) -> Any:
    """Make a function of whole arrays from one whose indices are offsets from an element: ``a[-1] + a[1]``.

    The result has the first argument's shape, and goes into the keyword ``out`` if that is given.

    Keyword Args:
        cval: The result at the border, where neighbours are missing. Without it that is 0, or what ``out`` held.
        neighborhood: The least and greatest offset on each axis. It is needed unless all offsets are constants.
        standard_indexing: The names of the arrays whose indices are not offsets.

    It also takes the options of `jit`.
    """
    if isinstance(func_or_mode, str) and func_or_mode != "constant":
        raise ValueError(f"the only mode of a stencil is 'constant', not {func_or_mode!r}; pad the array with `np.pad`")

    def decorate(function: Any) -> StencilKernel:
        return decorator(StencilKernel, None, Options("stencil", options, OPTIONS))(function)

    return decorate if isinstance(func_or_mode, str) else decorate(func_or_mode)


# Inside a kernel, where it makes no decorator, it is the library's.
vars(stencil)["_kernbox_entry"] = "kernbox.stencil"


class StencilKernel(FunctionKernel[Parameters, Any]):
    """A function compiled by `stencil`."""

    _offsets: _Offsets

    if TYPE_CHECKING:
        # A keyword cannot be added to a function's parameters, so a call with `out` is not checked.
        @overload
        def __call__(self, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> NDArray[Any]: ...
        @overload
        def __call__(self, /, *args: Any, out: NDArray[Any] | None, **kwargs: Any) -> NDArray[Any]: ...
        def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        inner = functions.as_function(original)
        offsets = _Offsets(inner, options)
        self = cls._create(original, _forwarder(inner, options, offsets), declared, options)
        self._offsets = offsets
        return self

    @property
    def neighborhood(self) -> Neighborhood:
        return self._offsets.neighborhood()

    def _describe(self) -> functions.Description:
        self._offsets.settle(self._function.__globals__["_kernbox_offsets"])
        return super()._describe()

    def __reduce__(self) -> tuple[Any, ...]:
        self._offsets.neighborhood()
        return super().__reduce__()

    def _arguments_for(self, signature: Types) -> Types:
        is_without_out = len(signature) == len(self._parameters()) - 1
        return super()._arguments_for((*signature, none) if is_without_out else signature)

    def _heading(self) -> str:
        return f"stencil kernel {self.__qualname__}"


def another_forwarder(kernel: StencilKernel) -> FunctionType:
    """For a kernel of another class, such as a sandbox's."""
    return _forwarder(functions.as_function(kernel.py_func), definition_of(kernel).options, kernel._offsets)


class _Offsets:
    """A stencil's neighborhood. If none was given, it follows the function's code and the integers that it captures."""

    def __init__(self, function: FunctionType, options: Options) -> None:
        self._function, self._options = function, options
        self._is_given = bool(options.given.get("neighborhood"))
        self._premises: list[object] | None = None
        self._reads_names = False
        # A pickle then has it too, before the globals from which it was found.
        options.given["neighborhood"] = tuple(_native.given_neighborhood(self.neighborhood()))

    def neighborhood(self) -> Neighborhood:
        if not self._is_given and (now := _premises_of(self._function)) != self._premises:
            found, self._reads_names = _find_neighborhood(self._function, self._options)
            self._options.given["neighborhood"], self._premises = found, now
        return cast(Neighborhood, self._options.given["neighborhood"])

    def as_module(self) -> ModuleType:
        """Compiled code looks at a module's attribute again before each call."""

        def attribute(name: str) -> Neighborhood:
            if name != "neighborhood":
                raise AttributeError(name)
            return self.neighborhood()

        module = ModuleType("offsets")
        vars(module)["__getattr__"] = attribute
        return module

    def settle(self, module: ModuleType) -> None:
        """Before compiling: a neighborhood that only new code can change need not be worked out for each call."""
        vars(module)["neighborhood"] = self.neighborhood()
        if self._reads_names:
            del vars(module)["neighborhood"]


def _forwarder(inner: FunctionType, options: Options, offsets: _Offsets) -> FunctionType:
    names = functions.parameter_names(inner)
    listed, positions = ", ".join(names), _standard_positions(inner, options)
    settings = f"neighborhood=_kernbox_offsets.neighborhood, cval=_kernbox_cval, standard_indexing={positions}"
    text = f"lambda {listed}, *, out=None: _kernbox_stencil(_kernbox_target, {settings})({listed}, out=out)"
    cval, module = options.given.get("cval"), offsets.as_module()
    function = functions.stand_in(
        inner, text, _kernbox_stencil=stencil, _kernbox_target=inner, _kernbox_cval=cval, _kernbox_offsets=module
    )
    function.__defaults__, function.__kwdefaults__ = inner.__defaults__, {"out": None}
    return function


def _premises_of(function: FunctionType) -> list[object]:
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return [function.__code__, *(value for value in values if isinstance(value, int | np.integer))]


def _standard_positions(function: FunctionType, options: Options) -> tuple[int, ...]:
    given = options.given.get("standard_indexing", ())
    return tuple(_native.standard_positions(functions.parameter_names(function), given))


def _single_assignments(function: FunctionType) -> Iterator[tuple[str, ast.expr]]:
    """Each variable that only one plain assignment sets, with its expression."""
    nodes = list(ast.walk(functions.syntax_of(functions.source_of(function))))
    stored = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    stored += functions.parameter_names(function)
    for node in nodes:
        if isinstance(node, ast.Assign):
            pairs = [(node.targets[0], node.value)]
            if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
                pairs = list(zip(node.targets[0].elts, node.value.elts))
            for name, value in pairs:
                if isinstance(name, ast.Name) and stored.count(name.id) == 1:
                    yield name.id, value


def _find_neighborhood(function: FunctionType, options: Options) -> tuple[Neighborhood, bool]:
    """The extremes of the offsets in the function's text, and whether they rest on any name."""
    standard, source = _standard_positions(function, options), functions.source_of(function)
    relative = [name for position, name in enumerate(functions.parameter_names(function)) if position not in standard]
    captured, kinds = inspect.getclosurevars(function), set[type]()

    known = {**captured.globals, **captured.nonlocals}

    def evaluated(tree: ast.expr) -> Any:
        if any(isinstance(part, ast.Call) for part in ast.walk(tree)):
            raise TypeError
        return eval(compile(ast.Expression(tree), source.filename, "eval"), {"__builtins__": {}}, known)

    def value_of(offset: str) -> int | None:
        with contextlib.suppress(*_NOT_CONSTANT):
            tree = ast.parse(f"({offset}\n)", mode="eval").body
            kinds.update(map(type, ast.walk(tree)))
            return operator.index(evaluated(tree))
        return None

    for name, value in _single_assignments(function):
        with contextlib.suppress(*_NOT_CONSTANT):
            known[name] = evaluated(value)

    try:
        return tuple(_native.written_neighborhood(source.text, relative, value_of)), ast.Name in kinds
    except CompileError as error:
        raise CompileError(error.message, error.hint, place=(source.filename, source.first_line, 1)) from None
