"""Gives an exception from compiled code the frames that it would have had under CPython."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable
from traceback import walk_tb
from types import CodeType, FrameType, TracebackType
from typing import Any, NamedTuple

from kernbox._resolve.functions import FORWARDER_FILE
from kernbox.errors import CompileError

_LOCATION = "__kernel_location__"


class Location(NamedTuple):
    """A stretch of one line of a kernel. `line` and `column` count from 1, and `column` and `width` in characters."""

    filename: str
    function: str
    line: int
    column: int
    width: int
    line_text: str


def with_callers(exception: BaseException, trace: Iterable[tuple[Any, ...]]) -> BaseException:
    """For an exception from a callback. The kernel's frames take the place of that of `Callback.__call__`."""
    try:
        return with_frames(exception, trace, exception.__traceback__ and exception.__traceback__.tb_next)
    finally:
        del exception


def with_frames(
    exception: BaseException, trace: Iterable[tuple[Any, ...]], traceback: TracebackType | None = None
) -> BaseException:
    """Attach a frame for each location, outermost first, in front of any `traceback`."""
    for place in reversed([Location(*place) for place in trace]):
        if place.filename != FORWARDER_FILE:
            traceback = TracebackType(traceback, *_frame_at(place), place.line)
    try:
        return exception.with_traceback(traceback)
    finally:
        # Each new frame keeps this one as its caller. A cycle would keep the program's variables until a collection.
        del exception, traceback


def _frame_at(place: Location) -> tuple[FrameType, int]:
    """With the position of the instruction that has the place's columns."""
    try:
        eval(_failing_code(place), {"__builtins__": {}, _LOCATION: place})
    except NameError as error:
        assert error.__traceback__ and error.__traceback__.tb_next
        return error.__traceback__.tb_next.tb_frame, error.__traceback__.tb_next.tb_lasti
    raise AssertionError("the code has no way to succeed")


def locations_of(error: BaseException) -> list[Location]:
    """The places in kernels at which an exception was raised or a compilation failed, outermost first."""
    if isinstance(error, CompileError):
        return [place for place in map(Location._make, error.trace) if place.filename != FORWARDER_FILE]
    return [frame.f_globals[_LOCATION] for frame, _ in walk_tb(error.__traceback__) if _LOCATION in frame.f_globals]


@functools.lru_cache(maxsize=256)
def _failing_code(place: Location) -> CodeType:
    """Code that raises NameError at exactly this place. Running it is the only way to a frame that has columns."""
    start, end = (len(place.line_text[: place.column - 1 + width].encode()) for width in (0, place.width))
    tree = ast.parse("lambda: undefined", mode="eval")
    # Not every node: all trees share one `ast.Load`, and a position on it misleads IPython's tracebacks.
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.expr)):
        vars(node).update(lineno=place.line, end_lineno=place.line, col_offset=start, end_col_offset=end)
    constants = compile(tree, place.filename, "eval").co_consts
    code = next(constant for constant in constants if isinstance(constant, CodeType))
    return code.replace(co_name=place.function, co_qualname=place.function)
