"""What a worker gives up before it reads anything of a tenant's. It matters only if the sandbox has been broken."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import signal
import struct
import sys
from pathlib import Path

from kernbox.service import seccomp

_SCRATCH_FILE_BYTES = 64 << 20
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38

# Landlock's calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _RULE_PATH_BENEATH = 1, 1
# Before version 3, opening a file could truncate it whatever the rules.
_LANDLOCK_VERSION = 3
_EVERY_FILE_ACCESS = (1 << 15) - 1
# Writing, reading, listing, removing folders and files, making them, and truncating.
_SCRATCH_ACCESS = sum(1 << bit for bit in (1, 2, 3, 4, 5, 7, 8, 14))


def detach() -> None:
    """Drops the server's log, which a worker could forge."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)
    # A core file would hold the tenant's data.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # When the machine runs out of memory, a worker should go before the server.
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


def become(user: int, group: int, scratch: str | None) -> str | None:
    """For a worker that was started as root. Returns `scratch` if it can still be reached."""
    if user == 0:
        return scratch
    if scratch:
        os.chown(scratch, user, group)
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)
    return scratch if scratch and os.access(scratch, os.W_OK) else None


def die_with(parent: int) -> None:
    """Only Linux has the means, and it forgets this when the user changes."""
    if sys.platform == "linux":
        _control(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            raise OSError("the template has died")


def give_way() -> None:
    """From now on the main thread gets only the processor time that nothing else wants."""
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            os.sched_setscheduler(os.getpid(), os.SCHED_IDLE, os.sched_param(0))
        else:
            os.nice(19)


def resident_bytes(pid: int) -> int:
    """The memory of a process without the pages of files, such as datasets. Off Linux it is 0."""
    try:
        pages = Path(f"/proc/{pid}/statm").read_bytes().split()
    except OSError:
        return 0
    return (int(pages[1]) - int(pages[2])) * resource.getpagesize()


class MemoryBound:
    """Bounds what this process can allocate, on Linux.

    The address space cannot be limited, since Wasmtime reserves gigabytes of it as guards. The limit on data also
    counts a file that a heap shows, although that takes no memory, so it moves by up to `most_mapped` to make room.
    """

    def __init__(self, writable_bytes: int, most_mapped: int) -> None:
        self._writable, self._mapped = writable_bytes, 0
        self._ceiling = _lower_limit(resource.RLIMIT_DATA, writable_bytes + most_mapped)
        resource.setrlimit(resource.RLIMIT_DATA, (min(writable_bytes, self._ceiling), self._ceiling))

    def leave_out(self, mapped: int) -> None:
        if mapped != self._mapped:
            self._mapped = mapped
            seccomp.limit_data(min(self._writable + mapped, self._ceiling), self._ceiling)


class MemoryGauge:
    """Reads the size of this process, also once it can no longer open files. Off Linux it reads 0."""

    def __init__(self) -> None:
        self._file = os.open("/proc/self/statm", os.O_RDONLY) if sys.platform == "linux" else None

    def resident(self) -> int:
        """Without the pages of files, such as datasets."""
        pages = self._pages()
        return (pages[1] - pages[2]) * resource.getpagesize()

    def writable(self) -> int:
        return self._pages()[5] * resource.getpagesize()

    def _pages(self) -> list[int]:
        return [0] * 7 if self._file is None else list(map(int, os.pread(self._file, 256, 0).split()))


def confine(scratch: str | None) -> str | None:
    """Gives up files, the network and other processes, on Linux. Returns `scratch` if files can still be used there."""
    _lower_limit(resource.RLIMIT_FSIZE, _SCRATCH_FILE_BYTES)
    _control(_PR_SET_NO_NEW_PRIVS, 1)
    if scratch and not _keep_within(scratch):
        scratch = None
    seccomp.install(allow_files=scratch is not None)
    return scratch


def has_landlock() -> bool:
    try:
        return sys.platform == "linux" and seccomp.system_call(_CREATE_RULESET, 0, 0, _ASK_VERSION) >= _LANDLOCK_VERSION
    except OSError:
        return False


def _keep_within(folder: str) -> bool:
    # Landlock binds one thread and those that it starts later.
    if not has_landlock() or len(os.listdir("/proc/self/task")) > 1:
        return False
    handled = struct.pack("=Q", _EVERY_FILE_ACCESS)
    ruleset = seccomp.system_call(_CREATE_RULESET, handled, len(handled), 0)
    beneath = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    seccomp.system_call(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", _SCRATCH_ACCESS, beneath), 0)
    seccomp.system_call(_RESTRICT_SELF, ruleset, 0)
    os.close(beneath)
    os.close(ruleset)
    return True


def _lower_limit(kind: int, value: int) -> int:
    current = resource.getrlimit(kind)[0]
    value = value if current == resource.RLIM_INFINITY else min(value, current)
    resource.setrlimit(kind, (value, value))
    return value


def _control(option: int, value: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
