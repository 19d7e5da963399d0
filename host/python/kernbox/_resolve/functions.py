"""Brings every kind of callable down to a plain function with source text."""

from __future__ import annotations

import ast
import contextlib
import dis
import functools
import inspect
import weakref
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from kernbox import _native
from kernbox._options import Options
from kernbox._resolve.addresses import function_at
from kernbox._resolve.array_api import stand_in_for
from kernbox.errors import CompileError
from kernbox.types import Signature

if TYPE_CHECKING:
    from kernbox._resolve.object_mode import Blocks
    from kernbox.source import Source

# The file name of the functions that `forwarder` writes. Tracebacks leave them out.
FORWARDER_FILE = _native.FORWARDER_FILE
IDENTITY = ("__module__", "__name__", "__qualname__", "__doc__")

# Functions that kernbox made from text, with that text.
_MADE: weakref.WeakKeyDictionary[FunctionType, Source] = weakref.WeakKeyDictionary()

# The options that `register_jitable` gave to plain functions.
OPTIONS: weakref.WeakKeyDictionary[Any, Options] = weakref.WeakKeyDictionary()

Dimensions = list[list[str]]


class Definition(NamedTuple):
    """What a kernel was made from."""

    function: Any
    declared: tuple[Signature, ...]
    options: Options


class Description(NamedTuple):
    """What the compiler is told about a function."""

    function: FunctionType
    source: Source
    options: Options | None = None
    signatures: Sequence[Signature] = ()
    elementwise: bool = False
    core_dimensions: tuple[Dimensions, Dimensions] | None = None


class Describable(Protocol):
    def _describe(self) -> Description: ...


def describe(function: Any) -> Description:
    if isinstance(function, _native.Dispatcher):
        return cast(Describable, function)._describe()
    function = as_function(function_at(function) or stand_in_for(function) or function)
    return Description(function, compiled_source(function), OPTIONS.get(function))


def source_of(function: FunctionType) -> Source:
    from kernbox import source

    return _MADE.get(function) or source.capture(function)


def compiled_source(function: FunctionType) -> Source:
    """The text as the compiler gets it."""
    source = source_of(function)
    return blocks_of(function).source if "with " in source.text else source


def blocks_of(function: FunctionType) -> Blocks:
    from kernbox._resolve.object_mode import Blocks

    source = source_of(function)
    return Blocks(function, source, syntax_of(source))


def attach_source(function: FunctionType, source: Source) -> None:
    """Give a function that kernbox made the text that is compiled for it."""
    _MADE[function] = source


def remember(function: Any) -> None:
    from kernbox import source

    if (function := innermost(function)) not in _MADE:
        source.remember(function)


def undecorated(function: Any) -> Any:
    while isinstance(function, _native.Dispatcher | staticmethod):
        function = cast(Any, function).__wrapped__
    return function


def split_partial(value: object) -> tuple[Any, tuple[Any, ...], dict[str, Any]] | None:
    """The function, arguments and keywords of a partial application or a bound method."""
    from kernbox._resolve.objects import library_name

    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType) and library_name(value) is None:
        return value.__func__, (value.__self__,), {}
    return None


def innermost(function: Any) -> FunctionType:
    """The function whose text the user wrote."""
    function = undecorated(function)
    if isinstance(function, FunctionType):
        return function
    if parts := split_partial(function):
        return innermost(parts[0])
    if isinstance(call := inspect.getattr_static(type(function), "__call__", None), FunctionType):
        return call
    hint = "use a `def` or a lambda, a method or a `functools.partial`; a lambda can call a built-in function"
    raise CompileError(f"{function!r} is not a Python function, so it cannot be compiled", hint)


def shown(function: Any) -> FunctionType:
    """The function to show for a kernel's, which for a derivative is the one that it is of."""
    from kernbox._resolve.objects import library_name

    function = innermost(function)
    target = function.__globals__.get("_kernbox_target")
    return function if target is None or library_name(target) else shown(target)


def as_function(function: Any) -> FunctionType:
    function = undecorated(function)
    return function if isinstance(function, FunctionType) else forwarder(function)


def with_named_parameters(original: Any) -> FunctionType:
    """A ufunc counts its operands, so a wrapper that takes `*args` gets the parameters of what it wraps."""
    function = as_function(original)
    if function.__code__.co_flags & inspect.CO_VARARGS and hasattr(function, "__wrapped__"):
        return forwarder(function, signature=inspect.signature(function))
    return function


def forwarder(target: Any, count: int | None = None, signature: inspect.Signature | None = None) -> FunctionType:
    """A plain function that calls `target`, with all of its parameters or only the first `count`."""
    inner = innermost(target)
    if not isinstance(target, FunctionType | MethodType | functools.partial):
        target = target.__call__
    parameters = list((signature or signature_of(target)).parameters.values())[:count]
    return passing_on(inner, parameters, "_kernbox_target", _kernbox_target=target)


