"""The process that workers are forked from: `python -m kernbox.service.template FD SETTINGS`.

Forking takes milliseconds where starting Python takes most of a second, and the workers share its pages. As their
parent it also does the killing, since only a parent knows that a process id has not been reused. It reaps none until
the server has let it go, so the server can still read the processor time of one that has died.
"""

from __future__ import annotations

import gc
import json
import os
import shutil
import signal
import socket
import sys
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

from kernbox.service import channel, tasks, worker

_REAPING_SECONDS = 0.2


@dataclass
class _Child:
    number: int
    scratch: str | None
    is_killed: bool = False


class _Template:
    def __init__(self, control: socket.socket, table: Mapping[str, tasks.Task], wants_scratch: bool) -> None:
        self._control, self._tasks, self._wants_scratch = control, table, wants_scratch
        self._children: dict[int, _Child] = {}

    def serve(self) -> None:
        """Returns when the server has gone, and leaves no worker behind."""
        self._control.settimeout(_REAPING_SECONDS)
        try:
            while self._obey():
                self._reap(os.WNOHANG)
        finally:
            for pid in self._children:
                self._kill(pid)
            self._reap(0)

    def _obey(self) -> bool:
        try:
            message, descriptors, _, _ = socket.recv_fds(self._control, channel.COMMAND.size, 1)
        except TimeoutError:
            return True
        except ConnectionError:
            return False
        if not message:
            return False
        command, number = channel.COMMAND.unpack(message)
        if command == channel.KILL:
            for pid in [pid for pid, child in self._children.items() if child.number == number]:
                self._kill(pid)
        for descriptor in descriptors:
            try:
                self._fork(number, descriptor)
            except OSError as error:
                print(f"kernbox: cannot start a worker: {error}", file=sys.stderr, flush=True)
            os.close(descriptor)
        return True

    def _fork(self, number: int, descriptor: int) -> None:
        scratch = tempfile.mkdtemp(prefix="kernbox-worker-") if self._wants_scratch else None
        parent = os.getpid()
        if pid := os.fork():
            self._children[pid] = _Child(number, scratch)
            return
        try:
            self._control.close()
            worker.main(socket.socket(fileno=descriptor), self._tasks, parent, scratch)
        finally:
            os._exit(0)

    def _kill(self, pid: int) -> None:
        os.kill(pid, signal.SIGKILL)
        self._children[pid].is_killed = True

    def _reap(self, options: int) -> None:
        for pid in [pid for pid, child in self._children.items() if child.is_killed]:
            if os.waitpid(pid, options)[0] and (scratch := self._children.pop(pid).scratch):
                shutil.rmtree(scratch, ignore_errors=True)


def main() -> None:
    # A supervisor may signal every process of the service, and the server needs its workers to finish their calls.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    # The only other thread is the runtime's timer, which a forked child starts again.
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    control, settings = socket.socket(fileno=int(sys.argv[1])), json.loads(sys.argv[2])
    table = tasks.load(settings["tasks"])
    # A collection would write to every object, and so copy their pages into each worker.
    gc.collect()
    gc.freeze()
    control.sendall(b"!")
    _Template(control, table, settings["scratch"]).serve()
    # A server that has been killed cannot remove the store that was to last only as long as itself.
    if settings["temporary_store"]:
        shutil.rmtree(settings["temporary_store"], ignore_errors=True)


if __name__ == "__main__":
    main()
