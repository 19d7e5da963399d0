"""Stand-ins for what cannot exist in WebAssembly. A module can declare one, and a kernel that uses it is refused."""

from __future__ import annotations

from typing import Any, Self

from kernbox.errors import CompileError


class Unavailable:
    """Refused in a kernel, and when Python calls it."""

    def __init__(self, name: str, reason: str, hint: str) -> None:
        self.__name__, self._reason, self._hint = name, reason, hint

    def refusal(self) -> CompileError:
        return CompileError(f"`{self.__name__}` {self._reason}", self._hint)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise self.refusal()

    def __getitem__(self, key: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<unavailable: {self.refusal().message}>"


class Inert(Unavailable):
    """Part of the scaffolding that libraries put up for LLVM at import. Whatever Python does with it gives it again."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Self:
        return self

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __bool__(self) -> bool:
        return False

    def __instancecheck__(self, value: object) -> bool:
        return False

    def __iter__(self) -> Any:
        return iter(())

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return (_Base,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


class _Base:
    """What a class inherits from when its declared base is inert."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        pass
