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

# A report with this status is not yet the reply. It asks for the dataset that its body names.
WANTS_DATASET = 100
MAX_NAME_BYTES = 512
# The answer, in one piece: a status, and then either a descriptor or the text of a refusal.
LOAN = struct.Struct("<H")
MAX_LOAN_BYTES = 2000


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
