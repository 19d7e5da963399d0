"""A Linux seccomp filter that allows only the system calls needed to compute and to use descriptors already open."""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import struct
import sys

# Each system call's number on x86-64 and on AArch64.
_COMPUTING = {
    "brk": (12, 214),
    "clock_getres": (229, 114),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "close": (3, 57),
    "exit": (60, 93),
    "exit_group": (231, 94),
    "futex": (202, 98),
    "getpid": (39, 172),
    "getrandom": (318, 278),
    "getrusage": (98, 165),
    "gettid": (186, 178),
    "gettimeofday": (96, 169),
    "lseek": (8, 62),
    "madvise": (28, 233),
    "membarrier": (324, 283),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "mremap": (25, 216),
    "munmap": (11, 215),
    "nanosleep": (35, 101),
    "pread64": (17, 67),
    "read": (0, 63),
    "recvfrom": (45, 207),
    "recvmsg": (47, 212),
    "restart_syscall": (219, 128),
    "rseq": (334, 293),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sched_getaffinity": (204, 123),
    "sched_yield": (24, 124),
    "sendto": (44, 206),
    "set_robust_list": (273, 99),
    "sigaltstack": (131, 132),
    "write": (1, 64),
    "writev": (20, 66),
}
# Only for a process that Landlock keeps within one folder. AArch64 has only the `at` forms.
_FILES = {
    "fstat": (5, 80),
    "getdents64": (217, 61),
    "lstat": (6, None),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "newfstatat": (262, 79),
    "openat": (257, 56),
    "rmdir": (84, None),
    "stat": (4, None),
    "statx": (332, 291),
    "unlink": (87, None),
    "unlinkat": (263, 35),
}
_CLONE, _CLONE3, _FCNTL, _SECCOMP, _TGKILL = (56, 220), (435, 435), (72, 25), (317, 277), (234, 131)
_SETRLIMIT, _RLIMIT_DATA = (160, 164), 2
_SCHED_SETSCHEDULER = (144, 119)
# The column in the tables above, and the kernel's AUDIT_ARCH value.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

# Classic BPF over `struct seccomp_data`.
_INSTRUCTION = struct.Struct("=HBBI")
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _FAIL_WITH, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_CLONE_THREAD = 0x10000
# F_GETFD, F_SETFD, F_GETFL and F_DUPFD_CLOEXEC.
_HARMLESS_FCNTL = (1, 2, 3, 1030)
_SET_MODE_FILTER, _FLAG_ALL_THREADS = 1, 1

Instruction = tuple[int, int, int, int]


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def system_call(number: int, *arguments: object) -> int:
    words = (ctypes.c_long(value) if isinstance(value, int) else value for value in (number, *arguments))
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def install(allow_files: bool) -> None:
    """Applies to every thread, for good. The process must have given up gaining privileges."""
    if platform.machine() not in _MACHINES or sys.maxsize < 2**32:
        raise OSError(errno.ENOSYS, f"there is no seccomp filter for {platform.machine()}")
    column, architecture = _MACHINES[platform.machine()]
    instructions = _filter(column, architecture, allow_files)
    program = _Program(len(instructions), b"".join(_INSTRUCTION.pack(*one) for one in instructions))
    if system_call(_SECCOMP[column], _SET_MODE_FILTER, _FLAG_ALL_THREADS, ctypes.byref(program)):
        raise OSError(errno.EBUSY, "a thread could not be given the seccomp filter")


def limit_data(soft: int, hard: int) -> None:
    """The one limit that the filter lets a process move. The C library would use a call that can name any process."""
    system_call(_SETRLIMIT[_MACHINES[platform.machine()][0]], _RLIMIT_DATA, struct.pack("=QQ", soft, hard))


def _filter(column: int, architecture: int, allow_files: bool) -> list[Instruction]:
    allow, deny = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _FAIL_WITH | errno.EPERM)

    def when(number: int, *body: Instruction) -> list[Instruction]:
        return [(_JUMP_IF_EQUAL, 0, len(body), number), *body]

    def allow_if(number: int, argument: int, test: int, *operands: int) -> list[Instruction]:
        tests = (step for operand in operands for step in ((test, 0, 1, operand), allow))
        return when(number, (_LOAD, 0, 0, argument), *tests, deny)

    # Another architecture's calls have other numbers.
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_JUMP_IF_EQUAL, 1, 0, architecture), (_RETURN, 0, 0, _KILL)]
    program.append((_LOAD, 0, 0, _NUMBER))
    for numbers in [*_COMPUTING.values(), *(_FILES.values() if allow_files else ())]:
        if (number := numbers[column]) is not None:
            program += when(number, allow)
    # Threads, and no processes. A filter cannot read clone3's flags, and this error makes the C library use clone.
    program += allow_if(_CLONE[column], _FIRST_ARGUMENT, _JUMP_IF_ANY_BIT, _CLONE_THREAD)
    program += when(_CLONE3[column], (_RETURN, 0, 0, _FAIL_WITH | errno.ENOSYS))
    # Signals only to itself, which `abort` needs. Other commands of fcntl could send them elsewhere.
    program += allow_if(_TGKILL[column], _FIRST_ARGUMENT, _JUMP_IF_EQUAL, os.getpid())
    program += allow_if(_FCNTL[column], _SECOND_ARGUMENT, _JUMP_IF_EQUAL, *_HARMLESS_FCNTL)
    program += allow_if(_SETRLIMIT[column], _FIRST_ARGUMENT, _JUMP_IF_EQUAL, _RLIMIT_DATA)
    # A job gives way to calls. Without privileges, no thread can get more than the usual share by this.
    program += allow_if(_SCHED_SETSCHEDULER[column], _FIRST_ARGUMENT, _JUMP_IF_EQUAL, os.getpid())
    return [*program, deny]
