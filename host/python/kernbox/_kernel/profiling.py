"""The time of each line of a kernel, as `profile` reports it."""

from __future__ import annotations

import collections
import html
import linecache
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from kernbox import _native
from kernbox._resolve.functions import FORWARDER_FILE

# With fewer, the share of a line is uncertain by more than a tenth of the whole.
_ENOUGH_SAMPLES = 25


class Line(NamedTuple):
    """One line of source, with the processor time of all threads in its code and in the routines that it calls."""

    filename: str
    line: int
    text: str
    seconds: float


class Profile:
    """What `Kernel.profile` found. It shows as text at a prompt, and as a table in a notebook."""

    #: What the call returned.
    result: Any
    #: The processor time of the whole process during the call.
    seconds: float
    #: How often the process was looked at.
    samples: int
    #: Those in which a sample fell, by file and line.
    lines: list[Line]

    def __init__(self, name: str, call: Callable[[], Any], known_text: Mapping[tuple[str, int], str]) -> None:
        def timed() -> tuple[Any, float]:
            start = time.process_time()
            return call(), time.process_time() - start

        self._name = name
        (self.result, self.seconds), (found, self.samples) = _native.sampled(timed)
        counts: collections.Counter[tuple[str, int]] = collections.Counter()
        for filename, line, count in found:
            counts[filename, line] += count
        self.lines = [
            Line(
                *place,
                (known_text.get(place) or linecache.getline(*place)).rstrip(),
                self.seconds * count / self.samples,
            )
            for place, count in sorted(counts.items())
            if place[0] != FORWARDER_FILE
        ]

    def _heading(self) -> str:
        heading = f"{self._name}: {self.seconds * 1e3:.1f} ms of processor time, in {self.samples} samples"
        return heading if self.samples >= _ENOUGH_SAMPLES else f"{heading}; give it more work for a clear picture"

    def _rows(self) -> list[tuple[str, str, str, str]]:
        """The milliseconds, the share, the number and the text of each line, with a row for each file."""

        def timed(seconds: float) -> tuple[str, str]:
            return f"{seconds * 1e3:.1f}", f"{seconds / self.seconds:.0%}"

        rows, filename = [("ms", "share", "line", "")], None
        for line in self.lines:
            rows += [("", "", "", line.filename)] * (line.filename != filename)
            rows.append((*timed(line.seconds), str(line.line), line.text))
            filename = line.filename
        rest = self.seconds - sum(line.seconds for line in self.lines)
        if rest > self.seconds / 200:
            rows.append((*timed(rest), "", "elsewhere: compiling, passing values, allocating, and other threads"))
        return rows

    def __repr__(self) -> str:
        return "\n".join([self._heading(), *("{:>9} {:>5} {:>5}  {}".format(*row).rstrip() for row in self._rows())])

    def _repr_html_(self) -> str:
        style = "text-align: left; white-space: pre; font-family: monospace"
        row = f'<tr><td>{{}}</td><td>{{}}</td><td>{{}}</td><td style="{style}">{{}}</td></tr>'
        rows = "".join(row.format(*map(html.escape, cells)) for cells in self._rows())
        return f"<table><caption>{html.escape(self._heading())}</caption>{rows}</table>"
