"""What the server says to the template and to a worker, and hears back.

A worker's reply is a few integers and an opaque body, so a worker that has been taken over has no parser to attack.
"""

from __future__ import annotations

import enum
import struct
from typing import NamedTuple

# To the template: FORK or KILL, and the server's number for the worker. FORK carries the worker's socket.
COMMAND = struct.Struct("<cQ")
FORK, KILL = b"F", b"K"

# To a worker: the lengths of a JSON heading and of a body, then both. The first heading is the worker's setup.
REQUEST = struct.Struct("<IQ")

# From a worker: a `Report`, then the body.
REPORT = struct.Struct("<HB?QQQ")
STATUSES = frozenset({200, 400, 404, 413, 422, 500, 503})

# A report with one of these statuses is not yet the reply. Its body names a dataset that the worker wants, with any
# column after a zero byte; or it is text that the kernel has printed; or the digest of the source that is about to run.
WANTS_DATASET, HAS_PRINTED, HAS_SOURCE = 100, 101, 102
MAX_NOTICE_BYTES = {WANTS_DATASET: 4096, HAS_PRINTED: 1 << 16, HAS_SOURCE: 32}
# The answer to the first, in one piece: a status, and then either a descriptor or the text of a refusal.
LOAN = struct.Struct("<H")
MAX_LOAN_BYTES = 2000
# The file is just what was asked for, or it has records, of which the column is a field.
LENT, LENT_WHOLE = 200, 206


class Outcome(enum.IntEnum):
    """How a request ended, in logs and metrics."""

    OK = 0
    EXCEPTION = enum.auto()
    COMPILE_ERROR = enum.auto()
    TIME_LIMIT = enum.auto()
    MEMORY_LIMIT = enum.auto()
    REFUSED = enum.auto()
    FAULT = enum.auto()
    KILLED = enum.auto()
    CANCELLED = enum.auto()


class Report(NamedTuple):
    status: int
    outcome: int
    retiring: bool
    """Whether the worker should get no more calls."""
    cpu_microseconds: int
    memory_bytes: int
    body_bytes: int
