"""A generator kernel that Python iterates. Its call runs on a thread of its own, which waits at each `yield`."""

from __future__ import annotations

import copy
import sys
import threading
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue

import numpy as np

from kernbox._running.float_errors import checked_modes

_END = object()


class _Runner(threading.Thread):
    def __init__(self, call: Callable[[], object]) -> None:
        super().__init__(name="kernbox generator", daemon=True)
        self._call = call
        self.modes = checked_modes()
        self.items: SimpleQueue[object] = SimpleQueue()
        self.wanted: SimpleQueue[bool] = SimpleQueue()
        self.error: BaseException | None = None
        self.is_abandoned = False

    def run(self) -> None:
        try:
            with np.errstate(all="ignore", **self.modes):
                self._call()
        except BaseException as error:
            self.error = error
        self.items.put(_END)

    def next_item(self) -> object:
        while self.is_alive() or not self.items.empty():
            try:
                return self.items.get(timeout=0.1)
            except Empty:
                continue
        raise RuntimeError("a generator kernel cannot go on after a fork")


def _require_threads() -> None:
    if sys.is_finalizing():
        raise RuntimeError("a generator kernel cannot go on while Python shuts down")


def iterate(call: Callable[[], object]) -> Iterator[object]:
    """The items that a call hands over."""
    _require_threads()
    runner = _Runner(call)
    runner.start()
    try:
        while (item := runner.next_item()) is not _END:
            yield item
            _require_threads()
            if checked_modes() != runner.modes:
                raise RuntimeError("a generator kernel cannot follow a change of `np.errstate` between its items")
            runner.wanted.put(True)
    finally:
        # No other thread runs while Python shuts down.
        if not sys.is_finalizing():
            runner.is_abandoned = True
            runner.wanted.put(False)
            runner.join()
    if runner.error is not None:
        raise runner.error


def hand_over(item: object) -> bool:
    """The kernel's side of `yield`. Returns whether another item is wanted."""
    runner = threading.current_thread()
    if not isinstance(runner, _Runner):
        raise TypeError("this kernel gives a generator, so it must be written with `yield`")
    # An array in the item may be valid only during the call.
    runner.items.put(copy.deepcopy(item))
    return runner.wanted.get()


def can_be_stopped() -> bool:
    """Whether a long call on this thread should go on asking. It raises if the call should end."""
    thread = threading.current_thread()
    if isinstance(thread, _Runner) and thread.is_abandoned:
        raise GeneratorExit
    return isinstance(thread, _Runner) or thread is threading.main_thread()
