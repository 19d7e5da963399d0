"""Gets what a kernel prints out of its worker while it runs."""

from __future__ import annotations

import threading
from collections.abc import Callable

from kernbox.service import channel

_PAUSE_SECONDS = 0.05
# In UTF-8 a character has up to 4 bytes.
_CHARACTERS_AT_ONCE = channel.MAX_NOTICE_BYTES[channel.HAS_PRINTED] // 4


class Printer:
    """A thread sends the text, so that a line does not wait for the next and a million lines are few messages."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._pending: list[str] = []
        self._has_text, self._is_closed = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    def write(self, text: str) -> None:
        self._pending.append(text)
        self._has_text.set()
        if self._thread is None:
            self._thread = threading.Thread(target=self._forward, daemon=True)
            self._thread.start()

    def close(self) -> None:
        if self._thread:
            self._is_closed.set()
            self._has_text.set()
            self._thread.join()
            self._flush()

    def _forward(self) -> None:
        while self._has_text.wait():
            self._has_text.clear()
            self._flush()
            if self._is_closed.wait(_PAUSE_SECONDS):
                return

    def _flush(self) -> None:
        count = len(self._pending)
        text = "".join(self._pending[:count])
        del self._pending[:count]
        for start in range(0, len(text), _CHARACTERS_AT_ONCE):
            self._send(text[start : start + _CHARACTERS_AT_ONCE].encode(errors="replace"))
