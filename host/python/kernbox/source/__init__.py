"""The text of a Python function, in the form that the compiler reads.

The text is cut from the function's file if it is there, and rebuilt from the bytecode if not. Either way it is checked
against the code object, so the wrong function is never compiled. Whatever only a rare case needs is imported then.
"""

from __future__ import annotations

import sys
import weakref
from types import CodeType, FunctionType

from .code_objects import nested
from .model import Source, SourceError, UnreadableError
from .portable import is_portable, rewritten
from .written import file_lines, find

__all__ = ["Source", "SourceError", "capture", "nested", "remember"]

_remembered: weakref.WeakKeyDictionary[FunctionType, list[str]] = weakref.WeakKeyDictionary()
_captured: weakref.WeakKeyDictionary[FunctionType, tuple[CodeType, Source]] = weakref.WeakKeyDictionary()


def remember(function: FunctionType) -> None:
    """Keeps the lines that the function's file has now, so that a later edit does not matter."""
    if function not in _remembered:
        _remembered[function] = file_lines(function)


def capture(function: FunctionType) -> Source:
    """The text of `function` itself, not of one that it wraps. Raises `SourceError` if there is none to be had."""
    code = function.__code__
    known = _captured.get(function)
    # A reloader may have given the function new code.
    if known is None or known[0] is not code:
        try:
            text, rebuilt = _text(function)
        except UnreadableError as error:
            raise SourceError(
                f"the source of `{code.co_name}` is not available from {code.co_filename}, and {error}",
                "define the function in a file or a notebook cell; if its file has changed, import it again",
            ) from None
        except SourceError:
            raise
        except (RecursionError, MemoryError):  # CPython's parser reports a full stack as a MemoryError.
            raise SourceError(
                f"`{code.co_name}` is nested too deeply for Python's recursion limit of {sys.getrecursionlimit()}",
                "split long expressions and `elif` chains into several statements or functions",
            ) from None
        except TimeoutError:
            # From the handler of a signal.
            raise
        except Exception as error:
            # The readers rely on what CPython's compiler guarantees, such as operands that are in range.
            raise SourceError(
                f"the bytecode of `{code.co_name}` is not of a form that Python's compiler gives ({error!r:.200})",
                "compile the function as it was written, before any tool has changed its code object",
            ) from error
        known = _captured[function] = code, Source(code.co_name, code.co_filename, code.co_firstlineno, text, rebuilt)
    return known[1]


def _text(function: FunctionType) -> tuple[str, bool]:
    code = function.__code__
    earlier = _remembered.get(function, [])
    text = find(function, earlier)
    if text is None and (lines := file_lines(function)) is not earlier:
        text = find(function, lines)
    if text is None:
        from .rebuild import rebuild

        return rebuild(function), True
    return (text, False) if is_portable(text, code) else (rewritten(text, code), True)
