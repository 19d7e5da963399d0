"""A call that runs on the service whether or not anyone is connected."""

from __future__ import annotations

import codecs
import json
import time
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from kernbox._wording import readable
from kernbox.client.datasets import RemoteDataset, path_of
from kernbox.client.text import Text, checking_reply
from kernbox.errors import KernelWarning
from kernbox.protocol import values, wire
from kernbox.protocol.wire import member
from kernbox.sandbox import note_line

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.005, 0.5


class RemoteJob:
    """What `RemoteKernel.submit` returns. `Remote.job` finds it again by its ``id``, over any connection."""

    def __init__(self, id: str, text: Text, tags: Mapping[str, Any] = {}) -> None:
        self.id, self._text, self._tags = id, text, tags

    def done(self) -> bool:
        """Whether it has finished, failed or been cancelled."""
        return self._state()[0] == "ended"

    def result(self, timeout: float | None = None) -> Any:
        """Waits for the job, and returns its value or raises its exception.

        After ``timeout`` seconds it raises TimeoutError. Neither that nor Ctrl-C stops the job.
        """
        __tracebackhide__ = True
        self._wait(timeout)
        reply = self._reply(self._request("/result"))
        with checking_reply():
            texts, value = member(reply, "warnings", list), reply["result"]
        for text in texts:
            warnings.warn(readable(self._text.relocated(str(text))), KernelWarning, stacklevel=2)
        return value

    @property
    def output(self) -> str:
        """All that it has printed so far."""
        return b"".join(self._printed(self._state()[1], 0)).decode(errors="replace")

    def follow(self) -> Iterator[str]:
        """Yields the output as it is printed, until the job ends. If the job is run again, so is its output."""
        run, start, decoder = 0, 0, codecs.getincrementaldecoder("utf-8")("replace")
        for state, latest in self._states(None):
            if latest != run:
                run, start = latest, 0
                decoder.reset()
            for piece in self._printed(run, start):
                start += len(piece)
                yield decoder.decode(piece)
            if state == "ended":
                return

    def cancel(self) -> None:
        """Stops it, unless it has ended. `result` then raises a `ServiceError` with the status 410."""
        self._request("/cancel", "POST")

    def keep(self, name: str) -> RemoteDataset:
        """Waits for the job, and makes its result a dataset of your own. The data stays on the service."""
        __tracebackhide__ = True
        route = f"/keep/{path_of(name)}"
        self._wait(None)
        self._reply(self._request(route, "POST"))
        return RemoteDataset(self._text.transport, name)

    def delete(self) -> None:
        """Stops it, and removes its result and output from the service."""
        self._request("", "DELETE")

    def __repr__(self) -> str:
        return f"<job {self.id} at {self._text.transport.url}>"

    def _request(self, route: str, method: str = "GET") -> bytearray:
        return self._text.transport.request(f"/v1/jobs/{self.id}{route}", method=method)

    def _state(self) -> tuple[str, int]:
        body = self._request("")
        with checking_reply():
            described = json.loads(body)
            return member(described, "state", str), member(described, "runs", int)

    def _states(self, timeout: float | None) -> Iterator[tuple[str, int]]:
        start = time.monotonic()
        while True:
            yield self._state()
            waited = time.monotonic() - start
            if timeout is not None and waited >= timeout:
                raise TimeoutError(f"the job has not ended within {timeout:g} s, and goes on")
            pause = min(max(waited / 5, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
            time.sleep(pause if timeout is None else min(pause, timeout - waited))

    def _wait(self, timeout: float | None) -> None:
        next(state for state, _ in self._states(timeout) if state == "ended")

    def _printed(self, run: int, start: int) -> Iterator[bytearray]:
        while run and (piece := self._request(f"/output?run={run}&start={start}")):
            start += len(piece)
            yield piece
            if len(piece) < wire.OUTPUT_BYTES_AT_ONCE:
                return

    def _reply(self, body: bytearray) -> dict[str, Any]:
        __tracebackhide__ = True
        with checking_reply():
            # Another client may have submitted it as JSON.
            reply = dict(values.decode(body, wire.JSON if body.startswith(b"{") else wire.BINARY, self._tags))
            error = self._text.error_of(reply)
        if error is None:
            return reply
        if self._text.function is None:
            note_line(error)
        raise error