def passing_on(inner: Any, parameters: list[inspect.Parameter], callee: str, **names: object) -> FunctionType:
    """A `stand_in` with these parameters, which it passes to the value of an expression."""
    forms = {"VAR_POSITIONAL": "*{0}", "KEYWORD_ONLY": "{0}={0}", "VAR_KEYWORD": "**{0}"}
    passed = ", ".join(forms.get(one.kind.name, "{0}").format(one.name) for one in parameters)
    function = stand_in(inner, f"lambda {_spelled(parameters)}: {callee}({passed})", FORWARDER_FILE, **names)
    _copy_defaults(parameters, function)
    return function


def stand_in(inner: Any, text: str, filename: str = FORWARDER_FILE, **names: object) -> FunctionType:
    """A function with this text and these globals, under the name and documentation of `inner`."""
    from kernbox.source import Source

    function = from_source(Source(inner.__name__, filename, 1, text))
    function.__globals__.update(names)
    for name in IDENTITY:
        setattr(function, name, getattr(inner, name))
    return function


def binder(function: FunctionType) -> Callable[..., tuple[Any, ...]]:
    """A function with the same parameters that returns their values, so that CPython binds them and reports misuse."""
    parameters = list(signature_of(function).parameters.values())
    bind: FunctionType = eval(f"lambda {_spelled(parameters)}: ({''.join(f'{one.name},' for one in parameters)})", {})
    bind.__qualname__ = function.__qualname__
    _copy_defaults(parameters, bind)
    return bind


def from_source(source: Source) -> FunctionType:
    """A function with this text and empty globals. Its decorators, defaults and annotations are not evaluated."""
    module = compile(_bare_syntax(source)[0], source.filename, "exec", dont_inherit=True)
    function = FunctionType(next(constant for constant in module.co_consts if inspect.iscode(constant)), {})
    attach_source(function, source)
    return function


def syntax_of(source: Source) -> ast.FunctionDef | ast.Lambda:
    """The function's node, on the lines of its file, without decorators, defaults and annotations."""
    return _bare_syntax(source)[1]


def _bare_syntax(source: Source) -> tuple[ast.Module, ast.FunctionDef | ast.Lambda]:
    # The `if` and the brackets let the text keep its indentation.
    if source.text.lstrip().startswith("lambda"):
        tree = ast.parse(f"if 1:(\n{source.text}\n)")
    else:
        tree = ast.parse(f"if 1:\n{source.text}\n" if source.text[0].isspace() else f"\n{source.text}")
    node = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda))
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list, node.returns = [], None
        vars(node)["type_params"] = []
    for argument in ast.walk(node.args):
        vars(argument)["annotation"] = None
    return ast.increment_lineno(tree, source.first_line - 2), node


def captured_values(function: FunctionType) -> dict[str, Any]:
    """The closure and the globals that the function reads."""
    values = {
        name: function.__globals__[name] for name in _globals_read(function.__code__) if name in function.__globals__
    }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return dict(sorted(values.items()))


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _globals_read(inner)


def parameter_names(function: FunctionType) -> list[str]:
    return [one.name for one in signature_of(function).parameters.values() if one.kind != one.VAR_KEYWORD]


def defaults_of(owner: Any) -> dict[str, Any]:
    """The defaults of a function's parameters, or of the fields of a named tuple or dataclass."""
    if hasattr(owner, "_field_defaults"):
        return dict(owner._field_defaults)
    if hasattr(owner, "__dataclass_fields__"):
        import dataclasses

        fields = owner.__dataclass_fields__.values()
        return {field.name: field.default for field in fields if field.default is not dataclasses.MISSING}
    return {one.name: one.default for one in signature_of(owner).parameters.values() if one.default is not one.empty}


def signature_of(function: Any) -> inspect.Signature:
    """The parameters that the code really has, whatever `functools.wraps` claims."""
    if isinstance(function, FunctionType):
        bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
        bare.__kwdefaults__ = function.__kwdefaults__
        return inspect.signature(bare)
    return inspect.signature(function)


def _spelled(parameters: list[inspect.Parameter]) -> str:
    return str(inspect.Signature([inspect.Parameter(one.name, one.kind) for one in parameters]))[1:-1]


def _copy_defaults(parameters: list[inspect.Parameter], function: FunctionType) -> None:
    optional = [one for one in parameters if one.default is not one.empty]
    function.__defaults__ = tuple(one.default for one in optional if one.kind != one.KEYWORD_ONLY)
    function.__kwdefaults__ = {one.name: one.default for one in optional if one.kind == one.KEYWORD_ONLY}
