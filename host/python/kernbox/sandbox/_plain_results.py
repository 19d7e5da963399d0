"""An entry that gives a kernel's dicts, sets and named tuples as lists and tuples, whose layouts a manifest can state.

Every tuple in its result is a wrapper that has no words of its own. Its first item is the contents, and its length says
what they were.
"""

from __future__ import annotations

import itertools

from kernbox import _native
from kernbox._kernel.inspection import Overload
from kernbox._resolve import functions
from kernbox.sandbox._kernels import Entry, SandboxKernel
from kernbox.sandbox._stubs import FORWARDER_LINE, Parameter, stub
from kernbox.source import Source

# By the length of the wrapper.
WRAPPED_KINDS = {1: "tuple", 2: "dict", 3: "set"}

# A function that called itself would not be inlined, so each level of nesting has its own.
_DEPTH = 8
_LEVEL = """
    def {this}(value):
        from builtins import dict, frozenset, isinstance, list, set, tuple
        if isinstance(value, dict):
            return [(({next}(key), {next}(item)),) for key, item in value.items()], None
        if isinstance(value, (set, frozenset)):
            return [{next}(item) for item in value], None, None
        if isinstance(value, list):
            return [{next}(item) for item in value]
        if isinstance(value, tuple):
            return (tuple({next}(item) for item in value[:]),)
        return value"""
# What lies deeper does not compile.
_LAST_LEVEL = """
    def {this}(value):
        return value.is_nested_too_deeply"""


def prepare_with_plain_result(
    kernel: SandboxKernel, name: str, compiled: _native.Specialization
) -> _native.Specialization:
    """For the arguments of `compiled`. The kernel's text knows it by this name."""
    names = [f"_kernbox_argument{place}" for place in range(len(compiled.arguments))]
    levels = [f"_kernbox_level{depth}" for depth in range(_DEPTH)]
    lines = [
        f"def entry({', '.join(names)}):",
        _LAST_LEVEL.format(this=levels[-1]),
        *(_LEVEL.format(this=this, next=following) for this, following in itertools.pairwise(levels)),
        f"    return {levels[0]}({name}({', '.join(_passed(kernel, names))}))",
    ]
    source = Source(kernel.__name__, functions.FORWARDER_FILE, FORWARDER_LINE, "\n".join(lines))
    function = stub(source, [Parameter(each, Parameter.POSITIONAL_ONLY) for each in names])
    entry = Entry(function, (), kernel._rules.options({}))
    kernel._rules.declare(entry)
    return Overload(entry, compiled.arguments, None).compiled


def _passed(kernel: SandboxKernel, names: list[str]) -> list[str]:
    forms: dict[object, str] = {Parameter.VAR_POSITIONAL: "*{1}", Parameter.KEYWORD_ONLY: "{0}={1}"}
    parameters = kernel.__signature__.parameters.values()
    return [forms.get(each.kind, "{1}").format(each.name, name) for each, name in zip(parameters, names, strict=True)]
