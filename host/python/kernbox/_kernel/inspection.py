"""Shows what a kernel was compiled to."""

from __future__ import annotations

import html
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from kernbox import _native
from kernbox._kernel.inspectable import title_of
from kernbox._resolve import functions
from kernbox._running.tracebacks import Location
from kernbox.errors import CompileError
from kernbox.source import SourceError
from kernbox.types import Signature, Type, as_declared


class Inspected(Protocol):
    """What is asked of a kernel here."""

    __name__: str
    py_func: Callable[..., Any]

    @property
    def source(self) -> str: ...
    @property
    def overloads(self) -> dict[tuple[Type, ...], Overload]: ...
    def _arguments_for(self, signature: tuple[Type, ...]) -> tuple[Type, ...]: ...
    def _specialize(self, types: Sequence[Type]) -> _native.Specialization: ...
    def _stages(self, specialization: _native.Specialization) -> list[tuple[str, str]]: ...
    def _remarks(self, compiled: _native.Specialization) -> list[str]: ...


class Overload:
    """A kernel's compiled form for one signature.

    A signature that fixes no memory layout may have been compiled for several, and this is the latest.
    """

    def __init__(self, kernel: Inspected, arguments: tuple[Type, ...], compiled: _native.Specialization | None) -> None:
        self.kernel = kernel
        self.arguments = arguments
        self._known = compiled

    @property
    def compiled(self) -> _native.Specialization:
        self._known = self._known or self.kernel._specialize(self.kernel._arguments_for(self.arguments))
        return self._known

    @property
    def title(self) -> str:
        return title_of(self.kernel.__name__, self.arguments)

    @property
    def return_type(self) -> Type:
        """The type of the result. A ufunc's loop stores its results and returns none."""
        return self.compiled.result

    @property
    def signature(self) -> Signature:
        return Signature(as_declared(self.return_type), map(as_declared, self.arguments))

    @property
    def entry_point(self) -> Any:
        """What to call for this signature, as in Numba. It is the kernel, which checks the types as always."""
        return self.kernel

    @property
    def was_cached(self) -> bool:
        """Whether the machine code was read from the cache that `cache=True` keeps."""
        return self.compiled.was_cached

    def __repr__(self) -> str:
        return f"<overload {self.title}>"

    def inspect_types(self) -> str:
        return "".join(f"{line}  # {note}\n" if note else f"{line}\n" for line, note, _ in self.annotated_source())

    def inspect_ir(self) -> str:
        return self.stages()[-1][1]

    def stages(self) -> list[tuple[str, str]]:
        """The name of each of the compiler's passes, with the intermediate representation after it."""
        return self.kernel._stages(self.compiled)

    def inspect_wat(self) -> str:
        return self.compiled.wat()

    def inspect_wasm(self) -> bytes:
        return self.compiled.wasm

    def inspect_clif(self) -> str:
        return self.compiled.clif()

    def inspect_asm(self) -> str:
        return self.compiled.assembly()

    def explain(self) -> str:
        remarks = sorted(dict.fromkeys(self._remarks()), key=lambda remark: (remark[0].filename, remark[0].line))
        lines = [f"{at.filename}:{at.line}: {at.line_text.strip()}\n    {text}\n" for at, text in remarks]
        return "".join(lines) or f"{self.title} has no loops\n"

    def annotated_source(self) -> list[tuple[str, str, list[str]]]:
        """Each line of the kernel, the types of the variables that it sets, and the remarks on its loops."""
        source = functions.source_of(functions.shown(self.kernel.py_func))
        variables: defaultdict[tuple[str, int], dict[str, None]] = defaultdict(dict)
        for place, name, ty in sorted(self.compiled.variables):
            variables[place[0], place[2]][f"{name}: {ty}"] = None
        remarks: defaultdict[tuple[str, int], dict[str, None]] = defaultdict(dict)
        for at, text in self._remarks():
            remarks[at.filename, at.line][text] = None
        return [
            (line, ", ".join(variables[source.filename, number]), list(remarks[source.filename, number]))
            for number, line in enumerate(source.text.rstrip("\n").split("\n"), source.first_line)
        ]

    def _remarks(self) -> list[tuple[Location, str]]:
        source = functions.source_of(functions.shown(self.kernel.py_func))
        start = Location(source.filename, self.kernel.__name__, source.first_line, 1, 0, source.text.partition("\n")[0])
        remarks = [(start, text) for text in self.kernel._remarks(self.compiled)]
        # The loop that kernbox writes around a function has no line of the user's.
        return remarks + [
            (start if place[0] == functions.FORWARDER_FILE else Location(*place), text)
            for place, text in self.compiled.remarks
        ]


def as_html(kernel: Inspected, heading: str) -> str:
    """The source for each signature, with types and remarks beside their lines."""
    try:
        blocks = [_block(one.title, one.annotated_source()) for one in kernel.overloads.values()]
        blocks = blocks or [_block("not compiled yet", [(line, "", []) for line in kernel.source.splitlines()])]
    except (CompileError, SourceError) as error:
        blocks = [f"<pre>{html.escape(str(error))}</pre>"]
    return f"<div><strong>{html.escape(heading)}</strong>{''.join(blocks)}</div>"


def _block(title: str, lines: list[tuple[str, str, list[str]]]) -> str:
    def shown(line: str, types: str, remarks: list[str]) -> str:
        notes = [f'  <span style="opacity: 0.6"># {html.escape(types)}</span>'] if types else []
        notes += [f'  <em style="color: #2e8b57"># {html.escape(remark)}</em>' for remark in remarks]
        return html.escape(line) + "".join(notes)

    body = "\n".join(shown(*line) for line in lines)
    return f"<details open><summary><code>{html.escape(title)}</code></summary><pre>{body}</pre></details>"
