"""The methods that show a kernel's compilation, wherever it runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast


class Inspectable:
    """Each method compiles its signature if need be. Without one it covers all that has been compiled."""

    __name__: str

    def inspect_types(self, signature: object = None) -> str:
        """The source, with the inferred type of each variable."""
        return self._report("inspect_types", signature)

    def inspect_ir(self, signature: object = None) -> str:
        """The compiler's intermediate representation after its last pass."""
        return self._report("inspect_ir", signature)

    def inspect_wat(self, signature: object = None) -> str:
        """The WebAssembly module as text."""
        return self._report("inspect_wat", signature)

    def inspect_wasm(self, signature: object = None) -> bytes:
        """The WebAssembly module; without a signature, that of the last of `signatures`."""
        return cast(bytes, self._some(signature)[-1].inspect_wasm())

    def inspect_clif(self, signature: object = None) -> str:
        """Cranelift's intermediate representation."""
        return self._report("inspect_clif", signature)

    def inspect_asm(self, signature: object = None) -> str:
        """The machine code."""
        return self._report("inspect_asm", signature)

    def explain(self, signature: object = None) -> str:
        """For each loop, what was done to make it fast, or why that was not possible."""
        return self._report("explain", signature)

    def _chosen(self, signature: object) -> Sequence[Any]:
        """The compiled form for a signature, or all of them for None. Each has a `title` and the methods above."""
        raise NotImplementedError

    def _some(self, signature: object) -> Sequence[Any]:
        if chosen := self._chosen(signature):
            return chosen
        raise ValueError(f"`{self.__name__}` has not been compiled yet: call it first, or pass a signature")

    def _report(self, method: str, signature: object) -> str:
        texts = [(one.title, cast(str, getattr(one, method)())) for one in self._some(signature)]
        return texts[0][1] if len(texts) == 1 else "\n".join(f";; {title}\n{text}" for title, text in texts)


def title_of(name: str, signature: Sequence[object]) -> str:
    return f"{name}({', '.join(map(repr, signature))})"
